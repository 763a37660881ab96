"""What a row of the review list showed. It travels with the row, since the table may change."""

import base64
import re
import zlib
from dataclasses import dataclass

from schematize_dagster.coding.corrections.sightings import Sighting
from schematize_dagster.errors import InputError
from schematize_dagster.records import Record

FORMAT = "1"
MAX_KEY_BYTES = 5_000_000
# The format, the kind of file as it was written, the sheet's own name, and the packed key.
_CELL = re.compile(r"r(\d+)\.(xlsx|csv)\.(\w+)\.(.*)")


class RowKey(Record):
    problem: str
    model: str
    document_id: str
    field: str
    record: str = ""
    # As `write_cell` gives it. Empty where there is none to confirm.
    value: str = ""
    sighting: Sighting | None = None
    # The keys of the document's corrections.
    seen: tuple[str, ...] = ()

    def packed(self) -> str:
        text = self.model_dump_json(exclude_defaults=True)
        return base64.b64encode(zlib.compress(text.encode())).decode()


def unpacked(packed: str) -> RowKey:
    """Of the stored list. A sheet's may be damaged, and goes through `read_key`."""
    return RowKey.model_validate_json(zlib.decompress(base64.b64decode(packed)))


@dataclass(frozen=True)
class SheetKey:
    row: RowKey
    sheet: str
    was_csv: bool


def key_cell(packed: str, kind: str, sheet: str) -> str:
    return f"r{FORMAT}.{kind}.{sheet}.{packed}"


def read_key(cell: str) -> SheetKey | None:
    """None for one that is damaged."""
    if not (parts := _CELL.fullmatch(cell)):
        return None
    if parts[1] != FORMAT:
        raise InputError(
            f"This release reads review sheets of format {FORMAT}, not {parts[1][:20]}. "
            "Upgrade schematize-dagster."
        )
    unpacker = zlib.decompressobj()
    try:
        row = RowKey.model_validate_json(
            unpacker.decompress(base64.b64decode(parts[4], validate=True), MAX_KEY_BYTES)
        )
    except (ValueError, zlib.error):
        return None
    return SheetKey(row, parts[3], parts[2] == "csv") if unpacker.eof else None
