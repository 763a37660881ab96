"""A field as its form holds it. Only what the user has changed there is sent to be saved."""

import json
from typing import Any

from schematize_dagster.errors import InputError
from schematize_dagster.schema.codebook.categories import all_categories, categories_text
from schematize_dagster.schema.model import NUMBER_TYPES, Category, Field
from schematize_dagster.workbench.actions import Typed
from schematize_dagster.workbench.pages.codebook_difference import silent_value

# Under the names that the job `revise` has for them.
Inputs = dict[str, Any]
_CATEGORY_INPUTS = ("code", "category", "definition")


def inputs_of(field: Field | None) -> Inputs:
    """For None, those of a new field."""
    shown = field or Field.model_construct(name="", type_="string")
    return {
        "name": shown.name,
        "description": _tidy(shown.description),
        "type_": shown.type_,
        "multiple": shown.multiple,
        "group": shown.group or "",
        "when_silent": _on_one_line(silent_value(shown)),
        "basis": shown.basis,
        "minimum": _text(shown.minimum),
        "maximum": _text(shown.maximum),
        "level": shown.level or "",
        "categories": [
            [_tidy(_text(part)) for part in (each.code, each.value, each.definition)]
            for each in all_categories(shown)
        ],
    }


def typed_in(form: Typed) -> Inputs:
    rows = zip(*(map(_tidy, form.getlist(name)) for name in _CATEGORY_INPUTS), strict=False)
    return {name: _tidy(form.get(name, "")) for name in inputs_of(None)} | {
        "multiple": "multiple" in form,
        "categories": [list(row) for row in rows if any(row)],
    }


def changed_in(form: Typed) -> Inputs:
    """Against what the form first held, so that a second press undoes no other change."""
    was = json.loads(form.get("was", "{}"))
    return {name: value for name, value in typed_in(form).items() if value != was.get(name)}


def attributes_from(form: Typed, *, is_new: bool) -> Inputs:
    typed = typed_in(form)
    given = dict(typed) if is_new else changed_in(form)
    for name in ("name", "description"):
        if given.get(name) == "":
            raise InputError(f"A field needs a {name}.")
    if typed["type_"] not in NUMBER_TYPES:
        given.pop("minimum", None)
        given.pop("maximum", None)
    if typed["type_"] != "enum":
        given.pop("categories", None)
    elif given.keys() & {"categories", "type_"}:
        given["categories"] = _categories(typed["categories"])
    return given


def _categories(rows: list[list[str]]) -> list[str]:
    if not rows:
        raise InputError("Give the field its categories, or choose another type.")
    for code, value, definition in rows:
        if not value:
            raise InputError(f"The category with `{code or definition}` needs a name.")
    return [categories_text([Category(code=c, value=v, definition=d)]) for c, v, d in rows]


def _text(value: object) -> str:
    return "" if value is None else str(value)


def _tidy(text: str) -> str:
    """As a browser sends it back, less the spaces at its ends, which no schema's file keeps."""
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()


def _on_one_line(text: str) -> str:
    return _tidy(text).replace("\n", " ")
