"""What the pages need of Dagster's runs. `runtime/server/runs.py` provides it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from schematize_dagster.errors import SchematizeError
from schematize_dagster.study.cells import Owner

RunState = Literal["waiting", "running", "stopping", "done", "failed", "stopped"]


@dataclass(frozen=True)
class Run:
    id: str
    job: str
    owner: Owner | None
    state: RunState
    # The last thing that it has said.
    progress: str = ""
    error: SchematizeError | None = None

    @property
    def has_ended(self) -> bool:
        return self.state in ("done", "failed", "stopped")


class Runs(Protocol):
    def submit(self, job: str, owner: Owner | None, config: Mapping[str, Any], place: str) -> str:
        """Gives the run's id. `place` is the page that it is started for."""

    def look_at(self, run_id: str) -> Run | None: ...

    def said_by(self, run_id: str) -> list[str]:
        """The warnings that it has logged."""

    def stop(self, run_id: str) -> None: ...

    def unfinished(self) -> list[Run]:
        """Wherever they were started."""

    def latest_for(self, place: str) -> Run | None: ...
