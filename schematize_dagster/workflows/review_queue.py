"""Going through a review list a value at a time. What is decided is known from the corrections."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from io import BytesIO
from typing import Any

from schematize_dagster.coding.corrections.applying import span_in
from schematize_dagster.coding.corrections.placing import NEW
from schematize_dagster.coding.corrections.proposing import Proposal
from schematize_dagster.coding.journal import Decision, standing
from schematize_dagster.coding.review.items import LIST_FILE, Item, ReviewSummary
from schematize_dagster.coding.review.keys import RowKey, unpacked
from schematize_dagster.coding.review.listing import NO_RECORD
from schematize_dagster.coding.review.wording import value_text
from schematize_dagster.errors import InputError, Overtaken
from schematize_dagster.exports.evidence import read_evidence
from schematize_dagster.exports.layout import by_cell
from schematize_dagster.exports.summary import TableSummary
from schematize_dagster.extraction.values import Span
from schematize_dagster.records import digest
from schematize_dagster.results.compared import Compared, others_versions
from schematize_dagster.results.stamps import TABLE, Standing
from schematize_dagster.results.steady import read_steadily
from schematize_dagster.results.store import Results
from schematize_dagster.schema.model import Field, Schema
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.corrections import Corrections
from schematize_dagster.study.folder import Study
from schematize_dagster.workflows.correcting import catch_up
from schematize_dagster.workflows.judgment import (
    OVERTAKEN,
    Judgment,
    Place,
    decide,
    lacks_corrections,
)
from schematize_dagster.workflows.review import REVIEW, review_sheets
from schematize_dagster.workflows.session import Session


@dataclass(frozen=True)
class RivalValue:
    model: str
    # As a correction would give it. None where that table lacks the record.
    text: str | None
    spans: tuple[Span, ...] = ()


@dataclass(frozen=True)
class Listed:
    """An item of the list, beside its document as that now stands."""

    item: Item
    judgment: Judgment

    @cached_property
    def key(self) -> RowKey:
        return unpacked(self.item.key)

    @property
    def place(self) -> Place:
        return self.item.field, int(self.item.record) if self.item.record.isdecimal() else None

    @property
    def is_lacking(self) -> bool:
        """Whether it is of a record that only other tables have."""
        return self.item.record.startswith(NEW)

    @property
    def is_removed(self) -> bool:
        return bool(self.place[1]) and self.place not in self.judgment.values

    @property
    def field(self) -> Field | None:
        """None where there is nothing to decide on, as for a correction that fits no value."""
        is_there = self.judgment.document and (
            self.place in self.judgment.values or self.key.sighting
        )
        return self.judgment.schema.find(self.item.field) if is_there else None

    @cached_property
    def decided(self) -> list[Decision]:
        return _made_since(self.key, self.judgment.decisions, self.judgment.schema)

    @property
    def version(self) -> str:
        keys = [decision.key for decision in self.decided]
        return digest(self.item.key, self.judgment.version(self.place), keys)[:16]

    def proposals(self, decision: Decision) -> list[Proposal]:
        """A withdrawal undoes all that has been decided since the list was made."""
        judgment, field = self.judgment, self.field
        if not field or (self.is_removed and decision.action != "withdraw"):
            raise InputError("The table has no such value to decide on.")
        if decision.action == "withdraw":
            if not self.decided:
                raise InputError("There is no decision to undo.")
            return [
                judgment.proposal(
                    replace(decision, field=made.field, record=_plain_record(made.record)),
                    judgment.sightings.get(made.key),
                )
                for made in {made.field: made for made in self.decided}.values()
            ]
        if not self.is_lacking:
            return [judgment.proposal_on(self.place, decision)]
        decision = replace(decision, field=field.name, record=self.item.record)
        if decision.action != "remove":
            return [judgment.addition(str(field.group), decision)]
        turned_down = replace(decision, record=_plain_record(decision.record))
        return [judgment.proposal(turned_down, self.key.sighting)]


class Queue:
    """A stored list. Its items count from 1."""

    def __init__(self, results: Results, cell: Cell) -> None:
        import pyarrow.parquet as pq

        self._results, self._cell = results, cell
        path = results.study.results_folder(cell) / LIST_FILE

        def read() -> tuple[ReviewSummary, bytes]:
            return results.load(cell, REVIEW, ReviewSummary), path.read_bytes()

        # Held packed, so that a run which renews the list changes nothing here.
        self.summary, packed = read_steadily(results, cell, REVIEW, read)
        self._file = pq.ParquetFile(BytesIO(packed))
        self.document_ids: list[str] = self._file.read(["document_id"])[0].to_pylist()

    def __len__(self) -> int:
        return len(self.document_ids)

    def _rows(self, numbers: Sequence[int], columns: list[str] | None = None) -> list[Any]:
        """In order. Only the parts of the file that hold them are unpacked."""
        found, first = [], 1
        for group in range(self._file.num_row_groups):
            after = first + self._file.metadata.row_group(group).num_rows
            if wanted := [number - first for number in numbers if first <= number < after]:
                found += self._file.read_row_group(group, columns).take(wanted).to_pylist()
            first = after
        return found

    def item(self, number: int) -> Item | None:
        return next((Item(**row) for row in self._rows([number])), None)

    @cached_property
    def decided(self) -> set[int]:
        made = defaultdict(list)
        for decision in Corrections(self._results.study, self._cell.problem).decisions():
            made[decision.document_id].append(decision)
        schema = self._results.load(self._cell, TABLE, TableSummary).schema_used
        numbers = [number for number, name in enumerate(self.document_ids, 1) if name in made]
        keys = (unpacked(row["key"]) for row in self._rows(numbers, ["key"]))
        return {
            number
            for number, key in zip(numbers, keys, strict=True)
            if _made_since(key, made[key.document_id], schema)
        }

    def open_after(self, number: int) -> int | None:
        return next((n for n in range(number + 1, len(self) + 1) if n not in self.decided), None)

    def rivals(self, listed: Listed) -> list[RivalValue]:
        """What the other models gave, with their quotes' places where those are sure."""
        names = "|".join(map(re.escape, self.summary.compared))
        parts = re.split(rf"(?:\A|\n)({names}): ", listed.item.other_models)[1:] if names else []
        return [
            RivalValue(name, None)
            if text == NO_RECORD
            else RivalValue(name, text, self._spans(name, text, listed))
            for name, text in zip(parts[::2], parts[1::2], strict=True)
        ]

    def _spans(self, model: str, text: str, listed: Listed) -> tuple[Span, ...]:
        results, cell = self._results, Cell.from_keys(self._cell.problem, model)
        summary = results.find(cell, TABLE, TableSummary)
        if not (summary and (field := summary.schema_used.find(listed.item.field))):
            return ()
        folder, ids = results.study.results_folder(cell), [listed.judgment.id]
        readings = read_steadily(
            results, cell, TABLE, lambda: read_evidence(folder, summary.schema_used, ids)
        )
        same = [
            values
            for reading in readings
            for (name, _), values in by_cell(reading).items()
            if name == field.name and value_text(field, values) == text
        ]
        spans = (span_in(listed.judgment.text, value) for value in same[0]) if same else ()
        return tuple(filter(None, spans)) if len(same) == 1 else ()


