"""What can sensibly take each part in an analysis, by the types of the fields and the metadata."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from schematize_dagster.extraction.values import Scalar
from schematize_dagster.findings.columns import MetadataTypes
from schematize_dagster.findings.corpus_columns import flaw_of
from schematize_dagster.findings.specification import MAX_CATEGORIES, Analysis
from schematize_dagster.schema.model import NUMBER_TYPES, FieldType, Schema

FIELD, METADATA, AS_WRITTEN = "From the codebook", "From the corpus", "As it was saved"
YES = "yes"


@dataclass(frozen=True)
class Choice:
    # As an analysis names it.
    name: str
    label: str
    origin: str
    # None for one that no menu would offer.
    type_: FieldType | None = None
    # Those that an outcome can equal, as text, which is how a problem's file is read.
    values: tuple[str, ...] = ()


@dataclass
class Menus:
    outcomes: dict[str, Choice] = field(default_factory=dict)
    by: dict[str, Choice] = field(default_factory=dict)
    predictors: dict[str, Choice] = field(default_factory=dict)

    def offer(self, column: Choice, *, is_many: bool, has_few_values: bool) -> None:
        """`is_many` says that a document can have several of its values."""
        if column.type_ == "string":
            return
        if column.type_ != "date":
            self.outcomes[column.name] = column
        for choice in _as_explanations(column, is_many):
            self.predictors[choice.name] = choice
            if has_few_values or column.type_ not in NUMBER_TYPES:
                self.by[choice.name] = choice

    def include(self, analysis: Analysis) -> None:
        """A problem's file can ask more than the menus offer, and a change must not drop that."""
        name = analysis.outcome
        outcome = self.outcomes.get(name, Choice(name, name, AS_WRITTEN))
        further = (value for value in map(str, analysis.wanted) if value not in outcome.values)
        self.outcomes[name] = replace(outcome, values=(*outcome.values, *further))
        for name in analysis.columns[1:]:
            menu = self.by if analysis.by else self.predictors
            menu.setdefault(name, Choice(name, name, AS_WRITTEN))


def menus_of(
    schema: Schema, types: MetadataTypes, values: Mapping[str, Sequence[Scalar]], documents: int
) -> Menus:
    """`values` are the different ones of each column of the metadata."""
    menus = Menus()
    for each in schema.fields:
        is_many = bool(each.multiple or each.group)
        column = _column(each.name, FIELD, each.type_, each.enum_values)
        menus.offer(column, is_many=is_many, has_few_values=each.type_ == "integer" and not is_many)
    for name, type_ in types.items():
        count = len(values[name])
        if not (flaw_of(type_ or "string", count, documents) or schema.find(name)):
            kind: FieldType = "enum" if type_ is None or type_ == "string" else type_
            column = _column(name, METADATA, kind, values[name])
            is_few = kind == "integer" and count <= MAX_CATEGORIES
            menus.offer(column, is_many=type_ is None, has_few_values=is_few)
    return menus


def _column(name: str, origin: str, type_: FieldType, values: Sequence[Scalar]) -> Choice:
    if type_ == "boolean":
        return Choice(name, name, origin, type_, (YES, "no"))
    return Choice(name, name, origin, type_, tuple(map(str, values)) if type_ == "enum" else ())


def _as_explanations(column: Choice, is_many: bool) -> Iterator[Choice]:
    name = column.name
    if column.type_ == "enum" and is_many:
        for value in column.values:
            yield Choice(f"{name}={value}", f"whether {name} has {value}", column.origin, "boolean")
    else:
        yield replace(column, label=f"the year of {name}") if column.type_ == "date" else column
