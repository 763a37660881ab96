"""Drawing a problem's coding sample, and writing its sheets. No call is made."""

import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from filelock import FileLock

from schematize_dagster.coding.cells import some
from schematize_dagster.coding.drawing import shuffled
from schematize_dagster.coding.handouts import case_names, possible_names, write_handout
from schematize_dagster.coding.samples import CodingSample, SampleRow, write_sample
from schematize_dagster.coding.sampling import Frame, Plan, SampleRequest, is_plain, plan
from schematize_dagster.coding.sheet import CodingSheet, write_coding_sheet
from schematize_dagster.corpus.retriever import Retriever
from schematize_dagster.corpus.sources import locate
from schematize_dagster.errors import InputError
from schematize_dagster.extraction.selection import fetch
from schematize_dagster.files.yaml_records import unknown_name
from schematize_dagster.progress import Progress
from schematize_dagster.records import digest
from schematize_dagster.results.chosen_schema import choose_schema
from schematize_dagster.results.replacing import new_earlier_folder
from schematize_dagster.schema.model import Schema
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.folder import Study
from schematize_dagster.study.gold import coder_files, has_gold, single_gold
from schematize_dagster.study.names import check_name
from schematize_dagster.study.samples import load_sample, sample_path
from schematize_dagster.study.services import open_retriever
from schematize_dagster.workflows.codebook import one_schema
from schematize_dagster.workflows.population import in_pilots, outside_tables, sampling_frame
from schematize_dagster.workflows.session import Session, run_config
from schematize_dagster.workflows.sheets import sheet_path


@dataclass(frozen=True)
class Drawn:
    sample: CodingSample
    population: int
    sheets: tuple[CodingSheet, ...]

    @property
    def lines(self) -> list[str]:
        lines = []
        for sheet in self.sheets:
            count = f"{len(sheet.ids):,} of {self.population:,}"
            lines += [f"{count} document(s) to code in {sheet.path}", sheet.when_done]
        rows = self.sample.rows.values()
        if shared := sum(len(row.coders) > 1 for row in rows):
            lines.append(f"{shared:,} document(s) go to more than one coder.")
        if strata := {row.stratum for row in rows} - {""}:
            lines.append(f"The sample has {len(strata):,} strata. Show no coder its file.")
        return [*lines, f"The sample has {len(rows):,} document(s), recorded in {self.sample.path}"]


def draw_sample(
    study: Study,
    cells: Sequence[Cell],
    request: SampleRequest,
    tell: Progress,
    schema_file: str | None = None,
    output: Path | None = None,
) -> Drawn:
    cell = one_schema(study, cells, schema_file)
    name, schema = cell.problem, choose_schema(study, cell, schema_file).schema
    base = sheet_path(output or study.root / "coding" / f"{name}.xlsx")
    if not request.coders and (output or request.size is None) and base.exists():
        raise _exists(base)
    with (
        FileLock(study.state_folder / "result-locks" / digest(name, "sample")),
        closing(open_retriever(study, study.problem(name).corpus, tell)) as corpus,
    ):
        earlier = None if request.afresh else load_sample(study, name, corpus.ids())
        request = _checked(request, schema, earlier)
        last = earlier.draws[-1] if earlier and earlier.draws else None
        same_model = [each for each in cells if last and str(each) == last.model]
        by = request.by or (last.by if last else ())
        frame = sampling_frame(study, same_model or cells, corpus, schema, by)
        is_in_use = bool(output) or base.exists() or has_gold(study, name)
        is_outdated = (
            earlier and is_plain(request, earlier) and not earlier.is_from(frame.population)
        )
        if is_outdated and not base.exists():
            earlier = None
        planned = plan(request, frame, earlier)
        if earlier and planned.later_round and is_plain(request, earlier) and not is_in_use:
            # The first sheet was thrown away, so its documents still have to be coded.
            whole = shuffled(planned.rows, request.seed or 0, "rows")
            planned = replace(planned, sheets={None: whole}, later_round=None)
        sheets = _sheets(study, name, planned, earlier, base, is_named=bool(output))
        with ExitStack() as undo:
            for sheet in sheets:
                undo.callback(sheet.path.unlink, missing_ok=True)
            _write_sheets(sheets, corpus, schema, planned.fields)
            if not earlier or earlier.rows != planned.rows:
                _record(study, name, planned.rows, tell, is_new=not earlier)
            undo.pop_all()
    if is_outdated:
        tell("warning: the problem's documents have changed, so this is a new sample.")
    if outside := outside_tables(study, cells, planned.rows):
        tell(
            f"warning: {outside:,} drawn document(s) are not in the table. To measure it on them, "
            "extract without --limit."
        )
    if shown := in_pilots(study, cells, planned.rows):
        tell(
            f"warning: a pilot shows the model's values for {some(shown)}. Whoever has read it "
            "should not code those."
        )
    _warn(planned, request, frame, tell)
    path = sample_path(study, name)
    return Drawn(CodingSample(path, planned.rows), len(frame.population), sheets)


