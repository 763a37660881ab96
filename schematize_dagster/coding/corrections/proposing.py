"""Turning what a person asks for into rows of the corrections file."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from schematize_dagster.coding.cells import write_cell
from schematize_dagster.coding.corrections.applying import apply
from schematize_dagster.coding.corrections.placing import (
    Placement,
    action_of,
    is_addition,
    subject_of,
    values_of,
)
from schematize_dagster.coding.corrections.sightings import Sighting
from schematize_dagster.coding.journal import Decision
from schematize_dagster.errors import InputError
from schematize_dagster.extraction.quotes import Source
from schematize_dagster.extraction.values import Reading
from schematize_dagster.files.tables import column_key
from schematize_dagster.records import digest
from schematize_dagster.schema.model import Field, Schema


@dataclass(frozen=True)
class Proposal:
    """A correction that is not saved yet. The defaults are for one made on the table as it is."""

    decision: Decision
    # What its record was, in the table that its author saw.
    sighting: Sighting | None = None
    # The keys of the corrections that this table showed. Of other people's, it overrules no more.
    seen: Collection[str] | None = None
    # Where it was written, for a message.
    origin: str = ""
    # The name of the sheet that it comes from, by which a second import knows what the first saved.
    sheet: str = ""


class DocumentCorrections:
    """One document's corrections, to which new ones are added one by one."""

    def __init__(
        self,
        schema: Schema,
        reading: Reading,
        source: Source,
        decisions: Sequence[Decision],
        sightings: Mapping[str, Sighting],
    ) -> None:
        self._schema, self._reading, self._source = schema, reading, source
        self._decisions, self._sightings = list(decisions), dict(sightings)
        # Record numbers are those that the author saw, before any of the new corrections.
        self._before = self._placement()
        self.added: dict[Decision, Sighting | None] = {}

    def add(self, proposal: Proposal, batch: Sequence[Proposal], shown: Collection[str]) -> None:
        """Raises for one that would not apply. One that repeats what stands is passed over."""
        decision = self._completed(proposal.decision).signed()
        if proposal.sheet:
            place = (decision.document_id, decision.field, decision.record.casefold())
            start = f"k{digest(proposal.sheet, place, decision.person)[:10]}"
            if self._is_imported(decision, start):
                return
            decision = replace(decision, entry=start + decision.entry[-6:])
        group, _ = subject_of(self._schema, decision)
        sighting = None
        if group:
            sighting = proposal.sighting or self._before.sighting(
                decision, group, self._label(proposal, group, batch)
            )
            self._sightings[decision.key] = sighting = sighting.model_copy(
                update={"key": decision.key}
            )
        placement = self._placement(decision)
        if fault := placement.unplaced.get(decision):
            raise InputError(fault)
        others, seen = (
            placement.in_view(decision),
            shown if proposal.seen is None else proposal.seen,
        )
        overruled = [o for o in others if o.key in seen or o.person == decision.person]
        if action_of(decision) == "withdraw" and not overruled:
            raise InputError("there is no correction to withdraw")
        if overruled and all(_gist(other) == _gist(decision) for other in overruled):
            return
        decision = replace(decision, replaces=" ".join(other.key for other in overruled))
        outcome = apply(self._placement(decision), self._source)[1][decision]
        if outcome.state == "unfit":
            raise InputError(outcome.why)
        self._decisions.append(decision)
        self.added[decision] = sighting

    def _is_imported(self, decision: Decision, start: str) -> bool:
        """Whether the sheet's row said the same when it last came in, whatever has followed."""
        earlier = [each for each in self._decisions if each.entry.startswith(start)]
        if earlier and is_addition(decision) and earlier[-1].value != decision.value:
            raise InputError(
                f"this sheet has already added the record `{decision.record}`, with "
                f"`{earlier[-1].value[:60]}`. Give another record another name, such as `new 2`; "
                "change that one with `schematize correct`"
            )
        return bool(earlier) and _gist(earlier[-1]) == _gist(decision)

    def _completed(self, decision: Decision) -> Decision:
        """With the schema's own names and spellings, so that the row reads the same everywhere."""
        group, field = subject_of(self._schema, decision)
        action = "add" if is_addition(decision) else action_of(decision)
        named = replace(decision, field=field.name if field else str(group), action=action)
        # Its row follows all that are there.
        named = replace(named, row=max((each.row for each in self._decisions), default=1) + 1)
        if field is None or action == "withdraw":
            return replace(named, value="")
        if action == "confirm" and not decision.value:
            return replace(named, value=self._shown_value(field, decision))
        return replace(named, value=write_cell(field, values_of(field, decision)))

    def _shown_value(self, field: Field, decision: Decision) -> str:
        values = [v for v in apply(self._before, self._source)[0].values if v.field == field.name]
        if decision.record:
            values = [value for value in values if str(value.record) == decision.record]
        if any(value.status == "failed" for value in values):
            raise InputError("the model gave no value to confirm; give one")
        return write_cell(field, [value.value for value in values if value.value is not None])

    def _label(self, proposal: Proposal, group: str, batch: Sequence[Proposal]) -> str:
        """One for all the fields of a new record, and the same when they are given twice."""
        decision = proposal.decision
        place = (decision.document_id, decision.record.casefold(), decision.person)
        members = {column_key(field.name) for field in self._schema.fields_in(group)}
        given = [
            (other.field, other.value)
            for other in (each.decision for each in batch)
            if (other.record.casefold(), other.person) == place[1:]
            and column_key(other.field) in members
        ]
        return f"{group}/{digest(place, proposal.sheet or given)[:10]}"

    def _placement(self, *more: Decision) -> Placement:
        return Placement(self._schema, self._reading, [*self._decisions, *more], self._sightings)


def _gist(decision: Decision) -> tuple[str, ...]:
    action = action_of(decision)
    said = action if action in ("remove", "withdraw") else ""
    evidence = (decision.quote, decision.quote_start, decision.reason)
    return decision.person, decision.field, said, decision.value, *evidence
