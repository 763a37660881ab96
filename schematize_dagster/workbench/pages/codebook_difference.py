"""A codebook in plain words, and what differs between two of them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from schematize_dagster.results.inputs import as_read
from schematize_dagster.schema.codebook.categories import all_categories
from schematize_dagster.schema.edits import Change
from schematize_dagster.schema.model import Field, Schema
from schematize_dagster.workbench.wording import in_words

TYPES = {
    "string": "Text",
    "enum": "Category",
    "boolean": "Yes or no",
    "integer": "Whole number",
    "float": "Number",
    "date": "Date",
}
BASES = {
    "quote": "A quote from the judgment",
    "assessment": "The model's assessment, with a reason",
}
# Beyond this many words on a side, comparing them one by one takes too long.
MAX_COMPARED_WORDS = 1500
_WORD = re.compile(r"\w+[^\S\n]*|\n|[^\w\n][^\S\n]*")

Piece = tuple[Literal["same", "del", "ins"], str]


@dataclass(frozen=True)
class Difference:
    # Empty for the codebook's own texts.
    name: str
    fate: Literal["added", "removed", "changed"]
    # By label, the old and the new text as one.
    lines: dict[str, list[Piece]]


def type_in_words(field: Field) -> str:
    return f"{TYPES[field.type_]}, one or more" if field.multiple else TYPES[field.type_]


def silent_value(field: Field) -> str:
    return "" if field.when_silent is None else in_words(field.when_silent)


def reads_alike(one: Field, other: Field) -> bool:
    return as_read(Schema.model_construct(fields=(one,))) == as_read(
        Schema.model_construct(fields=(other,))
    )


def differences(
    before: Schema | None, after: Schema, changes: Iterable[Change] = ()
) -> list[Difference]:
    """`changes` tell a renamed field from one that has gone."""
    before = before or Schema(fields=())
    was_called: dict[str, str] = {}
    for edit in (c.edit for c in changes if c.edit.action == "rename" and not c.dropped):
        old_name = edit.targets[0].casefold()
        was_called[edit.fields[0].name.casefold()] = was_called.pop(old_name, old_name)
    left = {field.name.casefold(): field for field in before.fields}
    found = [Difference("", "changed", _lines(_of_schema(before), _of_schema(after)))]
    for field in after.fields:
        old = left.pop(was_called.get(field.name.casefold(), field.name.casefold()), None)
        if old is None:
            found.append(Difference(field.name, "added", _lines({}, _of_field(field))))
        elif old != field:
            texts = ({"Name": each.name} | _of_field(each) for each in (old, field))
            found.append(Difference(field.name, "changed", _lines(*texts)))
    found += [Difference(old.name, "removed", _lines(_of_field(old), {})) for old in left.values()]
    kept = [name for name in before.names if name in after.names]
    if kept != (order := [name for name in after.names if name in kept]):
        found[0].lines["Order"] = marked(", ".join(kept), ", ".join(order))
    return [each for each in found if each.lines]


def marked(old: str, new: str) -> list[Piece]:
    ours, theirs = _WORD.findall(old), _WORD.findall(new)
    if max(len(ours), len(theirs)) > MAX_COMPARED_WORDS:
        ours, theirs = old.splitlines(keepends=True), new.splitlines(keepends=True)
    left, right = ([word.rstrip(" ") for word in words] for words in (ours, theirs))
    pieces: list[Piece] = []
    for tag, a, b, c, d in SequenceMatcher(None, left, right, autojunk=False).get_opcodes():
        gone, come = "".join(ours[a:b]), "".join(theirs[c:d])
        pieces += [("same", come)] if tag == "equal" else [("del", gone), ("ins", come)]
    return [piece for piece in pieces if piece[1]]


def _lines(old: dict[str, str], new: dict[str, str]) -> dict[str, list[Piece]]:
    pairs = {label: (old.get(label, ""), new.get(label, "")) for label in old | new}
    return {label: marked(*pair) for label, pair in pairs.items() if pair[0] != pair[1]}


def _of_schema(schema: Schema) -> dict[str, str]:
    groups = {f"Group {group.name}": group.description for group in schema.groups}
    return {"Instructions": schema.instructions, "One row is": schema.unit_of_analysis} | groups


def _of_field(field: Field) -> dict[str, str]:
    categories = (
        ("" if each.code is None else f"{each.code} = ")
        + ": ".join(filter(None, (each.value, each.definition)))
        for each in all_categories(field)
    )
    return {
        "Type": type_in_words(field),
        "Description": field.description,
        "Categories" if field.type_ == "enum" else "Examples": "\n".join(categories),
        "Repeats for": field.group or "",
        "If silent": silent_value(field),
        "Range": field.range_text,
        "Rests on": BASES["assessment"] if field.basis == "assessment" else "",
        "Level": field.level or "",
        "Lock": "Locked" if field.locked else "",
    }
