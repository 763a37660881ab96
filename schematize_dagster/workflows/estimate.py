"""What `run`, `evaluate` and `extract` would still spend. No call is made."""

from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, get_args

from schematize_dagster.corpus.retriever import Retriever
from schematize_dagster.evaluation.coverage import score_agreement
from schematize_dagster.evaluation.judge import Judge
from schematize_dagster.evaluation.prompts import JudgePrompts
from schematize_dagster.extraction.selection import fetch, seeded_sample
from schematize_dagster.llm.batches.providers import SERVICES
from schematize_dagster.llm.client import Client
from schematize_dagster.llm.embedded.weights import known_weights
from schematize_dagster.llm.forecast import Forecast, Reasoning
from schematize_dagster.llm.settings import BackboneSettings
from schematize_dagster.method.brief import Brief, write_brief
from schematize_dagster.method.cbr import refine_by_criteria
from schematize_dagster.method.design import Design
from schematize_dagster.method.dgr import finish_dgr
from schematize_dagster.method.draft import write_draft
from schematize_dagster.method.pdh import Exchange, Questionnaire, ask_clarifying_questions
from schematize_dagster.method.sampling import Sample, sample_documents
from schematize_dagster.records import Record
from schematize_dagster.results.chosen_schema import choose_schema, uses_generated_schema
from schematize_dagster.results.inputs import READER, extraction_settings
from schematize_dagster.results.stamps import TABLE
from schematize_dagster.results.store import Results
from schematize_dagster.schema.model import Schema
from schematize_dagster.schema.revisions import apply_revisions
from schematize_dagster.study.cells import Cell, Owner
from schematize_dagster.study.folder import Study
from schematize_dagster.study.revisions import read_revisions
from schematize_dagster.study.services import call_store, open_model
from schematize_dagster.workflows.assignment import choose_documents, open_reader
from schematize_dagster.workflows.evaluate import is_scored
from schematize_dagster.workflows.extract import is_built
from schematize_dagster.workflows.pilot import pilot_sample
from schematize_dagster.workflows.reading_forecast import ReadingForecast
from schematize_dagster.workflows.rehearsal import Rehearsal, RehearsalCorpus

Command = Literal["run", "evaluate", "extract"]
COMMANDS: tuple[Command, ...] = get_args(Command)
# Past this many documents, a sample of this size is counted and scaled up.
MAX_COUNTED_DOCUMENTS = 1000
# Such a sample holds few of a pilot's documents, so this many are looked up for their screening.
PILOT_VERDICTS = 200
UP_TO_DATE = "up to date"
PLACEHOLDER = "a placeholder schema"


class Estimate(Record):
    # A cell, or a problem for its clarifying questions and its experts' agreement.
    cell: str
    command: str
    calls: int
    input_tokens: int
    output_tokens: int
    # Of ordinary calls. None where the model has no known price.
    usd: float | None
    basis: str
    # None also where `batches` is not `offered` or `chosen`.
    batch_usd: float | None = None
    # `chosen` by the problem's file. Only a whole `extract` can be sent in batches.
    batches: Literal["offered", "chosen", "not_by_provider", "not_by_command"] = "not_by_command"
    # Both are part of the input.
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning: Reasoning = "none"
    # False once the length of replies has been learned from the cell's own.
    is_output_guessed: bool = True
    # These are in no other figure: the budget already holds their price.
    calls_in_open_batches: int = 0
    # The backbone that would be called.
    backbone: str = ""

    @property
    def can_batch(self) -> bool:
        return self.batches in ("offered", "chosen")


