"""How the codebook came about, and how it fares on judgments and on the experts' questions."""

from starlette.responses import Response

from schematize_dagster.evaluation.results import CoverageResult
from schematize_dagster.exports.evidence import document_statuses, read_evidence
from schematize_dagster.exports.summary import TableSummary
from schematize_dagster.method.design import Design
from schematize_dagster.method.fit import USUAL_DOCUMENTS, Fit
from schematize_dagster.results.chosen_schema import uses_generated_schema
from schematize_dagster.study.questions import read_expert_questions
from schematize_dagster.workbench.page import Page
from schematize_dagster.workbench.pages.codebook import ROUTE, render
from schematize_dagster.workbench.pages.codebook_files import download, uploaded
from schematize_dagster.workbench.screens import Screen
from schematize_dagster.workflows.current_codebook import current_codebook
from schematize_dagster.workflows.evaluate import evaluate_cells
from schematize_dagster.workflows.fit import FIT, fit_of
from schematize_dagster.workflows.pilot import PILOT, pilot_sample, run_pilots
from schematize_dagster.workflows.sheets import make_expert_sheet
from schematize_dagster.workflows.uploads import add_expert

TRIED = 3


def _history(page: Page) -> Response:
    book = current_codebook(page.study, page.cell)
    design = page.results.find(page.cell, "final_schema", Design)
    return render(page, "codebook_history.html", book, design=design)


def _trial(page: Page) -> Response:
    cell, results = page.cell, page.results
    standing, summary = results.standing(cell, PILOT), results.find(cell, PILOT, TableSummary)
    is_foreign = bool(standing.stamp and standing.stamp.options.get("schema_file"))
    statuses, ids, readings = {}, [], []
    if summary and standing.state != "missing" and not is_foreign:
        folder, seed = results.path(cell, PILOT).parent, summary.origin.settings.seed
        statuses = document_statuses(folder)
        # Of a larger pilot, those that a pilot of three would draw.
        ids = pilot_sample(list(statuses), TRIED, seed)
        readings = read_evidence(folder, summary.schema_used, ids)
    return render(
        page,
        "codebook_trial.html",
        current_codebook(page.study, cell),
        standing=standing,
        summary=summary,
        is_foreign=is_foreign,
        size=sum(summary.documents.values()) if summary else 0,
        tried={name: statuses[name] for name in ids},
        values={reading.document_id: reading.values for reading in readings},
    )


def _try(page: Page) -> Response:
    cell = page.cell
    return page.start("Trying the codebook", lambda s: run_pilots(s, [cell], TRIED, None))


def _fit(page: Page) -> Response:
    cell, results = page.cell, page.results
    is_drafted = uses_generated_schema(page.study, cell)
    return render(
        page,
        "codebook_fit.html",
        current_codebook(page.study, cell),
        standing=results.standing(cell, FIT),
        fit=results.if_fresh(cell, FIT, Fit) if is_drafted else None,
        can_measure=is_drafted and results.is_fresh(cell, "revised_schema"),
        usual=USUAL_DOCUMENTS,
    )


def _measure(page: Page) -> Response:
    cell = page.cell
    return page.start("Measuring the fit", lambda s: fit_of(s, [cell], USUAL_DOCUMENTS))


def _experts(page: Page) -> Response:
    cell, results, notes = page.cell, page.results, list[str]()
    return render(
        page,
        "codebook_experts.html",
        current_codebook(page.study, cell),
        experts=read_expert_questions(page.study.root, cell.problem, notes.append),
        notes=notes,
        design=results.find(cell, "final_schema", Design),
        drafted=results.standing(cell, "final_schema"),
        standing=results.standing(cell, "coverage_scores"),
        score=results.find(cell, "coverage_scores", CoverageResult),
    )


def _score(page: Page) -> Response:
    cell = page.cell
    return page.start(
        "Scoring the codebook", lambda s: evaluate_cells(s, [cell], compare_experts=False)
    )


def _add_expert(page: Page) -> Response:
    expert = page.form.get("expert", "")
    count = add_expert(page.study, page.cell.problem, expert, *uploaded(page))
    return page.done(f"Saved {count:,} question(s).")


def _sheet(page: Page) -> Response:
    problem = page.cell.problem
    return download("expert_sheet.xlsx", lambda path: make_expert_sheet(page.study, problem, path))


SCREENS = [
    Screen(f"{ROUTE}/history", _history),
    Screen(f"{ROUTE}/trial", _trial, {"try": _try}),
    Screen(f"{ROUTE}/fit", _fit, {"measure": _measure}),
    Screen(f"{ROUTE}/experts", _experts, {"score": _score, "add_expert": _add_expert}),
    Screen(f"{ROUTE}/experts/sheet", _sheet),
]
