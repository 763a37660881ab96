"""What a page shows of work in progress, and of work that has just ended."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from schematize_dagster.errors import SchematizeError
from schematize_dagster.study.cells import Cell, Owner
from schematize_dagster.study.folder import Study
from schematize_dagster.study.services import call_store
from schematize_dagster.workbench.actions import (
    KEPT,
    STOPPED,
    Action,
    Actions,
    progress_of,
    title_of,
)
from schematize_dagster.workbench.runs import Run
from schematize_dagster.workbench.wording import as_sentence

_COUNTED = re.compile(r"([\d,]+) of ([\d,]+) documents")
# A run's own figure is some seconds old, and would seem to contradict the question's.
_RUNS_COST = re.compile(r", \$[\d,.]+ so far")


@dataclass(frozen=True)
class Activity:
    # An action's place, or the id of a run that was started elsewhere.
    key: str
    title: str
    state: Literal["running", "done", "failed", "stopped"]
    owner: Owner | None
    text: str
    run_id: str | None
    errors: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    # All that its question has cost on its model so far, where that is known.
    dollars: float | None = None
    can_be_stopped: bool = True

    @property
    def share_done(self) -> float | None:
        counted = _COUNTED.search(self.text)
        done, total = (int(n.replace(",", "")) for n in counted.groups()) if counted else (0, 0)
        return done / total if total else None


def activities(study: Study, actions: Actions, place: str, problem: str | None) -> list[Activity]:
    """The page's own, and all else that is at work on its question, or on any without one."""
    own, every = actions.at(place), actions.all()
    running = [action for action in every if action not in own and not action.ended.is_set()]
    watched = {run_id for action in every for run_id in action.run_ids}
    others = [run for run in actions.runs.unfinished() if run.id not in watched]
    elsewhere = [*map(_of_action, running), *map(_of_run, others)]
    shown = [*map(_of_action, own), *(a for a in elsewhere if _concerns(a.owner, problem))]
    return [_with_cost(study, each) if each.state == "running" else each for each in shown]


def _concerns(owner: Owner | None, problem: str | None) -> bool:
    return problem is None or problem == (owner.problem if isinstance(owner, Cell) else owner)


def _of_action(action: Action) -> Activity:
    run_id = action.run_ids[-1] if action.run_ids else None
    text = "Stopping." if action.is_stopped else action.progress
    shown = Activity(action.place, action.title, "running", action.owner, text, run_id)
    if not action.ended.is_set():
        return shown
    # It may also have been stopped on Dagster's pages.
    if (action.is_stopped and action.errors) or action.errors == [STOPPED]:
        return replace(shown, state="stopped", text=KEPT)
    return replace(
        shown,
        state="failed" if action.errors else "done",
        text="" if action.errors else action.outcome,
        errors=tuple(action.errors),
        warnings=tuple(dict.fromkeys(text.partition("warning: ")[2] for text in action.warnings)),
    )


def _of_run(run: Run) -> Activity:
    shown = Activity(run.id, title_of(run), "running", run.owner, progress_of(run), run.id)
    return replace(shown, can_be_stopped=run.can_be_stopped)


def _with_cost(study: Study, activity: Activity) -> Activity:
    text = _RUNS_COST.sub("", activity.text.removeprefix(f"{activity.owner}: "))
    activity = replace(activity, text=as_sentence(text))
    with suppress(SchematizeError):
        if activity.owner and (spent := call_store(study).ledger.totals(cell=str(activity.owner))):
            return replace(activity, dollars=spent.dollars if spent.calls else None)
    return activity
