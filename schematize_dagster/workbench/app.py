"""The workbench's routes."""

import gc
from functools import partial
from pathlib import Path

import pyarrow as pa
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from schematize_dagster.workbench.actions import Actions
from schematize_dagster.workbench.addresses import ROOT
from schematize_dagster.workbench.page import Desk
from schematize_dagster.workbench.pages import SCREENS
from schematize_dagster.workbench.pages.common import COMMON
from schematize_dagster.workbench.rendering import compile_templates
from schematize_dagster.workbench.screens import Server


def prepare_process() -> None:
    """For a server that has loaded its libraries: spares its first pages some waiting."""
    compile_templates()
    # Arrow's own allocator takes huge pages, and clearing those can outlast the reading of a table.
    pa.set_memory_pool(pa.system_memory_pool())
    # Or a search of all the libraries' objects for garbage would hold up a page now and then.
    gc.freeze()


def workbench_routes(root: Path, actions: Actions) -> list[BaseRoute]:
    server = Server(Desk(root, actions))
    return [
        Mount(f"{ROOT}/static", StaticFiles(directory=Path(__file__).with_name("static"))),
        *(
            Route(ROOT + screen.route, partial(server.answer, screen), methods=["GET", "POST"])
            for screen in (*SCREENS, *COMMON)
        ),
    ]
