"""`schematize demo`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from schematize_dagster.cli import dialogue
from schematize_dagster.cli.evaluate import say_evaluation
from schematize_dagster.cli.extract import say_results
from schematize_dagster.cli.output import note, say, say_schema, say_table
from schematize_dagster.cli.session import open_session
from schematize_dagster.cli.ui import PortOption, serve
from schematize_dagster.demo.copying import BACKBONE, PROBLEM, set_up_demo, set_up_recorded
from schematize_dagster.exports.preview import PREVIEW_FILE, Preview
from schematize_dagster.extraction.values import Reading
from schematize_dagster.results.store import read_result
from schematize_dagster.schema.loading import load_schema
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.folder import Study
from schematize_dagster.workflows.evaluate import evaluate_cells
from schematize_dagster.workflows.extract import fill_tables
from schematize_dagster.workflows.generate import generate_schemas

DEFAULT_FOLDER = Path("demo-study")
RECORDED_FOLDER = Path("recorded-study")
SHOWN_DOCUMENTS = 4
UNVERIFIED = "(?)"


def demo(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="DIR", help=f"Default: {DEFAULT_FOLDER}, or {RECORDED_FOLDER}."),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(
            envvar="SCHEMATIZE_DEMO_MODEL", help="Other weights: embedded/<hub repo or path>."
        ),
    ] = None,
    study: Annotated[Path | None, typer.Option(hidden=True)] = None,
    recorded: Annotated[
        bool,
        typer.Option(
            "--recorded", help="Open a finished study in the workbench, with no model or download."
        ),
    ] = False,
    port: PortOption = None,
) -> None:
    """Create the bundled study and run it on the embedded model. A rerun resumes."""
    root = (folder or study or (RECORDED_FOLDER if recorded else DEFAULT_FOLDER)).expanduser()
    if recorded:
        set_up_recorded(root)
        note(f"The study is in {root}. {Study(root).settings.notice or ''}")
        serve(Study(root), port)
        return
    set_up_demo(root, model)
    say(f"The demo study is in {root}. Its judgments are fictional and model-written.")
    with open_session(root) as session:
        cells = session.cells([PROBLEM], [BACKBONE], None)
        say("\nStep 1 of 3: from the request to a schema, accepting the suggested answers.")
        for cell in generate_schemas(session, cells, dialogue.accept_suggestions):
            results = session.study.results_folder(cell)
            say_schema(load_schema(results / "schema.json"))

            say("\nStep 2 of 3: how many of the study's questions the schema can answer.")
            scores = evaluate_cells(session, [cell], compare_experts=False)
            say_evaluation(session.study, scores, by_round=False)

            say("\nStep 3 of 3: the first judgments as a table, with each quote checked.")
            if fill_tables(session, [cell]):
                _say_first_rows(session.study, cell)
                say_results(session.study, cell)
                say(f"\nReport: {results / 'report.html'}")
                say(f"Next: schematize ui --study {shlex.quote(str(root))}")


def _say_first_rows(study: Study, cell: Cell) -> None:
    """A column to a document, since a terminal is too narrow for one to a field."""
    preview = read_result(study.results_folder(cell) / PREVIEW_FILE, Preview)
    readings = [row.reading for row in preview.rows[:SHOWN_DOCUMENTS]] if preview else []
    names = dict.fromkeys(value.field for reading in readings for value in reading.values)
    say_table(
        ("Field", *(reading.document_id for reading in readings)),
        ((name, *(_shown(reading, name) for reading in readings)) for name in names),
    )
    say(f"{UNVERIFIED} marks a value whose quote is not in the judgment.")


def _shown(reading: Reading, name: str) -> str:
    return "; ".join(
        f"{value.value} {UNVERIFIED}" if value.status == "unverified" else str(value.value)
        for value in reading.values
        if value.field == name and value.value is not None
    )