@dataclass
class Estimator:
    """Counts a call once, however many of the cells that it is given would make it."""

    study: Study
    # Opens a problem's corpus.
    retriever: Callable[[str], Retriever]
    schema_file: str | None = None
    limit: int | None = None
    pilot: int | None = None
    commands: Collection[str] = COMMANDS
    # Whether `evaluate` scores the schema of every round.
    by_round: bool = False
    _seen: set[str] = field(default_factory=set)

    def estimates(self, cell: Cell) -> Iterator[Estimate]:
        """With the user's own schema there is no `run` to pay for, and nothing to evaluate."""
        return (each for each in self._estimates(cell) if each.command in self.commands)

    def _estimates(self, cell: Cell) -> Iterator[Estimate]:
        study, pending = self.study, None
        model = open_model(study, cell.backbone, cell, repeat=study.method(cell).repeat)
        if uses_generated_schema(study, cell, self.schema_file):
            design, is_real = yield from self._run(cell, model)
            if "evaluate" in self.commands:
                yield from self._evaluate(cell, design, is_real)
            if not Results(study).is_fresh(cell, "revised_schema"):
                revised = apply_revisions(design.current, read_revisions(study, cell)).result
                pending = revised, "the schema that `run` will write" if is_real else PLACEHOLDER
        if "extract" in self.commands:
            yield self._extract(cell, model, pending)

    def _run(self, cell: Cell, model: Client) -> Generator[Estimate, None, tuple[Design, bool]]:
        """Returns the design, and whether it is the real one or only of the size to expect."""
        study, stored = self.study, partial(Results(self.study).if_fresh, cell)
        problem, method = study.problem(cell.problem), study.method(cell)
        rehearsal = Rehearsal(model, problem.request_text, self._seen)
        row = partial(_estimate, cell, "run", cell.backbone, rehearsal.forecast)
        if design := stored("final_schema", Design):
            yield row(UP_TO_DATE)
            return design, True
        exchange, prompts = Exchange(request=problem.request_text), study.prompts(cell.problem)
        if method.pdh:
            exchange = problem.exchange or (yield from self._interview(cell.problem))

        def corpus() -> Retriever:
            return RehearsalCorpus(self.retriever(cell.problem), rehearsal)

        # A fresh step is not taken again, even where its replies are no longer in the cache.
        given = (rehearsal, prompts, method)
        brief = stored("research_brief", Brief) or write_brief(*given, exchange)
        sample = stored("sampled_documents", Sample) or sample_documents(
            *given, brief, corpus, problem.filters
        )
        design = stored("cbr_schema", Design) or refine_by_criteria(
            *given,
            stored("draft_schema", Design) or write_draft(*given, brief, corpus, problem.filters),
        )
        design = finish_dgr(*given, design, sample)
        yield row("every round allowed" if rehearsal.has_made_up else "every reply is stored")
        return design, not rehearsal.has_made_up

    def _interview(self, problem: str) -> Generator[Estimate, None, Exchange]:
        study = self.study
        if asked := Results(study).if_fresh(problem, "clarifying_questions", Questionnaire):
            return asked.answered()
        request, name = study.problem(problem).request_text, study.settings.interviewer_name
        rehearsal = Rehearsal(open_model(study, name, problem), request, self._seen)
        questionnaire = ask_clarifying_questions(rehearsal, study.prompts(problem), request)
        if rehearsal.forecast.demand.calls:
            yield _estimate(problem, "run", name, rehearsal.forecast, "clarifying questions")
        return questionnaire.answered()

    def _evaluate(self, cell: Cell, design: Design, is_real: bool) -> Iterator[Estimate]:
        """Gives nothing where there is nothing to judge."""
        study, results = self.study, Results(self.study)
        if not (questions := study.questions(cell.problem)):
            return

        def judged(owner: Owner, work: Callable[[Judge], object], basis: str) -> Iterator[Estimate]:
            name, request = study.settings.judge_name, study.problem(cell.problem).request_text
            rehearsal = Rehearsal(open_model(study, name, owner), request, self._seen)
            prompts = JudgePrompts.load(study.root / "prompts")
            work(Judge(rehearsal, prompts, study.settings.evaluation))
            if rehearsal.forecast.demand.calls:
                yield _estimate(owner, "evaluate", name, rehearsal.forecast, basis)

        if not results.is_fresh(cell.problem, "expert_agreement"):
            agree = partial(score_agreement, questions=questions)
            yield from judged(cell.problem, agree, f"the agreement of {len(questions)} experts")
        if not is_scored(results, cell, self.by_round):
            schemas = [design.current, *(design.schemas_by_round.values() if self.by_round else ())]
            lists = list(questions.values())
            yield from judged(
                cell,
                lambda judge: [judge.against_schema(schema, lists) for schema in schemas],
                f"{sum(map(len, lists))} question(s)" + ("" if is_real else f", {PLACEHOLDER}"),
            )

    def _extract(self, cell: Cell, model: Client, pending: tuple[Schema, str] | None) -> Estimate:
        """`pending` is the schema that `run` has yet to write, with its source in words."""
        study, results, forecast = self.study, Results(self.study), Forecast(model)
        settings = extraction_settings(study, cell, self.limit)
        batches = "chosen" if study.problem(cell.problem).extraction.batch else "offered"
        batches = batches if model.settings.provider in SERVICES else "not_by_provider"
        batches = "not_by_command" if self.pilot else batches
        row = partial(_estimate, cell, "extract", cell.backbone, forecast, batches=batches)
        if pending:
            schema, source = pending
        elif is_built(results, cell, self.schema_file, self.limit):
            return row(UP_TO_DATE)
        else:
            chosen = choose_schema(study, cell, self.schema_file)
            schema, source = chosen.schema, chosen.source
        retriever = self.retriever(cell.problem)
        ids = choose_documents(study, cell, retriever, settings)
        ids = pilot_sample(ids, self.pilot, settings.seed) if self.pilot else ids
        # Not the seed of the user's own sample, whose documents may be the ones already stored.
        counted = seeded_sample(ids, MAX_COUNTED_DOCUMENTS, seed=settings.seed + 1)
        reader = open_reader(study, cell, model, schema)
        reading = ReadingForecast(reader, forecast, str(cell), self._seen)
        if reader.screener and len(counted) < len(ids):
            piloted = set(pilot_sample(ids, PILOT_VERDICTS, settings.seed)) - set(counted)
            reading.note_verdicts(fetch(retriever, sorted(piloted)))
        reading.add(partial(fetch, retriever, counted), len(ids) / len(counted))
        basis = [f"{len(ids):,} document(s), {len(schema.fields)} field(s) of {source}"]
        basis += reading.remarks
        if READER in results.standing(cell, TABLE).cause:
            basis.append("those whose text this release reads better are asked again")
        if len(counted) < len(ids):
            basis.append(f"scaled from {len(counted):,}")
        return row(
            "; ".join(basis),
            calls_in_open_batches=round(reading.in_open_batches),
            is_output_guessed=reading.has_guessed,
        )


