"""The entry point: the commands, and how errors end them."""

import importlib
import importlib.util
import os
import sys

import typer

from schematize_dagster.cli.output import note
from schematize_dagster.errors import InputError, SchematizeError

INTERRUPTED = 130

app = typer.Typer(
    help="From a research question to an extraction schema, and a table with checked quotes.",
    no_args_is_help=True,
    add_completion=False,
    # A rich traceback prints local variables, and one of them may be a key.
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

for _module in sorted(p[:-3] for p in os.listdir(os.path.dirname(__file__)) if p.endswith(".py")):
    if _module != "app":
        try:
            _command = getattr(importlib.import_module(f"{__package__}.{_module}"), _module, None)
        except Exception as _error:
            note(f"cli/{_module}.py does not load: {_error!r}")
            continue
        if callable(_command):
            app.command()(_command)


def main() -> None:
    try:
        app()
    except SchematizeError as error:
        note(str(error))
        sys.exit(error.exit_code)
    except OSError as error:
        note(f"{error.filename or 'The system'}: {error.strerror or error}.")
        sys.exit(InputError.exit_code if error.filename else SchematizeError.exit_code)
    except SystemExit as ending:
        if ending.code == INTERRUPTED:
            note("Stopped. Finished calls are kept: run the command again to go on.")
            # Python would wait for the threads whose calls are still in flight.
            os._exit(INTERRUPTED)
        raise
