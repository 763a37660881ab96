"""Building an analysis from menus, or taking up those that the model proposes."""

from urllib.parse import quote

from pydantic import ValidationError
from starlette.datastructures import ImmutableMultiDict
from starlette.responses import Response

from schematize_dagster.errors import InputError
from schematize_dagster.findings.menus import YES, Choice
from schematize_dagster.findings.specification import MAX_PREDICTORS, Analysis
from schematize_dagster.workbench.actions import Typed
from schematize_dagster.workbench.page import NotFound, Page
from schematize_dagster.workbench.pages.findings import ROUTE, render, work_out
from schematize_dagster.workbench.screens import Screen
from schematize_dagster.workflows.analyses import (
    Askable,
    accept_seen,
    remove_analysis,
    save_analysis,
    usual_name,
    version_of,
)
from schematize_dagster.workflows.analyze import can_write_up
from schematize_dagster.workflows.proposals import PROPOSALS, open_proposals, propose_for


def _saved(page: Page) -> Analysis | None:
    name = page.query.get("name")
    return next((a for a in page.study.problem(page.cell.problem).analyses if a.name == name), None)


def _builder(page: Page) -> Response:
    saved, askable = _saved(page), Askable(page.study, page.cell)
    if page.query.get("name") and not (saved or page.error):
        raise NotFound("There is no such analysis.")
    menus = askable.menus()
    if saved:
        menus.include(saved)
    return render(
        page,
        "findings_analysis.html",
        saved=saved,
        seen=version_of(saved) if saved else "",
        askable=askable,
        menus=menus,
        # A failed run is not this form's, since the analysis was saved before it.
        inputs=page.form if page.error else _inputs_of(saved),
    )


def _inputs_of(analysis: Analysis | None) -> Typed:
    if analysis is None:
        return ImmutableMultiDict()
    return ImmutableMultiDict(
        [
            ("name", "" if analysis.name == usual_name(analysis) else analysis.name),
            ("outcome", analysis.outcome),
            *((f"equals:{analysis.outcome}", str(value)) for value in analysis.wanted),
            ("kind", "by" if analysis.by else "predictors" if analysis.predictors else "overall"),
            ("by", analysis.by or ""),
            *(("predictors", name) for name in analysis.predictors),
        ]
    )


def _analysis_from(form: Typed, outcomes: dict[str, Choice]) -> Analysis:
    if (outcome := outcomes.get(form.get("outcome", ""))) is None:
        raise InputError("Choose an outcome.")
    ticked, kind = form.getlist(f"equals:{outcome.name}"), form.get("kind")
    equals = tuple(value for value in outcome.values if value in ticked)
    if len(equals) < len(ticked):
        raise InputError(f"The values of `{outcome.name}` have changed. Choose among them again.")
    if outcome.type_ == "enum" and not equals:
        raise InputError(f"Tick the value or values of `{outcome.name}` to count.")
    if outcome.type_ == "boolean" and equals == (YES,):
        equals = ()
    by = form.get("by") if kind == "by" else None
    predictors = tuple(form.getlist("predictors")) if kind == "predictors" else ()
    if kind == "by" and not by:
        raise InputError("Choose what to compare it by.")
    if kind == "predictors" and not 0 < len(predictors) <= MAX_PREDICTORS:
        raise InputError(f"Tick from 1 to {MAX_PREDICTORS} predictors.")
    if outcome.name in (by, *predictors):
        raise InputError(f"`{outcome.name}` is the outcome, so it can't also explain it.")
    try:
        return Analysis(
            name="_".join(form.get("name", "").split()) or "unnamed",
            outcome=outcome.name,
            equals=equals[0] if len(equals) == 1 else equals or None,
            by=by,
            predictors=predictors,
        )
    except ValidationError:
        raise InputError("A name has up to 80 letters, digits, spaces, `_` and `-`.") from None


def _save(page: Page) -> Response:
    menus, form = Askable(page.study, page.cell).menus(), page.form
    if saved := _saved(page):
        menus.include(saved)
    analysis, is_named = _analysis_from(form, menus.outcomes), bool(form.get("name", "").strip())
    seen = form.get("seen", "")
    name = save_analysis(page.study, page.cell, analysis, is_named=is_named, seen=seen)
    return _go_on(page, f"Saved `{name}`.", f"#finding-{quote(name)}")


def _remove(page: Page) -> Response:
    name = remove_analysis(page.study, page.cell, page.form.get("seen", ""))
    return _go_on(page, f"Removed `{name}`.")


def _go_on(before: Page, message: str, fragment: str = "") -> Response:
    """Findings cost no call, so they follow a change at once where they can."""
    page = Page(before.desk, before.request)
    to, has_analyses = page.url("findings"), bool(page.study.problem(page.cell.problem).analyses)
    if has_analyses and can_write_up(page.results, page.cell) and not page.is_busy:
        work_out(page, to)
    return page.done(message, to + fragment)


def _proposals(page: Page) -> Response:
    study, cell = page.study, page.cell
    standing = page.results.standing(cell, PROPOSALS)
    return render(
        page,
        "findings_proposals.html",
        standing=standing,
        askable=Askable(study, cell),
        offered=open_proposals(study, cell) if standing.is_fresh else None,
        version_of=version_of,
    )


def _propose(page: Page) -> Response:
    cell = page.cell
    return page.start("Proposing analyses", lambda session: propose_for(session, [cell]))


def _accept(page: Page) -> Response:
    if not (seen := page.form.getlist("proposal")):
        raise InputError("Tick the proposals that you want.")
    added = accept_seen(page.study, page.cell, seen)
    return _go_on(page, f"Added {', '.join(f'`{each.name}`' for each in added)}.")


SCREENS = [
    Screen(f"{ROUTE}/analysis", _builder, {"save": _save, "remove": _remove}),
    Screen(f"{ROUTE}/proposals", _proposals, {"propose": _propose, "accept": _accept}),
]
