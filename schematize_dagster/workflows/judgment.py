"""One document with its values as people have left them, and deciding on those. No call is made."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from schematize_dagster.coding.cells import NOT_STATED
from schematize_dagster.coding.corrections.applying import Outcome, apply, span_in
from schematize_dagster.coding.corrections.corrector import by_document, sight_typed
from schematize_dagster.coding.corrections.placing import NEW, Placement
from schematize_dagster.coding.corrections.proposing import Proposal
from schematize_dagster.coding.corrections.sightings import Sighting
from schematize_dagster.coding.journal import Decision, standing
from schematize_dagster.corpus.retriever import Document, Retriever
from schematize_dagster.errors import InputError, Overtaken
from schematize_dagster.exports.evidence import DOCUMENTS_FILE, read_evidence
from schematize_dagster.exports.layout import by_cell
from schematize_dagster.exports.summary import TableSummary
from schematize_dagster.extraction.quotes import Source
from schematize_dagster.extraction.values import Reading, Value
from schematize_dagster.records import digest
from schematize_dagster.results.inputs import CORRECTIONS
from schematize_dagster.results.stamps import TABLE, Standing
from schematize_dagster.results.steady import read_steadily
from schematize_dagster.results.store import Results
from schematize_dagster.schema.model import Schema
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.corrections import Corrections
from schematize_dagster.study.folder import Study
from schematize_dagster.study.services import open_on_demand, open_retriever
from schematize_dagster.workflows.corrections import save_corrections

OVERTAKEN = (
    "The value has changed since you saw it, so nothing was saved. It is shown as it now stands. "
    "Decide again to overrule it."
)
# A field's or a group's name, and a record's number.
Place = tuple[str, int | None]


@dataclass(frozen=True)
class Row:
    """A document's line in a table's list of documents."""

    status: str
    reason: str | None
    read_as: str | None
    characters: int
    # Counts from 1.
    number: int
    total: int
    previous: str | None
    following: str | None


@dataclass(frozen=True)
class Judgment:
    id: str
    schema: Schema
    # None where it has left the corpus.
    document: Document | None
    # None where the table was not made from it.
    row: Row | None
    # As the model read it. Without a row of values, it has none.
    own: Reading
    decisions: Sequence[Decision]
    sightings: Mapping[str, Sighting]

    @cached_property
    def text(self) -> str:
        return self.document.text if self.document else ""

    @cached_property
    def placement(self) -> Placement:
        typed = sight_typed(self.schema, self.own, self.decisions, self.sightings)
        return Placement(self.schema, self.own, self.decisions, {**typed, **self.sightings})

    @cached_property
    def _applied(self) -> tuple[Reading, dict[Decision, Outcome]]:
        if not (self.decisions and self.own.values):
            return self.own, {}
        marks = self.document.marks if self.document else None
        return apply(self.placement, Source(self.text, marks))

    @cached_property
    def values(self) -> dict[Place, list[Value]]:
        """With every saved decision, whether or not the table's files have it yet."""
        return dict(by_cell(self._applied[0]))

    @property
    def unapplied(self) -> list[tuple[Decision, str]]:
        outcomes = self._applied[1].items()
        return [(d, o.why) for d, o in outcomes if o.state == "unfit" and _holds(d, self.decisions)]

    @cached_property
    def has_other_text(self) -> bool:
        """Whether the corpus's text is seen to differ from the one that was read."""
        is_moved = any(v.end is not None and not span_in(self.text, v) for v in self.own.values)
        return is_moved or bool(self.row and self.row.characters not in (0, len(self.text)))

    def decisions_on(self, place: Place) -> list[Decision]:
        """Those that stand, a withdrawal too. Under a group's name, those on the whole record."""
        return self._standing.get(place, [])

    @cached_property
    def _standing(self) -> dict[Place, list[Decision]]:
        numbers, found = self.placement.numbers, {}
        for target, made in self.placement.placed.items():
            number = numbers[target.group].get(target.record) if target.group else None
            found[target.field.name if target.field else str(target.group), number] = standing(made)
        return found

    def version(self, place: Place) -> str:
        """Of one value; under a group's name, of one record, or without a number of them all."""
        name, record = place
        names = {name, *(field.name for field in self.schema.fields_in(name))}
        is_all = record is None and len(names) > 1
        places = [p for p in self.values if p[0] in names and is_all] or [
            (each, record) for each in sorted(names)
        ]
        shown = [(p, self.values.get(p), [d.key for d in self.decisions_on(p)]) for p in places]
        field = self.schema.find(name)
        # After a new reading, the number may be another record's.
        meant = field and field.group and self.placement.records[field.group].get(record or 0)
        return digest(shown, meant)[:16]

    def proposal(self, decision: Decision, sighting: Sighting | None = None) -> Proposal:
        """Its author has every decision on this document in view, and overrules any of them."""
        named = replace(decision, document_id=self.id)
        return Proposal(named, sighting, {d.key for d in self.decisions}, decision.field)

    def proposal_on(self, place: Place, decision: Decision) -> Proposal:
        name, record = place
        decision, field = (
            replace(decision, field=name, record=str(record or "")),
            self.schema.find(name),
        )
        if decision.action == "confirm" and not decision.quote:
            # What is confirmed keeps its evidence, even if that is another person's.
            for last in self.decisions_on(place)[-1:]:
                decision = replace(decision, quote=last.quote, quote_start=last.quote_start)
        if not (field and field.group and record is None):
            return self.proposal(decision)
        if decision.action == "change" and decision.value != NOT_STATED:
            return self.addition(field.group, replace(decision, record=NEW))
        return self.proposal(decision, Sighting(key="", records=()))

    def addition(self, group: str, decision: Decision) -> Proposal:
        """Values that are given one by one, under the same `record`, make one record."""
        label = f"{group}/{digest(self.id, decision.record)[:10]}"
        return self.proposal(decision, self.placement.sighting(decision, group, label))


