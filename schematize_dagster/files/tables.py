"""The one reader of users' tables: CSV, TSV, Excel, Parquet, JSON and JSON Lines.

Rows are streamed, and empty ones left out. Every cell is text, so ids keep their leading zeros.
A row's number is the one that a spreadsheet shows; in JSON Lines it is the line.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from functools import partial
from itertools import chain, islice, zip_longest
from pathlib import Path
from statistics import median_high

from schematize_dagster.files.binary_tables import EXCEL_SUFFIXES, excel_rows, parquet_rows
from schematize_dagster.files.delimited import delimited_rows
from schematize_dagster.files.json_tables import json_rows
from schematize_dagster.files.limits import UnreadableFile
from schematize_dagster.files.rows import FaultHandler, KeyedRow, TextRow, column_key

__all__ = ["KeyedRow", "TextRow", "column_key", "is_table", "read_records", "read_rows"]

_KEYED = (".json", ".jsonl", ".ndjson", ".parquet")
_OTHER_SPREADSHEETS = (".xls", ".xlsb", ".ods", ".numbers")
ROWS_SEARCHED_FOR_HEADER = 30


def is_table(path: Path) -> bool:
    return _format(path) in (".csv", ".tsv", *EXCEL_SUFFIXES, *_KEYED, *_OTHER_SPREADSHEETS)


def read_rows(
    path: Path, *, sheet: str | None = None, encoding: str | None = None
) -> Iterator[TextRow]:
    """Rows as they stand, titles and header included, without empty cells at their ends.

    A format with named values gives its first record's keys as row 0.
    """
    if _format(path) in _OTHER_SPREADSHEETS:
        reason = f"{_format(path)} spreadsheets are not read"
        raise UnreadableFile(path, reason, "Save it as .xlsx or CSV.")
    if _format(path) in _KEYED:
        rows = _unkeyed(read_records(path, encoding=encoding))
    elif _format(path) in EXCEL_SUFFIXES:
        rows = excel_rows(path, sheet)
    else:
        rows = delimited_rows(path, encoding)
    for row in rows:
        while row.cells and not row.cells[-1]:
            row.cells.pop()
        if row.cells:
            yield row


def read_records(
    path: Path,
    expected: Collection[str] = (),
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    on_fault: FaultHandler | None = None,
) -> Iterator[KeyedRow]:
    """The rows below the header, keyed by `column_key` of its names.

    `expected` holds names that the header may have, which tell it from title rows. A faulty row
    goes to `on_fault`, or else raises InputError.
    """
    on_fault = on_fault or partial(_refuse, path)
    if _format(path) == ".parquet":
        records = parquet_rows(path)
    elif _format(path) in _KEYED:
        records = json_rows(path, encoding, on_fault, by_line=_format(path) != ".json")
    else:
        rows = read_rows(path, sheet=sheet, encoding=encoding)
        records = _below_header(rows, expected, path, on_fault)
    return (record for record in records if any(record.values.values()))


def _format(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _refuse(path: Path, number: int, reason: str, cure: str) -> None:
    raise UnreadableFile(f"{path}, row {number}", reason, cure)


def _unkeyed(records: Iterator[KeyedRow]) -> Iterator[TextRow]:
    if first := next(records, None):
        yield TextRow(0, list(first.values))
        for record in chain([first], records):
            yield TextRow(record.number, [record.values.get(key, "") for key in first.values])


def _below_header(
    rows: Iterator[TextRow], expected: Collection[str], path: Path, on_fault: FaultHandler
) -> Iterator[KeyedRow]:
    start = list(islice(rows, ROWS_SEARCHED_FOR_HEADER))
    if not start:
        return
    position = _header_position(start, {column_key(name) for name in expected})
    keys = _keys(start[position], path)
    for row in chain(start[position + 1 :], rows):
        if len(row.cells) > len(keys):
            on_fault(
                row.number,
                f"it has {len(row.cells)} cells, but the header names {len(keys)} columns",
                "Name every column, and put text that holds the separator in quotation marks.",
            )
        elif row.cells != start[position].cells:  # Joined exports repeat their header.
            yield KeyedRow(row.number, dict(zip_longest(keys, row.cells, fillvalue="")))


def _header_position(rows: list[TextRow], expected: set[str]) -> int:
    """Titles and export details are narrower than the table below them."""
    widths = [len(row.cells) for row in rows]
    usual = max(median_high(widths), min(2, median_high(widths[1:] or widths)))
    wide = [position for position, width in enumerate(widths) if width >= usual]
    known = [
        sum(len(cell) < 100 and column_key(cell) in expected for cell in row.cells) for row in rows
    ]
    if max(known) > 1:
        return known.index(max(known))
    several = [position for position, width in enumerate(widths) if width > 1]
    named = [position for position in wide + several if known[position]]
    # Only pandas' index column goes without a name; a row of group names has more gaps.
    whole = [position for position in wide if all(rows[position].cells[1:])]
    return (named or [position for position in whole if position <= wide[0] + 1] or wide)[0]


def header_keys(header: TextRow) -> list[str]:
    return [column_key(cell) or f"column_{place}" for place, cell in enumerate(header.cells, 1)]


def _keys(header: TextRow, path: Path) -> list[str]:
    keys = header_keys(header)
    key, count = Counter(keys).most_common(1)[0]
    if count > 1:
        reason = f"the header in row {header.number} has {count} columns named `{key[:60]}`"
        raise UnreadableFile(path, reason, "Give each column its own name.")
    return keys
