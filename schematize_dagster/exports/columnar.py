"""Parquet and CSV files, written a row at a time."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from schematize_dagster.exports.batching import AddRow, Columns, converted, in_batches
from schematize_dagster.exports.dates import first_day
from schematize_dagster.exports.layout import Column, Layout, list_as_text
from schematize_dagster.files.atomic import replacing

# The writer keeps a note of each column of each row group, so small groups would fill memory.
ROW_GROUP_BYTES = 8_000_000
_ARROW_TYPES = {
    "string": "string",
    "enum": "string",
    "integer": "int64",
    "float": "float64",
    "boolean": "bool",
    "date": "date32",
}
_FORMULA_STARTS = ("=", "+", "-", "@")
# Excel splits lines at semicolons or tabs in many countries, and then takes no notice of the
# quotation marks around a text. So a formula can also begin inside one.
_BEFORE_A_FORMULA = re.compile(r'[;\t\r\n](?="*[-+@]|[ "]*=)')
_GUARD = re.compile(r"""^'(?=\s*[-=+@])|(?<=[;\t\r\n])'(?="*[-+@]|[ "]*=)""")


@contextmanager
def parquet_file(path: Path, layout: Layout) -> Iterator[AddRow]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema = pa.schema((column.name, _arrow_type(column)) for column in layout.columns)
    held: list[pa.RecordBatch] = []
    size = 0

    def flush() -> None:
        nonlocal size
        if held:
            writer.write_table(pa.Table.from_batches(held))
            held.clear()
            size = 0

    def write(columns: Columns) -> None:
        nonlocal size
        held.append(
            pa.record_batch(list(map(_arrow_cells, layout.columns, columns)), schema=schema)
        )
        size += held[-1].get_total_buffer_size()
        if size >= ROW_GROUP_BYTES:
            flush()

    with replacing(path) as partial, pq.ParquetWriter(partial, schema) as writer:
        with in_batches(write) as add:
            yield add
        flush()


@contextmanager
def csv_file(path: Path, layout: Layout, *, for_excel: bool = True) -> Iterator[AddRow]:
    # Without the byte-order mark, Excel reads UTF-8 as the local code page. With it, R can
    # garble the first column's name.
    encoding = "utf-8-sig" if for_excel else "utf-8"
    with replacing(path) as partial, partial.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file)
        writer.writerow(_csv_cell(column.name) for column in layout.columns)
        with in_batches(lambda columns: writer.writerows(_csv_rows(columns))) as add:
            yield add


def guarded(text: str) -> str:
    inside = _BEFORE_A_FORMULA.sub(lambda before: f"{before[0]}'", text)
    return f"'{inside}" if text.lstrip().startswith(_FORMULA_STARTS) else inside


def unguarded(text: str) -> str:
    """Without the apostrophes with which a CSV file of ours keeps a formula as text."""
    return _GUARD.sub("", text)


def _arrow_type(column: Column) -> Any:
    import pyarrow as pa

    item = pa.type_for_alias(_ARROW_TYPES[column.type_])
    return pa.list_(item) if column.multiple else item


def _arrow_cells(column: Column, cells: Sequence[Any]) -> Sequence[Any]:
    if column.type_ != "date":
        return cells
    if column.multiple:
        return [cell and list(map(first_day, cell)) for cell in cells]
    return [cell and first_day(cell) for cell in cells]


def _csv_rows(columns: Columns) -> Iterator[Sequence[Any]]:
    return zip(*(converted(_csv_cell, cells) for cells in columns), strict=True)


def _csv_cell(cell: Any) -> Any:
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, list):
        cell = list_as_text(cell)
    return guarded(cell) if isinstance(cell, str) else cell
