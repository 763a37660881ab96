"""Settling what coders differ on. No call is made, and the coders' own files are never changed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain, count
from pathlib import Path

from filelock import FileLock

from schematize_dagster.coding.cells import IdMatcher
from schematize_dagster.coding.dispute_sheet import (
    read_verdicts,
    write_dispute_sheet,
)
from schematize_dagster.coding.disputes import WITHDRAW, Coding, Dispute, Place, Ruling
from schematize_dagster.coding.journal import add_to_journal
from schematize_dagster.coding.rulings import (
    COLUMNS,
    by_place,
    in_force,
    place_of,
    read_rulings,
)
from schematize_dagster.coding.verdicts import Verdict, is_repeat, new_ruling, view_key
from schematize_dagster.errors import InputError, Overtaken
from schematize_dagster.records import digest
from schematize_dagster.results.chosen_schema import choose_schema
from schematize_dagster.schema.model import Schema
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.folder import Study
from schematize_dagster.study.gold import coder_files, load_coding, rulings_path
from schematize_dagster.study.services import open_retriever
from schematize_dagster.workflows.codebook import one_schema
from schematize_dagster.workflows.session import Session


@dataclass
class Imported:
    saved: list[Ruling] = field(default_factory=list)
    saved_before: int = 0
    blank: int = 0
    # Why each of the other rows was not saved.
    refused: list[str] = field(default_factory=list)


def open_docket(
    session: Session, cells: Sequence[Cell], schema_file: str | None = None
) -> "Docket":
    study, cell = session.study, one_schema(session.study, cells, schema_file)
    if not coder_files(study, cell.problem):
        raise InputError(
            f"There is no coder's file. Save each as gold/{cell.problem}/NAME.xlsx or .csv."
        )
    with closing(open_retriever(study, study.problem(cell.problem).corpus, session.note)) as corpus:
        ids = list(corpus.ids())
    return Docket(study, cell.problem, choose_schema(study, cell, schema_file).schema, ids)


class Docket:
    """A problem's disputes, and the rulings on them."""

    def __init__(self, study: Study, problem: str, schema: Schema, ids: Sequence[str]) -> None:
        self.study, self.problem, self.schema = study, problem, schema
        self.path = rulings_path(study, problem)
        self._ids, self._matcher = ids, IdMatcher(ids)
        self._lock = FileLock(study.state_folder / "result-locks" / digest(problem, "rulings"))

    def coding(self) -> Coding:
        return load_coding(self.study, self.problem, self.schema, self._ids)

    def write_sheet(self, output: Path | None = None) -> Path | None:
        """None where no dispute is open."""
        path = output or self.study.root / "coding" / f"{self.problem}-disputes.xlsx"
        if path.suffix.lower() not in (".xlsx", ".csv"):
            raise InputError(f"{path}: a sheet is .xlsx or .csv. Change --output.")
        if path.resolve().is_relative_to((self.study.root / "gold").resolve()):
            raise InputError(f"{path} would be taken for gold. Choose another --output.")
        if not (disputes := self.coding().unsettled):
            return None
        if output and path.exists():
            raise InputError(
                f"{path} exists, and may hold someone's work. Choose another --output."
            )
        numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
        free = next(each for each in chain([path], numbered) if not each.exists())
        write_dispute_sheet(free, self.schema, disputes)
        return free

    def import_sheet(self, path: Path, by: str) -> Imported:
        """The rows that fit are saved, so a mended sheet can be imported again."""
        verdicts = list(read_verdicts(path))
        given = [verdict for verdict in verdicts if verdict.value or verdict.reason]
        return replace(self._save(given, by, is_whole=False), blank=len(verdicts) - len(given))

    def rule(self, verdicts: Iterable[Verdict], by: str) -> list[Ruling]:
        """Saves all or none, and leaves out those that were saved before."""
        return self._save(verdicts, by, is_whole=True).saved

    def withdraw(self, document_id: str, name: str, by: str, reason: str = "") -> Ruling:
        with self._lock:
            place = place_of(document_id, name, self.schema, self._matcher)
            if not (current := in_force(self._rulings().get(place, ()))):
                raise InputError(f"There is no ruling on `{name}` of `{document_id}`.")
            keys = " ".join(ruling.key for ruling in current)
            row = Ruling(*place, by=by, reason=reason, action=WITHDRAW, replaces=keys).signed()
            add_to_journal(self.path, [row], COLUMNS)
        return row

    def needless(self, coding: Coding) -> list[Place]:
        """Where a ruling is in force, and there is no dispute for it to settle."""
        disputed = {dispute.place for dispute in coding.disputes}
        return [at for at, made in self._rulings().items() if at not in disputed and in_force(made)]

    def version(self, dispute: Dispute | None) -> str:
        found = dispute and self.schema.find(dispute.field)
        return view_key(found, dispute) if found and dispute else ""

    @contextmanager
    def as_seen(self, place: Place, seen: str) -> Iterator[Dispute | None]:
        """Held while a page rules. Unlike a sheet's, its ruling never clashes with a newer one."""
        with self._lock:
            dispute = next((each for each in self.coding().disputes if each.place == place), None)
            if self.version(dispute) != seen:
                raise Overtaken(
                    "The coders' values or the rulings have changed since you saw them, so nothing "
                    "was saved. They are shown as they now stand."
                )
            yield dispute

    def _rulings(self) -> dict[Place, list[Ruling]]:
        return by_place(read_rulings(self.path), self.schema, self._matcher)

    def _save(self, verdicts: Iterable[Verdict], by: str, *, is_whole: bool) -> Imported:
        if not by.strip():
            raise InputError("Say who rules, with --by or the variable SCHEMATIZE_NAME.")
        with self._lock:
            disputes = {dispute.place: dispute for dispute in self.coding().disputes}
            history, outcome = self._rulings(), Imported()
            made: dict[Place, list[tuple[Verdict, Ruling]]] = defaultdict(list)
            for verdict in verdicts:
                place = place_of(verdict.document_id, verdict.field, self.schema, self._matcher)
                try:
                    ruling = new_ruling(
                        verdict, by, self.schema.find(place[1]), disputes.get(place)
                    )
                    made[place].append((verdict, ruling))
                except InputError as error:
                    outcome.refused.append(str(error))
            for place, ((verdict, ruling), *others) in made.items():
                if other := next((v for v, r in others if r.value != ruling.value), None):
                    outcome.refused.append(
                        f"{verdict.where}: {other.where} has another ruling on that value."
                    )
                elif is_repeat(ruling, history.get(place, ())):
                    outcome.saved_before += 1
                else:
                    outcome.saved.append(ruling.signed())
            if is_whole and outcome.refused:
                raise InputError("\n".join(outcome.refused))
            if outcome.saved:
                add_to_journal(self.path, outcome.saved, COLUMNS)
        return outcome
