"""What Dagster shows of each result. It comes from the store, so a run and a sensor agree."""

from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import dagster as dg

from schematize_dagster.assets import shown_schema, shown_scores
from schematize_dagster.assets.metadata import (
    Metadata,
    cost_metadata,
    file_metadata,
    page_metadata,
    table,
)
from schematize_dagster.evaluation.tables import build_tables, flattened
from schematize_dagster.records import digest
from schematize_dagster.resources.partitions import owner_of
from schematize_dagster.resources.work import WorkResource
from schematize_dagster.results.kinds import DGR_ROUND, kind_of
from schematize_dagster.results.leaderboard import gather_leaderboard
from schematize_dagster.results.store import Results
from schematize_dagster.study.cells import Cell, Owner
from schematize_dagster.study.folder import Study
from schematize_dagster.workflows.pages import reporting
from schematize_dagster.workflows.work import Work

Result = dg.MaterializeResult[Any]
_SHOWN: dict[str, Callable[[Any], Metadata]] = {
    "clarifying_questions": shown_schema.questions,
    "research_brief": shown_schema.brief,
    "sampled_documents": shown_schema.sample,
    "draft_schema": shown_schema.draft,
    "cbr_schema": shown_schema.reviewed,
    "final_schema": shown_schema.final,
    "revised_schema": shown_schema.revised,
    "schema_fit": shown_schema.fit,
    "expert_agreement": shown_scores.agreement,
    "coverage_scores": shown_scores.coverage,
    "extraction_table": shown_scores.extraction,
    "pilot_table": shown_scores.extraction,
    "extraction_accuracy": shown_scores.accuracy,
    "review_list": shown_scores.review,
    "proposed_analyses": shown_scores.proposals,
    "findings": shown_scores.findings,
    "reliability": shown_scores.reliability,
    "tuned_schema": shown_scores.tuning,
}
_LINKED = {
    "revised_schema": ("schema.json",),
    "schema_fit": ("report.html",),
    "coverage_scores": ("report.html",),
    "extraction_table": ("table.xlsx", "table.csv", "analysis.csv", "evidence.csv", "report.html"),
    "pilot_table": ("pilot/report.html", "pilot/table.xlsx"),
    "extraction_accuracy": ("report.html",),
    "findings": ("report.html", "joined.csv"),
    "methods": ("methods.md", "report.html"),
    "review_list": ("review.xlsx", "report.html"),
    "tuned_schema": ("tuned_schema.json", "report.html"),
    "report": ("report.html",),
    "leaderboard": ("leaderboard.html",),
}


def made_by(
    workflow: Callable[..., object],
    context: dg.AssetExecutionContext,
    work: WorkResource,
    *arguments: Any,
    in_report: bool = False,
) -> Result:
    """Runs the workflow for the asset's partition, and shows what it has stored."""
    owner, started = owner_of(context.partition_key), work.start()
    tell = started.progress_of(owner)
    with (
        reporting(started.study, owner, tell)
        if in_report and isinstance(owner, Cell)
        else nullcontext()
    ):
        workflow(started, owner, *arguments)
    return materialized(started, owner, context.asset_key.path[-1])


def materialized(work: Work, owner: Owner | None, name: str) -> Result:
    """Its version is its content, so that an equal result leaves nothing stale."""
    results = Results(work.study)
    stamp = results.stamp(owner, name)
    assert stamp, "the workflow has stored it"
    metadata = shown(results, owner, name) | cost_metadata(*work.models)
    return dg.MaterializeResult(metadata=metadata, data_version=dg.DataVersion(stamp.version))


def nothing_to_show(work: Work, owner: Owner, name: str, why: str) -> Result:
    return dg.MaterializeResult(metadata=page_metadata(work.study, owner, name) | {"status": why})


def materialized_input(value: Any, metadata: Metadata) -> Result:
    return dg.MaterializeResult(metadata=metadata, data_version=dg.DataVersion(digest(value)))


def shown(results: Results, owner: Owner | None, name: str) -> Metadata:
    study, kind = results.study, kind_of(name)
    if owner is None:
        metadata = _leaderboard(study)
    elif kind.value_type is None:
        metadata = {}
    elif name.startswith(DGR_ROUND):
        metadata = shown_schema.tried(
            results.load(owner, name, kind.value_type), int(name.removeprefix(DGR_ROUND))
        )
    else:
        metadata = _SHOWN[name](results.load(owner, name, kind.value_type))
    for file in _LINKED.get(name, ()):
        metadata |= file_metadata(study, study.results_folder(owner) / file)
    metadata["file"] = Path("results", str(owner or ""), kind.file).as_posix()
    return page_metadata(study, owner, name) | metadata


def _leaderboard(study: Study) -> Metadata:
    board = gather_leaderboard(study)
    return {
        "cells_scored": len(board.scored),
        "cells_missing": len(board.entries) - len(board.scored),
        "methods": table(map(flattened, build_tables(board)["methods"])),
    }
