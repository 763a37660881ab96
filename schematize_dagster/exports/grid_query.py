"""Choosing a grid's rows, and putting them in order. What is asked comes as typed."""

import calendar
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from schematize_dagster.errors import InputError
from schematize_dagster.exports.grid import BITS, MARKS, Grid, as_mask
from schematize_dagster.exports.layout import DOCUMENT_ID, Column
from schematize_dagster.files.spellings import iso_date_readings, number_readings

ANY_FIELD = "*"
MAX_NAMED_CHOICES = 12
_TITLE = re.compile(r"(corpus_)?(title|case_?name|name|caption|citation|signature)", re.IGNORECASE)
_TRUTHS = {"yes": True, "true": True, "no": False, "false": False}
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Condition:
    column: str
    test: str
    value: str = ""


def tests_for(grid: Grid, name: str) -> list[str]:
    if name == ANY_FIELD and grid.marks:
        return list(MARKS)
    kind = column_of(grid, name).type_
    words = ["contains"] if kind in ("string", "enum") else []
    ranges = ["from", "to"] if kind in ("integer", "float", "date") else []
    marks = MARKS if name in grid.marks else ()
    return ["is", "is_not", *words, *ranges, "filled", "blank", *marks]


def column_of(grid: Grid, name: str) -> Column:
    if name not in grid.columns:
        raise InputError(f"This view has no column `{name[:60]}`.")
    return grid.columns[name]


def title_columns(grid: Grid) -> list[str]:
    texts = (name for name in grid.metadata if grid.columns[name].type_ == "string")
    return [name for name in texts if _TITLE.fullmatch(name)]


def choose_rows(
    grid: Grid,
    conditions: Sequence[Condition] = (),
    search: str = "",
    sort: str | None = None,
    descending: bool = False,
) -> NDArray[np.intp]:
    """The places of the rows that meet every condition. Equal ones keep the table's order."""
    masks = [np.ones(len(grid), bool), *(_meeting(grid, condition) for condition in conditions)]
    if search.strip():
        searched = (DOCUMENT_ID.name, *title_columns(grid))
        found = (_meeting(grid, Condition(name, "contains", search)) for name in searched)
        masks.append(reduce(np.logical_or, found))
    places = np.flatnonzero(reduce(np.logical_and, masks))
    if sort is None:
        return places
    keys = _sort_keys(column_of(grid, sort), grid.cells[sort].take(places))
    order = pc.array_sort_indices(keys, order="descending" if descending else "ascending")
    return np.asarray(places[order.to_numpy()])


def _sort_keys(column: Column, cells: pa.Array) -> pa.Array:
    """A list goes by its first item, and categories in the codebook's order."""
    if column.multiple:
        cells = pc.list_element(pc.list_slice(cells, 0, 1, return_fixed_size_list=True), 0)
    if column.type_ == "enum":
        listed = [category.value for category in column.categories]
        strays = sorted(set(cells.unique().drop_null().to_pylist()) - set(listed))
        return pc.index_in(cells, pa.array([*listed, *strays], pa.string()))
    if column.type_ != "string":
        return cells
    # A letter with an accent follows the plain one. Unicode does not take ł apart.
    apart = pc.utf8_normalize(pc.utf8_lower(cells), "NFKD")
    return pc.replace_substring(apart, "ł", "l\u0335")


def _meeting(grid: Grid, condition: Condition) -> Mask:
    name, test = condition.column, condition.test
    if test not in tests_for(grid, name):
        subject = "“Any field”" if name == ANY_FIELD else f"The column `{name}`"
        raise InputError(f"{subject} can't be filtered by `{test[:60]}`.")
    if test in MARKS:
        fields = grid.marks.values() if name == ANY_FIELD else [grid.marks[name]]
        return np.asarray(reduce(np.bitwise_or, fields) & BITS[test] > 0)
    column, cells = grid.columns[name], grid.cells[name]
    is_filled = as_mask(cells.is_valid())
    if test in ("filled", "blank"):
        return is_filled if test == "filled" else ~is_filled
    if not (typed := unicodedata.normalize("NFC", condition.value.strip())):
        raise InputError(f"The filter on `{name}` needs a value.")
    fits = as_mask(_fitting(column, cells.flatten() if column.multiple else cells, test, typed))
    if column.multiple:
        fits = np.bincount(pc.list_parent_indices(cells).to_numpy()[fits], minlength=len(grid)) > 0
    # A blank is not known to be something else.
    return is_filled & ~fits if test == "is_not" else fits


def _fitting(column: Column, items: pa.Array, test: str, typed: str) -> pa.Array:
    if test == "contains":
        return pc.match_substring(items, typed, ignore_case=True)
    if column.type_ == "date":
        return _fitting_dates(items, test, _date(column, typed))
    if column.type_ in ("integer", "float"):
        compare = {"from": pc.greater_equal, "to": pc.less_equal}.get(test, pc.equal)
        return compare(items.cast(pa.float64(), safe=False), _number(column, typed))
    if column.type_ == "boolean":
        if typed.lower() not in _TRUTHS:
            raise InputError(f"`{column.name}` is yes or no, and never `{typed[:60]}`.")
        return pc.equal(items, _TRUTHS[typed.lower()])
    choices = [category.value for category in column.categories]
    if typed in choices:
        return pc.equal(items, typed)
    fits = pc.equal(pc.utf8_lower(items), pc.utf8_lower(typed))
    if choices and typed.lower() not in map(str.lower, choices) and not pc.any(fits).as_py():
        named = ", ".join(f"`{choice}`" for choice in choices[:MAX_NAMED_CHOICES])
        more = ", and more" if choices[MAX_NAMED_CHOICES:] else ""
        raise InputError(f"`{column.name}` has no category `{typed[:60]}`. It has {named}{more}.")
    return fits


def _fitting_dates(dates: pa.Array, test: str, limit: str) -> pa.Array:
    """A date that is known only to the month or the year fits if all its days do."""
    year, month, day = (*map(int, limit.split("-")), 0, 0)[:3]
    if test == "from":
        return pc.greater_equal(dates, re.sub(r"(-01)+$", "", limit))
    if test == "to":
        if day and day == calendar.monthrange(year, month)[1]:
            limit, day = limit[:7], 0
        limit = limit[:4] if month == 12 and not day else limit
        # The tilde sorts after the hyphen, so it stands for a period's last day.
        return pc.less_equal(pc.binary_join_element_wise(dates, "~", ""), f"{limit}~")
    return pc.starts_with(dates, limit)


def _date(column: Column, typed: str) -> str:
    if len(readings := set(iso_date_readings(typed).values())) != 1:
        raise InputError(
            f"`{column.name}` holds dates. Write `{typed[:60]}` as 2019, 2019-03 or 2019-03-17."
        )
    return readings.pop()


def _number(column: Column, typed: str) -> float:
    """A point is read as the grid shows it."""
    if re.fullmatch(r"-?[0-9]+\.[0-9]+", typed):
        return float(typed)
    if len(readings := set(number_readings(typed).values())) != 1:
        raise InputError(f"`{column.name}` holds numbers. Write `{typed[:60]}` as 1500 or 2.5.")
    return float(readings.pop())
