"""Work that a page has started: a command's own workflow, in a thread, over Dagster's queue."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from starlette.datastructures import ImmutableMultiDict

from schematize_dagster.errors import InputError, SchematizeError, plain_error
from schematize_dagster.study.cells import Owner
from schematize_dagster.study.folder import Study
from schematize_dagster.workbench.runs import Places, Run, Runs
from schematize_dagster.workflows.session import RunEnding, Session

# It may return a sentence on what it has done.
Workflow = Callable[[Session], object]
Typed = ImmutableMultiDict[str, str]
POLL_S = 0.2
KEPT = "What the model had finished is kept, and is not paid for again."
STOPPED = f"It was stopped. {KEPT}"
UNFORESEEN = "Something unforeseen went wrong. The study's .schematize/ui.log has the details."
_TITLES = {
    "check": "Checking the study",
    "read_corpus": "Reading the judgments",
    "clarify": "Writing the clarifying questions",
    "generate": "Drafting the codebook",
    "revise": "Changing the codebook",
    "pilot": "Reading a pilot",
    "extract": "Filling the table",
    "apply_corrections": "Putting the corrections into the table",
    "analyze": "Working out the findings",
}


@dataclass(eq=False)
class Action:
    title: str
    # The page that shows it, and the one that it was started on.
    place: str
    origin: str
    owner: Owner | None
    # The form that started it, to be given back if it fails.
    typed: Typed = field(default_factory=ImmutableMultiDict)
    run_ids: list[str] = field(default_factory=list)
    progress: str = ""
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    outcome: str = ""
    is_stopped: bool = False
    ended: threading.Event = field(default_factory=threading.Event)


class Actions:
    """Each page has one at a time. It is kept until it has been seen or, if it failed, put away."""

    def __init__(self, root: Path, runs: Runs) -> None:
        self.runs = runs
        self._root = root
        self._by_place: dict[str, Action] = {}
        # Where a failure from before this server started is no longer to be shown.
        self._known_places: set[str] = set()
        self._known_origins: set[str] = set()
        self._lock = threading.Lock()

    def start(self, action: Action, workflow: Workflow) -> None:
        with self._lock:
            if (other := self._by_place.get(action.place)) and not other.ended.is_set():
                raise InputError(f"{other.title} has not ended yet. Wait for it, or stop it.")
            self._by_place[action.place] = action
            self._known_places.add(action.place)
        threading.Thread(target=self._see_through, args=(action, workflow), daemon=True).start()

    def all(self) -> list[Action]:
        return list(self._by_place.values())

    def at(self, place: str) -> list[Action]:
        self._recall(place)
        if place not in self._known_origins:
            run = self.runs.latest_from(place)
            if not (run and run.places) or self._recall(run.places.place):
                self._known_origins.add(place)
        return [action for action in self.all() if place in (action.place, action.origin)]

    def forget(self, action: Action) -> None:
        with self._lock:
            if action.ended.is_set() and self._by_place.get(action.place) is action:
                del self._by_place[action.place]
                if action.errors and action.run_ids:
                    self.runs.put_away(action.run_ids[-1])

    def stop(self, action: Action) -> None:
        action.is_stopped = True
        for run_id in list(action.run_ids):
            self.runs.stop(run_id)

    def _recall(self, place: str) -> bool:
        """A failure outlives a restart, since Dagster keeps the run. False until it has ended."""
        if place in self._known_places:
            return True
        if (run := self.runs.latest_for(place)) and not run.has_ended:
            return False
        if run and run.error and run.places and not run.is_put_away:
            failed = Action(title_of(run), *run.places, run.owner)
            failed.run_ids, failed.errors = [run.id], [str(run.error)]
            failed.ended.set()
            self._by_place.setdefault(place, failed)
        self._known_places.add(place)
        return True

    def _see_through(self, action: Action, workflow: Workflow) -> None:
        def note(message: str) -> None:
            action.progress = message
            if "warning: " in message:
                action.warnings.append(message)

        def launch(_: Study, *arguments: Any) -> Iterator[RunEnding]:
            return self._launch(action, *arguments)

        session, errors = Session(self._root, launch, note), []
        try:
            try:
                outcome = workflow(session)
                action.outcome = outcome if isinstance(outcome, str) else ""
            finally:
                session.close()
        except Exception as error:
            if (plain := plain_error(error)) is None:
                logging.exception(action.title)
            errors.append(str(plain or UNFORESEEN))
        action.errors = list(dict.fromkeys([*(text for _, text in session.failures), *errors]))
        action.ended.set()

    def _launch(
        self,
        action: Action,
        job: str,
        owners: Sequence[Owner | None],
        config: Mapping[str, Any] | None,
    ) -> Iterator[RunEnding]:
        if action.is_stopped:
            raise SchematizeError(STOPPED)
        places = Places(action.place, action.origin)
        ids = [self.runs.submit(job, owner, config or {}, places) for owner in owners]
        action.run_ids += ids
        if action.is_stopped:
            self.stop(action)
        for owner, run_id in zip(owners, ids, strict=True):
            while (run := self.runs.look_at(run_id)) and not run.has_ended:
                action.progress = progress_of(run)
                time.sleep(POLL_S)
            action.warnings += self.runs.said_by(run_id)
            is_done = run is not None and run.state == "done"
            cause = (run and run.error) or SchematizeError(STOPPED)
            yield RunEnding(owner, None if is_done else cause)


def title_of(run: Run) -> str:
    return _TITLES.get(run.job, f"The job {run.job}")


def progress_of(run: Run) -> str:
    if run.state == "running":
        return run.progress or "Starting."
    return "Stopping." if run.state == "stopping" else "Waiting for its turn."
