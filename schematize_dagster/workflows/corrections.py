"""Saving people's corrections, and knowing which records they mean. No call is made."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from schematize_dagster.coding.cells import IdMatcher
from schematize_dagster.coding.corrections.corrector import (
    Corrector,
    by_document,
    shown_keys,
    sight_typed,
)
from schematize_dagster.coding.corrections.placing import subject_of
from schematize_dagster.coding.corrections.proposing import DocumentCorrections, Proposal
from schematize_dagster.coding.corrections.sightings import Sighting, mean_the_same
from schematize_dagster.coding.journal import Decision
from schematize_dagster.corpus.retriever import Retriever
from schematize_dagster.errors import InputError
from schematize_dagster.exports.evidence import read_evidence
from schematize_dagster.exports.summary import TableSummary
from schematize_dagster.extraction.quotes import Source
from schematize_dagster.extraction.selection import fetch
from schematize_dagster.extraction.values import Reading
from schematize_dagster.results.stamps import TABLE
from schematize_dagster.results.steady import read_steadily
from schematize_dagster.results.store import Results
from schematize_dagster.schema.model import Field, Schema
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.corrections import Corrections
from schematize_dagster.study.folder import Study

NAMED_FAULTS = 20
_UNCLEAR = (
    "its record number has meant different records, in other models' tables or in an earlier "
    "reading; make it again with `schematize correct`"
)


def save_corrections(
    study: Study,
    cell: Cell,
    corpus: Retriever,
    proposals: Sequence[Proposal],
    known_faults: Sequence[str] = (),
) -> list[Decision]:
    """All or none, checked against the cell's table. Gives those that were not there already.

    `known_faults` are those of a sheet's other rows, to be told at the same time.
    """
    results = Results(study)
    file, folder, ids = Corrections(study, cell.problem), study.results_folder(cell), corpus.ids()
    matcher, faults, wanted = IdMatcher(ids), list(known_faults), defaultdict(list)
    for proposal in proposals:
        wanted[matcher.match(proposal.decision.document_id) or ""].append(proposal)
    with file.changing():
        sight_typed_rows(study, cell.problem, corpus)
        made, sightings = by_document(file.decisions(), ids), file.sightings()

        def read() -> tuple[Schema, list[Reading], set[str]]:
            schema = results.load(cell, TABLE, TableSummary).schema_used
            return schema, read_evidence(folder, schema, wanted), shown_keys(folder)

        schema, found, shown = read_steadily(results, cell, TABLE, read)
        readings = {each.document_id: each for each in found}
        added: dict[Decision, Sighting | None] = {}
        for document in fetch(corpus, readings):
            source, earlier = Source(document.text, document.marks), made.get(document.id, ())
            known = DocumentCorrections(schema, readings[document.id], source, earlier, sightings)
            for proposal in (batch := wanted.pop(document.id)):
                named = replace(proposal.decision, document_id=document.id, model=cell.backbone_key)
                try:
                    known.add(replace(proposal, decision=named), batch, shown)
                except InputError as fault:
                    faults.append(_fault(proposal, str(fault)))
            added |= known.added
        unknown = "the table has no such document; `schematize search` shows how ids look"
        if faults := faults + [
            _fault(each, unknown) for batch in wanted.values() for each in batch
        ]:
            more = [f"And {len(faults) - NAMED_FAULTS:,} more."] if faults[NAMED_FAULTS:] else []
            raise InputError("\n".join(["No correction was saved.", *faults[:NAMED_FAULTS], *more]))
        file.add(list(added), {each.key: each for each in added.values() if each})
    return list(added)


def open_corrector(study: Study, problem: str, schema: Schema, corpus: Retriever) -> Corrector:
    file = Corrections(study, problem)
    sight_typed_rows(study, problem, corpus)
    decisions = file.decisions()
    return Corrector(schema, decisions, file.sightings(), corpus.ids() if decisions else ())


def sight_typed_rows(study: Study, problem: str, corpus: Retriever) -> None:
    """A typed record number is of the table that stands. So this goes before any is replaced."""
    if not (file := Corrections(study, problem)).path.exists():
        return
    with file.changing():
        decisions, known = file.decisions(), file.sightings()
        made = {
            name: rows
            for name, rows in by_document(decisions, corpus.ids()).items()
            if any(not (row.entry or row.key in known) for row in rows)
        }
        views = defaultdict(list)
        for decision, fields, sighting in _views(study, problem, made, known):
            views[decision].append((fields, sighting))
        keys, found = {decision.key for decision in decisions}, {}
        for decision, ((fields, first), *others) in views.items():
            # Its value may have been edited, or respelled by a spreadsheet, since it was sighted.
            earlier = [
                s for key, s in known.items() if key.startswith(decision.slot) and key not in keys
            ]
            rivals = [*(sighting for _, sighting in others), *(s for s in earlier if not s.fault)]
            is_clear = all(mean_the_same(first, rival, fields) for rival in rivals)
            found[decision.key] = (
                first if is_clear else first.model_copy(update={"fault": _UNCLEAR})
            )
        file.add((), found)


def _views(
    study: Study,
    problem: str,
    made: Mapping[str, Sequence[Decision]],
    known: Mapping[str, Sighting],
) -> Iterator[tuple[Decision, list[Field], Sighting]]:
    """What each new row means in each table that its author may have had in view."""
    results = Results(study)
    for cell in study.with_started_variants(study.cells([problem])) if made else ():
        # A table that can't be read was not in anyone's view.
        with suppress(InputError, OSError):
            schema = results.load(cell, TABLE, TableSummary).schema_used
            for reading in read_evidence(study.results_folder(cell), schema, made):
                decisions = made[reading.document_id]
                seen = sight_typed(schema, reading, decisions, known)
                for row in decisions:
                    if row.key in seen and row.model in ("", cell.backbone_key):
                        yield row, schema.fields_in(subject_of(schema, row)[0]), seen[row.key]


def _fault(proposal: Proposal, why: str) -> str:
    decision = proposal.decision
    where = proposal.origin or f"{decision.document_id[:60]}, {decision.field[:60]}"
    return f"{where}: {why.removeprefix(f'`{where}`: ').rstrip('.')}."
