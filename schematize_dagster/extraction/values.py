"""What the extractor returns."""

from typing import Literal

from schematize_dagster.records import Record

Status = Literal["found", "not_stated", "unverified", "failed"]
# A date is its ISO text.
Scalar = bool | int | float | str


class Value(Record):
    """One value with its evidence. A list has one per item; an unstated field has one, empty."""

    field: str
    record: int | None = None
    status: Status
    value: Scalar | None = None
    quote: str | None = None
    start: int | None = None
    end: int | None = None
    note: str | None = None


class Reading(Record):
    """All that was read out of one document."""

    document_id: str
    values: tuple[Value, ...]
    read_as: Literal["whole", "parts", "passages"] = "whole"


class Trial(Record):
    """A reading made to test a schema."""

    reading: Reading
    relevant: bool
    relevance_reason: str
    # What the document says on the topic that the schema could not hold.
    misfits: tuple[str, ...] = ()
