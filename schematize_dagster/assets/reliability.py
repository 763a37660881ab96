"""Agreement among a problem's coders, and among its models."""

import dagster as dg

from schematize_dagster.assets.shown import Result, materialized, nothing_to_show
from schematize_dagster.resources.partitions import PROBLEMS
from schematize_dagster.resources.work import WorkResource
from schematize_dagster.runtime.queue import CALLS_NO_MODEL
from schematize_dagster.workflows import reliability as workflow


@dg.asset(partitions_def=PROBLEMS, group_name="coding", deps=["reliability_inputs"])
def reliability(context: dg.AssetExecutionContext, work: WorkResource) -> Result:
    """How far coders agree on each field, and how far models do: `reliability.json`."""
    problem, started = context.partition_key, work.start()
    if workflow.measure_reliability(started, problem):
        return materialized(started, problem, "reliability")
    advice = workflow.nothing_to_compare(started.study, problem)
    return nothing_to_show(started, problem, "reliability", str(advice))


measure_reliability = dg.define_asset_job(
    "measure_reliability",
    [reliability],
    tags=CALLS_NO_MODEL,
    description="Measures agreement among a problem's coders, and among its models' tables. "
    "It makes no call.",
)
