"""What the models did, how they were called, and what that cost."""

from collections.abc import Iterator
from datetime import UTC, datetime

from schematize_dagster.exports.layout import STATUSES
from schematize_dagster.llm.backbone import EMBEDDED_TEMPERATURE
from schematize_dagster.llm.format_steps import Step
from schematize_dagster.llm.history import Answers, sent_batches
from schematize_dagster.llm.totals import Totals
from schematize_dagster.reports.methods.markdown import (
    Gap,
    code,
    counted,
    fenced,
    listed,
    names,
    table,
)
from schematize_dagster.reports.methods.private import options_in, public_model, public_options
from schematize_dagster.reports.methods.sources import Sources

# By the ledger's name for each, in the order of the work.
STAGES = {
    "pdh": "Asking clarifying questions",
    "brief": "Restating the problem",
    "draft": "Drafting the codebook",
    "outlooks": "Writing questions to test the draft",
    "shortlist": "Choosing documents for trials",
    "cbr": "Reviewing the codebook",
    "trial": "Trying the codebook on documents",
    "dgr": "Editing the codebook after a trial",
    "fit": "Measuring the codebook's fit",
    "revise": "Turning a request into edits",
    "judge": "Scoring the codebook against experts' questions",
    "agreement": "Comparing experts' questions",
    "tune": "Tuning descriptions",
    "screen": "Screening documents",
    "extract": "Reading documents",
    "propose": "Proposing analyses",
}
_STATUSES = {
    "found": "A value, with a quote that is in the document",
    "unverified": "A value whose quote is missing, or is not in the document",
    "assessed": "The model's own assessment, with a reason",
    "absent": "The document is silent, so the value is the codebook's for silence",
    "not_stated": "The model reported no value",
    "failed": "No usable answer",
    "corrected": "A person's value, in place of the model's",
}
_NO_CALLS = (
    "The study's record of calls has none that read this table's documents. A git clone has no "
    "such record, and a table that reuses another's values made no call."
)


def scope(sources: Sources) -> Iterator[str]:
    yield "The research question, quoted from the authors:"
    yield fenced(sources.problem.request_text)
    others = {
        "to draft the codebook": sources.designer,
        "to revise it on request": "revise" in sources.stages,
        "to tune its descriptions": sources.tuned,
        "to screen the documents": sources.table.origin.settings.screen,
        "to propose analyses, without seeing results": sources.proposals
        or "propose" in sources.stages,
    }
    check = (
        f"People coded {counted(len(sources.coded), 'document')}, as a check on the model."
        if sources.coded
        else "No person's coding is on record to check them against."
    )
    uses = [use for use, is_so in others.items() if is_so]
    yield (
        f"A large language model read {counted(sources.table.rows, 'document')} and coded "
        f"{counted(len(sources.schema.fields), 'field')} in each. "
        + f"Its values entered the table automatically. {check}"
        + (f" A model was also used {listed(uses)}." if uses else "")
        + " No model computed an estimate."
    )
    yield Gap("Name any other use of language models in this work, such as in writing the paper.")


def models(sources: Sources) -> Iterator[str]:
    backbone = sources.backbone
    base = (
        f", a deployment of {code(public_model(backbone.base_model))}"
        if backbone.base_model
        else ""
    )
    yield (
        f"The documents were read by {code(public_model(sources.table.origin.model))}{base}. "
        f"{_access(sources)} Each call stood alone, with no memory of other documents or "
        "conversations. The software did no fine-tuning, and gave the model no tools of its own."
    )
    yield " ".join(_settings(sources))
    if answers := sorted(sources.answers, key=lambda each: _order(each.stage)):
        yield (
            "These are the valid replies on record for this problem and codebook, with any "
            "for pilots and for earlier versions of the table. Dates are in UTC."
        )
        headings = ("Task", "Model", "Version reported", "Reply format", "Replies", "Dates")
        yield table(headings, map(_answers, answers))
    if "extract" not in sources.stages:
        yield Gap(f"{_NO_CALLS} Give the model's exact version and the dates of the calls.")
    if any(each.version is None for each in answers):
        yield Gap(
            "For some replies no version is on record: the provider named none, or an earlier "
            "release did not keep it. The provider's records may show it for those dates."
        )
    if batches := sent_batches(sources.store.database, str(sources.cell)):
        times = [batch.started_at for batch in batches]
        yield (
            f"{counted(sum(batch.calls for batch in batches), 'call')} went through the provider's "
            f"batch service, in {counted(len(batches), 'batch', 'batches')} "
            f"({_dates(min(times), max(times))})."
        )
    elif "extract" in sources.stages:
        yield "No batch was sent to a provider's batch service for this table."
    yield Gap(
        "Say why this model was chosen, and which others were tried. Give its size and a link to "
        "it, where those are public, and any fine-tuning or other change made to it elsewhere."
    )


