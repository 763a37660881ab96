"""The files through which runs find the one server, and the server knows who still needs it."""

import os
import socket
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import psutil
from filelock import BaseFileLock, FileLock
from pydantic import Field, ValidationError

from schematize_dagster.files.atomic import replacing
from schematize_dagster.records import Record
from schematize_dagster.settings import cache_folder


def process_name(pid: int) -> str:
    """Names one process for good: its number alone may be given out again."""
    # Counted from boot, so that setting the clock changes nothing.
    return f"{pid}-{psutil.Process(pid).create_time() - psutil.boot_time():.2f}"


def living(name: str) -> psutil.Process | None:
    with suppress(psutil.Error, ValueError):
        process = psutil.Process(int(name.partition("-")[0]))
        if process_name(process.pid) == name and process.status() != psutil.STATUS_ZOMBIE:
            return process
    return None


class Server(Record):
    format: Literal[1] = 1
    process: str
    identity: str
    port: int
    api_key: str = Field(repr=False)

    @property
    def api_base(self) -> str:
        return f"http://127.0.0.1:{self.port}/v1"


@dataclass(frozen=True)
class Runtime:
    folder: Path

    @classmethod
    def of_this_machine(cls) -> Self:
        # Several machines may share one home folder.
        runtime = cls(cache_folder().absolute() / "run" / socket.gethostname())
        runtime.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return runtime

    @property
    def log(self) -> Path:
        return self.folder / "server.log"

    @property
    def _server_file(self) -> Path:
        return self.folder / "server.json"

    def turn(self) -> BaseFileLock:
        """Held to call, start or stop the server. It dies with the process that holds it."""
        return FileLock(self.folder / "turn.lock")

    def server(self) -> Server | None:
        try:
            return Server.model_validate_json(self._server_file.read_bytes())
        except (OSError, ValidationError):
            return None

    def publish(self, server: Server) -> None:
        with replacing(self._server_file) as partial:
            partial.touch(mode=0o600)
            partial.write_text(server.model_dump_json(), encoding="utf-8")

    def withdraw(self) -> None:
        self._server_file.unlink(missing_ok=True)

    def note_use(self) -> None:
        (self.folder / f"{process_name(os.getpid())}.user").touch()

    def leave(self) -> None:
        (self.folder / f"{process_name(os.getpid())}.user").unlink(missing_ok=True)

    def last_use(self) -> float | None:
        """When a process that still lives last used the server. The dead are forgotten."""
        times = []
        for path in self.folder.glob("*.user"):
            with suppress(FileNotFoundError):
                if living(path.stem):
                    times.append(path.stat().st_mtime)
                else:
                    path.unlink()
        return max(times, default=None)
