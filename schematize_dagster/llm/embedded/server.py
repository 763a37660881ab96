"""The one server that all runs share: started when needed, and taken in turns."""

import atexit
import http.client
import os
import secrets
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache

import psutil

from schematize_dagster.errors import SchematizeError
from schematize_dagster.llm.embedded import daemon
from schematize_dagster.llm.embedded.reporting import heartbeat
from schematize_dagster.llm.embedded.runtime import Runtime, Server, living, process_name
from schematize_dagster.llm.embedded.weights import Weights
from schematize_dagster.progress import Progress, silent
from schematize_dagster.settings import PACKAGE_PATH

IDLE_S = 120.0
PATIENCE_S = 10.0


@contextmanager
def serving(weights: Weights, progress: Progress = silent) -> Iterator[Server]:
    """Hold this around one call. It waits until no other call runs, in any process."""
    runtime = Runtime.of_this_machine()
    _stop_at_exit(runtime)
    runtime.note_use()
    turn = runtime.turn()
    with heartbeat(progress, "Waiting for the embedded model, which takes one call at a time"):
        held = turn.acquire()
    with held, heartbeat(progress, "The embedded model is still working"):
        try:
            yield _running_server(runtime, weights, progress)
        finally:
            runtime.note_use()


def _running_server(runtime: Runtime, weights: Weights, progress: Progress) -> Server:
    server = runtime.server()
    if server and server.identity == weights.identity and _answers(server):
        return server
    _stop(runtime)
    progress(
        f"Starting the embedded model, {weights.name}. It is for trying the tool, not for research."
    )
    server = _start(runtime, weights)
    runtime.publish(server)
    return server


def _answers(server: Server) -> bool:
    # A dead server's port may be someone else's by now.
    if not living(server.process):
        return False
    try:
        with closing(http.client.HTTPConnection("127.0.0.1", server.port, PATIENCE_S)) as link:
            link.request("GET", "/health")
            return link.getresponse().status == http.client.OK
    except (OSError, http.client.HTTPException):
        return False


def _start(runtime: Runtime, weights: Weights) -> Server:
    key = secrets.token_urlsafe(32)
    orders = daemon.Orders(runtime=runtime.folder, weights=weights, api_key=key, idle_s=IDLE_S)
    with runtime.log.open("wb") as log:
        process = subprocess.Popen(
            [sys.executable, "-m", daemon.__name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            # Not the study folder, whose own Python files could stand in for ours.
            cwd=PACKAGE_PATH.parent,
            env=daemon.ENVIRONMENT | dict(os.environ),
            # Ctrl-C on one run must not stop a server that others use.
            process_group=0,
        )
    assert process.stdin and process.stdout
    name = process_name(process.pid)
    threading.Thread(target=process.wait, daemon=True).start()
    with process.stdout:
        with suppress(BrokenPipeError), process.stdin:
            process.stdin.write(orders.model_dump_json().encode())
        port = next((int(line) for line in process.stdout if line.strip().isdigit()), None)
    if port is None:
        raise SchematizeError(
            f"The embedded model {weights.name} did not start. The usual causes are too little "
            f"memory and a damaged file ({weights.path}); if it was downloaded, delete it and run "
            f"again. llama.cpp's own words are in {runtime.log}."
        )
    return Server(process=name, identity=weights.identity, port=port, api_key=key)


def _stop(runtime: Runtime) -> None:
    server = runtime.server()
    if server and (process := living(server.process)):
        with suppress(psutil.Error):
            process.kill()
            process.wait(PATIENCE_S)
    runtime.withdraw()


@cache
def _stop_at_exit(runtime: Runtime) -> None:
    """The server would notice by itself, but only after the command has returned."""

    @atexit.register
    def leave() -> None:
        runtime.leave()
        if runtime.server() and runtime.last_use() is None:
            with suppress(TimeoutError), runtime.turn().acquire(timeout=1):
                _stop(runtime)
