"""A person's decision on a dispute. It holds while the coders' values are those that it weighed."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from schematize_dagster.coding.cells import (
    Coded,
    IdMatcher,
    is_allowed,
    is_missing_mark,
    read_cell,
    write_cell,
)
from schematize_dagster.coding.comparing import agrees
from schematize_dagster.coding.disputes import WITHDRAW, Dispute, Place, Ruling
from schematize_dagster.coding.journal import read_decisions, standing
from schematize_dagster.errors import InputError
from schematize_dagster.extraction.parsing import comparable, expected
from schematize_dagster.schema.model import Field, Schema

COLUMNS = (
    *("document_id", "field", "value", "by", "reason", "at"),
    *("action", "coded", "replaces", "entry", "format"),
)


def read_rulings(path: Path) -> list[Ruling]:
    return read_decisions(path, Ruling)


def as_text(field: Field, values: Coded) -> str:
    return write_cell(as_coded(field), values)


def coded_text(field: Field, dispute: Dispute) -> str:
    texts = {coder: as_text(field, values) for coder, values in dispute.values.items()}
    return json.dumps(texts, ensure_ascii=False)


def ruled_value(where: str, field: Field, text: str) -> Coded:
    if not text.strip():
        raise InputError(f"{where}: the value is blank. Write `-` for not stated.")
    if is_missing_mark(field, text):
        raise InputError(
            f"{where}: `{text}` may be a blank. Clear it, or write `-` for not stated."
        )
    values = read_cell(where, as_coded(field), text)
    for value in values:
        if not is_allowed(field, value):
            need = field.range_text or expected(field)
            raise InputError(f"{where}: `{str(value)[:60]}` is not {need}.")
    return values


def place_of(document_id: str, name: str, schema: Schema, ids: IdMatcher) -> Place:
    """With the id and the name as the corpus and the schema spell them, where they have them."""
    field = schema.find(name)
    return ids.match(document_id) or document_id, field.name if field else name


def by_place(
    rulings: Sequence[Ruling], schema: Schema, ids: IdMatcher
) -> dict[Place, list[Ruling]]:
    found = defaultdict(list)
    for ruling in rulings:
        found[place_of(ruling.document_id, ruling.field, schema, ids)].append(ruling)
    return dict(found)


def in_force(rulings: Sequence[Ruling]) -> list[Ruling]:
    """Takes those on one value."""
    return [ruling for ruling in standing(rulings) if not ruling.is_withdrawal]


def apply_rulings(
    name: str,
    rulings: Mapping[Place, Sequence[Ruling]],
    disputes: Sequence[Dispute],
    schema: Schema,
) -> tuple[list[Dispute], list[str]]:
    """Gives the disputes, settled where they can be, and why any other ruling does not count."""
    found, problems = {dispute.place: dispute for dispute in disputes}, []
    for place, history in rulings.items():
        ruled: list[tuple[Ruling, Coded]] = []
        for ruling in in_force(history):
            where = f"{name}, row {ruling.row}, is not applied to {_named(place)}"
            try:
                ruled.append(
                    (ruling, _value(where, ruling, schema.find(place[1]), found.get(place)))
                )
            except InputError as error:
                problems.append(str(error))
        if place not in found:
            continue
        found[place] = replace(found[place], rulings=tuple(standing(history)))
        if any(not agrees(value, ruled[0][1]) for _, value in ruled):
            sides = "; ".join(f"{r.by or f'row {r.row}'} has `{r.value[:60]}`" for r, _ in ruled)
            problems.append(
                f"{name}: the rulings on {_named(place)} clash ({sides}), so none is applied. "
                "Rule on it again."
            )
        elif ruled:
            people = ", ".join(dict.fromkeys(ruling.by or name for ruling, _ in ruled))
            found[place] = replace(found[place], settled=ruled[0][1], settled_by=people)
    return list(found.values()), problems


def _value(where: str, ruling: Ruling, field: Field | None, dispute: Dispute | None) -> Coded:
    if ruling.action.casefold() not in ("", "change", "rule"):
        raise InputError(f"{where}: its action must be blank or `{WITHDRAW}`.")
    if field is None:
        raise InputError(f"{where}: the schema has no such field. Withdraw it.")
    if dispute is None:
        cause = "no longer differ on it" if ruling.coded else "do not differ on such a value"
        raise InputError(f"{where}: the coders {cause}. Withdraw it.")
    value = ruled_value(where, field, ruling.value)
    if ruling.coded and not _is_as_weighed(ruling.coded, field, dispute):
        raise InputError(f"{where}: the coders' values have changed since. Rule on it again.")
    return value


def _is_as_weighed(coded: str, field: Field, dispute: Dispute) -> bool:
    """A renamed coder, or a further one who takes a known side, changes nothing."""
    with suppress(ValueError, RecursionError, AttributeError, InputError):
        texts = json.loads(coded).items()
        then = {who: _side(read_cell("", as_coded(field), str(text))) for who, text in texts}
        now = {who: _side(values) for who, values in dispute.values.items()}
        is_kept = all(now.get(who, side) == side for who, side in then.items())
        return is_kept and set(then.values()) == set(now.values())
    return False


def _side(values: Coded) -> frozenset[object]:
    return frozenset(map(comparable, values))


def as_coded(field: Field) -> Field:
    """A coder gives a group's field as one list, over all its records."""
    as_list = {"multiple": True, "when_silent": None}
    return field.model_copy(update=as_list) if field.group else field


def _named(place: Place) -> str:
    return f"`{place[1][:60]}` of `{place[0][:60]}`"
