"""Which value of a reading each correction is about, and what it says of it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, cast, get_args

from schematize_dagster.coding.cells import Coded, is_allowed, read_cell
from schematize_dagster.coding.corrections.sightings import (
    SeenRecord,
    Sighting,
    align,
    seen_records,
)
from schematize_dagster.coding.journal import Decision, standing
from schematize_dagster.errors import InputError
from schematize_dagster.extraction.parsing import expected
from schematize_dagster.extraction.values import Reading
from schematize_dagster.files.tables import column_key
from schematize_dagster.schema.model import Field, Schema

Action = Literal["change", "confirm", "add", "remove", "withdraw"]
NEW = "new"
# The model's number for a record, the label of one that a person added, or None outside groups.
RecordId = int | str | None


@dataclass(frozen=True)
class Target:
    group: str | None
    record: RecordId
    # None for the record as a whole.
    field: Field | None


def action_of(decision: Decision) -> Action:
    action = decision.action.casefold() or "change"
    if action not in get_args(Action):
        raise InputError(f"the action must be one of {', '.join(get_args(Action))}")
    return cast(Action, action)


def subject_of(schema: Schema, decision: Decision) -> tuple[str | None, Field | None]:
    """Its group and its field. A removal is of the whole record, whichever of these it names."""
    name, action = column_key(decision.field), action_of(decision)
    field = next((each for each in schema.fields if column_key(each.name) == name), None)
    group = next((each.name for each in schema.groups if column_key(each.name) == name), None)
    if action == "remove" and field and not (group := group or field.group):
        raise InputError(f"`{field.name}` is in no group; to empty it, give the value `-`")
    if group and (action == "remove" or not field):
        if action not in ("remove", "withdraw"):
            raise InputError(f"`{group}` is a group; name one of its fields, or the action remove")
        return group, None
    if field is None:
        raise InputError(f"the schema has no field `{decision.field[:60]}`")
    if field.group is None and (decision.record or action == "add"):
        raise InputError(f"`{field.name}` is in no group, so it has no records")
    return field.group, field


def values_of(field: Field, decision: Decision) -> Coded:
    if not decision.value:
        raise InputError("it has no value; write `-` where the document states none")
    values = read_cell(f"`{field.name}`", field, decision.value)
    if stray := [value for value in values if not is_allowed(field, value)]:
        need = field.range_text or expected(field)
        raise InputError(f"`{field.name}` must be {need}, and not `{str(stray[0])[:60]}`")
    return tuple(dict.fromkeys(values))


def is_addition(decision: Decision) -> bool:
    return action_of(decision) == "add" or decision.record.casefold().startswith(NEW)


class Placement:
    """One document's corrections, by what they are about in this reading of it."""

    def __init__(
        self,
        schema: Schema,
        reading: Reading,
        decisions: Sequence[Decision],
        sightings: Mapping[str, Sighting],
    ) -> None:
        self.schema, self.reading, self._sightings = schema, reading, sightings
        self.records = {
            g.name: seen_records(reading, schema.fields_in(g.name)) for g in schema.groups
        }
        self.unplaced: dict[Decision, str] = {}
        self.placed: dict[Target, list[Decision]] = defaultdict(list)
        # Added records of which the model may since have read a double.
        self.maybe_twice: set[RecordId] = set()
        # Removals, and withdrawals of them, of a record that this reading surely does not have.
        self.needless: list[Decision] = []
        targets = {}
        for decision in decisions:
            try:
                if target := self._target(decision):
                    targets[decision] = target
                else:
                    self.needless.append(decision)
            except InputError as fault:
                self.unplaced[decision] = str(fault)
        now = {t.record: self._read_since(t, targets) for t in targets.values()}
        for decision, target in targets.items():
            self.placed[replace(target, record=now[target.record])].append(decision)

    @cached_property
    def numbers(self) -> dict[str, dict[RecordId, int]]:
        """By group, each record's number in the table. No removal or addition moves another."""
        numbers: dict[str, dict[RecordId, int]] = {
            group: {number: number for number in records} for group, records in self.records.items()
        }
        for target in self.placed:
            if target.group and isinstance(target.record, str):
                given = numbers[target.group]
                given.setdefault(target.record, max(given.values(), default=0) + 1)
        return numbers

    def sighting(self, decision: Decision, group: str, label: str | None = None) -> Sighting:
        """What its `record` means to one who has this reading's table in view."""
        records, numbers = self.records[group], self.numbers[group]
        seen = Sighting(key=decision.key, records=tuple(records.values()))
        if is_addition(decision):
            typed = f"{group}/{decision.record.casefold()}/{decision.person}"
            return seen.model_copy(update={"meant": label or typed})
        shown = {str(number): record for record, number in numbers.items()}
        number = decision.record.removesuffix(".0") or (
            next(iter(shown)) if len(shown) == 1 else ""
        )
        if (record := shown.get(number)) is not None:
            meant = list(records).index(record) if isinstance(record, int) else record
            return seen.model_copy(update={"meant": meant})
        if not (shown or number):
            return seen
        there = f"has the record(s) {', '.join(shown)}" if shown else "has no record"
        fault = f"`{group}` {there} in this document; under `record`, give a number or `{NEW}`"
        return seen.model_copy(update={"fault": fault})

    def in_view(self, decision: Decision) -> list[Decision]:
        """What else stands on its value or its record's removal; for a removal, on the record."""
        if decision in self.needless:
            meant = {
                other: (seen.records, seen.meant)
                for other in self.needless
                if (seen := self._sightings[other.key])
            }
            return standing([o for o in meant if o != decision and meant[o] == meant[decision]])
        mine = next(target for target, made in self.placed.items() if decision in made)
        return [
            other
            for target, made in self.placed.items()
            if (target.group, target.record) == (mine.group, mine.record)
            and (target.field in (mine.field, None) or action_of(decision) == "remove")
            for other in standing([each for each in made if each != decision])
        ]

    def _target(self, decision: Decision) -> Target | None:
        group, field = subject_of(self.schema, decision)
        if group is None:
            return Target(None, None, field)
        if (seen := self._sightings.get(decision.key)) is None:
            raise InputError("nothing tells which record it meant; make it again")
        if seen.fault:
            raise InputError(seen.fault)
        records = self.records[group]
        if seen.meant is None and records:
            raise InputError(f"`{group}` had no record then, and has one now; make it again")
        if seen.meant is None and not (field and self._is_silence(field, decision)):
            raise InputError(f"`{group}` has no record here; to add one, give the record `{NEW}`")
        if not isinstance(seen.meant, int):
            return Target(group, seen.meant, field)
        places = align(seen.records, list(records.values()), self.schema.fields_in(group))
        if seen.meant not in places:
            if field is None and len(places) == len(records):
                return None
            raise InputError("this reading has no record that is surely the one it was made for")
        return Target(group, list(records)[places[seen.meant]], field)

    def _is_silence(self, field: Field, decision: Decision) -> bool:
        return action_of(decision) == "withdraw" or values_of(field, decision) == read_cell(
            "", field, ""
        )

    def _read_since(self, added: Target, targets: Mapping[Decision, Target]) -> RecordId:
        """The model's own number for a record that it once missed, where it has now read it."""
        if not (added.group and isinstance(added.record, str)):
            return added.record
        made = {d: t.field for d, t in targets.items() if t.record == added.record and t.field}
        if not made:
            return added.record
        before, now = self._sightings[next(iter(made)).key].records, self.records[added.group]
        fields, records = self.schema.fields_in(added.group), list(now.values())
        if len(align(before, records, fields)) == len(now):
            return added.record
        values = {}
        for decision, field in made.items():
            with suppress(InputError):
                values[field.name] = values_of(field, decision)
        own = SeenRecord(values={name: found for name, found in values.items() if found})
        if (place := align([*before, own], records, fields).get(len(before))) is None:
            # Whoever last went over the record may have had the model's new ones in view.
            lately = self._sightings[list(made)[-1].key].records
            if len(align(lately, records, fields)) < len(now):
                self.maybe_twice.add(added.record)
            return added.record
        return list(now)[place]
