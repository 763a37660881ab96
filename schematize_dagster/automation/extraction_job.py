"""The jobs that fill and score a cell's table."""

import dagster as dg

extract = dg.define_asset_job(
    "extract",
    dg.AssetSelection.groups("extraction") | dg.AssetSelection.assets("report"),
    description="Reads the corpus into a table, and scores it where there is gold.",
)

score_table = dg.define_asset_job(
    "score_table",
    dg.AssetSelection.assets("extraction_accuracy", "report"),
    description="Scores the table as it stands against gold, and renews the report. Makes no call.",
)
