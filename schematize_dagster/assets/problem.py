"""From a problem file to its clarifying exchange. All backbones share these."""

from collections.abc import Iterator

import dagster as dg

from schematize_dagster.assets import shown_schema
from schematize_dagster.assets.metadata import page_metadata
from schematize_dagster.assets.shown import Result, made_by, materialized_input
from schematize_dagster.assets.waiting import waiting_notice
from schematize_dagster.method.pdh import Questionnaire
from schematize_dagster.resources.partitions import PROBLEMS
from schematize_dagster.resources.work import WorkResource
from schematize_dagster.results.store import Results
from schematize_dagster.workflows import steps


@dg.asset(partitions_def=PROBLEMS, group_name="problem")
def problem_spec(context: dg.AssetExecutionContext, work: WorkResource) -> Result:
    """The research request, as `problems/<problem>.yaml` states it."""
    name, started = context.partition_key, work.start()
    spec = started.study.spec(name)
    steps.keep_input(started, name, "problem_spec", spec)
    link = page_metadata(started.study, name, "problem_spec")
    return materialized_input(spec, link | spec.model_dump(exclude_none=True))


@dg.asset(partitions_def=PROBLEMS, group_name="problem", deps=[problem_spec])
def clarifying_questions(context: dg.AssetExecutionContext, work: WorkResource) -> Result:
    """What the interviewer asks, with suggested answers. A saved dialogue is replayed instead."""
    return made_by(steps.ask_questions, context, work)


@dg.asset(
    partitions_def=PROBLEMS,
    group_name="problem",
    deps=[clarifying_questions],
    output_required=False,
)
def pdh_exchange(
    context: dg.AssetExecutionContext, work: WorkResource
) -> Iterator[Result | dg.AssetObservation]:
    """The questions with your answers. Give or change them in the job `answer_questions`."""
    name, started = context.partition_key, work.start()
    link = page_metadata(started.study, name, "pdh_exchange")
    if exchange := started.study.problem(name).exchange:
        steps.keep_input(started, name, "pdh_exchange", exchange)
        yield materialized_input(exchange, link | shown_schema.dialogue(exchange))
    else:
        asked = Results(started.study).load(name, "clarifying_questions", Questionnaire)
        yield waiting_notice(context, link | shown_schema.questions(asked))


clarify = dg.define_asset_job(
    "clarify",
    dg.AssetSelection.groups("problem"),
    description="Reads a problem and writes its clarifying questions.",
)
