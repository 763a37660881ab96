"""The jobs that score schemas. Their assets are partitioned in three ways, so there are three."""

import dagster as dg

compare_experts = dg.define_asset_job(
    "compare_experts",
    ["expert_questions", "expert_agreement"],
    description="Reads a problem's expert questions, and measures how far the experts agree.",
)

evaluate = dg.define_asset_job(
    "evaluate",
    ["coverage_scores", "report"],
    description="Scores cells against the experts' questions, and adds that to their reports.",
)

build_leaderboard = dg.define_asset_job(
    "build_leaderboard",
    ["leaderboard"],
    description="Writes the tables and plots of all current scores. It makes no call.",
)
