"""From the experts' questions to each cell's coverage, and the leaderboard."""

import dagster as dg
from pydantic import Field

from schematize_dagster.assets import shown_scores
from schematize_dagster.assets.freshness import only
from schematize_dagster.assets.metadata import page_metadata
from schematize_dagster.assets.shown import Result, made_by, materialized, materialized_input
from schematize_dagster.resources.partitions import CELLS, PROBLEMS
from schematize_dagster.resources.study import StudyResource
from schematize_dagster.resources.work import WorkResource
from schematize_dagster.study.questions import read_expert_questions
from schematize_dagster.workflows.evaluate import score_cell, score_experts
from schematize_dagster.workflows.pages import renew_leaderboard


class CoverageConfig(dg.Config):
    rounds: bool = Field(default=False, description="Also score the draft and every round.")


@dg.asset(partitions_def=PROBLEMS, group_name="experts")
def expert_questions(context: dg.AssetExecutionContext, study: StudyResource) -> Result:
    """What experts want the data to answer: a file each in `questions/<problem>/`."""
    problem, folder = context.partition_key, study.open()
    questions = read_expert_questions(folder.root, problem, context.log.warning)
    link = page_metadata(folder, problem, "expert_questions")
    return materialized_input(questions, link | shown_scores.questions(problem, questions))


@dg.asset(
    partitions_def=PROBLEMS, group_name="experts", deps=[expert_questions, "agreement_inputs"]
)
def expert_agreement(context: dg.AssetExecutionContext, work: WorkResource) -> Result:
    """Inter-expert coverage: the share of one expert's questions that another's answer."""
    return made_by(score_experts, context, work)


@dg.asset(
    partitions_def=CELLS,
    group_name="evaluation",
    deps=["final_schema", expert_questions, "coverage_inputs"],
)
def coverage_scores(
    context: dg.AssetExecutionContext, config: CoverageConfig, work: WorkResource
) -> Result:
    """The share of the experts' questions that the method's schema answers: `coverage.json`."""
    return made_by(score_cell, context, work, config.rounds, in_report=True)


@dg.asset(group_name="leaderboard", deps=[coverage_scores, expert_agreement])
def leaderboard(work: WorkResource) -> Result:
    """The paper's tables and plots, from every fresh score. It makes no call."""
    started = work.start()
    renew_leaderboard(started.study, started.progress)
    return materialized(started, None, "leaderboard")


# Their assets are partitioned in three ways, so there are three jobs.
compare_experts = dg.define_asset_job(
    "compare_experts",
    [expert_questions, expert_agreement],
    description="Reads a problem's expert questions, and measures how far the experts agree.",
)
evaluate = dg.define_asset_job(
    "evaluate",
    only("coverage_scores"),
    description="Scores cells against the experts' questions. Reports and the leaderboard follow.",
)
build_leaderboard = dg.define_asset_job(
    "build_leaderboard",
    [leaderboard],
    description="Writes the tables and plots of all fresh scores. It makes no call.",
)
