"""Reading values back out of a table's files."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from schematize_dagster.corpus.retriever import Retriever
from schematize_dagster.exports.layout import DOCUMENTS, EVIDENCE, value_from_text
from schematize_dagster.extraction.reading import DocumentOutcome
from schematize_dagster.extraction.selection import fetch
from schematize_dagster.extraction.values import Reading, Value
from schematize_dagster.schema.model import Schema

EVIDENCE_FILE, DOCUMENTS_FILE = f"{EVIDENCE.name}.parquet", f"{DOCUMENTS.name}.parquet"
# The evidence as the model gave it, of the documents that have corrections.
UNCORRECTED_FILE = "uncorrected.parquet"
# All other files of a table can be written from these and the corpus.
SOURCE_FILES = (EVIDENCE_FILE, DOCUMENTS_FILE, UNCORRECTED_FILE)
ROWS_AT_ONCE = 5_000


def read_evidence(folder: Path, schema: Schema, ids: Collection[str]) -> list[Reading]:
    """The model's own readings of those of these documents that are in the table."""
    import pyarrow.parquet as pq

    found: dict[str, Reading] = {}
    for path in (folder / EVIDENCE_FILE, folder / UNCORRECTED_FILE) if ids else ():
        if path.name == EVIDENCE_FILE or path.exists():
            # By the bounds, whole row groups are passed over unread.
            tests = (("in", list(ids)), (">=", min(ids)), ("<=", max(ids)))
            rows = pq.read_table(path, filters=[("document_id", *t) for t in tests]).to_pylist()
            found |= {reading.document_id: reading for reading in _readings(schema, rows)}
    return list(found.values())


def document_statuses(folder: Path) -> dict[str, str]:
    """Of all that were chosen for the table."""
    rows = _rows(folder / DOCUMENTS_FILE, ["document_id", "status"])
    return {row["document_id"]: row["status"] for row in rows}


def row_ids(folder: Path) -> set[str]:
    """Of the documents that have a row."""
    rows = _rows(folder / DOCUMENTS_FILE, ["document_id", "read_as"])
    return {row["document_id"] for row in rows if row["read_as"]}


def shown_readings(folder: Path, schema: Schema) -> Iterator[Reading]:
    """Every row of the table as it stands, with people's corrections."""
    return _readings(schema, _rows(folder / EVIDENCE_FILE))


def own_readings(folder: Path, schema: Schema) -> Iterator[Reading]:
    """Every row of the table as the model read it."""
    path = folder / UNCORRECTED_FILE
    uncorrected = _readings(schema, _rows(path) if path.exists() else ())
    # The two files are in one order.
    waiting = next(uncorrected, None)
    for reading in shown_readings(folder, schema):
        if waiting and waiting.document_id == reading.document_id:
            reading, waiting = waiting, next(uncorrected, None)
        yield reading


def stored_outcomes(folder: Path, schema: Schema, corpus: Retriever) -> Iterator[DocumentOutcome]:
    """What the table was written from, before any correction."""
    names = ["document_id", "status", "reason", "read_as"]
    rows = {row.pop("document_id"): row for row in _rows(folder / DOCUMENTS_FILE, names)}
    readings, early = own_readings(folder, schema), {}
    for document in fetch(corpus, rows):
        row, reading = rows[document.id], None
        if row["read_as"]:
            # A retriever of the user's own may give the documents in another order.
            while document.id not in early:
                read = next(readings)
                early[read.document_id] = read
            error = row["reason"] if row["status"] == "incomplete" else None
            reading = early.pop(document.id).model_copy(
                update={"read_as": row["read_as"], "error": error}
            )
        yield DocumentOutcome(document, row["status"], reading, row["reason"])


def losses(earlier: Path, later: Path) -> str | None:
    """Says what the model read for the table in one folder and not for that in another."""
    import pyarrow as pa

    bits: dict[str, int] = defaultdict(lambda: 1 << len(bits))
    try:
        before, after = _own_stated(earlier, bits), _own_stated(later, bits)
    except (OSError, pa.ArrowException):
        return "The earlier table can't be compared with the new one"
    rows = len(before.keys() - after.keys())
    values = sum((had & ~after.get(name, 0)).bit_count() for name, had in before.items())
    if rows or values:
        return f"The new table lacks {rows:,} row(s) and {values:,} value(s) of the earlier one"
    return None


def _rows(path: Path, columns: list[str] | None = None) -> Iterator[dict[str, Any]]:
    import pyarrow.parquet as pq

    with pq.ParquetFile(path) as file:
        for rows in file.iter_batches(ROWS_AT_ONCE, columns=columns):
            yield from rows.to_pylist()


def _readings(schema: Schema, rows: Iterable[dict[str, Any]]) -> Iterator[Reading]:
    fields = {field.name: field for field in schema.fields}
    for document_id, own in groupby(rows, itemgetter("document_id")):
        values = []
        for row in own:
            if row["value"] is not None:
                row["value"] = value_from_text(fields[row["field"]], row["value"])
            del row["document_id"]
            row.pop("precision", None)
            values.append(Value(**row))
        yield Reading(document_id=document_id, values=tuple(values))


def _own_stated(folder: Path, bits: dict[str, int]) -> dict[str, int]:
    uncorrected = folder / UNCORRECTED_FILE
    stated = _stated(folder / EVIDENCE_FILE, bits)
    return stated | _stated(uncorrected, bits) if uncorrected.exists() else stated


def _stated(path: Path, bits: dict[str, int]) -> dict[str, int]:
    """By document, a bit for each field that has a value: a large table stays small in memory."""
    import pyarrow.parquet as pq

    stated: dict[str, int] = defaultdict(int)
    with pq.ParquetFile(path) as file:
        for rows in file.iter_batches(columns=["document_id", "field", "value"]):
            columns = (rows["document_id"], rows["field"], rows["value"].is_valid())
            for name, field, has_value in zip(*(c.to_pylist() for c in columns), strict=True):
                stated[name] |= bits[field] if has_value else 0
    return stated
