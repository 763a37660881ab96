"""The UI's own process: the workbench, and Dagster's webserver and daemon, on a given socket.

It leads a process group, and ends the whole group once its standard input closes. That happens
however the command that started it ends.
"""

import os
import signal
import socket
import sys
import threading

from schematize_dagster.settings import PACKAGE_PATH
from schematize_dagster.study.folder import STUDY_VARIABLE, Study


def serve(study: Study, listener: socket.socket) -> None:
    import uvicorn
    from dagster._core.workspace.context import WorkspaceProcessContext
    from dagster._core.workspace.load_target import WorkspaceFileTarget
    from dagster._daemon.controller import DagsterDaemonController, create_daemons_from_instance
    from dagster_webserver.app import create_app_from_workspace_process_context

    from schematize_dagster.runtime.forking import prepare_forks
    from schematize_dagster.runtime.instance import open_instance
    from schematize_dagster.runtime.server.guard import guarded
    from schematize_dagster.runtime.server.own_routes import own_routes
    from schematize_dagster.runtime.server.reloading import keep_loaded
    from schematize_dagster.runtime.server.runs import QueuedRuns
    from schematize_dagster.workbench.actions import Actions
    from schematize_dagster.workbench.app import prepare_process

    instance = open_instance(study)
    if not study.settings.cluster:
        prepare_forks()
    prepare_process()
    target = WorkspaceFileTarget(paths=[str(PACKAGE_PATH / "workspace.yaml")])
    # With one workspace for both, the daemon sees what "Reload" in the UI has loaded.
    with (
        WorkspaceProcessContext(instance, target, code_server_log_level="warning") as workspace,
        DagsterDaemonController(workspace, create_daemons_from_instance(instance)),
    ):
        threading.Thread(target=keep_loaded, args=(workspace, study), daemon=True).start()
        app = create_app_from_workspace_process_context(workspace)
        runs = QueuedRuns(instance, "http://{}:{}".format(*listener.getsockname()))
        app.routes[:0] = own_routes(study.root, Actions(study.root, runs))
        uvicorn.Server(uvicorn.Config(guarded(app), log_level="warning")).run([listener])


def _end_with_the_command() -> None:
    # Not sys.stdin, whose lock would be held for good.
    os.read(0, 1)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    threading.Thread(target=_end_with_the_command, daemon=True).start()
    serve(Study(os.environ[STUDY_VARIABLE]), socket.socket(fileno=int(sys.argv[1])))
