"""Changing a schema by edits, each of which is checked before it is applied."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from textwrap import shorten
from typing import Literal, get_args

from pydantic import ValidationError

from schematize_dagster.files.yaml_records import explain
from schematize_dagster.records import Record, added_later
from schematize_dagster.schema.categories import Rewording, reworded, with_added
from schematize_dagster.schema.drafts import clean_name
from schematize_dagster.schema.model import NUMBER_TYPES, Category, Field, Schema, levels_of

Action = Literal["add", "change", "rename", "merge", "split", "remove"]
# What a change keeps from the old field, unless it gives or resets it.
KEPT_KEYS = ("when_silent", "basis", "minimum", "maximum", "categories", "level")
SHOWN_CHARACTERS = 80

_ANY = range(1, 10_000)
_SEVERAL = range(2, 10_000)
_NONE, _ONE = range(1), range(1, 2)
# How many fields an action takes out and puts in, and how to say so.
_SHAPES: dict[str, tuple[range, range, str]] = {
    "add": (_NONE, _ANY, "needs the new field"),
    "change": (_ONE, _ONE, "needs one target and its new definition"),
    "rename": (_ONE, _ONE, "needs one target and its new name"),
    "merge": (_SEVERAL, _ONE, "needs two or more targets and one new field"),
    "split": (_ONE, _SEVERAL, "needs one target and two or more new fields"),
    "remove": (_ANY, _NONE, "needs a target"),
}


class Edit(Record):
    """Puts `fields` in the place of the fields that `targets` names, or sets `instructions`."""

    action: Action | Literal["instruct"]
    targets: tuple[str, ...] = ()
    fields: tuple[Field, ...] = ()
    reason: str = ""
    # Those of `KEPT_KEYS` that are to be just as `fields` has them, even if unset.
    resets: tuple[str, ...] = added_later(())
    instructions: str = added_later("")
    # Whether a change adds its categories to the field's own, as a model's does, or replaces them.
    adds_categories: bool = added_later(False)
    reworded: tuple[Rewording, ...] = added_later(())

    def describe(self) -> str:
        if self.action == "instruct":
            return f"all fields: {shorten(self.instructions, SHOWN_CHARACTERS) or '(nothing)'}"
        old, new = ", ".join(self.targets), ", ".join(field.name for field in self.fields)
        if self.action in ("rename", "merge", "split"):
            return f"{old} → {new}"
        return new if self.action == "add" else old or new


class Change(Record):
    """An edit and what became of it."""

    edit: Edit
    # Why the edit was not applied.
    dropped: str | None = None
    fields_lost: int = 0


@dataclass(frozen=True)
class EditRules:
    """Limits on a list of edits. None means no limit."""

    max_fields: int | None = None
    max_lost: int | None = None
    # For edits drawn from a few documents, whose silence proves nothing: no field or category goes.
    additive: bool = False

    def actions_for(self, schema: Schema) -> tuple[Action, ...]:
        """Those that could be applied to it."""
        may_lose = not self.additive and self.max_lost != 0
        may_grow = may_lose or self.max_fields is None or len(schema.fields) < self.max_fields
        is_allowed = {"add": may_grow, "split": may_grow, "merge": may_lose, "remove": may_lose}
        return tuple(action for action in get_args(Action) if is_allowed.get(action, True))


class _Refused(Exception):
    pass


def apply_edits(
    schema: Schema, edits: Iterable[Edit], rules: EditRules
) -> tuple[Schema, list[Change]]:
    """Applies the edits in order. A bad one is dropped, with its cause, and the rest go on."""
    changes = []
    for edit in edits:
        try:
            edited = _apply(schema, edit, rules)
        except _Refused as refusal:
            changes.append(Change(edit=edit, dropped=str(refusal)))
            continue
        lost = max(0, len(schema.fields) - len(edited.fields))
        if rules.max_lost is not None:
            rules = replace(rules, max_lost=rules.max_lost - lost)
        changes.append(Change(edit=edit, fields_lost=lost))
        schema = edited
    return schema, changes


def _apply(schema: Schema, edit: Edit, rules: EditRules) -> Schema:
    if edit.action == "instruct":
        if edit.instructions == schema.instructions:
            raise _Refused("it changes nothing")
        return schema.model_copy(update={"instructions": edit.instructions})
    old = _targets(schema, edit)
    new = _replacements(edit, old, rules)
    position = schema.fields.index(old[0]) if old else len(schema.fields)
    before = [field for field in schema.fields[:position] if field not in old]
    after = [field for field in schema.fields[position:] if field not in old]
    try:
        edited = schema.with_fields([*before, *new, *after])
    except ValidationError as error:
        raise _Refused(explain(error).rstrip(".")) from None
    if edited.fields == schema.fields:
        raise _Refused("it changes nothing")
    _check_size(len(schema.fields), len(edited.fields), rules)
    return edited


def _targets(schema: Schema, edit: Edit) -> list[Field]:
    names = () if edit.action == "add" else edit.targets
    if edit.action == "change" and not names:
        names = tuple(field.name for field in edit.fields)
    targets = []
    for name in names:
        field = schema.find(name) or schema.find(clean_name(name))
        if field is None:
            raise _Refused(f"there is no field `{name}`")
        if field.locked:
            raise _Refused(f"`{field.name}` is locked")
        targets.append(field)
    return list(dict.fromkeys(targets))


def _replacements(edit: Edit, old: list[Field], rules: EditRules) -> list[Field]:
    new = [] if edit.action == "remove" else list(edit.fields)
    taken_out, put_in, need = _SHAPES[edit.action]
    if len(old) not in taken_out or len(new) not in put_in:
        raise _Refused(f"`{edit.action}` {need}")
    if edit.action == "rename":
        return [old[0].model_copy(update={"name": new[0].name})]
    if edit.action != "change":
        return new
    kept = {"name": old[0].name, "description": new[0].description or old[0].description}
    changed = new[0].model_copy(update=kept)
    before = old[0]
    if (rules.additive or edit.adds_categories) and before.type_ == changed.type_ == "enum":
        before, changed = _with_both_categories(before, changed, edit, rules)
    try:
        return [with_kept_keys(before, changed, edit.resets)]
    except ValidationError as error:
        raise _Refused(f"{explain(error)} Change or clear it in the same edit") from None


def _with_both_categories(
    old: Field, new: Field, edit: Edit, rules: EditRules
) -> tuple[Field, Field]:
    if stray := next((r.old for r in edit.reworded if not old.category_named(r.old)), None):
        raise _Refused(f"`{old.name}` has no category `{stray}`")
    before, listed = reworded(old, edit.reworded), reworded(new, edit.reworded)
    if rules.additive and len(before.enum_values) < len(old.enum_values):
        raise _Refused("a trial on documents removes no category")
    values = with_added(before, listed.enum_values)
    return before, listed.model_copy(update={"enum_values": values})


def with_kept_keys(old: Field, new: Field, resets: Iterable[str]) -> Field:
    """A range goes with a number's type, and a code or a definition with its category."""
    keys = set(KEPT_KEYS).difference(resets)
    if new.type_ not in NUMBER_TYPES:
        keys -= {"minimum", "maximum"}
    if old.level not in levels_of(new.type_):
        keys -= {"level"}
    unset = keys - new.model_dump().keys() - {"categories"}
    kept = {key: getattr(old, key) for key in unset}
    if "categories" in keys and new.type_ == "enum":
        merged = {value: {"value": value} for value in new.enum_values}
        for category in (*old.categories, *new.categories):
            if value := new.category_named(category.value):
                merged[value] |= category.model_dump(exclude={"value"})
        kept["categories"] = [Category(**category) for category in merged.values()]
    return Field(**dict(new) | kept)


def _check_size(before: int, after: int, rules: EditRules) -> None:
    if after == 0:
        raise _Refused("it would leave no field")
    if after < before and rules.additive:
        raise _Refused("a trial on documents removes no field")
    if rules.max_lost is not None and before - after > rules.max_lost:
        raise _Refused("removals and merges may take at most a fifth of the drafted fields")
    if rules.max_fields is not None and after > max(before, rules.max_fields):
        raise _Refused(f"it would pass the budget of {rules.max_fields} fields")
