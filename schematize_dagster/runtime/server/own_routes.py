"""What is served beside Dagster's own pages."""

from pathlib import Path

from starlette.routing import BaseRoute, Mount

from schematize_dagster.runtime.server.guard import RESULTS_PATH
from schematize_dagster.runtime.server.result_files import ResultFiles
from schematize_dagster.workbench.actions import Actions
from schematize_dagster.workbench.app import workbench_routes


def own_routes(root: Path, actions: Actions) -> list[BaseRoute]:
    files = Mount(RESULTS_PATH, ResultFiles(directory=root / "results"))
    return [files, *workbench_routes(root, actions)]
