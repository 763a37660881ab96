"""A schema in the forms that other tools and people read."""

import keyword
import re
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from schematize_dagster.schema.identifiers import group_keys, identifiers
from schematize_dagster.schema.model import Field, Schema

CODEBOOK_COLUMNS = ("field", "group", "type", "values", "description")

_JSON_TYPES = {"float": "number", "enum": "string", "date": "string"}
_PYTHON_TYPES = {
    "string": "str",
    "integer": "int",
    "float": "float",
    "boolean": "bool",
    "date": "datetime.date",
}
# A field of one of these names would hide what the generated classes refer to.
_USED_BY_THE_MODULE = re.compile(
    r"str|int|float|bool|list|datetime|typing|pydantic|Config|model_.*|Document|Record\d+"
)
_MODULE_HEAD = '''"""What is read out of one document. None means not stated."""

import datetime
import typing

import pydantic'''


def as_json_schema(schema: Schema) -> dict[str, Any]:
    """Describes one document's values. Every field may be null or absent."""
    properties = {field.name: _json_field(field) for field in schema.fields_in(None)}
    for name, group in group_keys(schema).items():
        members = {field.name: _json_field(field) for field in schema.fields_in(group.name)}
        items = _json_object(members)
        properties[name] = {"description": group.description, "type": "array", "items": items}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Document",
        "description": schema.unit_of_analysis,
        **_json_object(properties),
    }


def as_pydantic_source(schema: Schema) -> str:
    """A Python module whose class `Document` holds one document's values."""
    classes, attributes = [], _attributes(schema.fields_in(None))
    for number, (name, group) in enumerate(group_keys(schema).items(), 1):
        classes.append(_python_class(f"Record{number}", _attributes(schema.fields_in(group.name))))
        attributes[name] = (f"list[Record{number}]", "default_factory=list", group.description)
    return "\n\n\n".join([_MODULE_HEAD, *classes, _python_class("Document", attributes)]) + "\n"


def codebook_rows(schema: Schema) -> Iterator[tuple[str, ...]]:
    """A row per field, under CODEBOOK_COLUMNS."""
    for field in schema.fields:
        values = "; ".join(field.enum_values)
        yield field.name, field.group or "", field.kind, values, field.description


def as_codebook(schema: Schema) -> str:
    """The codebook in Markdown."""
    blocks = ["# Codebook"]
    if schema.unit_of_analysis:
        blocks.append(f"Unit of analysis: {_markdown(schema.unit_of_analysis)}")
    blocks += ["Every field may be unstated.", _markdown_table(schema.fields_in(None))]
    for group in schema.groups:
        blocks += [
            f"## {_markdown(group.name)}",
            f"A record for each, in its own table. {_markdown(group.description)}".rstrip(),
            _markdown_table(schema.fields_in(group.name)),
        ]
    return "\n\n".join(blocks) + "\n"


def _json_object(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _json_field(field: Field) -> dict[str, Any]:
    shape: dict[str, Any] = {"type": _JSON_TYPES.get(field.type_, field.type_)}
    if field.type_ == "enum":
        shape["enum"] = list(field.enum_values)
    elif field.type_ == "date":
        shape["format"] = "date"
    if field.multiple:
        shape = {"type": "array", "items": shape}
    return {"description": field.description, "anyOf": [shape, {"type": "null"}]}


def _attributes(fields: list[Field]) -> dict[str, tuple[str, str, str]]:
    """Each one's annotation, default and description."""
    return {field.name: (_annotation(field), "default=None", field.description) for field in fields}


def _annotation(field: Field) -> str:
    item = _PYTHON_TYPES.get(field.type_) or f"typing.Literal{list(field.enum_values)!r}"
    return f"list[{item}] | None" if field.multiple else f"{item} | None"


def _python_class(title: str, attributes: dict[str, tuple[str, str, str]]) -> str:
    lines = [f"class {title}(pydantic.BaseModel):"]
    for identifier, name in zip(identifiers(attributes, _is_reserved), attributes, strict=True):
        annotation, default, description = attributes[name]
        alias = "" if identifier == name else f", alias={name!r}"
        lines += [
            f"    {identifier}: {annotation} = pydantic.Field(",
            f"        {default}{alias}, description={description!r}",
            "    )",
        ]
    return "\n".join(lines)


def _is_reserved(name: str) -> bool:
    is_used = _USED_BY_THE_MODULE.fullmatch(name) is not None
    return is_used or keyword.iskeyword(name) or hasattr(BaseModel, name)


def _markdown_table(fields: list[Field]) -> str:
    lines = ["| Field | Type | Values | Description |", "| --- | --- | --- | --- |"]
    for field in fields:
        cells = (field.name, field.kind, "; ".join(field.enum_values), field.description)
        lines.append(f"| {' | '.join(map(_markdown, cells))} |")
    return "\n".join(lines)


def _markdown(text: str) -> str:
    """Text that stays text. An underscore inside a word marks nothing up, so names stay legible."""
    return re.sub(r"[\\`*\[\]<>|&~#]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))