def processing(sources: Sources) -> Iterator[str]:
    yield (
        "The model replied in JSON, with a quote for each value, or a reason for an assessment. An "
        "invalid or cut reply was asked for again a limited number of times, and then its values "
        "were marked as failed. Code converted each value to its field's type, and looked for each "
        "quote in the document, allowing for spacing, hyphenation and typography but for no "
        "changed word. A quote that is found shows where a value came from, not that it is right. "
        "Unverified values stay in the table and in the analyses."
    )
    if sources.table.read_in_parts:
        yield (
            "A document too long for one call was read whole, in overlapping parts. Where they "
            "gave a field different values, the one with the most quotes found was kept. Lists "
            "were joined, and so were records that did not contradict each other."
        )
    counts = ((status, sources.table.cells(status)) for status in STATUSES)
    rows = [(code(status), _STATUSES[status], count) for status, count in counts if count]
    yield table(("Status", "Meaning", "Cells of the table"), rows)


def cost(sources: Sources) -> Iterator[str]:
    spent: dict[str, Totals] = {}
    for owner in sources.owners:
        for stage, totals in sources.store.ledger.grouped("stage", cell=owner).items():
            spent[stage] = spent.get(stage, Totals()) + totals
    total = sum(spent.values(), Totals())
    if spent:
        yield (
            "These are all the calls booked to this table, its codebook and its problem, failed "
            "and superseded ones too. Dollars are worked out from tokens and the prices that the "
            "software knew, and are not taken from an invoice."
        )
        named = {_task(stage): spent[stage] for stage in sorted(spent, key=_order)}
        rows = (
            (name, t.calls, t.failed + t.lost, t.input_tokens, t.output_tokens, _dollars(t))
            for name, t in (named | {"**All**": total}).items()
        )
        yield table(
            ("Task", "Calls", "Failed", "Input tokens", "Output tokens", "US dollars"), rows
        )
    if "extract" not in spent:
        yield Gap(f"{_NO_CALLS} Give the cost of reading them.")
    if total.unpriced_calls:
        yield Gap(
            f"No price is known for {counted(total.unpriced_calls, 'call')}. Give their cost."
        )
    if total.unconfirmed_dollars:
        yield f"Unanswered calls may have cost up to {total.unconfirmed_dollars:,.4f} dollars more."


def _access(sources: Sources) -> str:
    backbone = sources.backbone
    if backbone.is_embedded:
        return "It ran on the authors' own machine, in llama.cpp."
    if backbone.api_base or backbone.is_ollama:
        return "It was called through LiteLLM, at a server whose address is left out here."
    return "It was called through its provider's API, by LiteLLM."


def _settings(sources: Sources) -> Iterator[str]:
    backbone, repeat = sources.backbone, sources.study.method(sources.cell).repeat
    given = (
        {"temperature": EMBEDDED_TEMPERATURE} if backbone.is_embedded else {}
    ) | backbone.options
    shown, hidden = public_options(given)
    if shown:
        yield f"Its settings are {names(shown)}."
    if hidden:
        yield f"The values of {names(hidden)} are left out, since they may be private."
    if given:
        yield "All other settings of sampling were the provider's defaults."
    else:
        yield "The temperature and all other settings of sampling were the provider's defaults."
    limit = f", and is at most {backbone.max_output_tokens:,}" if backbone.max_output_tokens else ""
    yield f"The cap on a reply's tokens follows the number of fields{limit}."
    yield "Each value comes from one run, with no vote among runs."
    if repeat:
        yield f"This table is repeat {repeat} of the reading, asked for with its own seed."


def _answers(answers: Answers) -> tuple[str | int, ...]:
    shown, _ = public_options(options_in(answers.model))
    return (
        _task(answers.stage),
        code(public_model(answers.model)) + (f" with {names(shown)}" if shown else ""),
        code(public_model(answers.version)) if answers.version else "not recorded",
        Step[answers.format_step.upper()].words if answers.format_step else "not recorded",
        answers.count,
        _dates(answers.first, answers.last),
    )


def _task(stage: str) -> str:
    return STAGES.get(stage) or code(stage)


def _order(stage: str) -> int:
    return [*STAGES, stage].index(stage)


def _dates(*times: float) -> str:
    return " to ".join(dict.fromkeys(f"{datetime.fromtimestamp(t, UTC):%Y-%m-%d}" for t in times))


def _dollars(totals: Totals) -> str:
    return "unknown" if totals.dollars is None else f"{totals.dollars:,.4f}"