def launch_draw(session: Session, cell: Cell, request: SampleRequest) -> None:
    """As the job that a Launchpad starts."""
    given = {name: value for name, value in asdict(request).items() if value is not None}
    choice = {name: list(v) if isinstance(v, tuple) else v for name, v in given.items()}
    session.run("draw_sample", [cell], run_config(sample=choice))


def _checked(request: SampleRequest, schema: Schema, earlier: CodingSample | None) -> SampleRequest:
    """With each field and each coder once, spelled as the schema and the sample have them."""
    if request.size is not None and request.size < 1:
        raise InputError("The size of a sample is at least 1.")
    for name in request.fields:
        if not schema.find(name):
            raise InputError(unknown_name("field", name, schema.names))
    rows = earlier.rows.values() if earlier else ()
    known = {name.casefold(): name for row in rows for name in row.coders}
    try:
        coders = [known.setdefault(name.casefold(), check_name(name)) for name in request.coders]
    except ValueError as error:
        raise InputError(f"--coder: {error}.") from None
    asked = list(map(schema.find, request.fields))
    fields = tuple(field.name for field in schema.fields if field in asked)
    return replace(request, coders=tuple(sorted(set(coders))), fields=fields)


def _sheets(
    study: Study,
    problem: str,
    planned: Plan,
    earlier: CodingSample | None,
    base: Path,
    *,
    is_named: bool,
) -> tuple[CodingSheet, ...]:
    """`is_named` says that the user chose `base`."""
    had = [row.coders or (None,) for row in earlier.rows.values()] if earlier else []
    golds = {name.casefold(): path for name, path in coder_files(study, problem).items()}
    sheets = []
    for coder, ids in planned.sheets.items():
        first = base.with_suffix("") / f"{coder}{base.suffix}" if coder else base
        continues = bool(planned.later_round) and any(coder in coders for coders in had)
        path = first
        if continues and not is_named:
            path = first.with_stem(f"{first.stem}-part{planned.later_round}")
        if path.exists():
            raise _exists(path)
        gold = study.root / "gold" / (f"{problem}/{coder}" if coder else problem)
        coded = golds.get(coder.casefold()) if coder else single_gold(study, problem)
        gold = coded or gold.with_name(gold.name + base.suffix)
        folder = _documents_folder(study, problem, first)
        place = gold.relative_to(study.root).as_posix()
        sheets.append(CodingSheet(path, coder, tuple(ids), folder, place, continues or bool(coded)))
    return tuple(sheets)


def _documents_folder(study: Study, problem: str, sheet: Path) -> Path:
    """Beside the sheet, unless its files would there be read as documents, or as gold."""
    folder, own = sheet.with_name(f"{sheet.stem}-documents"), study.root / "coding"
    paths = [locate(each.path, study.root) for each in study.settings.corpora.values() if each.path]
    place = folder.resolve()
    is_read = any(place.is_relative_to(path.resolve()) for path in [*paths, study.root / "gold"])
    return own / problem / folder.name if is_read and not place.is_relative_to(own) else folder


def _write_sheets(
    sheets: Sequence[CodingSheet], corpus: Retriever, schema: Schema, fields: Sequence[str]
) -> None:
    chosen = [field for field in schema.fields if field.name in fields]
    asked = schema.with_fields(chosen) if chosen else schema
    for sheet in sheets:
        names = {}
        for document in fetch(corpus, sheet.ids):
            write_handout(sheet.documents, document)
            names[document.id] = possible_names(document)
        write_coding_sheet(sheet, schema, asked, case_names(names))


def _record(
    study: Study, problem: str, rows: Mapping[str, SampleRow], tell: Progress, *, is_new: bool
) -> None:
    old = sample_path(study, problem)
    path = old.with_suffix(".csv")
    if old.exists() and (is_new or old != path):
        kept = shutil.copy2(old, new_earlier_folder(old.parent))
        tell(f"The earlier sample is in {kept}.")
    write_sample(path, rows)
    if old != path:
        old.unlink()


def _warn(planned: Plan, request: SampleRequest, frame: Frame, tell: Progress) -> None:
    counts = Counter(row.stratum for row in planned.rows.values())
    sizes = Counter(frame.population.values())
    if thin := sorted(name for name in counts if name and counts[name] == 1 < sizes[name]):
        tell(
            f"warning: {len(thin):,} of the strata have one document in the sample, too few to "
            f"show how they vary: {some(thin)}. Give a larger --size."
        )
    if idle := [coder for coder in request.coders if coder not in planned.sheets]:
        tell(f"warning: no document is left for {some(idle)}. Give a larger --size or --overlap.")


def _exists(path: Path) -> InputError:
    return InputError(f"{path} exists, and may hold someone's work. Move it, or give --output.")
