"""From a problem file to its clarifying exchange. All backbones share these."""

from collections.abc import Iterator
from typing import Any

import dagster as dg
from dagster._core.definitions.data_version import DATA_VERSION_TAG

from schematize_dagster.assets.metadata import Metadata, cost_metadata, prompt_version, shown, table
from schematize_dagster.assets.waiting import ANSWER_LINK, waiting_notice
from schematize_dagster.method.pdh import Exchange, Questionnaire, ask_clarifying_questions
from schematize_dagster.method.replies import ClarifyingQuestion
from schematize_dagster.records import Record, digest
from schematize_dagster.resources.llm import LLMResource
from schematize_dagster.resources.partitions import PROBLEMS
from schematize_dagster.resources.study import StudyResource
from schematize_dagster.study.problems import Problem


class ProblemSpec(Record):
    request: str
    language: str | None
    domain: str


@dg.asset(partitions_def=PROBLEMS, group_name="problem", code_version="1")
def problem_spec(context: dg.AssetExecutionContext, study: StudyResource) -> dg.Output[ProblemSpec]:
    """The research request, as `problems/<problem>.yaml` states it."""
    return _shown_spec(study.open().problem(context.partition_key))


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
    return shown(
        questionnaire, _questions_metadata(questionnaire) | ANSWER_LINK | cost_metadata(model)
    )


@dg.asset(partitions_def=PROBLEMS, group_name="problem", output_required=False, code_version="1")
def pdh_exchange(
    context: dg.AssetExecutionContext, study: StudyResource, clarifying_questions: Questionnaire
) -> Iterator[dg.Output[Exchange] | dg.AssetObservation]:
    """The questions with your answers. Give or change them in the job `answer_questions`."""
    if exchange := study.open().problem(context.partition_key).exchange:
        yield _shown_exchange(exchange)
    else:
        yield waiting_notice(context, _questions_metadata(clarifying_questions))


def unrecorded_changes(
    instance: dg.DagsterInstance, name: str, problem: Problem
) -> Iterator[dg.AssetMaterialization]:
    """What the problem's file says and Dagster has not seen. Recording it needs no run, and marks
    what was made from the old request or answers as stale."""
    outputs: dict[str, dg.Output[Any]] = {"problem_spec": _shown_spec(problem)}
    if problem.exchange:
        outputs["pdh_exchange"] = _shown_exchange(problem.exchange)
    for asset, output in outputs.items():
        version = digest(output.value)
        if version != _recorded_version(instance, asset, name):
            yield dg.AssetMaterialization(
                asset, partition=name, metadata=output.metadata, tags={DATA_VERSION_TAG: version}
            )


def _recorded_version(instance: dg.DagsterInstance, asset: str, name: str) -> str | None:
    wanted = dg.AssetRecordsFilter(dg.AssetKey(asset), asset_partitions=[name])
    records = instance.fetch_materializations(wanted, limit=1).records
    latest = records[0].asset_materialization if records else None
    return (latest.tags or {}).get(DATA_VERSION_TAG) if latest else None


def _shown_spec(problem: Problem) -> dg.Output[ProblemSpec]:
    spec = ProblemSpec(
        request=problem.request_text, language=problem.prompt_language, domain=problem.domain
    )
    return shown(spec, spec.model_dump(exclude_none=True))


def _shown_exchange(exchange: Exchange) -> dg.Output[Exchange]:
    return shown(exchange, {"dialogue": table(turn.model_dump() for turn in exchange.turns)})


def _questions_metadata(questionnaire: Questionnaire) -> Metadata:
    return {"questions": table(question.model_dump() for question in questionnaire.questions)}
