"""What a person typed into a cell, as a field's values or as a document's id."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from pathlib import Path, PurePosixPath

from schematize_dagster.coding.comparing import silence
from schematize_dagster.errors import InputError
from schematize_dagster.exports.columnar import unguarded
from schematize_dagster.extraction.parsing import expected, means_unstated, readings
from schematize_dagster.extraction.values import Scalar
from schematize_dagster.files.tables import KeyedRow
from schematize_dagster.schema.model import Field

Coded = tuple[Scalar, ...]

ID_COLUMNS = ("document_id", "id", "doc_id", "document", "file", "filename")
NOT_STATED = "-"
NAMED_IN_A_MESSAGE = 5
_MISSING_MARKS = ("na", "nan", "null", "#n/a", "<na>", "\\n")


def read_column(path: Path, records: Sequence[KeyedRow], key: str, field: Field) -> list[Coded]:
    """The column's other cells settle what `1.234` or `01/02/2024` means, where they can."""
    items = [_items(field, unguarded(record.values.get(key, ""))) for record in records]
    meanings = {item: _meanings(field, item) for cell in items for item in cell}
    conventions = set().union(*meanings.values())
    usual = conventions.intersection(*filter(None, meanings.values())) or conventions
    column = []
    for record, cell in zip(records, items, strict=True):
        where = f"{path}, row {record.number}, column `{field.name}`"
        coded = tuple(_one(where, field, item, meanings[item], usual) for item in cell)
        column.append(coded if coded or field.group else silence(field))
    return column


def read_cell(where: str, field: Field, text: str) -> Coded:
    """One value of a document or a record, with no column around it to settle its spelling."""
    field = field.model_copy(update={"group": None})
    meanings = [(item, _meanings(field, item)) for item in _items(field, text)]
    return tuple(_one(where, field, item, found, found) for item, found in meanings) or silence(
        field
    )


def write_cell(field: Field, values: Sequence[Scalar]) -> str:
    """The text that `read_cell` reads as these values, under every convention."""
    texts = [_written(field, value) for value in values]
    plain = "; ".join(texts) or NOT_STATED
    is_split = field.multiple and _items(field, plain) != texts
    return json.dumps(texts, ensure_ascii=False) if is_split else plain


def _written(field: Field, value: Scalar) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = format(Decimal(repr(value)), "f") if isinstance(value, float) else str(value)
    # In some countries 1.234 is over a thousand.
    return f"{text}0" if len(set(readings(field, text).values())) > 1 else text


def is_allowed(field: Field, value: Scalar) -> bool:
    """Whether it is among the field's categories, or in its range."""
    if field.type_ == "enum":
        return value in field.enum_values
    return isinstance(value, str) or field.is_in_range(value)


def is_missing_mark(field: Field, text: str) -> bool:
    """What R, pandas, a database or a failed lookup writes for an empty cell."""
    is_category = field.category_named(text) or field.category_coded(text)
    return text.casefold() in _MISSING_MARKS and not is_category


def _items(field: Field, text: str) -> list[str]:
    """A list, or a group's field over all its records, has `;` between its values."""
    items = [text]
    if (field.multiple or field.group) and text not in field.enum_values:
        items = _json_items(text) or re.split(r"[;|\n]", text)
        if field.type_ in ("enum", "boolean"):
            items = [
                piece
                for item in items
                for piece in ([item] if _listed(field, item.strip()) else item.split(","))
            ]
    items = [item.strip() for item in items]
    return [item for item in items if field.category_coded(item) or not means_unstated(field, item)]


def _json_items(text: str) -> list[str] | None:
    try:
        return [str(item) for item in json.loads(text)] or [""] if text.startswith("[") else None
    except (ValueError, RecursionError):
        return None


def _listed(field: Field, item: str) -> dict[str, Scalar]:
    """A category may be given by its code."""
    coded = field.category_coded(item)
    return readings(field, item) or ({"any": coded} if coded else {})


def _meanings(field: Field, item: str) -> dict[str, Scalar]:
    # A category that the schema lacks is still the coder's answer, which the model then misses.
    return _listed(field, item) or ({"any": item} if field.type_ == "enum" else {})


def _one(
    where: str, field: Field, item: str, meanings: Mapping[str, Scalar], usual: Collection[str]
) -> Scalar:
    if not meanings:
        raise InputError(f"{where}: `{item[:60]}` is not {expected(field)}. Correct or clear it.")
    values = {meanings[name] for name in usual if name in meanings} or set(meanings.values())
    if len(values) > 1:
        first, second = sorted(map(str, values))
        cure = "as 2024-01-31" if field.type_ == "date" else "as 1234 or 1.2340"
        raise InputError(f"{where}: `{item}` may be {first} or {second}. Write it {cure}.")
    return values.pop()


class IdMatcher:
    """Spreadsheets drop leading zeros, and people leave out a file's extension."""

    def __init__(self, corpus_ids: Iterable[str]) -> None:
        self.exact = set(corpus_ids)

    @cached_property
    def loose(self) -> dict[str, set[str]]:
        loose = defaultdict(set)
        for document_id in self.exact:
            stem = document_id.removesuffix(PurePosixPath(document_id).suffix)
            for spelling in (document_id, stem):
                loose[_loosely(spelling)].add(document_id)
        return loose

    def match(self, written: str) -> str | None:
        if written in self.exact:
            return written
        candidates = self.loose.get(_loosely(written), ())
        return next(iter(candidates)) if len(candidates) == 1 else None


def _loosely(document_id: str) -> str:
    bare = document_id.removeprefix("'").replace("\\", "/").casefold()
    number = re.fullmatch(r'(?:=")?0*(\d+)(?:\.0|")?', bare)
    return number[1] if number else bare


def some(names: Sequence[str]) -> str:
    shown = ", ".join(f"`{name[:60]}`" for name in names[:NAMED_IN_A_MESSAGE]) or "none"
    more = len(names) - NAMED_IN_A_MESSAGE
    return f"{shown} and {more} more" if more > 0 else shown
