"""What the address asks of a grid, and one page of its rows in a researcher's words."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import quote_plus

from schematize_dagster.errors import InputError
from schematize_dagster.exports.grid import BITS, CAUSE, FATE, MARKS, Grid
from schematize_dagster.exports.grid_query import (
    ANY_FIELD,
    Condition,
    choose_rows,
    column_of,
    tests_for,
    title_columns,
)
from schematize_dagster.exports.layout import DOCUMENT_ID, LIST_SEPARATOR, RECORD, Column
from schematize_dagster.workbench.page import Page

PAGE_ROWS = 50
SHOWN_CHARACTERS = 160
SHOWN_METADATA = 3
FATES = {
    "read": "Read",
    "incomplete": "Failed, in whole or in part",
    "refused": "Refused by the provider",
    "off_topic": "Screened out",
    "not_read": "Not read",
}
VALUE_TESTS = {
    "is": "is",
    "is_not": "is not",
    "contains": "contains",
    "from": "is at least, or from",
    "to": "is at most, or until",
}
OTHER_TESTS = {
    "filled": "has a value",
    "blank": "has no value",
    "found": "has its quote found",
    "unverified": "has a quote that was not found",
    "doubt": "is in doubt",
    "conflict": "has rival values",
    "not_stated": "is not stated",
    "absent": "has the value for silence",
    "assessed": "is the model's assessment",
    "corrected": "was checked by a person",
    "waiting": "has a correction waiting",
    "failed": "could not be read",
}
_PARTS = ("column", "test", "value")
_HEADINGS = {
    ANY_FIELD: "any field",
    DOCUMENT_ID.name: "judgment",
    FATE.name: "reading",
    CAUSE.name: "cause",
}


class Shown(NamedTuple):
    type_: str
    text: str
    # For a field's value alone: its marks, and the judgment's page at that value.
    marks: tuple[str, ...] = ()
    link: str = ""


class Row(NamedTuple):
    id: str
    record: int | None
    link: str
    cells: list[Shown]


@dataclass
class View:
    """`fault` says what can't be answered, and then there are no rows."""

    page: Page
    grid: Grid
    is_pilot: bool
    fault: str = ""
    matches: int = 0
    number: int = 1

    def __post_init__(self) -> None:
        query = self.page.query
        self.search, self.sort = query.get("search", ""), query.get("sort") or None
        self.descending = query.get("order") == "down"
        given = [query.getlist(name) for name in ("where", "test", "value")]
        self.conditions = [Condition(*parts) for parts in zip(*given, strict=False)]
        self.columns: list[Column] = []
        self.rows: list[Row] = []
        try:
            if len(set(map(len, given))) > 1:
                raise InputError("Each filter in the address needs `where`, `test` and `value`.")
            self._choose()
        except InputError as fault:
            self.fault = str(fault)

    @property
    def pages(self) -> int:
        return max(1, -(-self.matches // PAGE_ROWS))

    @property
    def first(self) -> int:
        return (self.number - 1) * PAGE_ROWS

    @cached_property
    def choosable(self) -> list[Column]:
        return [column for column in self.grid.columns.values() if not _is_key(column)]

    def heading(self, name: str) -> str:
        return _HEADINGS.get(name) or name.replace("_", " ")

    def described(self, condition: Condition) -> str:
        column, test, value = self.heading(condition.column), condition.test, condition.value
        if test not in VALUE_TESTS:
            return f"{column} {OTHER_TESTS.get(test, test)}"
        is_date = getattr(self.grid.columns.get(condition.column), "type_", "") == "date"
        words = VALUE_TESTS | {"from": "is at least", "to": "is at most"}
        words |= {"from": "is from", "to": "is until"} if is_date else {}
        return f"{column} {words[test]} {self._words(condition.column).get(value, value)}"

    def offers(self, name: str) -> dict[str, Any]:
        """What the filter's form may suggest for this column."""
        column = self.grid.columns.get(name, DOCUMENT_ID)
        listed = (
            ["yes", "no"] if column.type_ == "boolean" else [c.value for c in column.categories]
        )
        values = list(self._words(name).values()) or listed
        return {"tests": tests_for(self.grid, name), "values": values}

    def without(self, place: int) -> str:
        return self.filtered_by(*self.conditions[:place], *self.conditions[place + 1 :])

    def filtered_by(self, *conditions: Condition) -> str:
        where, test, value = ([vars(c)[part] for c in conditions] for part in _PARTS)
        return self.page.here(where=where, test=test, value=value, page=None)

    def sorted_by(self, name: str) -> str:
        """Up, then down, then as the table has them."""
        if self.sort == name and self.descending:
            return self.page.here(sort=None, order=None, page=None)
        return self.page.here(sort=name, order="down" if self.sort == name else None, page=None)

    def _words(self, name: str) -> dict[str, str]:
        return FATES if name == FATE.name else {}

    def _choose(self) -> None:
        query, grid = self.page.query, self.grid
        if query.get("order", "up") not in ("up", "down"):
            raise InputError("The `order` in the address must be `up` or `down`.")
        if not (asked := query.get("page", "1")).isdecimal() or not asked.strip("0"):
            raise InputError("The `page` in the address must be a whole number, from 1.")
        chosen = [column_of(grid, name) for name in dict.fromkeys(query.getlist("show"))]
        self.columns = [c for c in chosen or self._usual() if not _is_key(c)]
        conditions = list(map(_in_stored_words, self.conditions))
        places = choose_rows(grid, conditions, self.search, self.sort, self.descending)
        self.matches = len(places)
        # Past the end is the last page: a link may be older than the table.
        self.number = min(self.page.number("page", self.pages if asked[9:] else 1), self.pages)
        self.rows = self._rows(places[self.first : self.first + PAGE_ROWS])

    def _usual(self) -> list[Column]:
        """All fields, after the metadata that best tells one judgment from another."""
        grid = self.grid
        wanted = [*title_columns(grid)[:1], "court", "corpus_court", "date", "corpus_date"]
        others = [
            name
            for name in grid.metadata
            if name not in ("folder", "format") and not grid.cells[name].equals(grid.ids)
        ]
        first = [name for name in dict.fromkeys([*wanted, *others]) if name in others]
        rest = [name for name in grid.columns if name not in grid.metadata]
        return [grid.columns[name] for name in (*first[:SHOWN_METADATA], *rest)]

    def _rows(self, places: Any) -> list[Row]:
        grid, rows = self.grid, []
        ids = grid.ids.take(places).to_pylist()
        has_records = _is_key(grid.columns.get(RECORD.name))
        records = grid.cells[RECORD.name].take(places).to_pylist() if has_records else None
        pilot = "yes" if self.is_pilot else None
        for place, name in enumerate(ids):
            record = records[place] if records else None
            link = self.page.url("table/judgment", id=name, record=record, pilot=pilot)
            rows.append(Row(name, record, link, []))
        for column in self.columns:
            words, cells = self._words(column.name), grid.cells[column.name].take(places)
            texts = [words.get(text, text) for text in map(_text, cells.to_pylist())]
            if column.name not in grid.marks:
                for row, text in zip(rows, texts, strict=True):
                    row.cells.append(Shown(column.type_, text if column is CAUSE else _cut(text)))
                continue
            bits, field = grid.marks[column.name][places].tolist(), quote_plus(column.name)
            marks = {each: tuple(m for m in MARKS if each & BITS[m]) for each in set(bits)}
            for row, text, each in zip(rows, texts, bits, strict=True):
                link = f"{row.link}&field={field}"
                row.cells.append(Shown(column.type_, _cut(text), marks[each], link))
        return rows


def _is_key(column: Column | None) -> bool:
    return column is DOCUMENT_ID or column is RECORD


def _in_stored_words(condition: Condition) -> Condition:
    stored = {words.lower(): fate for fate, words in FATES.items()}
    if condition.column == FATE.name and (fate := stored.get(condition.value.strip().lower())):
        return Condition(FATE.name, condition.test, fate)
    return condition


def _text(cell: Any) -> str:
    if isinstance(cell, list):
        return LIST_SEPARATOR.join(map(_text, cell))
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    return "" if cell is None else str(cell)


def _cut(text: str) -> str:
    return f"{text[:SHOWN_CHARACTERS]}…" if len(text) > SHOWN_CHARACTERS else text
