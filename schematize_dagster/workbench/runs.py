"""What the pages need of Dagster's runs. `runtime/server/runs.py` provides it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

from schematize_dagster.errors import SchematizeError
from schematize_dagster.study.cells import Owner

RunState = Literal["waiting", "running", "stopping", "done", "failed", "stopped"]


class Places(NamedTuple):
    """The page that shows a run, and the one that it was started on."""

    place: str
    origin: str


@dataclass(frozen=True)
class Run:
    id: str
    job: str
    owner: Owner | None
    state: RunState
    # The last thing that it has said.
    progress: str = ""
    error: SchematizeError | None = None
    # None where no page has started it.
    places: Places | None = None
    is_put_away: bool = False
    # A command's own run ends only with the command.
    can_be_stopped: bool = True

    @property
    def has_ended(self) -> bool:
        return self.state in ("done", "failed", "stopped")


class Runs(Protocol):
    def submit(
        self, job: str, owner: Owner | None, config: Mapping[str, Any], places: Places
    ) -> str:
        """Gives the run's id."""

    def look_at(self, run_id: str) -> Run | None: ...

    def said_by(self, run_id: str) -> list[str]:
        """The warnings that it has logged."""

    def stop(self, run_id: str) -> None: ...

    def unfinished(self) -> list[Run]:
        """Wherever they were started."""

    def latest_for(self, place: str) -> Run | None: ...

    def latest_from(self, origin: str) -> Run | None: ...

    def put_away(self, run_id: str) -> None:
        """Notes that its failure is no longer to be shown."""
