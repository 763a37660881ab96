"""The jobs that take a problem to its schema. Commands launch these too."""

import dagster as dg

clarify = dg.define_asset_job(
    "clarify",
    dg.AssetSelection.groups("problem"),
    description="Reads a problem and writes its clarifying questions.",
)

generate = dg.define_asset_job(
    "generate",
    dg.AssetSelection.groups("drafting", "refinement", "schema"),
    description="Takes cells from their problem's exchange to a schema and its report.",
)
