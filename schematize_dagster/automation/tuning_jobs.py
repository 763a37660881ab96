"""The jobs that tune a cell's descriptions, and adopt them."""

import dagster as dg

tune = dg.define_asset_job(
    "tune",
    ["tuned_schema", "report"],
    description="Searches for better field descriptions against gold. The schema stays as it is.",
)

adopt_tuning = dg.define_asset_job(
    "adopt_tuning",
    ["revised_schema", "report"],
    config={"ops": {"revised_schema": {"config": {"adopt_tuning": True}}}},
    description="Takes the tuned descriptions, as one revision. The `revise` job can undo it.",
)
