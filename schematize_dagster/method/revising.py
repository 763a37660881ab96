"""Turning what a user asks for into a revision that is known to apply."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from schematize_dagster.errors import InputError
from schematize_dagster.files.yaml_records import explain, unknown_name
from schematize_dagster.llm.model import Model
from schematize_dagster.method.brief import Brief
from schematize_dagster.method.review import ask_for_edits
from schematize_dagster.progress import Progress, silent
from schematize_dagster.prompts.library import Prompts
from schematize_dagster.schema.edits import Edit, EditRules, apply_edits
from schematize_dagster.schema.model import Field, Schema
from schematize_dagster.schema.revisions import Revision


def revise_in_words(
    model: Model,
    prompts: Prompts,
    brief: Brief,
    schema: Schema,
    request: str,
    progress: Progress = silent,
) -> Revision:
    findings, edits = ask_for_edits(
        model, prompts, "revise", brief=brief, schema=schema, request=request
    )
    if not edits:
        raise InputError(
            " ".join(["The model proposed no change.", *findings, "Try naming the fields."])
        )
    return revision_of(schema, request, edits, progress)


def add_field(schema: Schema, name: str, attributes: Mapping[str, Any]) -> Revision:
    field = _checked_field({"type_": "string", **attributes, "name": name})
    return revision_of(schema, f"add {name}", [Edit(action="add", fields=(field,))])


def edit_field(schema: Schema, name: str, attributes: Mapping[str, Any]) -> Revision:
    old = _existing(schema, name)
    kept = old.model_dump(exclude={"locked"})
    if attributes.get("type_", old.type_) != old.type_:
        del kept["enum_values"]
    new = _checked_field({**kept, **attributes})
    edits = []
    if attributes.keys() != {"name"}:
        edits.append(Edit(action="change", targets=(old.name,), fields=(new,)))
    if new.name != old.name:
        edits.append(Edit(action="rename", targets=(old.name,), fields=(new,)))
    return revision_of(schema, f"edit {old.name}", edits)


def remove_field(schema: Schema, name: str) -> Revision:
    edit = Edit(action="remove", targets=(_existing(schema, name).name,))
    return revision_of(schema, f"remove {name}", [edit])


def lock_fields(schema: Schema, names: Sequence[str]) -> Revision:
    fields = tuple(_existing(schema, name) for name in names)
    return Revision(request=f"lock {', '.join(names)}", locks=fields)


def unlock_fields(schema: Schema, names: Sequence[str]) -> Revision:
    known = tuple(_existing(schema, name).name for name in names)
    return Revision(request=f"unlock {', '.join(names)}", unlocks=known)


def revision_of(
    schema: Schema, request: str, edits: Sequence[Edit], progress: Progress = silent
) -> Revision:
    """A revision of those edits that apply. It is an error if none does."""
    _, changes = apply_edits(schema, edits, EditRules())
    refusals = [
        f"{change.edit.action} {change.edit.describe()}: {change.dropped}"
        for change in changes
        if change.dropped
    ]
    if len(refusals) == len(changes):
        raise InputError(f"Nothing was changed: {'; '.join(refusals)}.")
    for refusal in refusals:
        progress(f"Left out: {refusal}.")
    return Revision(request=request, edits=tuple(c.edit for c in changes if not c.dropped))


def _existing(schema: Schema, name: str) -> Field:
    if field := schema.find(name):
        return field
    raise InputError(unknown_name("field", name, schema.names))


def _checked_field(attributes: Mapping[str, Any]) -> Field:
    try:
        return Field.model_validate(attributes)
    except ValidationError as error:
        raise InputError(f"The field is not valid: {explain(error)}") from None
