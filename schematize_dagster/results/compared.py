"""The coders' files, schemas and tables that a reliability or a review list compares."""

from contextlib import suppress
from dataclasses import dataclass

from schematize_dagster.errors import InputError
from schematize_dagster.llm.client import model_identity
from schematize_dagster.results.chosen_schema import (
    ChosenSchema,
    choose_schema,
    schema_source,
    uses_generated_schema,
)
from schematize_dagster.results.inputs import SCHEMA, Inputs, as_read, of_gold
from schematize_dagster.results.stamps import TABLE, Options, Standing
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.folder import Study
from schematize_dagster.study.gold import coder_files


@dataclass(frozen=True)
class Compared:
    study: Study
    problem: str
    # Of each table that there is, outdated or not.
    tables: dict[Cell, Standing]

    @classmethod
    def of(cls, study: Study, problem: str) -> "Compared":
        # The store takes its kinds' inputs from here.
        from schematize_dagster.results.store import Results

        results, cells = Results(study), study.with_started_variants(study.cells([problem]))
        there = [cell for cell in cells if results.path(cell, TABLE).exists()]
        return cls(study, problem, {cell: results.standing(cell, TABLE) for cell in there})

    @property
    def has_coders(self) -> bool:
        return len(coder_files(self.study, self.problem)) > 1

    @property
    def current(self) -> list[Cell]:
        """A table that is not whole lacks values, but those that it has are up to date."""
        return [cell for cell, s in self.tables.items() if s.state in ("fresh", "unfinished")]

    @property
    def readings(self) -> list[list[Cell]]:
        """Each model's repeats. Cells of one model and repeat share their stored values."""
        by_model: dict[str, dict[int, Cell]] = {}
        for cell in self.current:
            repeats = by_model.setdefault(model_identity(self.study.backbone(cell.backbone)), {})
            repeats.setdefault(self.study.method(cell).repeat, cell)
        return [list(repeats.values()) for repeats in by_model.values()]

    @property
    def has_tables(self) -> bool:
        return sum(map(len, self.readings)) > 1

    @property
    def left_out(self) -> dict[str, str]:
        used = {cell for repeats in self.readings for cell in repeats}
        twin = "It has another table's model and repeat, and so its values."
        return {
            cell.backbone_key: twin if cell in self.current else _why_outdated(standing)
            for cell, standing in self.tables.items()
            if cell not in used and len(self.tables) > 1
        }

    def others(self, cell: Cell) -> list[Cell]:
        """Without those of the cell's own model and repeat, which have its very values."""
        return [other for other in self.current if self._reader(other) != self._reader(cell)]

    def _reader(self, cell: Cell) -> tuple[str, int]:
        return model_identity(self.study.backbone(cell.backbone)), self.study.method(cell).repeat

    def schema_of(self, cell: Cell) -> ChosenSchema:
        """The one that its table was asked for with, as it is now."""
        stamp = self.tables[cell].stamp
        return choose_schema(self.study, cell, stamp.options.get("schema_file") if stamp else None)

    def coders_schemas(self) -> list[ChosenSchema]:
        """The problem's own schema; without one, all that its cells use."""
        cells = self.study.cells([self.problem])
        if not uses_generated_schema(self.study, cells[0]):
            return [choose_schema(self.study, cells[0])]
        made = [c for c in cells if (self.study.root / schema_source(self.study, c)).exists()]
        found = [choose_schema(self.study, cell) for cell in made]
        for cell in (cell for cell in cells if cell in self.tables):
            # A file that was once given with --schema may have gone.
            with suppress(InputError):
                found.insert(0, self.schema_of(cell))
        by_source = {chosen.source: chosen for chosen in found}
        # With none at all, `choose_schema` says how to get one.
        return [by_source[s] for s in sorted(by_source)] or [choose_schema(self.study, cells[0])]


def of_reliability(study: Study, problem: str, _: Options) -> Inputs:
    compared, given, schemas = Compared.of(study, problem), {}, []
    if compared.has_coders:
        corpus = study.corpus_fingerprint(study.problem(problem).corpus)
        given = of_gold(study, problem) | {"the corpus": corpus}
        schemas = compared.coders_schemas()
    if len(compared.tables) > 1:
        given["the compared tables"] = {
            cell.backbone_key: cell in compared.current
            and standing.stamp
            and standing.stamp.version
            for cell, standing in compared.tables.items()
        }
        schemas += map(compared.schema_of, compared.current)
    read = {s.source: (as_read(s.schema), [f.level for f in s.schema.fields]) for s in schemas}
    return given | {SCHEMA: read}


def of_review(study: Study, cell: Cell, _: Options) -> Inputs:
    return {"the other models' tables": others_versions(Compared.of(study, cell.problem), cell)}


def others_versions(compared: Compared, cell: Cell) -> dict[str, str] | None:
    stamps = {other.backbone_key: compared.tables[other].stamp for other in compared.others(cell)}
    return {name: stamp.version for name, stamp in stamps.items() if stamp} or None


def _why_outdated(standing: Standing) -> str:
    return standing.remark("table") or f"Its table can't be read. {standing.cure}"
