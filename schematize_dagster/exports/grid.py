"""A table's files read by column, so that all its rows can be sorted and filtered at once."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from schematize_dagster.errors import InputError
from schematize_dagster.exports.analysis import Analysis
from schematize_dagster.exports.dates import PRECISIONS
from schematize_dagster.exports.evidence import DOCUMENTS_FILE, EVIDENCE_FILE
from schematize_dagster.exports.layout import (
    DOCUMENT_ID,
    RECORD,
    STATUSES,
    WEAKEST_FIRST,
    Column,
    choice_column,
    field_column,
    key_columns,
    stem,
)
from schematize_dagster.exports.metadata import Metadata
from schematize_dagster.exports.summary import TableSummary
from schematize_dagster.schema.model import FieldType

# A value has one status, and any of the rest. `waiting`: a saved correction is not in the table.
MARKS = (*STATUSES, "doubt", "conflict", "waiting")
BITS = {mark: 1 << place for place, mark in enumerate(MARKS)}
FATE = choice_column(
    "*status",
    "What became of the judgment",
    ("read", "incomplete", "refused", "off_topic", "not_read"),
)
CAUSE = Column("*cause", description="Why it was not read, or not wholly")
_TYPES: dict[str, FieldType] = {
    "int64": "integer", "double": "float", "bool": "boolean", "date32[day]": "date",
}  # fmt: skip
_CHANGED = "Its file `{}` is missing, or was changed after it was written."
Marks = dict[str, NDArray[np.uint16]]
# Its first array makes pyarrow load pandas, which is better done as the server starts.
pa.array([])


class ChangedFile(InputError):
    """A table's file is not the one that its stamp names."""


@dataclass(frozen=True)
class Grid:
    columns: dict[str, Column]
    # A date is its ISO text, as far as it is known.
    cells: dict[str, pa.Array]
    # By field, the bits of each row's marks.
    marks: Marks
    # The columns that came with the corpus.
    metadata: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def ids(self) -> pa.Array:
        return self.cells[DOCUMENT_ID.name]

    def with_waiting(self, ids_by_field: Mapping[str, Iterable[str]]) -> "Grid":
        marks = dict(self.marks)
        for field in marks.keys() & ids_by_field.keys():
            is_waiting = as_mask(pc.is_in(self.ids, pa.array(list(ids_by_field[field]))))
            marks[field] = marks[field] | is_waiting * np.uint16(BITS["waiting"])
        return replace(self, marks=marks)


@dataclass(frozen=True)
class TableFiles:
    folder: Path
    # As the table's stamp has them.
    hashes: Mapping[str, str | None]

    def read(self, name: str, as_codes: Sequence[str] = ()) -> pa.Table:
        """Checked, so that the rows are those of the table whose standing is shown."""
        path = self.folder / name
        content = path.read_bytes() if path.is_file() else b""
        if hashlib.sha256(content).hexdigest() != self.hashes.get(name):
            raise ChangedFile(_CHANGED.format(name))
        return pq.ParquetFile(pa.BufferReader(content), read_dictionary=as_codes).read()


def fates_grid(files: TableFiles) -> Grid:
    """Every document that was chosen, whether or not it has a row."""
    rows = files.read(DOCUMENTS_FILE)
    sources = {DOCUMENT_ID: DOCUMENT_ID.name, FATE: "status", CAUSE: "reason"}
    cells = {column.name: rows[name].combine_chunks() for column, name in sources.items()}
    return Grid({column.name: column for column in sources}, cells, {})


def values_grid(files: TableFiles, summary: TableSummary, group: str | None) -> Grid:
    """The documents' own fields, or those of a group's records."""
    schema = summary.schema_used
    fields, added = schema.fields_in(group), Analysis(schema, Metadata())
    names = [field.name for field in fields]
    if (file := f"{stem('analysis', group)}.parquet") in summary.files:
        rows = files.read(file, [added.status_names[name] for name in names])
        marks = {name: _status_bits(rows[added.status_names[name]]) for name in names}
        _mark_doubts(marks, rows[added.doubted.name].combine_chunks())
    else:
        rows = files.read(f"{stem('table', group)}.parquet")
        marks = _first_release_marks(files, rows, names, group)
    if any(summary.fields[name].conflicts for name in names):
        _mark_conflicts(marks, files.folder / EVIDENCE_FILE, rows, group)

    precisions = dict(added.precision_names)
    ours = {*added.layout(group).names, *schema.names}
    metadata = list(_metadata_columns(rows, ours, precisions))
    counts = [] if group else [c for c in added.count_columns if c.name in rows.column_names]
    columns = [*key_columns(group), *metadata, *map(field_column, fields), *counts]
    cells = {column.name: rows[column.name].combine_chunks() for column in columns}
    for name in (column.name for column in columns if column.type_ == "date"):
        known_to = rows[precisions[name]] if precisions.get(name) in rows.column_names else None
        cells[name] = _date_texts(cells[name], known_to and known_to.combine_chunks())
    fates = fates_grid(files)
    cells[FATE.name] = fates.cells[FATE.name].take(pc.index_in(cells[DOCUMENT_ID.name], fates.ids))
    by_name = {column.name: column for column in (*columns, FATE)}
    return Grid(by_name, cells, marks, tuple(column.name for column in metadata))


