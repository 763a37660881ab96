"""The workbench's routes."""

from functools import partial
from pathlib import Path

from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from schematize_dagster.workbench.actions import Actions
from schematize_dagster.workbench.addresses import ROOT
from schematize_dagster.workbench.page import Desk
from schematize_dagster.workbench.pages import SCREENS
from schematize_dagster.workbench.pages.common import COMMON
from schematize_dagster.workbench.screens import Server


def workbench_routes(root: Path, actions: Actions) -> list[BaseRoute]:
    server = Server(Desk(root, actions))
    return [
        Mount(f"{ROOT}/static", StaticFiles(directory=Path(__file__).with_name("static"))),
        *(
            Route(ROOT + screen.route, partial(server.answer, screen), methods=["GET", "POST"])
            for screen in (*SCREENS, *COMMON)
        ),
    ]
