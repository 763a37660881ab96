"""One coder's share of a sample, and saving their values. No table is read, and no call is made."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from schematize_dagster.coding.cells import Coded, IdMatcher, some
from schematize_dagster.coding.coder_csv import CoderCsv
from schematize_dagster.coding.coders import by_coder
from schematize_dagster.coding.drawing import shuffled
from schematize_dagster.coding.rulings import ruled_value
from schematize_dagster.coding.samples import CodingSample
from schematize_dagster.errors import InputError, Overtaken
from schematize_dagster.files.text import tidy
from schematize_dagster.records import digest
from schematize_dagster.results.chosen_schema import choose_schema
from schematize_dagster.results.replacing import new_earlier_folder
from schematize_dagster.schema.model import Field, Schema
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.folder import Study
from schematize_dagster.study.gold import coder_files
from schematize_dagster.study.names import check_name
from schematize_dagster.study.samples import load_sample

# What a spreadsheet's cell can hold.
MAX_CHARACTERS = 32_767


class BadValues(InputError):
    def __init__(self, causes: Mapping[str, str]) -> None:
        super().__init__(" ".join(causes.values()))
        self.fields = list(causes)


@dataclass(frozen=True)
class Caseload:
    """The documents that are dealt to a coder, and those that are dealt to nobody."""

    coder: str
    path: Path
    schema: Schema
    sample: CodingSample
    matcher: IdMatcher

    @cached_property
    def ids(self) -> list[str]:
        """In a sheet's random order, which says nothing of strata."""
        own = (
            document_id
            for document_id, row in self.sample.rows.items()
            if document_id in self.matcher.exact
            and (not row.coders or self.coder.casefold() in map(str.casefold, row.coders))
        )
        return shuffled(own, next((draw.seed for draw in self.sample.draws), 0), "rows")

    @cached_property
    def file(self) -> CoderCsv:
        return CoderCsv(self.path, self.schema, self.matcher)

    @property
    def obstacle(self) -> str | None:
        """Why nothing can be saved. A second file would make both unreadable."""
        if self.path.suffix.lower() == ".csv":
            return None
        return (
            f"Your values are in `{self.path.name}`, which the workbench never changes. Go on in "
            f"that file. To code here instead, save it as `{self.path.stem}.csv` in "
            f"gold/{self.path.parent.name}/, and move the original out of that folder."
        )

    def fields(self, document_id: str) -> list[Field]:
        draw = self.sample.rows[document_id].draw
        asked = [field for field in self.schema.fields if draw and field.name in draw.fields]
        return asked or list(self.schema.fields)

    def coded(self, document_id: str) -> Mapping[str, Coded]:
        return self.file.coded.get(document_id, {})

    def left(self, document_id: str) -> list[Field]:
        return [f for f in self.fields(document_id) if f.name not in self.coded(document_id)]

    @cached_property
    def unfinished(self) -> list[str]:
        return list(filter(self.left, self.ids))

    def next_after(self, document_id: str) -> str | None:
        """Another that is unfinished. After the last, the search starts again from the first."""
        at, unfinished = self.ids.index(document_id), set(self.unfinished)
        return next((n for n in self.ids[at + 1 :] + self.ids[:at] if n in unfinished), None)

    def version(self, document_id: str) -> str:
        saved = self.coded(document_id), self.file.note(document_id)
        return digest(saved, self.fields(document_id), self.schema.instructions)[:16]


def coders_of(study: Study, problem: str, sample: CodingSample) -> list[str]:
    """Those that it is dealt to or that have a file, each spelled as the file is."""
    dealt = [name for row in sample.rows.values() for name in row.coders]
    return sorted({n.casefold(): n for n in [*dealt, *coder_files(study, problem)]}.values())


def open_caseload(study: Study, cell: Cell, corpus_ids: Sequence[str], name: str) -> Caseload:
    if (sample := load_sample(study, cell.problem, corpus_ids)) is None:
        raise InputError("There is no sample to code yet. Draw one first.")
    if not (name := tidy(name).strip()):
        raise InputError("Give your name. Each coder's values are kept in a file of that name.")
    known, files = coders_of(study, cell.problem, sample), coder_files(study, cell.problem)
    coder = next((each for each in known if each.casefold() == name.casefold()), name)
    path = files.get(coder) or _new_file(study, cell.problem, coder, list(files.values()))
    schema = choose_schema(study, cell).schema
    caseload = Caseload(coder, path, schema, sample, IdMatcher(corpus_ids))
    if not caseload.ids and coder not in known and known:
        raise InputError(
            f"Nothing is dealt to `{coder}`. The coders are {some(known)}. Give one of those "
            "names, or add a coder to the sample."
        )
    return caseload


def _new_file(study: Study, problem: str, coder: str, others: Sequence[Path]) -> Path:
    try:
        path = study.root / "gold" / problem / f"{check_name(coder)}.csv"
    except ValueError as error:
        raise InputError(f"{error}.") from None
    try:
        by_coder([*others, path])
    except InputError:
        raise InputError(
            f"A file named `{coder}` would be taken for a copy of another coder's. Choose "
            "another name."
        ) from None
    return path


def save_coding(
    study: Study,
    cell: Cell,
    reopen: Callable[[], Caseload],
    document_id: str,
    seen: str,
    typed: Mapping[str, str],
    note: str,
) -> Path | None:
    """Saves all or nothing. `typed` has the changed fields, and an empty text clears one.

    Returns where the file's earlier form is kept, if saving has changed its layout.
    """
    with FileLock(study.state_folder / "result-locks" / digest(cell.problem, "coders")):
        caseload = reopen()
        if caseload.obstacle or document_id not in caseload.ids:
            raise InputError(caseload.obstacle or "This document is no longer yours to code.")
        if caseload.version(document_id) != seen:
            raise Overtaken(
                "Your file or the codebook has changed since you opened this page, so nothing was "
                "saved. What you typed is still in the form. Check it, and save again."
            )
        cells, file = _read(caseload.fields(document_id), typed), caseload.file
        _check_length("Notes", note)
        note = tidy(note).strip()
        new_note = None if note == file.note(document_id) else note
        if not cells and new_note is None:
            return None
        kept = None
        if file.is_laid_out_otherwise:
            kept = Path(shutil.copy2(file.path, new_earlier_folder(study.root / "coding")))
        file.save(document_id, cells, new_note)
        return kept


def _read(fields: Sequence[Field], typed: Mapping[str, str]) -> dict[str, Coded | None]:
    cells, causes = {}, {}
    for field in (field for field in fields if field.name in typed):
        text, where = tidy(typed[field.name]), f"`{field.name}`"
        plain = field.model_copy(update={"when_silent": None})
        try:
            _check_length(where, text)
            cells[field.name] = ruled_value(where, plain, text) if text else None
        except InputError as error:
            causes[field.name] = str(error)
    if causes:
        raise BadValues(causes)
    return cells


def _check_length(where: str, text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{where}: a text may have {MAX_CHARACTERS:,} characters at most.")