def list_standing(results: Results, cell: Cell) -> Standing:
    """Decisions that the tables do not have yet leave the list as good as it was."""
    listed, table = results.standing(cell, REVIEW), results.standing(cell, TABLE)
    if not (listed.state == "stale" and listed.stamp and table.stamp and lacks_corrections(table)):
        return listed
    compared = Compared.of(results.study, cell.problem)
    forgiven = {
        other: Standing("fresh", stamp=found.stamp) if lacks_corrections(found) else found
        for other, found in compared.tables.items()
    }
    others = others_versions(replace(compared, tables=forgiven), cell)
    now = {digest(version) for version in (table.stamp.version, others) if version}
    if set(listed.stamp.inputs.values()) == now:
        return Standing("fresh", stamp=listed.stamp)
    return replace(listed, cause="The tables have changed since it was made.")


def renew_list(session: Session, cell: Cell) -> None:
    """Puts the decisions into the tables, and lists what is left."""
    catch_up(session, cell.problem)
    if not session.failures:
        review_sheets(session, [cell])


def decide_listed(
    study: Study, cell: Cell, item: Item, seen: str, decision: Callable[[Listed], Decision]
) -> None:
    def propose(judgment: Judgment) -> list[Proposal]:
        if (listed := Listed(item, judgment)).version != seen:
            raise Overtaken(OVERTAKEN)
        return listed.proposals(decision(listed))

    decide(study, cell, item.document_id, propose)


def _made_since(key: RowKey, decisions: Sequence[Decision], schema: Schema) -> list[Decision]:
    """Those on a listed value, or on its whole record, that stand and are newer than the list."""
    field = schema.find(key.field)
    return [
        decision
        for name in (key.field, field and field.group)
        for decision in standing(
            [
                each
                for each in decisions
                if (each.field, _plain_record(each.record)) == (name, _plain_record(key.record))
            ]
        )
        if decision.key not in key.seen and decision.action != "withdraw"
    ]


def _plain_record(record: str) -> str:
    """Without the word that makes a row add a record."""
    return record.removeprefix(NEW).strip()
