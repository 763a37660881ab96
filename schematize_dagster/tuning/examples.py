"""Coded examples, in the user's own types."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, Self

from typing_extensions import TypeVar

from schematize_dagster.records import Record, digest
from schematize_dagster.tuning.content import normalized

InputsT = TypeVar("InputsT")
OutputT = TypeVar("OutputT")
MetadataT = TypeVar("MetadataT", default=None)


class Attachment(Record):
    """What identifies a file that an example came from. The bytes are neither kept nor sent."""

    kind: str
    media_type: str
    # Where the file is: a path, an address or a name.
    reference: str | None = None
    size: int
    # SHA-256, in hexadecimal.
    digest: str

    @classmethod
    def from_bytes(
        cls,
        data: bytes,
        *,
        kind: str = "document",
        media_type: str = "application/octet-stream",
        reference: str | None = None,
    ) -> Self:
        return cls(
            kind=kind,
            media_type=media_type,
            reference=reference,
            size=len(data),
            digest=hashlib.sha256(data).hexdigest(),
        )


@dataclass(frozen=True, kw_only=True)
class Example(Generic[InputsT, OutputT, MetadataT]):
    """One document, and what should be read out of it. Without an `id`, its fingerprint is one."""

    id: str = ""
    name: str | None = None
    inputs: InputsT
    expected_output: OutputT | None = None
    metadata: MetadataT | None = None
    attachments: Sequence[Attachment] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "attachments", tuple(self.attachments))
        if self.id in ("", None):
            object.__setattr__(self, "id", self.fingerprint)

    @property
    def fingerprint(self) -> str:
        """A hash of the content. The id, the name and where attachments lie are no part of it."""
        files = sorted(attachment.digest for attachment in self.attachments)
        return digest(normalized([self.inputs, self.expected_output, self.metadata]), files)
