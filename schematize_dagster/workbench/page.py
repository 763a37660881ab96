"""One request for a page: what it asks, the study as it now is, and the ways to answer."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import quote, urlsplit

from starlette.datastructures import ImmutableMultiDict, UploadFile
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from schematize_dagster.errors import InputError, SchematizeError
from schematize_dagster.progress import silent
from schematize_dagster.results.store import Results
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.folder import Study
from schematize_dagster.workbench.actions import Action, Actions, Typed, Workflow
from schematize_dagster.workbench.activity import Activity, activities
from schematize_dagster.workbench.addresses import ROOT, STEPS, address, with_query
from schematize_dagster.workbench.rendering import fill
from schematize_dagster.workflows.session import Session

# Quick work is waited for, so that the next page already shows its result.
WAIT_S = 30


class NotFound(InputError):
    """The address names something that the study does not have."""


@dataclass
class Desk:
    """What outlasts a request."""

    root: Path
    actions: Actions
    # By place, what is to be said once, when that page is next shown.
    messages: dict[str, str] = field(default_factory=dict)


@dataclass
class Page:
    desk: Desk
    request: Request
    # The text that was posted, with plain line breaks. `do` names the button.
    form: Typed = field(default_factory=ImmutableMultiDict)
    files: Mapping[str, UploadFile] = field(default_factory=dict)
    # Why what was posted has been refused.
    error: SchematizeError | None = None

    @cached_property
    def study(self) -> Study:
        return Study(self.desk.root)

    @cached_property
    def results(self) -> Results:
        return Results(self.study)

    @property
    def query(self) -> Typed:
        return self.request.query_params

    @property
    def place(self) -> str:
        return quote(self.request.scope["path"]).removesuffix("/")

    @cached_property
    def cell_in_view(self) -> Cell | None:
        if "problem" not in (named := self.request.path_params):
            return None
        cell, settings = Cell.from_keys(named["problem"], named["model"]), self.study.settings
        if cell.problem not in self.study.problem_paths:
            raise NotFound(f"The study has no question named `{cell.problem}`.")
        is_known = cell.backbone in settings.backbones and cell.backbone_key == named["model"]
        if not is_known or cell.variant not in (None, *settings.all_variants):
            raise NotFound(f"The study has no model named `{named['model']}`.")
        return cell

    @property
    def cell(self) -> Cell:
        assert self.cell_in_view, "the route names one"
        return self.cell_in_view

    @cached_property
    def activities(self) -> list[Activity]:
        problem = self.request.path_params.get("problem")
        return activities(self.study, self.desk.actions, self.place, problem)

    @property
    def is_busy(self) -> bool:
        return any(activity.state == "running" for activity in self.activities)

    def number(self, name: str, default: int, least: int = 1) -> int:
        """From the query. Anything but a whole number gives the default."""
        given = self.query.get(name, "")
        return max(least, int(given)) if given.isdecimal() and len(given) < 10 else default

    def url(self, page: str, /, **query: Any) -> str:
        """Another page of this question."""
        return address(page, self.cell, **query)

    def here(self, **changes: Any) -> str:
        """This view, with some of its choices changed. None takes one away."""
        kept = {name: self.query.getlist(name) for name in self.query}
        return with_query(self.place, **(kept | changes))

    def session(self) -> Session:
        """For a workflow that only reads, or that saves a user's file."""
        session = Session(self.desk.root, _no_launch, silent)
        session.study = self.study
        return session

    @cached_property
    def given_back(self) -> Typed:
        """A form that was refused, or whose work has failed."""
        if self.error:
            return self.form
        failed = (a for a in self.desk.actions.at(self.place) if a.ended.is_set() and a.errors)
        return next((action.typed for action in failed), ImmutableMultiDict())

    def was_refused(self, *buttons: str) -> bool:
        return self.given_back.get("do") in buttons

    def typed(self, button: str, name: str, otherwise: Any = "") -> Any:
        """What an input should hold: what was typed there, if that button's form came back."""
        return self.given_back.get(name, "") if self.was_refused(button) else otherwise

    def render(self, template: str, /, status: int = 200, **values: Any) -> Response:
        message = self.desk.messages.pop(self.place, "")
        step = self.place.removeprefix(f"{ROOT}/").split("/")[3:4]
        shown = {"page": self, "message": message, "step": step[0] if step else "", **values}
        html = fill(template, **shown)
        for action in self.desk.actions.at(self.place):
            if any(a.key == action.place and a.state == "done" for a in self.activities):
                self.desk.actions.forget(action)
        return HTMLResponse(html, 400 if self.error and status == 200 else status)

    def models(self) -> list[tuple[str, str]]:
        """Each model's name, with this step's address on it."""
        step = next((name for name in STEPS if self.place.startswith(self.url(name))), "table")
        cells = self.study.with_started_variants(self.study.cells([self.cell.problem]))
        return [(cell.backbone_key, address(step, cell)) for cell in cells]

    def done(self, message: str = "", to: str | None = None) -> Response:
        """Ends a post by going to a page: by default, this view again."""
        to = to or self.here()
        if message:
            self.desk.messages[urlsplit(to).path] = message
        return RedirectResponse(to, 303)

    def start(
        self, title: str, workflow: Workflow, *, to: str | None = None, wait: bool = False
    ) -> Response:
        """Ends a post by starting work, which the page `to` then follows.

        `title` names the work, as in "Filling the table".
        """
        to = to or self.here()
        action = Action(title, urlsplit(to).path, self.place, self.cell_in_view, self.form)
        self.desk.actions.start(action, workflow)
        if wait and action.ended.wait(WAIT_S) and action.errors:
            return RedirectResponse(self.here(), 303)
        return RedirectResponse(to, 303)


def _no_launch(*_: object) -> NoReturn:
    raise AssertionError("work that launches a job goes through Page.start")
