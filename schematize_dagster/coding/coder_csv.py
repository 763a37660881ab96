"""Changing one document's cells in a coder's CSV file, with all else in it kept."""

import csv
import io
from collections.abc import Mapping
from itertools import takewhile
from pathlib import Path

from schematize_dagster.coding.cells import NOT_STATED, Coded, IdMatcher
from schematize_dagster.coding.coders import read_coder
from schematize_dagster.coding.comparing import agrees
from schematize_dagster.coding.gold import coded_records, find_id_column
from schematize_dagster.coding.rulings import as_text
from schematize_dagster.coding.sheet import NOTES
from schematize_dagster.errors import InputError
from schematize_dagster.exports.columnar import guarded, unguarded
from schematize_dagster.exports.layout import DOCUMENT_ID
from schematize_dagster.files.atomic import replacing
from schematize_dagster.files.tables import column_key, header_keys, read_rows
from schematize_dagster.schema.model import Schema


class CoderCsv:
    """It need not exist yet. A workbook can be read in this way too, but not saved."""

    def __init__(self, path: Path, schema: Schema, ids: IdMatcher) -> None:
        # So that "not stated" stays apart from the value that it counts as.
        fields = [field.model_copy(update={"when_silent": None}) for field in schema.fields]
        self.path, self._schema, self._ids = path, schema.with_fields(fields), ids
        taken = set(map(column_key, schema.names))
        self.has_notes = NOTES not in taken
        self._rows = [row.values for row in coded_records(path, schema)] if path.exists() else []
        self.coded = read_coder(path, self._schema, ids).rows if self._rows else {}
        self._titles: list[list[str]] = []
        names = [DOCUMENT_ID.name, *schema.names, *[NOTES] * self.has_notes]
        # Each column's name as it is written, by its key.
        self._columns = {column_key(name): guarded(name) for name in names}
        if self._rows:
            keys, lines = list(self._rows[0]), list(read_rows(path))
            above = takewhile(lambda line: header_keys(line) != keys, lines)
            self._titles = [line.cells for line in above]
            self._columns = dict(zip(keys, lines[len(self._titles)].cells, strict=True))
        self._id_column = find_id_column(path, list(self._columns), taken)

    def note(self, document_id: str) -> str:
        notes = (row.get(NOTES) for row in self._rows_of(document_id) if self.has_notes)
        return "\n".join(dict.fromkeys(map(unguarded, filter(None, notes))))

    @property
    def is_laid_out_otherwise(self) -> bool:
        """Whether saving would change its separator, its encoding or the like."""
        return self.path.exists() and self.path.read_bytes() != self._content()

    def save(self, document_id: str, cells: Mapping[str, Coded | None], note: str | None) -> None:
        """None clears a cell, and leaves the note as it is. Read the file anew afterwards."""
        for field in self._schema.fields:
            if field.name in cells:
                cell = cells[field.name]
                self._put(document_id, field.name, "" if cell is None else as_text(field, cell))
        if note is not None and self.has_notes:
            self._put(document_id, NOTES, note)
        # The file may be a link to a shared folder.
        with replacing(self.path.resolve()) as partial:
            partial.write_bytes(self._content())
            if not self._reads_as_meant(partial, document_id, cells):
                raise InputError(
                    f"With these values, {self.path.name} would no longer be read as it was meant, "
                    "so it is left as it was. In that file, write dates as 2024-01-31, and numbers "
                    "with a decimal point and no mark between thousands."
                )

    def _rows_of(self, document_id: str) -> list[dict[str, str]]:
        return [row for row in self._rows if self._ids.match(row[self._id_column]) == document_id]

    def _put(self, document_id: str, name: str, text: str) -> None:
        if unguarded(guarded(text)) != text:
            raise InputError(
                f"`{name}`: a spreadsheet would drop the apostrophe that stands before =, +, - or "
                "@. Leave it out, or use another quotation mark."
            )
        key = column_key(name)
        self._columns.setdefault(key, guarded(name))
        if not (rows := self._rows_of(document_id)):
            rows = [{self._id_column: guarded(document_id)}]
            self._rows += rows
        for row in rows:
            row[key] = ""
        rows[0][key] = text if text == NOT_STATED else guarded(text)

    def _content(self) -> bytes:
        rows = ([row.get(key, "") for key in self._columns] for row in self._rows)
        text = io.StringIO()
        csv.writer(text).writerows([*self._titles, list(self._columns.values()), *rows])
        return text.getvalue().encode("utf-8-sig")

    def _reads_as_meant(
        self, path: Path, document_id: str, cells: Mapping[str, Coded | None]
    ) -> bool:
        """A new cell can change what `1.234` is taken for in the rest of its column."""
        try:
            found = read_coder(path, self._schema, self._ids).rows
        except InputError:
            return False
        changed = {**self.coded, document_id: {**self.coded.get(document_id, {}), **cells}}
        meant, read = _by_place(changed), _by_place(found)
        return meant.keys() == read.keys() and all(agrees(meant[at], read[at]) for at in meant)


def _by_place(rows: Mapping[str, Mapping[str, Coded | None]]) -> dict[tuple[str, str], Coded]:
    return {
        (document_id, name): cell
        for document_id, row in rows.items()
        for name, cell in row.items()
        if cell is not None
    }
