"""The tables that a schema gives, and the rows that a document adds to them."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal, get_args

from schematize_dagster.exports.dates import PRECISIONS, date_cell, precision
from schematize_dagster.extraction.reading import DocumentOutcome
from schematize_dagster.extraction.values import Reading, Scalar, Status, Value
from schematize_dagster.schema.model import Category, Field, FieldType, Schema

STATUSES: tuple[Status, ...] = get_args(Status)
# Counted in a summary even where no value has them.
ALWAYS_SHOWN = STATUSES[:4]
WEAKEST_FIRST: tuple[Status, ...] = (
    "failed", "unverified", "assessed", "found", "corrected", "absent",
)  # fmt: skip
LIST_SEPARATOR = "; "

# What a workbook colours a cell by.
Shade = Status | Literal["doubt"]


@dataclass(frozen=True)
class Column:
    name: str
    type_: FieldType = "string"
    multiple: bool = False
    description: str = ""
    # All of an enum's, in order.
    categories: tuple[Category, ...] = ()


@dataclass(frozen=True)
class Layout:
    # The stem of its files.
    name: str
    columns: tuple[Column, ...]

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]


@dataclass(frozen=True)
class ValueRow:
    """A document's own values, or those of one record of a group."""

    # The document's id, and in a group the record's number.
    keys: Sequence[Any]
    cells: Sequence[Any]
    statuses: Sequence[Status]
    # The fields of whose value the model is unsure.
    doubted: Sequence[str]


DOCUMENT_ID, RECORD = Column("document_id"), Column("record", "integer")
# Programs rely on the order of these columns: a new one goes at the end.
EVIDENCE = Layout(
    "evidence",
    (
        DOCUMENT_ID,
        *map(Column, ("field", "status", "quote")),
        Column("start", "integer"),
        Column("end", "integer"),
        Column("value"),
        RECORD,
        Column("conflict", "boolean"),
        *map(Column, ("note", "page", "paragraph", "doubt", "precision", "model_value")),
    ),
)
_COUNTED = ("found", "not_stated", "unverified", "failed", "conflicts", "absent", "assessed")
DOCUMENTS = Layout(
    "documents",
    (
        DOCUMENT_ID,
        *map(Column, ("status", "reason", "read_as")),
        *(Column(name, "integer") for name in ("characters", *_COUNTED, "doubts")),
        Column("ocr", "boolean"),
        Column("corrected", "integer"),
    ),
)


class ValueTable:
    """`table`, or a group's. Each field with a partial date adds a precision at the end."""

    def __init__(self, schema: Schema, group: str | None, partly_dated: Collection[str]) -> None:
        fields = schema.fields_in(group)
        self._fields = [field.name for field in fields]
        self._dates = [place for place, field in enumerate(fields) if field.name in partly_dated]
        columns = [*key_columns(group), *map(field_column, fields)]
        names = Names(column.name for column in columns)
        columns += [precision_column(field_column(fields[place]), names) for place in self._dates]
        self.layout = Layout(stem("table", group), tuple(columns))

    def cells(self, row: ValueRow) -> list[Any]:
        return [*row.keys, *row.cells, *(precision_cell(row.cells[n]) for n in self._dates)]

    def shades(self, row: ValueRow) -> list[Shade | None]:
        shades: list[Shade | None] = [
            "doubt" if name in row.doubted and status not in ("failed", "unverified") else status
            for name, status in zip(self._fields, row.statuses, strict=True)
        ]
        return [*(None for _ in row.keys), *shades, *(None for _ in self._dates)]


class Names:
    """Hands out names for added columns. One that is taken, in any letter case, gets a number."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = {name.casefold() for name in taken}

    def __contains__(self, name: str) -> bool:
        return name.casefold() in self._taken

    def claim(self, wanted: str) -> str:
        name, number = wanted, 1
        while name in self:
            number += 1
            name = f"{wanted}_{number}"
        self._taken.add(name.casefold())
        return name


def stem(table: str, group: str | None) -> str:
    return f"{table}_{group}" if group else table


def groups_of(schema: Schema) -> list[str | None]:
    """None stands for the documents' own fields."""
    return [None, *(group.name for group in schema.groups)]


def key_columns(group: str | None) -> list[Column]:
    return [DOCUMENT_ID, RECORD] if group else [DOCUMENT_ID]


