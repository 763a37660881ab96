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
    nested = {field.name: _held(field, reading.values) for field in schema.fields_in(None)}
    # A group's field that is named by itself holds the values of all the records.
    flat = {field.name: reading.stated(field.name) for field in schema.fields} | nested
    for key, group in group_keys(schema).items():
        nested[key] = _records(schema.fields_in(group.name), reading)
    if like is None:
        return nested
    if (expected := members(like)) is None:
        return _typed(flat.popitem()[1] if len(flat) == 1 else nested, like)
    values = {}
    for name, wanted in expected.items():
        # A group may have the name of one of its fields.
        read = flat | nested if _record_keys(wanted) else nested | flat
        values[name] = next((read[known] for known in spellings(like, name) if known in read), None)
    if isinstance(like, Mapping):
        return {name: _shaped(value, expected[name]) for name, value in values.items()}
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


def _record_keys(value: object) -> set[str]:
    """The members of the records in a list; none for any other value."""
    records = value if isinstance(value, list | tuple) else ()
    return {key for record in records for key in members(record) or ()}


def _shaped(value: Any, like: object) -> Any:
    """A dict has no annotations, so its dates and records go by the expected ones."""
    if _record_keys(value) and (keys := _record_keys(like)):
        return [{key: held for key, held in record.items() if key in keys} for record in value]
    return _typed(value, like) if isinstance(like, date) else value


def _typed(values: Any, like: Any) -> Any:
    output_type: type = type(like)
    try:
        return _adapter(output_type).validate_python(values, by_name=True)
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
