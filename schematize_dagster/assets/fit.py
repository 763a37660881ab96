"""Whether refinement has made the schema fit real documents better."""

import dagster as dg
from pydantic import Field

from schematize_dagster.assets.freshness import only
from schematize_dagster.assets.shown import Result, made_by
from schematize_dagster.method.fit import MAX_DOCUMENTS, USUAL_DOCUMENTS
from schematize_dagster.resources.partitions import CELLS
from schematize_dagster.resources.work import WorkResource
from schematize_dagster.workflows.fit import build_fit


class FitConfig(dg.Config):
    documents: int = Field(
        default=USUAL_DOCUMENTS, ge=1, le=MAX_DOCUMENTS, description="Each is read twice."
    )


@dg.asset(
    partitions_def=CELLS, group_name="pilot", deps=["final_schema", "revised_schema", "fit_inputs"]
)
def schema_fit(context: dg.AssetExecutionContext, config: FitConfig, work: WorkResource) -> Result:
    """How the draft and the final schema fit documents that no trial has read."""
    return made_by(build_fit, context, work, config.documents, in_report=True)


measure_fit = dg.define_asset_job(
    "measure_fit",
    only("schema_fit"),
    config={"ops": {"schema_fit": {"config": FitConfig().model_dump()}}},
    description="Reads a few unseen documents with the draft and with the final schema.",
)
