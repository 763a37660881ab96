"""The study's questions."""

from starlette.responses import Response

from schematize_dagster.workbench.page import Page
from schematize_dagster.workbench.screens import Screen


def show(page: Page) -> Response:
    return page.render("home.html", cells=page.study.cells())


SCREENS = [Screen("", show)]
