"""The page for a reader who will never open Dagster."""

import dagster as dg

from schematize_dagster.assets.metadata import file_metadata
from schematize_dagster.files.atomic import write_text
from schematize_dagster.reports.cell import cell_report
from schematize_dagster.resources.io_manager import MADE_FROM
from schematize_dagster.resources.partitions import CELLS, cell_of
from schematize_dagster.resources.study import StudyResource


@dg.asset(
    partitions_def=CELLS,
    group_name="schema",
    deps=[
        "revised_schema",
        "coverage_scores",
        "extraction_table",
        "extraction_accuracy",
        "tuned_schema",
    ],
    metadata={MADE_FROM: ["revised_schema"]},
    code_version="1",
)
def report(context: dg.AssetExecutionContext, study: StudyResource) -> dg.Output[str]:
    """`report.html`: the dialogue, the codebook, its history and cost, and any scores and table."""
    cell, folder = cell_of(context.partition_key), study.open()
    path = folder.results_folder(cell) / "report.html"
    write_text(path, cell_report(folder, cell))
    return dg.Output(path.name, metadata=file_metadata(folder, path))
