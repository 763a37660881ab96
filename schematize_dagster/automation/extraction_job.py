"""The job that fills a cell's table."""

import dagster as dg

extract = dg.define_asset_job(
    "extract",
    dg.AssetSelection.groups("extraction") | dg.AssetSelection.assets("report"),
    description="Reads the corpus into a table, and scores it where there is gold.",
)
