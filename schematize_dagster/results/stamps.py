"""What is recorded of each result, and what is concluded from that."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from schematize_dagster.errors import InputError
from schematize_dagster.records import FormatOne, Record

# The result that most others are made from.
TABLE = "extraction_table"
Freshness = Literal["missing", "unfinished", "stale", "fresh"]
# A command's own settings, such as `limit`, by which its result is then judged.
Options = dict[str, Any]
_FLAGS = {
    "schema_file": "--schema",
    "limit": "--limit",
    "pilot": "--pilot",
    "documents": "--documents",
    "review_fields": "--field",
    "max_calls": "--max-calls",
    "fields": "--field",
}


class Stamp(Record):
    format: FormatOne = 1
    # A hash of each input, under the name by which a user is told that it has changed.
    inputs: dict[str, str]
    # Other hashes that leave the result fresh.
    also: dict[str, str] = Field(default_factory=dict)
    options: Options = Field(default_factory=dict)
    # A hash of the content, which is an input of later results.
    version: str = ""
    # A hash of each file as it was written; None where that is not known.
    files: dict[str, str | None] = Field(default_factory=dict)
    # Why the work stopped short, if it did.
    unfinished: str | None = None
    # These three are for the record alone: an upgrade makes nothing stale.
    release: str
    prompts: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    made_at: datetime | None = None

    @property
    def flags(self) -> str:
        return " ".join(
            f"{_FLAGS[name]} {value}"
            for name, given in self.options.items()
            for value in (given if isinstance(given, list) else [given])
        )


@dataclass(frozen=True)
class Standing:
    state: Freshness
    # A whole sentence, where the result is not fresh.
    cause: str = ""
    # The commands that would make it fresh, in order.
    commands: tuple[str, ...] = ()
    stamp: Stamp | None = None
    # Set where an input can't be read at all.
    fault: InputError | None = None
    # The inputs that have changed, where nothing else is amiss.
    changed: tuple[str, ...] = ()

    @property
    def is_fresh(self) -> bool:
        return self.state == "fresh"

    @property
    def cure(self) -> str:
        commands = ", then ".join(f"`schematize {command}`" for command in self.commands)
        return f"Mend that, and run {commands}." if self.fault else f"Run {commands}."

    def remark(self, title: str) -> str | None:
        """What a reader must be told beside the result, if anything."""
        if self.state == "stale":
            return f"The {title} is outdated. {self.cause} {self.cure}"
        if self.state == "unfinished":
            return f"The {title} is not whole. {self.cause} {self.cure}"
        if self.stamp and self.stamp.options:
            return f"The {title} was made with `{self.stamp.flags}`."
        return None
