"""The study's questions, each with its next step, and a newcomer's way to the first one."""

from starlette.responses import Response

from schematize_dagster.llm.totals import Totals
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.services import call_store
from schematize_dagster.workbench.addresses import address
from schematize_dagster.workbench.page import Page
from schematize_dagster.workbench.screens import Screen
from schematize_dagster.workflows.clarifying import add_problem
from schematize_dagster.workflows.corpora import has_documents
from schematize_dagster.workflows.overview import problem_overviews


def _show(page: Page) -> Response:
    study = page.study
    spent = call_store(study).ledger.grouped("cell")
    return page.render(
        "home.html",
        questions=list(problem_overviews(study, spent)),
        spent=sum(spent.values(), Totals()),
        models=[each.model for each in study.settings.backbones.values() if not each.is_embedded],
        corpora={name: name for name in study.settings.corpora},
        has_judgments=any(has_documents(study, name) for name in study.settings.corpora),
    )


def _add(page: Page) -> Response:
    form, models = page.form, page.study.settings.backbones
    model = min(models, key=lambda name: models[name].is_embedded)
    name = add_problem(
        page.desk.root, form.get("name", ""), form.get("request", ""), form.get("corpus") or None
    )
    return page.done("The question has been added.", address("clarify", Cell(name, model)))


SCREENS = [Screen("", _show, {"add": _add})]
