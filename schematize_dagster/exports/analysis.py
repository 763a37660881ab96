"""The tables for statistics: metadata, values, yes/no columns and statuses, side by side."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, starmap
from typing import Any

from schematize_dagster.exports.layout import (
    DOCUMENT_ID,
    RECORD,
    STATUSES,
    Column,
    Layout,
    Names,
    ValueRow,
    choice_column,
    field_column,
    groups_of,
    key_columns,
    precision_cell,
    precision_column,
    stem,
    value_rows,
)
from schematize_dagster.exports.metadata import Metadata, MetadataColumn, Texts
from schematize_dagster.extraction.values import Reading, Status
from schematize_dagster.schema.model import Schema

METADATA_PREFIX = "corpus_"


@dataclass(frozen=True)
class Entry:
    """All that the tables of values take from one document."""

    rows: dict[str | None, list[ValueRow]]
    # The groups that could not be read, which is not to say that they have no records.
    failed_groups: set[str | None]
    metadata: Texts
    is_ocr: bool

    @classmethod
    def of(cls, schema: Schema, reading: Reading, metadata: Texts, is_ocr: bool) -> "Entry":
        failed = {v.field for v in reading.values if v.status == "failed" and v.record is None}
        groups = {field.group for field in schema.fields if field.name in failed}
        return cls(value_rows(schema, reading), groups, metadata, is_ocr)


# A column, and how to get its cell.
_OfRow = tuple[Column, Callable[[ValueRow], Any]]
_OfEntry = tuple[Column, Callable[[Entry], Any]]


class Analysis:
    """`analysis` has a row for each document. A group's repeats that row for each of its records.

    Fields keep their names. The added columns choose next, and the metadata last, so that a
    script's names do not depend on the corpus.
    """

    def __init__(self, schema: Schema, metadata: Metadata) -> None:
        self._names = Names([DOCUMENT_ID.name, RECORD.name, *schema.names])
        # By field, the names that its added columns were given.
        self.status_names: dict[str, str] = {}
        self.precision_names: dict[str, str] = {}
        columns = {
            group: list(enumerate(map(field_column, schema.fields_in(group))))
            for group in groups_of(schema)
        }
        self._statuses = {g: list(starmap(self._status_column, columns[g])) for g in columns}
        self._values = {g: list(chain(*starmap(self._value_columns, columns[g]))) for g in columns}
        self._counts = [self._count_column(group.name) for group in schema.groups]
        self.count_columns = [column for column, _ in self._counts]
        self.doubted = Column(self._names.claim("doubted"), "string", True, "Fields in doubt")
        self._ocr = Column(self._names.claim("read_by_ocr"), "boolean", False, "Read from a scan")
        # By the corpus's own key.
        self.corpus_columns: dict[str, Column] = {}
        self._metadata = [
            each for column in metadata.columns.values() for each in self._metadata_columns(column)
        ]

    def layout(self, group: str | None) -> Layout:
        levels = dict.fromkeys([None, group])
        parts = (
            *self._metadata,
            *(each for level in levels for each in self._values[level]),
            *self._counts,
            *(each for level in levels for each in self._statuses[level]),
        )
        columns = (*key_columns(group), *(part[0] for part in parts), self.doubted, self._ocr)
        return Layout(stem("analysis", group), columns)

    def rows(self, group: str | None, entry: Entry) -> Iterator[list[Any]]:
        metadata = [cell(entry) for _, cell in self._metadata]
        for row in entry.rows[group]:
            levels = {None: entry.rows[None][0], group: row}.items()
            yield [
                *row.keys,
                *metadata,
                *(cell(each) for level, each in levels for _, cell in self._values[level]),
                *(cell(entry) for _, cell in self._counts),
                *(cell(each) for level, each in levels for _, cell in self._statuses[level]),
                [name for _, each in levels for name in each.doubted] or None,
                entry.is_ocr,
            ]

    def _status_column(self, place: int, column: Column) -> _OfRow:
        name = self.status_names[column.name] = self._names.claim(f"{column.name}_status")
        described = choice_column(name, f"The status of {column.name}", STATUSES)
        return described, lambda row: row.statuses[place]

    def _value_columns(self, place: int, column: Column) -> Iterator[_OfRow]:
        yield column, lambda row: row.cells[place]
        if column.type_ == "date":
            precision = precision_column(column, self._names)
            self.precision_names[column.name] = precision.name
            yield precision, lambda row: precision_cell(row.cells[place])
        for category in column.categories if column.multiple else ():
            yield self._category_column(column.name, place, category.value)

    def _category_column(self, field: str, place: int, category: str) -> _OfRow:
        word = re.sub(r"\W+", "_", category).strip("_")
        name = self._names.claim(f"{field}_{word}")
        column = Column(name, "boolean", False, f"Whether {field} includes {category}")
        return column, lambda row: _includes(row.cells[place], row.statuses[place], category)

    def _count_column(self, group: str) -> _OfEntry:
        name = self._names.claim(f"{group}_records")
        column = Column(name, "integer", False, f"How many records of {group} were read")
        return column, lambda e: None if group in e.failed_groups else len(e.rows[group])

    def _metadata_columns(self, source: MetadataColumn) -> Iterator[_OfEntry]:
        prefix = METADATA_PREFIX if source.key in self._names or not source.key else ""
        column = source.settle(self._names.claim(prefix + source.key))
        self.corpus_columns[source.key] = column
        yield column, lambda entry: source.cell(entry.metadata)
        if source.has_partial_dates:
            precision = precision_column(column, self._names)
            yield precision, lambda entry: precision_cell(source.cell(entry.metadata))


def _includes(items: list[str] | None, status: Status, category: str) -> bool | None:
    """A no needs a list that was read whole, or a silence that the codebook gives a meaning."""
    if category in (items or ()):
        return True
    return None if status in ("failed", "not_stated") else False
