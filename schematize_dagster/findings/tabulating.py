"""A table's stored files as columns with a value for each document. They are the model's own."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from schematize_dagster.exports.evidence import EVIDENCE_FILE, UNCORRECTED_FILE
from schematize_dagster.exports.layout import DOCUMENT_ID, value_from_text
from schematize_dagster.extraction.values import Scalar
from schematize_dagster.findings.columns import MetadataTypes
from schematize_dagster.schema.model import Field, FieldType, Schema

ANALYSIS_FILE = "analysis.parquet"
# By document. None is a value that the model failed to give.
Stated = Mapping[str, list[Scalar] | None]
_TYPES: dict[str, FieldType] = {
    "bool": "boolean",
    "int64": "integer",
    "double": "float",
    "date32[day]": "date",
    "string": "string",
}


def metadata_types(folder: Path, schema: Schema) -> MetadataTypes:
    """They stand between the id and the first column that comes from the schema."""
    ours, types = {*schema.names, *(f"{group.name}_records" for group in schema.groups)}, {}
    for column in list(pq.read_schema(folder / ANALYSIS_FILE))[1:]:
        if column.name in ours:
            break
        types[column.name] = _TYPES.get(str(column.type))
    return types


def read_metadata(folder: Path, columns: Collection[str]) -> pd.DataFrame:
    """With `document_id`. Whole numbers with gaps stay whole."""
    table = pq.read_table(folder / ANALYSIS_FILE, columns=[DOCUMENT_ID.name, *columns])
    frame: pd.DataFrame = table.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    return frame


def metadata_values(folder: Path, columns: Collection[str], most: int) -> dict[str, list[Scalar]]:
    """Up to `most` of each column's different values, or of its lists' items."""
    table, found = pq.read_table(folder / ANALYSIS_FILE, columns=list(columns)), {}
    for name in columns:
        cells = table[name].combine_chunks()
        items = cells.flatten() if pa.types.is_list(cells.type) else cells
        found[name] = sorted(v for v in items.drop_null().unique()[:most].to_pylist() if v != "")
    return found


def own_values(folder: Path, field: Field) -> Stated:
    values = _stated(folder / EVIDENCE_FILE, field)
    if (uncorrected := folder / UNCORRECTED_FILE).exists():
        values |= _stated(uncorrected, field)
    return values


def _stated(path: Path, field: Field) -> dict[str, list[Scalar] | None]:
    columns = [DOCUMENT_ID.name, "status", "value"]
    rows = pq.read_table(path, columns=columns, filters=[("field", "=", field.name)]).to_pydict()
    stated: dict[str, list[Scalar]] = defaultdict(list)
    failed = set()
    for name, status, text in zip(*rows.values(), strict=True):
        stated[name] += [] if text is None else [value_from_text(field, text)]
        if status == "failed":
            failed.add(name)
    return {name: None if name in failed else values for name, values in stated.items()}
