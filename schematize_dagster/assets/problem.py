"""From a problem file to its clarifying exchange. All backbones share these."""

from collections.abc import Iterator

import dagster as dg

from schematize_dagster.assets.metadata import cost_metadata, prompt_version, shown, table
from schematize_dagster.method.pdh import Exchange, Questionnaire, ask_clarifying_questions
from schematize_dagster.method.replies import ClarifyingQuestion
from schematize_dagster.records import Record
from schematize_dagster.resources.llm import LLMResource
from schematize_dagster.resources.partitions import PROBLEMS
from schematize_dagster.resources.study import StudyResource


class ProblemSpec(Record):
    request: str
    language: str | None
    domain: str


@dg.asset(partitions_def=PROBLEMS, group_name="problem", code_version="1")
def problem_spec(context: dg.AssetExecutionContext, study: StudyResource) -> dg.Output[ProblemSpec]:
    """The research request, as `problems/<problem>.yaml` states it."""
    problem = study.open().problem(context.partition_key)
    spec = ProblemSpec(
        request=problem.request_text, language=problem.prompt_language, domain=problem.domain
    )
    return shown(spec, spec.model_dump(exclude_none=True))


@dg.asset(
    partitions_def=PROBLEMS,
    group_name="problem",
    deps=[problem_spec],
    code_version=prompt_version("pdh"),
)
def clarifying_questions(
    context: dg.AssetExecutionContext, study: StudyResource, llm: LLMResource
) -> dg.Output[Questionnaire]:
    """What the interviewer asks, with suggested answers. A saved dialogue is replayed instead."""
    name, folder = context.partition_key, study.open()
    problem, model = folder.problem(name), llm.interviewer(name)
    if problem.exchange:
        asked = tuple(
            ClarifyingQuestion(question=turn.question, suggested_answer=turn.answer)
            for turn in problem.exchange.turns
        )
        questionnaire = Questionnaire(request=problem.request_text, questions=asked)
    else:
        study.progress(f"{name}: writing the clarifying questions")
        questionnaire = ask_clarifying_questions(model, folder.prompts(name), problem.request_text)
    rows = table(question.model_dump() for question in questionnaire.questions)
    return shown(questionnaire, {"questions": rows} | cost_metadata(model))


@dg.asset(partitions_def=PROBLEMS, group_name="problem", output_required=False, code_version="1")
def pdh_exchange(
    context: dg.AssetExecutionContext, study: StudyResource, clarifying_questions: Questionnaire
) -> Iterator[dg.Output[Exchange] | dg.AssetObservation]:
    """The questions with the researcher's answers. Until they answer, it only shows the questions."""
    exchange = study.open().problem(context.partition_key).exchange
    if exchange:
        yield shown(exchange, {"dialogue": table(turn.model_dump() for turn in exchange.turns)})
        return
    questions = table(question.model_dump() for question in clarifying_questions.questions)
    yield dg.AssetObservation(
        context.asset_key,
        partition=context.partition_key,
        metadata={"status": "Waiting for answers.", "questions": questions},
    )
