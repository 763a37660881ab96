"""The entry point: the commands, and how errors end them."""

import atexit
import gc
import os
import sys
from typing import Annotated

import typer

from schematize_dagster.errors import plain_error
from schematize_dagster.importing import long_lived
from schematize_dagster.settings import release

with long_lived():
    from schematize_dagster.cli.accuracy import accuracy
    from schematize_dagster.cli.analyze import analyze
    from schematize_dagster.cli.archive import archive
    from schematize_dagster.cli.check import check
    from schematize_dagster.cli.codebook import codebook
    from schematize_dagster.cli.coding_sheet import coding_sheet
    from schematize_dagster.cli.correct import correct
    from schematize_dagster.cli.demo import demo
    from schematize_dagster.cli.disputes import disputes
    from schematize_dagster.cli.estimate import estimate
    from schematize_dagster.cli.evaluate import evaluate
    from schematize_dagster.cli.expert_sheet import expert_sheet
    from schematize_dagster.cli.extract import extract
    from schematize_dagster.cli.fit import fit
    from schematize_dagster.cli.init import init
    from schematize_dagster.cli.output import note, say
    from schematize_dagster.cli.reliability import reliability
    from schematize_dagster.cli.review import review
    from schematize_dagster.cli.revise import revise
    from schematize_dagster.cli.run import run
    from schematize_dagster.cli.search import search
    from schematize_dagster.cli.show import show
    from schematize_dagster.cli.status import status
    from schematize_dagster.cli.tune import tune
    from schematize_dagster.cli.ui import ui
    from schematize_dagster.cli.verify import verify
    from schematize_dagster.cli.worker import worker

INTERRUPTED = 130
GC_THRESHOLD = 50_000

app = typer.Typer(
    help="From a research question to an extraction schema, and a table with checked quotes.",
    no_args_is_help=True,
    add_completion=False,
    # A rich traceback prints local variables, and one of them may be a key.
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

for command in (
    init,
    check,
    demo,
    ui,
    run,
    status,
    revise,
    codebook,
    fit,
    evaluate,
    expert_sheet,
    extract,
    review,
    correct,
    coding_sheet,
    disputes,
    accuracy,
    reliability,
    tune,
    analyze,
    archive,
    verify,
    estimate,
    search,
    show,
    worker,
):
    app.command()(command)


def _say_version(is_asked: bool) -> None:
    if is_asked:
        say(f"schematize {release()}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_say_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # At the default threshold, collecting takes a good part of the time of our large imports.
    gc.set_threshold(GC_THRESHOLD)
    # Python's last collection would spend seconds on freeing those imports, just before it ends.
    atexit.register(gc.freeze)
    try:
        app()
    except Exception as error:
        if (plain := plain_error(error)) is None:
            raise
        note(str(plain))
        sys.exit(plain.exit_code)
    except SystemExit as ending:
        if ending.code == INTERRUPTED:
            note("Stopped. Finished calls are kept: run the command again to go on.")
            # Python would wait for the threads whose calls are still in flight.
            os._exit(INTERRUPTED)
        raise