def corpus_of(study: Study, cell: Cell) -> closing[Retriever]:
    return closing(open_on_demand(study, study.problem(cell.problem).corpus))


def lacks_corrections(table: Standing) -> bool:
    """Whether nothing else is amiss. Unlike the job, it does not check the table's files."""
    return table.changed == (CORRECTIONS,)


def open_judgment(
    study: Study, cell: Cell, corpus: Retriever, document_id: str, table: str = TABLE
) -> Judgment:
    """`table` may name the pilot, which shows how the model reads and so has no decisions."""
    results = Results(study)
    folder = results.path(cell, table).parent

    def read() -> tuple[Schema, list[str], Row | None, list[Reading]]:
        schema = results.load(cell, table, TableSummary).schema_used
        return schema, *_row(folder, document_id), read_evidence(folder, schema, [document_id])

    schema, ids, row, readings = read_steadily(results, cell, table, read)
    own = readings[0] if readings else Reading(document_id=document_id, values=())
    file = Corrections(study, cell.problem)
    decisions = file.decisions() if table == TABLE else []
    # Only an id that was typed loosely needs all of the corpus's.
    is_exact = set(ids).issuperset(decision.document_id for decision in decisions)
    made = by_document(decisions, ids if is_exact else [*corpus.ids(), document_id])
    sightings = file.sightings() if document_id in made else {}
    document = corpus.get(document_id)
    return Judgment(document_id, schema, document, row, own, made.get(document_id, []), sightings)


def decide(
    study: Study, cell: Cell, document_id: str, propose: Callable[[Judgment], Sequence[Proposal]]
) -> None:
    """Saves at once, and leaves the table's files to `apply_corrections`.

    `propose` gets the document as it is under the lock, and raises if it is not what was seen.
    """
    # Saving needs every id, and indexing must not happen under the lock.
    whole = open_retriever(study, study.problem(cell.problem).corpus)
    with closing(whole) as corpus, Corrections(study, cell.problem).changing():
        proposals = propose(open_judgment(study, cell, corpus, document_id))
        if not all(proposal.decision.person for proposal in proposals):
            raise InputError("Give your name. Every decision says who made it.")
        save_corrections(study, cell, corpus, proposals)


def decide_on(
    study: Study, cell: Cell, place: Place, seen: str, decisions: Sequence[Decision]
) -> None:
    """One decision on a value or a record; or, on a group, the values of a record to add."""

    def propose(judgment: Judgment) -> Iterator[Proposal]:
        if judgment.version(place) != seen:
            raise Overtaken(OVERTAKEN)
        for decision in decisions:
            if decision.action == "add":
                label = f"{NEW} {len(judgment.decisions) + 1}"
                yield judgment.addition(place[0], replace(decision, record=label))
            else:
                yield judgment.proposal_on(place, decision)

    decide(study, cell, decisions[0].document_id, lambda judgment: list(propose(judgment)))


def _holds(decision: Decision, among: Sequence[Decision]) -> bool:
    return not any(other.overrules(decision) for other in among)


def _row(folder: Path, document_id: str) -> tuple[list[str], Row | None]:
    """Also gives the ids of all the table's documents."""
    import pyarrow.parquet as pq

    names = ["status", "reason", "read_as", "characters"]
    with pq.ParquetFile(folder / DOCUMENTS_FILE) as file:
        rows = file.read(["document_id", *names])
    ids = rows["document_id"].to_pylist()
    if document_id not in ids:
        return ids, None
    at = ids.index(document_id)
    previous, following = ids[at - 1] if at else None, next(iter(ids[at + 1 : at + 2]), None)
    found = {name: rows[name][at].as_py() for name in names}
    return ids, Row(**found, number=at + 1, total=len(ids), previous=previous, following=following)