def field_column(field: Field) -> Column:
    described = {category.value: category for category in field.categories}
    values = field.enum_values if field.type_ == "enum" else ()
    categories = tuple(described.get(v) or Category.model_construct(value=v) for v in values)
    return Column(field.name, field.type_, field.multiple, field.description, categories)


def choice_column(name: str, description: str, values: Iterable[str]) -> Column:
    return Column(name, "enum", False, description, tuple(Category(value=v) for v in values))


def precision_column(dated: Column, names: Names) -> Column:
    name = names.claim(f"{dated.name}_precision")
    description = f"Whether {dated.name} is known to the day, month or year"
    if dated.multiple:
        return Column(name, "string", True, description)
    return choice_column(name, description, PRECISIONS)


def precision_cell(cell: Any) -> Any:
    return (
        [precision(item) for item in cell] if isinstance(cell, list) else cell and precision(cell)
    )


def value_rows(schema: Schema, reading: Reading) -> dict[str | None, list[ValueRow]]:
    """By group."""
    cells = by_cell(reading)
    rows: dict[str | None, list[ValueRow]] = {group: [] for group in groups_of(schema)}
    for group in rows:
        fields = schema.fields_in(group)
        for record in records_of(reading, fields[0]) if group else [None]:
            keys = [reading.document_id, record] if group else [reading.document_id]
            values = [cells[field.name, record] for field in fields]
            shown, statuses = list(map(_cell, fields, values)), list(map(cell_status, values))
            doubted = [items[0].field for items in values if any(v.doubt for v in items)]
            rows[group].append(ValueRow(keys, shown, statuses, doubted))
    return rows


def evidence_rows(schema: Schema, reading: Reading) -> Iterator[Sequence[Any]]:
    dated = {field.name for field in schema.fields if field.type_ == "date"}
    for value in reading.values:
        text = None if value.value is None else value_as_text(value.value)
        yield (
            *(reading.document_id, value.field, value.status, value.quote, value.start, value.end),
            *(text, value.record, value.conflict, value.note, value.page, value.paragraph),
            *(
                value.doubt,
                precision_cell(text) if value.field in dated else None,
                value.model_value,
            ),
        )


def document_row(outcome: DocumentOutcome) -> Sequence[Any]:
    document, reading = outcome.document, outcome.reading
    values = reading.values if reading else ()
    counts: Counter[str] = Counter(value.status for value in values)
    counts["conflicts"] = sum(value.conflict for value in values)
    return (
        *(document.id, outcome.status, outcome.reason, reading.read_as if reading else None),
        *(len(document.text), *(counts[name] for name in _COUNTED)),
        *(sum(bool(value.doubt) for value in values), document.marks.is_ocr, counts["corrected"]),
    )


def by_cell(reading: Reading) -> dict[tuple[str, int | None], list[Value]]:
    """The values under their field and record."""
    cells = defaultdict(list)
    for value in reading.values:
        cells[value.field, value.record].append(value)
    return cells


def records_of(reading: Reading, member: Field) -> list[int | None]:
    """The numbers of the records in this field's group."""
    numbers = (v.record for v in reading.values if v.field == member.name and v.record)
    return list(dict.fromkeys(numbers))


def cell_status(values: Sequence[Value]) -> Status:
    """A list is only as sound as its weakest item."""
    if len(values) == 1:
        return values[0].status
    present = {value.status for value in values}
    return next((status for status in WEAKEST_FIRST if status in present), "not_stated")


def value_as_text(value: Scalar) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def value_from_text(field: Field, text: str) -> Scalar:
    value: Scalar = json.loads(text) if field.type_ in ("integer", "float", "boolean") else text
    return value


def list_as_text(items: Sequence[Any]) -> str:
    """A list in a format that has none."""
    texts = [item if isinstance(item, str) else _item_as_text(item) for item in items]
    return LIST_SEPARATOR.join(texts)


def _item_as_text(item: Any) -> str:
    return item.isoformat() if isinstance(item, date) else value_as_text(item)


def _cell(field: Field, values: Sequence[Value]) -> Any:
    stated: list[Any] = [value.value for value in values if value.value is not None]
    if field.type_ == "date":
        stated = [date_cell(text) for text in stated]
    if not stated:
        return None
    return stated if field.multiple else stated[0]
