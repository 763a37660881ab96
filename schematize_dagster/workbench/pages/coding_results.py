"""How well the coders agree, and how well the model agrees with them."""

from functools import partial

from starlette.responses import Response

from schematize_dagster.coding.figures import Accuracy
from schematize_dagster.coding.reliability import Reliability
from schematize_dagster.reports.accuracy_tables import accuracy_tables
from schematize_dagster.reports.reliability import HEADINGS, figures
from schematize_dagster.results.stamps import TABLE
from schematize_dagster.study.gold import has_gold
from schematize_dagster.study.unused_gold import unused_gold
from schematize_dagster.workbench.addresses import OF_QUESTION
from schematize_dagster.workbench.page import Page
from schematize_dagster.workbench.screens import Screen
from schematize_dagster.workflows.accuracy import ACCURACY
from schematize_dagster.workflows.correcting import score_with_decisions
from schematize_dagster.workflows.judgment import lacks_corrections
from schematize_dagster.workflows.reliability import RELIABILITY, nothing_to_compare, reliability_of


def show(page: Page) -> Response:
    """Outdated figures are not shown."""
    results, cell = page.results, page.cell
    table, scored = results.standing(cell, TABLE), results.standing(cell, ACCURACY)
    is_scored = scored.state in ("fresh", "unfinished")
    accuracy = results.find(cell, ACCURACY, Accuracy) if is_scored else None
    return page.render(
        "coding_results.html",
        can_compare=not nothing_to_compare(page.study, cell.problem),
        compared=results.standing(cell.problem, RELIABILITY),
        reliability=results.if_fresh(cell.problem, RELIABILITY, Reliability),
        headings=HEADINGS,
        rows_of=lambda section: [figures(*each) for each in section.fields.items()],
        cells_of=lambda shown: [row.values() for row in shown.rows],
        table=table,
        is_behind=lacks_corrections(table),
        is_coded=has_gold(page.study, cell.problem),
        scored=scored,
        accuracy=accuracy,
        tables=accuracy_tables(accuracy) if accuracy else [],
        unused=unused_gold(page.study),
    )


def compare(page: Page) -> Response:
    workflow = partial(reliability_of, problems=[page.cell.problem])
    return page.start("Measuring agreement", workflow, wait=True)


def score(page: Page) -> Response:
    workflow = partial(score_with_decisions, cell=page.cell)
    return page.start("Measuring accuracy", workflow, wait=True)


SCREENS = [Screen(f"{OF_QUESTION}/coding/results", show, {"compare": compare, "score": score})]
