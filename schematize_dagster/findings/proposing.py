"""Asking a model which analyses would answer the request. It sees no value and no result."""

import re
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from schematize_dagster.errors import InputError
from schematize_dagster.files.yaml_records import explain
from schematize_dagster.findings.columns import MetadataTypes, Source, sources_of
from schematize_dagster.findings.proposals import (
    CorpusColumns,
    Dropped,
    Proposal,
    Proposals,
    free_name,
    is_same_question,
)
from schematize_dagster.findings.sentences import subject_of
from schematize_dagster.findings.specification import Analysis
from schematize_dagster.llm.model import Model
from schematize_dagster.llm.profile import Profile
from schematize_dagster.prompts.library import Prompts
from schematize_dagster.schema.model import Schema

PROMPT = "analyses"
TOKENS_PER_ANALYSIS = 250
_NAME_CHARACTERS = 60
_KINDS = {"boolean": "yes/no", "string": "categories", "date": "date"}
_FIGURE = re.compile(r"\d+(?:[.,]\d+)*(?: ?%)?")


class Draft(BaseModel):
    reason: str = ""
    name: str = ""
    outcome: str
    by: str = ""
    predictors: list[str] = []


def propose_analyses(
    model: Model, prompts: Prompts, exchange: str, schema: Schema, corpus: CorpusColumns
) -> Proposals:
    profile, (least, most) = model.profile, model.profile.analyses
    if not _outcomes(schema):
        raise InputError(
            "The schema has only free text and dates, so there is nothing to count. Add a field "
            "with categories, a yes/no field or a number."
        )
    columns = {n: _KINDS.get(str(t), "number") for n, t in corpus.types.items() if corpus.fits(n)}
    given = {"exchange": exchange, "schema": schema, "columns": columns}
    messages = prompts.messages(
        PROMPT, profile, **given, least=least, most=most, predictors=profile.predictors
    )
    reply = model.ask(
        messages,
        _reply_type(profile, schema, list(columns)),
        stage="propose",
        output_tokens=most * TOKENS_PER_ANALYSIS,
    )
    known = " ".join([exchange, schema.as_text(), *columns])
    return checked(reply.analyses[:most], schema, corpus, known)


def checked(drafts: list[Draft], schema: Schema, corpus: CorpusColumns, known: str) -> Proposals:
    """A figure that is not in the `known` text is the model's own, and is not passed on."""
    figures = set(_FIGURE.findall(known))

    def worded(text: str) -> str:
        return " ".join(text.split()) if figures.issuperset(_FIGURE.findall(text)) else ""

    kept: list[Proposal] = []
    dropped = []
    for draft in drafts:
        earlier = [proposal.analysis for proposal in kept]
        name = slug(worded(draft.name)) or slug(draft.outcome) or "analysis"
        try:
            analysis, sources = _analysis(free_name(name, earlier), draft, schema, corpus)
            if same := [e for e in earlier if is_same_question(e, analysis, schema, corpus)]:
                raise InputError(f"It repeats `{same[0].name}`.")
        except InputError as fault:
            dropped.append(Dropped(name=name, cause=str(fault)))
            continue
        estimates = in_words(analysis, sources, corpus.types)
        kept.append(Proposal(analysis=analysis, estimates=estimates, reason=worded(draft.reason)))
    return Proposals(proposals=tuple(kept), dropped=tuple(dropped), corpus=corpus)


def _analysis(
    name: str, draft: Draft, schema: Schema, corpus: CorpusColumns
) -> tuple[Analysis, list[Source]]:
    outcome, _, equals = map(str.strip, draft.outcome.partition("="))
    try:
        analysis = Analysis(
            name=name,
            outcome=outcome,
            equals=equals or None,
            by=draft.by.strip() or None,
            predictors=tuple(filter(None, map(str.strip, draft.predictors))),
        )
    except ValidationError as error:
        raise InputError(f"It is not a valid analysis: {explain(error)}") from None
    sources = sources_of(analysis, schema, corpus.types)
    for source in sources:
        if flaw := _flaw(source, corpus, is_by=source.name == analysis.by):
            raise InputError(f"`{source.column}` {flaw}.")
    if any(source.column == sources[0].column for source in sources[1:]):
        raise InputError(f"It sets `{sources[0].column}` against itself.")
    return analysis, sources


def _flaw(source: Source, corpus: CorpusColumns, *, is_by: bool) -> str | None:
    """What a user may know to be sound, but a model that has seen no value can't."""
    if source.field is None and source.equals:
        return f"may never be `{source.equals[0]}`: the model has not seen its values"
    if source.field and source.field.type_ == "string":
        return "is free text, which has too many values to compare"
    type_ = source.field.type_ if source.field else corpus.types[source.column]
    if is_by and type_ == "float" and not source.equals:
        return "is a number with too many values to compare"
    return None if source.field else corpus.unfit.get(source.column)


def in_words(analysis: Analysis, sources: list[Source], metadata: MetadataTypes) -> str:
    def named(source: Source) -> str:
        if source.field is None and metadata[source.column] == "date":
            return f"the year of `{source.column}`"
        if source.type_ == "truth":
            return f"whether {subject_of(source)}"
        return subject_of(source)

    outcome, *others = sources
    subject = f"the mean of {named(outcome)}"
    if outcome.type_ == "truth":
        subject = f"the share of documents in which {subject_of(outcome)}"
    listed = "; ".join(map(named, others))
    if analysis.predictors:
        fixed = "each of these, with the others held fixed: " if others[1:] else ""
        return f"It estimates how {subject} goes with {fixed}{listed}."
    return f"It estimates {subject}{f', by {listed}' if others else ''}."


def slug(text: str) -> str:
    return re.sub(r"\W+", "_", text.lower())[:_NAME_CHARACTERS].strip("_")


def _outcomes(schema: Schema) -> list[str]:
    return [
        name
        for field in schema.fields
        if field.type_ not in ("string", "date")
        for name in [f"{field.name}={value}" for value in field.enum_values] or [field.name]
    ]


def _reply_type(profile: Profile, schema: Schema, columns: list[str]) -> Any:
    """A small model makes up columns unless its format lists them. A large one needs no list,
    which a long codebook would push past a provider's limits."""
    text: dict[str, Any] = {"maxLength": profile.characters} if profile.characters else {}
    outcomes: dict[str, Any] = {}
    groups: dict[str, Any] = {}
    if profile.small_prompts:
        single = [f for f in schema.fields_in(None) if not f.multiple]
        few = [f.name for f in single if f.type_ in ("enum", "boolean", "date")]
        outcomes, groups = {"enum": _outcomes(schema)}, {"enum": ["", *few, *columns]}
    least, most = profile.analyses

    class ProposedAnalysis(Draft):
        reason: str = Field("", json_schema_extra=text)
        name: str = Field("", json_schema_extra=text and {"maxLength": _NAME_CHARACTERS // 2})
        outcome: str = Field(json_schema_extra=outcomes)
        by: str = Field("", json_schema_extra=groups)
        predictors: list[str] = Field([], json_schema_extra={"maxItems": profile.predictors})

    class Analyses(BaseModel):
        analyses: list[ProposedAnalysis] = Field(
            min_length=1, json_schema_extra={"minItems": least, "maxItems": most}
        )

    return Analyses
