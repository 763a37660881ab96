"""`results/leaderboard.html`, and its tables as CSV."""

from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

from schematize_dagster.evaluation.leaderboard import Leaderboard
from schematize_dagster.evaluation.tables import Table
from schematize_dagster.extraction.tables.columnar import csv_file
from schematize_dagster.extraction.tables.layout import Column, Layout
from schematize_dagster.files.atomic import write_text
from schematize_dagster.reports.plots import draw_plots
from schematize_dagster.reports.rendering import render
from schematize_dagster.study.folder import Study
from schematize_dagster.study.scores import judge_info


def leaderboard_path(study: Study) -> Path:
    return study.root / "results" / "leaderboard.html"


def write_leaderboard(study: Study, board: Leaderboard, tables: Mapping[str, Table]) -> None:
    page = leaderboard_path(study)
    for table in tables.values():
        name = "leaderboard" if table.name == "cells" else f"leaderboard_{table.name}"
        header, rows = table.flattened()
        with csv_file(
            page.with_name(f"{name}.csv"), Layout(name, tuple(map(Column, header)))
        ) as add:
            for row in rows:
                add(row)
    html = render(
        "leaderboard.html",
        study_name=study.root.name,
        written_at=datetime.now(UTC),
        judge=judge_info(study),
        board=board,
        tables=tables,
        plots=list(draw_plots(board)),
    )
    write_text(page, html)
