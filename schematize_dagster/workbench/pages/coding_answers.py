"""The input in which a person gives a field's value, as a coder or in a ruling."""

from collections.abc import Sequence
from dataclasses import dataclass

from schematize_dagster.coding.cells import NOT_STATED, Coded
from schematize_dagster.coding.rulings import as_coded
from schematize_dagster.schema.model import Category, Field
from schematize_dagster.workbench.actions import Typed
from schematize_dagster.workbench.pages.judgment_values import Entry


@dataclass(frozen=True)
class Answer:
    field: Field
    # What its inputs post. The box "Not stated" adds `-`.
    given: tuple[str, ...] = ()

    @classmethod
    def saved(cls, field: Field, cell: Coded | None) -> "Answer":
        if not cell:
            return cls(field, () if cell is None else (NOT_STATED,))
        entry = Entry(as_coded(field))
        # A file that was edited by hand may have a category that the codebook lacks.
        strays = [str(v) for v in cell if field.type_ == "enum" and v not in field.enum_values]
        return cls(field, (*entry.holding(cell), *strays))

    @classmethod
    def posted(cls, field: Field, form: Typed, prefix: str = "value") -> "Answer":
        return cls(field, tuple(filter(str.strip, form.getlist(f"{prefix}.{field.name}"))))

    @property
    def entry(self) -> Entry:
        return Entry(as_coded(self.field))

    @property
    def is_unstated(self) -> bool:
        return NOT_STATED in self.given

    @property
    def values(self) -> Sequence[str]:
        return [text for text in self.given if text != NOT_STATED]

    @property
    def categories(self) -> list[Category]:
        if not self.entry.options:
            return []
        described = {category.value: category for category in self.field.categories}
        names = dict.fromkeys([*self.entry.options, *self.values])
        return [described.get(name) or Category(value=name) for name in names]

    @property
    def is_contradictory(self) -> bool:
        return self.is_unstated and bool(self.values)

    @property
    def text(self) -> str:
        """As a coder's file would have it. Empty where it is not coded."""
        return self.entry.as_correction(self.values) or NOT_STATED * self.is_unstated

    @property
    def contradiction(self) -> str:
        return f"`{self.field.name}` has both a value and “Not stated”. Keep one."


def kept_text(form: Typed, shown: Sequence[str] = ()) -> list[str]:
    """Of a refused form, for the inputs that are no longer on the page."""
    return [
        f"{name.removeprefix('value.')}: {text}"
        for name, text in form.multi_items()
        if text.strip() and name not in shown and name.startswith(("value.", "notes", "reason"))
    ]
