"""Adding to a field's categories, rewording them, and knowing the one for all the rest."""

from collections.abc import Iterable, Sequence

from schematize_dagster.records import Record
from schematize_dagster.schema.drafts import distinct
from schematize_dagster.schema.model import Field

_OTHER = frozenset(
    "other others inne inny inna pozostałe sonstige sonstiges andere anders overig overige "  # noqa: SIM905
    "autre autres otro otra otros altro altra outro outra jiné iné".split()
)


class Rewording(Record):
    old: str
    # Empty takes the category away.
    new: str


def other_category(field: Field) -> str | None:
    """A plain "other", or else a last category such as "other evidence"."""
    return _other_of(field.enum_values) if field.type_ == "enum" else None


def _other_of(values: Sequence[str]) -> str | None:
    plain = (value for value in values if value.casefold() in _OTHER)
    last = (value for value in values[-1:] if value.casefold().split(" ")[0].strip(":,") in _OTHER)
    return next(plain, None) or next(last, None)


def with_added(field: Field, listed: Sequence[str]) -> tuple[str, ...]:
    """A list that has all the old ones gives the order. Those for "none" and "other" stay last."""
    old = field.enum_values
    spelled = {value.casefold(): value for value in old}
    listed = [spelled.get(value.casefold(), value) for value in listed]
    values = distinct(listed if set(old) <= set(listed) else [*old, *listed])
    other = _other_of(old) or next((v for v in values if v.casefold() in _OTHER), None)
    closing = [value for value in old if value != other][-1:]
    none = field.when_silent if field.when_silent in closing else None
    return tuple(sorted(values, key=lambda value: (value == other, value == none)))


def reworded(field: Field, rewordings: Iterable[Rewording]) -> Field:
    """A category keeps its place, code and definition, and stays the value for silence.

    Two that get one wording become one. The result is not validated.
    """
    names = {value: value for value in field.enum_values}
    for each in rewordings:
        if old := field.category_named(each.old):
            names[old] = each.new
    values = distinct(names.values())
    spelled = {value.casefold(): value for value in values}
    names = {old: spelled.get(" ".join(new.split()).casefold(), "") for old, new in names.items()}
    described = {
        names[each.value]: each.model_copy(update={"value": names[each.value]})
        # Of two that become one, that which had the wording keeps its code.
        for each in sorted(field.categories, key=lambda each: names[each.value] == each.value)
        if names[each.value]
    }
    silent = names.get(str(field.when_silent), field.when_silent) or None
    return field.model_copy(
        update={
            "enum_values": values,
            "categories": tuple(described.values()),
            "when_silent": silent,
        }
    )
