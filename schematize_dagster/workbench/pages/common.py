"""What every page uses: news of the work in progress, and its buttons."""

from typing import NoReturn

from starlette.responses import HTMLResponse, RedirectResponse, Response

from schematize_dagster.workbench.activity import activities
from schematize_dagster.workbench.addresses import ROOT
from schematize_dagster.workbench.page import NotFound, Page
from schematize_dagster.workbench.rendering import fill
from schematize_dagster.workbench.screens import Screen


def _news(page: Page) -> Response:
    place, problem = page.query.get("place", ""), page.query.get("question") or None
    shown = activities(page.study, page.desk.actions, place, problem)
    return HTMLResponse(fill("activity.html", activities=shown, back=_back(page.query.get("back"))))


def _stop(page: Page) -> Response:
    actions, key = page.desk.actions, page.form.get("key", "")
    if action := next((action for action in actions.all() if action.place == key), None):
        actions.stop(action)
    else:
        actions.runs.stop(key)
    return page.done(to=_back(page.form.get("back")))


def _put_away(page: Page) -> Response:
    for action in page.desk.actions.all():
        if action.place == page.form.get("key"):
            page.desk.actions.forget(action)
    return page.done(to=_back(page.form.get("back")))


def _back(given: str | None) -> str:
    """Never another site."""
    return given if given and given.startswith((f"{ROOT}/", f"{ROOT}?")) else ROOT


def _missing(page: Page) -> NoReturn:
    raise NotFound("There is no such page.")


# They come after all the others.
COMMON = [
    Screen("/activity", _news, {"stop": _stop, "put_away": _put_away}),
    Screen("/", lambda _: RedirectResponse(ROOT)),
    Screen("/{rest:path}", _missing),
]
