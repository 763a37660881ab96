"""Laying one document's corrections over the model's reading, and saying what became of each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from schematize_dagster.coding.cells import Coded
from schematize_dagster.coding.comparing import agrees
from schematize_dagster.coding.corrections.placing import (
    Placement,
    RecordId,
    Target,
    action_of,
    values_of,
)
from schematize_dagster.coding.journal import Decision, standing
from schematize_dagster.errors import InputError
from schematize_dagster.exports.layout import by_cell, list_as_text
from schematize_dagster.extraction.citing import with_pin_cite
from schematize_dagster.extraction.quotes import Source
from schematize_dagster.extraction.values import Reading, Span, Value
from schematize_dagster.schema.model import Field

# `clash`: another person's correction says otherwise. `unfit`: it can't be applied.
State = Literal["applied", "overruled", "clash", "unfit"]


@dataclass(frozen=True)
class Outcome:
    state: State
    why: str = ""
    # The record's number in this table.
    record: int | None = None


@dataclass(frozen=True)
class _Said:
    decision: Decision
    # None for a withdrawal, which leaves the value to the model.
    values: Coded | None
    span: Span | None = None


def apply(placement: Placement, source: Source) -> tuple[Reading, dict[Decision, Outcome]]:
    """Every correction has an outcome."""
    applier = _Applier(placement, source)
    values = tuple(applier.values())
    return placement.reading.model_copy(update={"values": values}), applier.outcomes


class _Applier:
    def __init__(self, placement: Placement, source: Source) -> None:
        self._placement, self._source = placement, source
        self._cells = by_cell(placement.reading)
        self.outcomes = {d: Outcome("unfit", why) for d, why in placement.unplaced.items()}
        self.outcomes |= {d: Outcome("overruled") for ds in placement.placed.values() for d in ds}
        others = [*self.outcomes, *placement.needless]
        for decision in placement.needless:
            is_overruled = any(other.overrules(decision) for other in others)
            needless = Outcome("applied", "this reading does not have the record")
            self.outcomes[decision] = Outcome("overruled") if is_overruled else needless

    def values(self) -> Iterator[Value]:
        fields = {field.name: field for field in self._placement.schema.fields}
        read = (fields[value.field] for value in self._placement.reading.values)
        for unit in dict.fromkeys(field.group or field for field in read):
            if isinstance(unit, str):
                yield from self._group(unit)
            else:
                yield from self._cell(Target(None, None, unit), unit, None)

    def _group(self, group: str) -> list[Value]:
        fields, numbers = self._placement.schema.fields_in(group), self._placement.numbers[group]
        values = [
            v for record, number in numbers.items() for v in self._record(group, record, number)
        ]
        none = [v for field in fields for v in self._cell(Target(group, None, field), field, None)]
        if values:
            # A group that could not be read may have more records than those added.
            return [*(value for value in none if value.status == "failed"), *values]
        note = "Its records were removed."
        return none or [Value(field=field.name, status="corrected", note=note) for field in fields]

    def _record(self, group: str, record: RecordId, number: int) -> list[Value]:
        fields = self._placement.schema.fields_in(group)
        changes = [d for field in fields for d in self._standing(Target(group, record, field))]
        said = self._standing(Target(group, record, None))
        self._settle([d for d in said if action_of(d) == "withdraw"], "applied", number)
        removals = [
            d for d in said if action_of(d) == "remove" and not any(c.overrules(d) for c in changes)
        ]
        rivals = [
            change
            for change in changes
            if action_of(change) != "withdraw"
            and not any(r.overrules(change) or r.person == change.person for r in removals)
        ]
        if removals and not rivals:
            self._settle(removals, "applied", number)
            return []
        values = [v for f in fields for v in self._cell(Target(group, record, f), f, number)]
        if isinstance(record, str) and not any(value.status == "corrected" for value in values):
            self._settle(removals, "applied", number)
            return []
        if removals:
            note = f"{_who(removals[-1])} removed this record, and {_who(rivals[-1])} changed it."
            fitting = [rival for rival in rivals if self.outcomes[rival].state != "unfit"]
            self._settle([*removals, *fitting], "clash", number, note)
            return [value.with_note(note, conflict=True) for value in values]
        if record in self._placement.maybe_twice:
            note = "The model has since read a record that may be this one."
            return [value.with_note(note, conflict=True) for value in values]
        return values

    def _cell(self, target: Target, field: Field, number: int | None) -> list[Value]:
        own = self._cells.get((field.name, number), [])
        if isinstance(target.record, str):
            own = [Value(field=field.name, record=number, status="not_stated")]
        said, doubts = [], []
        for decision in self._standing(target):
            try:
                said.append(self._read(field, decision))
            except InputError as fault:
                self._settle([decision], "unfit", number, str(fault))
                doubts.append(f"{_who(decision)} gave `{decision.value}`, which was not applied.")
        values, why = own, ""
        if given := [each for each in said if each.values is not None]:
            values = self._corrected(field, number, given[-1], own)
            if not all(agrees(each.values or (), given[-1].values or ()) for each in given):
                sides = (f"{_who(each.decision)} gave `{each.decision.value}`" for each in given)
                why = f"Corrections clash: {'; '.join(sides)}."
                doubts.append(why)
        self._settle([each.decision for each in said], "clash" if why else "applied", number, why)
        return [v.with_note(" ".join(doubts), conflict=True) for v in values] if doubts else values

    def _read(self, field: Field, decision: Decision) -> _Said:
        if action_of(decision) == "withdraw":
            return _Said(decision, None)
        values = values_of(field, decision)
        span = self._locate(decision) if decision.quote else None
        if decision.quote and span is None:
            raise InputError("its quote is not in the document")
        return _Said(decision, values, span)

    def _locate(self, decision: Decision) -> Span | None:
        """The nearest place holds, since a better reader may have moved the words a little."""
        start = decision.quote_start
        if start.isdecimal() and len(start) < 12 and any(map(str.isalnum, decision.quote)):
            spans = self._source.occurrences(decision.quote.strip())
            if spans:
                return min(spans, key=lambda span: abs(span[0] - int(start)))
        return self._source.locate(decision.quote)

    def _corrected(
        self, field: Field, number: int | None, said: _Said, own: Sequence[Value]
    ) -> list[Value]:
        decision, stated = said.decision, [value.value for value in own if value.value is not None]
        is_same = agrees(stated, said.values or ()) and all(v.status != "failed" for v in own)
        when = f" on {time:%Y-%m-%d}" if (time := decision.time) else ""
        note = "Confirmed" if is_same else "Corrected"
        note += f"{f' by {decision.by}' if decision.by else ''}{when}"
        note += f": {decision.reason}" if decision.reason else "."
        values = []
        for item in said.values or (None,):
            # The model's quote is evidence for its own value alone.
            spans = (span_in(self._source.text, v) for v in own if v.value == item)
            span = said.span or next(spans, None)
            start, end = span or (None, None)
            value = Value(
                field=field.name,
                record=number,
                status="corrected",
                value=item,
                quote=self._source.text[start:end] if span else None,
                start=start,
                end=end,
                note=note,
                model_value=list_as_text(stated) if stated else None,
            )
            values.append(with_pin_cite(value, self._source))
        return values

    def _standing(self, target: Target) -> list[Decision]:
        return standing(self._placement.placed.get(target, ()))

    def _settle(
        self, decisions: Sequence[Decision], state: State, number: int | None, why: str = ""
    ) -> None:
        self.outcomes |= dict.fromkeys(decisions, Outcome(state, why, number))


def span_in(text: str, value: Value) -> Span | None:
    """None too where the text has changed, and now has other words in that place."""
    if value.start is None or value.end is None or text[value.start : value.end] != value.quote:
        return None
    return value.start, value.end


def _who(decision: Decision) -> str:
    return decision.by or f"Row {decision.row}"
