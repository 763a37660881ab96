"""ScheMatiQ's growing table of columns, and its rule for merging them."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel

from schematize_dagster.corpus.embeddings import embed
from schematize_dagster.errors import InputError
from schematize_dagster.progress import Progress
from schematize_dagster.schema.drafts import FieldDraft, build_schema, clean_name
from schematize_dagster.schema.model import Schema

SAME_MEANING = 0.9


class Column(BaseModel):
    name: str
    definition: str
    rationale: str
    allowed_values: list[str]

    def as_draft(self) -> FieldDraft:
        """A column has no type. `as_field` turns an enum without values into text."""
        return FieldDraft(
            name=self.name,
            description=self.definition,
            type_="enum",
            enum_values=self.allowed_values,
        )


class Columns:
    def __init__(self, max_fields: int, warn: Progress) -> None:
        self.max_fields = max_fields
        self._warn = warn
        self._columns: dict[str, Column] = {}
        self._vectors: dict[str, Any] = {}
        self._can_embed = True

    def __len__(self) -> int:
        return len(self._columns)

    def merge(self, proposed: Sequence[Column]) -> None:
        """A column of the same name or meaning as an old one only lends it its values."""
        for column in proposed:
            name = clean_name(column.name)
            twin = name if name in self._columns else self._same_in_meaning(column)
            if twin is not None:
                self.add_values(twin, column.allowed_values)
            elif len(self) < self.max_fields:
                self._columns[name] = column

    def add_values(self, name: str, values: Sequence[str]) -> None:
        if column := self._columns.get(clean_name(name)):
            column.allowed_values += values

    def as_schema(self, unit: str) -> Schema:
        drafts = (column.as_draft() for column in self._columns.values())
        return build_schema(drafts, max_fields=self.max_fields, unit_of_analysis=unit)

    def _same_in_meaning(self, column: Column) -> str | None:
        if not self._columns or not self._can_embed:
            return None
        try:
            cosines = {
                name: self._vector(old) @ self._vector(column)
                for name, old in self._columns.items()
            }
        except InputError as error:
            self._can_embed = False
            self._warn(f"ScheMatiQ merged its columns by name alone. {error}")
            return None
        nearest = max(cosines, key=lambda name: cosines[name])
        return nearest if cosines[nearest] >= SAME_MEANING else None

    def _vector(self, column: Column) -> Any:
        text = f"{clean_name(column.name).replace('_', ' ')}: {column.definition}"
        if text not in self._vectors:
            self._vectors[text] = embed([text])[0]
        return self._vectors[text]
