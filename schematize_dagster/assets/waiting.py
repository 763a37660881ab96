"""Handing cells on from one run to later ones, so that no worker waits for a person."""

from collections.abc import Iterable

import dagster as dg

from schematize_dagster.assets.metadata import Metadata, answer_links
from schematize_dagster.resources.partitions import partition_key
from schematize_dagster.study.cells import Cell

# The cells' partition keys, between spaces. The UI hides `.dagster/` tags.
GO_ON_TAG = ".dagster/schematize_go_on"
WAITING = "Waiting for answers: give them in the job answer_questions."


def go_on_with(
    context: dg.OpExecutionContext | dg.AssetExecutionContext, cells: Iterable[Cell]
) -> None:
    """Once this run has succeeded, the `go_on` sensor takes these cells as far as they can go."""
    keys = " ".join(partition_key(cell) for cell in cells)
    context.instance.add_run_tags(context.run.run_id, {GO_ON_TAG: keys})


def wait_for_answers(context: dg.AssetExecutionContext, cell: Cell) -> dg.AssetObservation:
    """What a cell's first asset yields in place of a result. The run's other steps are skipped."""
    go_on_with(context, [cell])
    return waiting_notice(context, answer_links(cell))


def waiting_notice(context: dg.AssetExecutionContext, metadata: Metadata) -> dg.AssetObservation:
    notice = {"status": WAITING}
    return dg.AssetObservation(
        context.asset_key, WAITING, partition=context.partition_key, metadata=notice | metadata
    )
