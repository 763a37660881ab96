"""`schematize ui`."""

from typing import Annotated

import typer

from schematize_dagster.cli.options import HERE, StudyOption
from schematize_dagster.cli.output import note, say
from schematize_dagster.corpus.archives import is_clutter
from schematize_dagster.study.folder import Study
from schematize_dagster.study.scaffold import create_study
from schematize_dagster.workbench.addresses import ROOT

PortOption = Annotated[
    int | None, typer.Option(min=0, max=65535, help="The UI's. Default: 3000, or else a free one.")
]


def ui(
    study: StudyOption = HERE,
    port: PortOption = None,
) -> None:
    """Serve the study's workbench, and Dagster's UI and daemon, on this machine only."""
    root = Study(study).root
    if root.is_dir() and all(is_clutter(each.name) for each in root.iterdir()):
        create_study(root)
        note(f"{root} was empty, so a new study has been made there.")
    serve(Study(root), port)


def serve(folder: Study, port: int | None) -> None:
    from schematize_dagster.automation.schedule import cron_line
    from schematize_dagster.automation.watching import sync_partitions
    from schematize_dagster.runtime.instance import open_instance
    from schematize_dagster.runtime.server.hosting import host_ui

    # Faults in the study are told here, since the server writes only to its log.
    cron_line(folder)
    with open_instance(folder) as instance:
        sync_partitions(instance, folder)
    for fault in folder.misnamed_problems:
        note(str(fault))
    note("Starting the UI...")
    host_ui(folder, port, _say_addresses)


def _say_addresses(address: str) -> None:
    say(f"Open {address}{ROOT} in a browser: that is the workbench.")
    say(f"Dagster's own pages are at {address}/jobs. Ctrl-C stops both.")
