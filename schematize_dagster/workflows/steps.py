"""Each step from a request to the method's schema. One that is fresh is left as it is."""

from collections.abc import Callable, Sequence
from typing import Any

from schematize_dagster.files.atomic import write_text
from schematize_dagster.llm.client import Client
from schematize_dagster.method.brief import Brief, write_brief
from schematize_dagster.method.cbr import refine_by_criteria
from schematize_dagster.method.design import Design
from schematize_dagster.method.dgr import finish_dgr, run_dgr_round, wants_dgr_round
from schematize_dagster.method.draft import write_draft
from schematize_dagster.method.pdh import Questionnaire, ask_clarifying_questions
from schematize_dagster.method.replies import ClarifyingQuestion
from schematize_dagster.method.sampling import Sample, sample_documents
from schematize_dagster.method.summary import summarize
from schematize_dagster.results.inputs import DRAFTING_PROMPTS
from schematize_dagster.results.kinds import kind_of
from schematize_dagster.results.store import Results
from schematize_dagster.study.cells import Cell
from schematize_dagster.workflows.work import Work

_DGR_PROMPTS = ("extract", "dgr")


def keep_input(work: Work, problem: str, name: str, value: Any) -> None:
    """Stores what the problem's file says, as an asset's output."""
    with work.new_result(problem, name) as result:
        result.save(value)


def ask_questions(work: Work, name: str) -> None:
    """A saved dialogue is replayed instead."""
    problem, step = work.study.problem(name), "clarifying_questions"
    if problem.exchange:
        asked = tuple(
            ClarifyingQuestion(question=turn.question, suggested_answer=turn.answer)
            for turn in problem.exchange.turns
        )
        keep_input(work, name, step, Questionnaire(request=problem.request_text, questions=asked))
    elif work.refresh or not Results(work.study).is_fresh(name, step):
        model, prompts = (
            work.model(work.study.settings.interviewer_name, name),
            work.study.prompts(name),
        )
        work.progress(f"{name}: writing the clarifying questions")
        with work.new_result(name, step) as result:
            result.used_prompt("pdh", prompts.wording("pdh", is_small=model.settings.is_embedded))
            result.save(ask_clarifying_questions(model, prompts, problem.request_text))


def brief(work: Work, cell: Cell) -> None:
    study, method = work.study, work.study.method(cell)

    def make(model: Client) -> Brief:
        if method.uses_corpus:
            # A corpus that can't be searched should stop the run before it has spent anything.
            work.retriever(cell.problem).prepare_search()
        work.progress(f"{cell}: writing the brief")
        return write_brief(model, study.prompts(cell.problem), method, study.exchange(cell))

    _step(work, cell, "research_brief", make, ["brief"])


def sample(work: Work, cell: Cell) -> None:
    method, filters = work.study.method(cell), work.study.problem(cell.problem).filters

    def make(model: Client, brief: Brief) -> Sample:
        if method.uses_dgr:
            work.progress(f"{cell}: choosing documents to try the schema on")
        prompts = work.study.prompts(cell.problem)
        return sample_documents(
            model, prompts, method, brief, lambda: work.retriever(cell.problem), filters
        )

    _step(work, cell, "sampled_documents", make, ["shortlist"])


def draft(work: Work, cell: Cell) -> None:
    study, method = work.study, work.study.method(cell)

    def make(model: Client, brief: Brief) -> Design:
        work.progress(f"{cell}: drafting the schema")
        prompts, filters = study.prompts(cell.problem), study.problem(cell.problem).filters
        return write_draft(
            model, prompts, method, brief, lambda: work.retriever(cell.problem), filters
        )

    _step(work, cell, "draft_schema", make, DRAFTING_PROMPTS[method.drafter])


def review(work: Work, cell: Cell) -> None:
    method = work.study.method(cell)

    def make(model: Client, design: Design) -> Design:
        if design.wants_round("cbr", method.cbr_rounds):
            work.progress(f"{cell}: refining by criteria")
        return refine_by_criteria(model, work.study.prompts(cell.problem), method, design)

    def prompts(design: Design) -> list[str]:
        return ["outlooks", "cbr"] if design.held_back else ["cbr"]

    _step(work, cell, "cbr_schema", make, prompts)


def try_on_documents(work: Work, cell: Cell, name: str) -> None:
    """Once DGR has stopped, the design is passed on."""
    method = work.study.method(cell)

    def make(model: Client, design: Design, documents: Sample) -> Design:
        if wants_dgr_round(method, design, documents):
            number = len(design.rounds_of("dgr")) + 1
            work.progress(f"{cell}: trying the schema on documents, round {number}")
        return run_dgr_round(model, work.study.prompts(cell.problem), method, design, documents)

    _step(work, cell, name, make, _DGR_PROMPTS)


def finish(work: Work, cell: Cell, last_round: str) -> None:
    prompts, method = work.study.prompts(cell.problem), work.study.method(cell)

    def make(model: Client, design: Design, documents: Sample) -> Design:
        # Rounds are left only if the study has raised its maximum since the assets were loaded.
        design = finish_dgr(model, prompts, method, design, documents)
        for warning in design.warnings:
            work.progress(f"{cell}: warning: {warning}")
        return design

    _step(work, cell, "final_schema", make, (), (last_round, "sampled_documents"))


def _step(
    work: Work,
    cell: Cell,
    name: str,
    make: Callable[..., Any],
    prompts: Sequence[str] | Callable[[Any], Sequence[str]] = (),
    given: Sequence[str] = (),
) -> None:
    """`make` gets the model, and then the steps that this one is made from, or those `given`.

    Where only its result tells which prompts it has used, `prompts` is a function of that.
    """
    results, given = Results(work.study), given or kind_of(name).made_from
    if not work.refresh and results.is_fresh(cell, name):
        return
    for earlier in given:
        results.require_fresh(cell, earlier)
    model = work.backbone(cell)
    with work.new_result(cell, name) as result:
        value = make(model, *(results.load(cell, n, kind_of(n).value_type) for n in given))
        is_small = model.settings.is_embedded
        used = prompts(value) if callable(prompts) else prompts
        for prompt in used if model.spent.calls or model.spent.cache_hits else ():
            result.used_prompt(
                prompt, work.study.prompts(cell.problem).wording(prompt, is_small=is_small)
            )
        if name == "final_schema":
            write_text(result.folder / "summary.txt", summarize(value))
        result.save(value)