def is_countable(backbone: BackboneSettings) -> bool:
    """The embedded model's limits come with its weights, which an estimate must not download."""
    return not backbone.is_embedded or known_weights(backbone.model) is not None


def remarks(estimates: Iterable[Estimate]) -> list[str]:
    """What a reader must know beside the figures, each said once."""
    said: list[str] = []
    for each in (each for each in estimates if each.calls):
        name = f"`{each.backbone}`"
        applies = {
            "The length of replies is a guess until `extract --pilot` has read some documents.": (
                each.command == "extract" and each.is_output_guessed
            ),
            f"{name} may reason, and that is not yet counted. It can cost several times the "
            "reply. Estimate again after the model's first calls.": each.reasoning == "not_counted",
            f"The reasoning of {name} is counted from its calls for other steps, so it is rough.": (
                each.reasoning == "from_other_steps"
            ),
            f"The output of {name} includes any reasoning, as billed for its earlier calls.": (
                each.reasoning == "counted"
            ),
            "The prices count on the provider's prompt cache, which may miss, above all in a "
            "batch.": each.cache_read_tokens,
            "`extract --batch` pays the batch price, and takes up to 24 hours.": (
                each.batches == "offered"
            ),
            f"{each.cell} pays the batch price, as its problem's file chooses.": (
                each.batches == "chosen"
            ),
            f"{name} has no batch price: this tool sends batches only to OpenAI, Azure, Gemini "
            "and Anthropic.": each.batches == "not_by_provider",
            f"For dollars, give {name} `input_usd_per_million` and `output_usd_per_million`.": (
                each.usd is None
            ),
        }
        said += (remark for remark, does in applies.items() if does)
    return list(dict.fromkeys(said))


def budget_left(study: Study) -> float | None:
    """What open batches have reserved counts as spent."""
    if (budget := study.settings.budget_usd) is None:
        return None
    spent = (ledger := call_store(study).ledger).totals()
    return max(
        0, budget - spent.known_dollars - spent.unconfirmed_dollars - ledger.held_by_batches()
    )


def _estimate(
    owner: Owner, command: Command, backbone: str, forecast: Forecast, basis: str, **more: Any
) -> Estimate:
    figures = dict(vars(forecast.demand))
    usd, batch_usd = figures.pop("usd"), figures.pop("batch_usd")
    has_batches = more.get("batches") in ("offered", "chosen")
    return Estimate(
        cell=str(owner),
        command=command,
        **{name: round(figure) for name, figure in figures.items()},
        usd=usd if forecast.is_priced else None,
        batch_usd=batch_usd if forecast.is_priced and has_batches else None,
        basis=basis,
        reasoning=forecast.reasoning,
        backbone=backbone,
        **more,
    )
