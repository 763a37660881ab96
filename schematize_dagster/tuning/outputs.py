"""Between the extractor's readings and the user's own type of output."""

import copy
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from functools import lru_cache
from typing import Any

from pydantic import BaseModel, TypeAdapter

from schematize_dagster.extraction.values import Reading, Scalar, Value
from schematize_dagster.schema.identifiers import group_keys
from schematize_dagster.schema.model import Field, Schema
from schematize_dagster.tuning.content import members, normalized

Path = tuple[str, ...]


def as_output(reading: Reading, schema: Schema, like: Any) -> Any:
    """What was read, with the type and the members of `like`; for None, as a dict."""
    own = {field.name: _held(field, reading.values) for field in schema.fields_in(None)}
    for key, group in group_keys(schema).items():
        own[key] = _records(schema.fields_in(group.name), reading)
    if like is None:
        return own
    # A group's field that is named by itself holds the values of all the records.
    read = {field.name: reading.stated(field.name) for field in schema.fields} | own
    if (expected := members(like)) is None:
        return _typed(_bare(read, own), like)
    values = {
        name: next((read[known] for known in spellings(like, name) if known in read), None)
        for name in expected
    }
    if isinstance(like, Mapping):
        return {name: _with_dates(value, expected[name]) for name, value in values.items()}
    return _typed(values, like)


def spellings(record: object, member: str) -> list[str]:
    """The names that a member may have in a schema: its own, and its Pydantic alias."""
    info = type(record).model_fields.get(member) if isinstance(record, BaseModel) else None
    return [member, info.alias] if info and info.alias else [member]


def stated_in(value: object) -> dict[Path, list[Scalar]]:
    """Every plain value within, under the names that lead to it."""
    found: dict[Path, list[Scalar]] = defaultdict(list)
    for path, leaf in _leaves(normalized(value), ()):
        found[path].append(leaf)
    return found


def _leaves(value: Any, path: Path) -> Iterator[tuple[Path, Scalar]]:
    if isinstance(value, dict):
        for name, part in value.items():
            yield from _leaves(part, (*path, name))
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, path)
    elif value not in (None, ""):
        yield path, value


def _held(field: Field, values: Iterable[Value]) -> Any:
    stated = [v.value for v in values if v.field == field.name and v.value is not None]
    return stated if field.multiple else next(iter(stated), None)


def _records(fields: list[Field], reading: Reading) -> list[dict[str, Any]]:
    names = {field.name for field in fields}
    records: dict[int, list[Value]] = defaultdict(list)
    for value in reading.values:
        if value.field in names and value.record is not None:
            records[value.record].append(value)
    return [{field.name: _held(field, held) for field in fields} for held in records.values()]


def _bare(read: Mapping[str, Any], own: Mapping[str, Any]) -> Any:
    """A schema of one field gives its value; a wider one, all of them."""
    return next(iter(read.values())) if len(read) == 1 else own


def _with_dates(value: Any, like: object) -> Any:
    """A dict has no annotations to go by, so dates are dates where the expected one is."""
    return _typed(value, like) if isinstance(like, date) else value


def _typed(values: Any, like: Any) -> Any:
    try:
        return _adapter(type(like)).validate_python(values, by_name=True)
    except Exception:
        # A wrong reading may break the type's own rules in any way, and must still be scored.
        return _unchecked(values, like)


@lru_cache(maxsize=32)
def _adapter(output_type: type) -> TypeAdapter[Any]:
    return TypeAdapter(output_type)


def _unchecked(values: Any, like: Any) -> Any:
    if members(like) is None:
        return values
    if isinstance(like, BaseModel):
        return like.model_copy(update=values)
    if isinstance(like, tuple):
        return type(like)(**values)
    output = copy.copy(like)
    for name, value in values.items():
        object.__setattr__(output, name, value)
    return output
