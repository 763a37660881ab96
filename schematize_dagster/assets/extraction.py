"""From a schema to the table, and the table's accuracy."""

from collections.abc import Iterator
from functools import partial

import dagster as dg
from pydantic import Field

from schematize_dagster.assets.freshness import only
from schematize_dagster.assets.shown import Result, made_by, materialized, nothing_to_show
from schematize_dagster.resources.partitions import CELLS, cell_of
from schematize_dagster.resources.work import WorkResource
from schematize_dagster.runtime.queue import CALLS_NO_MODEL
from schematize_dagster.workflows import accuracy, batches
from schematize_dagster.workflows.correcting import recorrect_table
from schematize_dagster.workflows.extract import build_table, read_share
from schematize_dagster.workflows.pages import reporting
from schematize_dagster.workflows.pilot import build_pilot

_OWN_SCHEMA = "A schema to use in place of the problem's or the generated one."
_SENT = "A batch is open at the provider. The sensor collect_batches goes on when it has ended."


class ExtractionConfig(dg.Config):
    schema_file: str | None = Field(default=None, description=_OWN_SCHEMA)
    limit: int | None = Field(default=None, ge=1, description="Read at most this many documents.")
    batch: bool | None = Field(
        default=None,
        description="Use the provider's batch service: half the price, and up to a day's wait. "
        "Default: as the problem's file says.",
    )


class TableConfig(ExtractionConfig):
    corrections_only: bool = Field(
        default=False, description="Apply the corrections to the table as it is, and read nothing."
    )


@dg.asset(
    partitions_def=CELLS,
    group_name="extraction",
    deps=["revised_schema", "table_inputs"],
    output_required=False,
)
def extraction_table(
    context: dg.AssetExecutionContext, config: TableConfig, work: WorkResource
) -> Iterator[Result | dg.AssetObservation]:
    """A typed row per document, with a checked quote behind each value. It fails unless whole."""
    cell, started = cell_of(context.partition_key), work.start()
    settings, share_out = config.model_dump(exclude={"corrections_only"}), None
    if started.study.settings.cluster:
        from schematize_dagster.runtime.cluster.sharding import read_in_shards

        share_out = partial(read_in_shards, context, started, settings)
    with reporting(started.study, cell, started.progress_of(cell)):
        if is_built := config.corrections_only:
            recorrect_table(started, cell)
        else:
            is_built = build_table(started, cell, **settings, share_out=share_out)
    if is_built:
        yield materialized(started, cell, "extraction_table")
    else:
        yield dg.AssetObservation(
            context.asset_key, _SENT, partition=context.partition_key, metadata={"status": _SENT}
        )


@dg.asset(partitions_def=CELLS, group_name="extraction", deps=[extraction_table, "accuracy_inputs"])
def extraction_accuracy(context: dg.AssetExecutionContext, work: WorkResource) -> Result:
    """How well the table agrees with what people have coded in `gold/`, if anything."""
    cell, started = cell_of(context.partition_key), work.start()
    with reporting(started.study, cell, started.progress_of(cell)):
        is_scored = accuracy.score_table(started, cell)
    if is_scored:
        return materialized(started, cell, "extraction_accuracy")
    return nothing_to_show(
        started, cell, "extraction_accuracy", "No document in the table has gold."
    )


extract = dg.define_asset_job(
    "extract",
    only("extraction_table", "extraction_accuracy"),
    config={"ops": {"extraction_table": {"config": ExtractionConfig().model_dump()}}},
    description="Reads the corpus into a table, and scores it where there is gold.",
)
apply_corrections = dg.define_asset_job(
    "apply_corrections",
    only("extraction_table", "extraction_accuracy"),
    config={"ops": {"extraction_table": {"config": {"corrections_only": True}}}},
    tags=CALLS_NO_MODEL,
    description="Writes the table's files again with the problem's corrections. Makes no call.",
)
score_table = dg.define_asset_job(
    "score_table",
    only("extraction_accuracy"),
    description="Scores the table as it stands against gold, and renews the report. Makes no call.",
)


@dg.op
def cancel(context: dg.OpExecutionContext, work: WorkResource) -> None:
    cell, started = cell_of(context.partition_key), work.start()
    tell = started.progress_of(cell)
    if batches.cancel_batches(started.study, cell, tell):
        tell("the provider is ending the batch; what it has done will be collected")
    else:
        tell("no batch is open now")


@dg.job(partitions_def=CELLS, tags=CALLS_NO_MODEL)
def cancel_batch() -> None:
    """Ends the cell's open batch at the provider, and keeps what is done."""
    cancel()


class PilotConfig(dg.Config):
    pilot: int = Field(default=20, ge=1, description="How many documents to draw at random.")
    schema_file: str | None = Field(default=None, description=_OWN_SCHEMA)


@dg.asset(partitions_def=CELLS, group_name="pilot", deps=["revised_schema", "pilot_inputs"])
def pilot_table(
    context: dg.AssetExecutionContext, config: PilotConfig, work: WorkResource
) -> Result:
    """The table of a random sample, to look at before you pay for all the documents."""
    return made_by(build_pilot, context, work, config.pilot, config.schema_file, in_report=True)


pilot = dg.define_asset_job(
    "pilot",
    only("pilot_table"),
    config={"ops": {"pilot_table": {"config": PilotConfig().model_dump()}}},
    description="Reads a random sample into a table of its own. The full run reuses its values.",
)


class ShardConfig(ExtractionConfig):
    shard: int
    shards: int


@dg.op
def read_shard(context: dg.OpExecutionContext, config: ShardConfig, work: WorkResource) -> None:
    read_share(work.start(), cell_of(context.partition_key), **config.model_dump())


@dg.job(partitions_def=CELLS, description="Reads one share of a cell's documents, on a cluster.")
def extract_shard() -> None:
    read_shard()