def as_mask(answers: pa.Array) -> NDArray[np.bool_]:
    """No answer is a no."""
    return np.asarray(answers.fill_null(False).to_numpy(zero_copy_only=False))


def _metadata_columns(
    rows: pa.Table, ours: set[str], precisions: dict[str, str]
) -> Iterator[Column]:
    """Notes in `precisions` each column that only says how well the date before it is known."""
    dated = None
    for each in (each for each in rows.schema if each.name not in ours):
        is_beside = dated and each.name.startswith(f"{dated}_precision")
        if dated and is_beside and set(rows[each.name].unique().to_pylist()) <= {*PRECISIONS, None}:
            precisions[dated] = each.name
            continue
        type_ = _TYPES.get(str(each.type), "string")
        dated = each.name if type_ == "date" else None
        yield Column(each.name, type_, pa.types.is_list(each.type), "From the corpus")


def _date_texts(dates: pa.Array, known_to: pa.Array | None) -> pa.Array:
    if pa.types.is_list(dates.type):
        texts = _date_texts(dates.values, known_to and known_to.values)
        return pa.ListArray.from_arrays(dates.offsets, texts, mask=dates.is_null())
    texts = dates.cast(pa.string())
    for precision, length in (("month", 7), ("year", 4)) if known_to else ():
        if pc.any(is_so := pc.equal(known_to, precision)).as_py():
            texts = pc.if_else(is_so, pc.utf8_slice_codeunits(texts, 0, length), texts)
    return texts


def _status_bits(statuses: pa.ChunkedArray) -> NDArray[np.uint16]:
    codes = statuses.combine_chunks()
    bits = np.array([BITS[status] for status in codes.dictionary.to_pylist()], np.uint16)
    return np.asarray(bits[codes.indices.to_numpy()])


def _mark_doubts(marks: Marks, doubted: pa.ListArray) -> None:
    rows, fields = pc.list_parent_indices(doubted).to_numpy(), doubted.flatten()
    for name, bits in marks.items():
        bits[rows[as_mask(pc.equal(fields, name))]] |= BITS["doubt"]


def _mark_conflicts(marks: Marks, evidence: Path, rows: pa.Table, group: str | None) -> None:
    keys = [column.name for column in key_columns(group)]
    # Too large to be hashed for a page.
    try:
        with pq.ParquetFile(evidence, read_dictionary=[DOCUMENT_ID.name, "field"]) as file:
            values = file.read([*keys, "field", "conflict"])
    except (OSError, pa.ArrowException):
        raise ChangedFile(_CHANGED.format(evidence.name)) from None
    places, fields, _ = _placed(values.filter(values["conflict"]), rows, list(marks), group)
    for field, bits in enumerate(marks.values()):
        bits[places[fields == field]] |= BITS["conflict"]


def _first_release_marks(
    files: TableFiles, rows: pa.Table, names: list[str], group: str | None
) -> Marks:
    """It kept the statuses in the evidence alone, a row for each item of a list."""
    values = files.read(EVIDENCE_FILE, [DOCUMENT_ID.name, "field", "status"])
    places, fields, is_placed = _placed(values, rows, names, group)
    order = (*WEAKEST_FIRST, "not_stated")
    ranks = pc.index_in(values["status"], pa.array(order)).to_numpy()[is_placed]
    weakest = np.full((len(names), len(rows)), len(order) - 1, ranks.dtype)
    np.minimum.at(weakest, (fields, places), ranks)
    bits = np.array([BITS[status] for status in order], np.uint16)
    return dict(zip(names, bits[weakest], strict=True))


def _placed(values: pa.Table, rows: pa.Table, names: list[str], group: str | None) -> Any:
    """The row and the field of each value that is in this grid, and which values those are."""

    def keys(table: pa.Table) -> pa.ChunkedArray:
        ids = table[DOCUMENT_ID.name].cast(pa.string())
        if group is None:
            return ids
        return pc.binary_join_element_wise(table[RECORD.name].cast(pa.string()), ids, " ")

    places = pc.index_in(keys(values), keys(rows).combine_chunks()).fill_null(-1).to_numpy()
    fields = pc.index_in(values["field"], pa.array(names, pa.string())).fill_null(-1).to_numpy()
    is_placed = (places >= 0) & (fields >= 0)
    return places[is_placed], fields[is_placed], is_placed
