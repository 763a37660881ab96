"""What Dagster shows of the steps from a request to a schema."""

from collections.abc import Iterable

from schematize_dagster.assets.metadata import Metadata, ShownRow, table
from schematize_dagster.exports.rules import in_one_line
from schematize_dagster.method.brief import Brief
from schematize_dagster.method.design import Design, Round
from schematize_dagster.method.fit import Fit
from schematize_dagster.method.pdh import Exchange, Questionnaire
from schematize_dagster.method.sampling import Sample
from schematize_dagster.schema.model import Schema
from schematize_dagster.schema.revisions import Revised

OPENING_CHARACTERS = 200


def questions(asked: Questionnaire) -> Metadata:
    return {"questions": table(question.model_dump() for question in asked.questions)}


def dialogue(exchange: Exchange) -> Metadata:
    return {"dialogue": table(turn.model_dump() for turn in exchange.turns)}


def brief(written: Brief) -> Metadata:
    asked = (
        {"expert": one.expert, "question": q} for one in written.experts for q in one.questions
    )
    return {
        "problem": written.problem,
        "unit_of_analysis": written.unit_of_analysis,
        "queries": table({"query": query} for query in written.queries),
        "questions": table(asked),
    }


def sample(drawn: Sample) -> Metadata:
    documents = table(
        {"id": one.id, "characters": len(one.text), "opening": one.text[:OPENING_CHARACTERS]}
        for one in drawn.documents
    )
    shown = {"document_count": len(drawn.documents), "documents": documents}
    judged = (verdict.model_dump(exclude={"call"}) for verdict in drawn.verdicts)
    return shown | {"shortlist": table(judged)} if drawn.verdicts else shown


def draft(design: Design) -> Metadata:
    return _schema(design.current)


def reviewed(design: Design) -> Metadata:
    rounds = design.rounds_of("cbr")
    gaps: Iterable[ShownRow] = (
        {"round": each.number, "question": asked} for each in rounds for asked in each.unanswerable
    )
    held_back = {"held_back_questions": len(design.held_back), "unanswerable": table(gaps)}
    shown = {"rounds": len(rounds)} | _rounds(rounds) | _schema(design.current)
    return shown | held_back if design.held_back else shown


def tried(design: Design, number: int) -> Metadata:
    if not (latest := design.rounds_of("dgr")[number - 1 :]):
        return {"status": "Passed on: DGR has stopped, or is off."}
    return _trials(latest) | _rounds(latest) | _schema(design.current)


def final(design: Design) -> Metadata:
    return _schema(design.current) | {"warnings": table({"warning": w} for w in design.warnings)}


def fit(found: Fit) -> Metadata:
    rows = (dict(zip(("measure", "draft", "final"), row, strict=True)) for row in found.rows)
    misfits = (
        {"document": document, "misfit": misfit}
        for document, listed in found.final.misfits.items()
        for misfit in listed
    )
    return {"fit": table(rows), "misfits_of_the_final_schema": table(misfits)}


def revised(schema: Revised) -> Metadata:
    revisions: Iterable[ShownRow] = (
        {"number": one.number, "request": one.revision.request} for one in schema.revisions
    )
    return _schema(schema.result) | {
        "revisions": table(revisions),
        "no_longer_applies": table({"warning": warning} for warning in schema.warnings),
    }


def _schema(schema: Schema) -> Metadata:
    rows = (
        {
            "name": field.name,
            "type": field.kind + (", locked" if field.locked else ""),
            "group": field.group or "",
            "description": in_one_line(field),
        }
        for field in schema.fields
    )
    shown: Metadata = {"field_count": len(schema.fields), "fields": table(rows)}
    if schema.instructions:
        shown["instructions"] = table([{"for all fields": schema.instructions}])
    return shown


def _rounds(rounds: list[Round]) -> Metadata:
    findings: Iterable[ShownRow] = (
        {"round": round_.number, "finding": finding}
        for round_ in rounds
        for finding in round_.findings
    )
    edits: Iterable[ShownRow] = (
        {
            "round": round_.number,
            "edit": f"{change.edit.action} {change.edit.describe()}",
            "reason": change.edit.reason,
            "outcome": f"dropped: {change.dropped}" if change.dropped else "applied",
        }
        for round_ in rounds
        for change in round_.changes
    )
    return {"findings": table(findings), "edits": table(edits)}


def _trials(rounds: list[Round]) -> Metadata:
    rows: Iterable[ShownRow] = (
        {
            "document": trial.reading.document_id,
            "read": "refused" if trial.reading.is_refused else trial.reading.read_as,
            "on topic": trial.relevant,
            "why": trial.relevance_reason,
            **{
                f"values {status}": sum(value.status == status for value in trial.reading.values)
                for status in ("found", "assessed", "absent")
            },
            "did not fit": " ".join(trial.misfits),
        }
        for round_ in rounds
        for trial in round_.trials
    )
    return {"documents": table(rows)}
