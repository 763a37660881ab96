"""Fields as a model writes them, and how they become valid ones."""

import re
from collections.abc import Iterable

from pydantic import BaseModel

from schematize_dagster.schema.model import Field, FieldType, Group, Schema, unreserved

MAX_NAME_LENGTH = 64


class FieldDraft(BaseModel):
    name: str
    description: str
    type_: FieldType
    enum_values: list[str] = []
    multiple: bool = False
    group: str = ""

    def as_field(self, default_values: tuple[str, ...] = ()) -> Field:
        """Mends what can be mended: the name's spelling, repeated categories, an empty enum."""
        values = (distinct(self.enum_values) or default_values) if self.type_ == "enum" else ()
        group = clean_name(self.group)
        return Field(
            name=unreserved(clean_name(self.name) or "unnamed"),
            type_="string" if self.type_ == "enum" and not values else self.type_,
            description=" ".join(self.description.split()),
            enum_values=values,
            multiple=self.multiple and self.type_ != "boolean",
            group=None if group in ("", "none", "null") else group,
        )


class GroupDraft(BaseModel):
    name: str
    description: str


def clean_name(name: str) -> str:
    """The name in snake_case."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()
    return re.sub(r"[\W_]+", "_", words).strip("_")[:MAX_NAME_LENGTH].rstrip("_")


def distinct(texts: Iterable[str]) -> tuple[str, ...]:
    """The texts in order, less blank ones and repeats in any letter case."""
    kept: dict[str, str] = {}
    for text in texts:
        if tidy := " ".join(text.split()):
            kept.setdefault(tidy.casefold(), tidy)
    return tuple(kept.values())


def build_schema(
    drafts: Iterable[FieldDraft],
    *,
    max_fields: int,
    unit_of_analysis: str = "",
    groups: Iterable[GroupDraft] = (),
) -> Schema:
    """A valid schema of the first `max_fields` fields with distinct names."""
    fields: dict[str, Field] = {}
    for draft in drafts:
        field = draft.as_field()
        kept = fields.get(field.name.casefold())
        if kept and field.group and field.group != kept.group:
            # `amount` in two groups is two fields, and a table needs two names for them.
            field = field.model_copy(update={"name": f"{field.group}_{field.name}"})
        fields.setdefault(field.name.casefold(), field)
    described = {
        name.casefold(): Group(name=name, description=" ".join(group.description.split()))
        for group in groups
        if (name := clean_name(group.name))
    }
    empty = Schema(unit_of_analysis=unit_of_analysis, groups=tuple(described.values()), fields=())
    return empty.with_fields(list(fields.values())[:max_fields])
