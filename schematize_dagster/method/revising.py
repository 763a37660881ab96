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
from schematize_dagster.schema.edits import KEPT_KEYS, Edit, EditRules, apply_edits
from schematize_dagster.schema.model import NUMBER_TYPES, Field, Schema, levels_of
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
    usual_type = "enum" if attributes.get("categories") else "string"
    field = _checked_field({"type_": usual_type, **_given(attributes), "name": name})
    return revision_of(schema, f"add {name}", [Edit(action="add", fields=(field,))])


def edit_field(schema: Schema, name: str, attributes: Mapping[str, Any]) -> Revision:
    """An attribute that is not given stays. An empty text clears it."""
    old, given = _existing(schema, name), _given(attributes)
    kept, type_ = old.model_dump(exclude={"locked"}), given.get("type_", old.type_)
    if type_ != old.type_:
        kept |= {"enum_values": (), "categories": ()}
    if type_ not in NUMBER_TYPES:
        kept |= {"minimum": None, "maximum": None}
    if old.level not in levels_of(type_):
        kept["level"] = None
    if given.get("categories"):
        kept["enum_values"] = ()
    elif "enum_values" in given and type_ == "enum":
        kept["categories"] = [c for c in old.categories if c.value in given["enum_values"]]
    new = _checked_field(kept | given)
    edits = []
    if attributes.keys() != {"name"}:
        resets = tuple(key for key in KEPT_KEYS if key in given)
        edits.append(Edit(action="change", targets=(old.name,), fields=(new,), resets=resets))
    if new.name != old.name:
        # Or the rest of the edit would be saved without it.
        if schema.find(new.name) not in (None, old):
            raise InputError(f"Nothing was changed: the name `{new.name}` is used twice.")
        edits.append(Edit(action="rename", targets=(old.name,), fields=(new,)))
    return revision_of(schema, f"edit {old.name}", edits)


def set_instructions(schema: Schema, text: str) -> Revision:
    """An empty text clears them."""
    edit = Edit(action="instruct", instructions=text.strip())
    return revision_of(schema, f"{'set' if edit.instructions else 'clear'} instructions", [edit])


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
        progress(f"warning: Left out: {refusal}.")
    return Revision(request=request, edits=tuple(c.edit for c in changes if not c.dropped))


def _existing(schema: Schema, name: str) -> Field:
    if field := schema.find(name):
        return field
    raise InputError(unknown_name("field", name, schema.names))


def _given(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """An empty text, as a command line gives it, stands for the key's default."""
    cleared = (key for key in KEPT_KEYS if attributes.get(key) == "")
    return {**attributes, **{key: Field.model_fields[key].default for key in cleared}}


def _checked_field(attributes: Mapping[str, Any]) -> Field:
    try:
        return Field.model_validate(attributes)
    except ValidationError as error:
        raise InputError(f"The field is not valid: {explain(error)}") from None
