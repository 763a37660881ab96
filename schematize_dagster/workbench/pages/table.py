"""The table: the steps that fill it, its grid, and its files."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from starlette.responses import RedirectResponse, Response

from schematize_dagster.errors import InputError
from schematize_dagster.exports.grid import ChangedFile
from schematize_dagster.llm.batches.providers import SERVICES
from schematize_dagster.reports.files_section import by_purpose
from schematize_dagster.results.chosen_schema import (
    choose_schema,
    schema_source,
    uses_generated_schema,
)
from schematize_dagster.results.inputs import CORRECTIONS
from schematize_dagster.results.stamps import TABLE
from schematize_dagster.results.store import Results
from schematize_dagster.workbench.addresses import OF_QUESTION
from schematize_dagster.workbench.page import Page
from schematize_dagster.workbench.pages.table_view import FATES, OTHER_TESTS, VALUE_TESTS, View
from schematize_dagster.workbench.screens import Screen
from schematize_dagster.workflows import filling
from schematize_dagster.workflows.batches import open_batches
from schematize_dagster.workflows.browsing import OpenTable, open_table
from schematize_dagster.workflows.estimate import budget_left, remarks
from schematize_dagster.workflows.pilot import PILOT

MAX_PILOT = 100_000
_TESTS = {"VALUE_TESTS": VALUE_TESTS, "OTHER_TESTS": OTHER_TESTS}
# The estimate's remarks name flags, where this page has buttons.
_IN_THE_PAGE = {
    "`extract --pilot`": "a pilot",
    "`extract --batch`": "A batch",
}


def _table(page: Page) -> Response:
    if (table := _opened(page)) is None:
        return _steps(page)
    shown: dict[str, Any] = {"view": None, "fault": "", "damage": ""}
    group, is_of_all = page.query.get("records") or None, page.query.get("list") == "all"
    try:
        if "list" in page.query and not is_of_all:
            raise InputError("For all the judgments, the address must say `list=all`.")
        grid = table.fates() if is_of_all else table.values(group)
        view = View(page, grid, table.name == PILOT)
        shown |= {"view": view, "fault": view.fault}
    except ChangedFile as damage:
        if Results(page.study).stamp(page.cell, table.name) != table.stamp:
            # A run has replaced the table meanwhile.
            return RedirectResponse(page.here(), 303)
        shown["damage"] = str(damage)
    except InputError as fault:
        shown["fault"] = str(fault)
    tab = "all" if is_of_all else f"records {group}" if group else "values"
    status = 400 if shown["fault"] else 200
    return page.render("table.html", status, tab=tab, **_TESTS, **shown, **_about(page, table))


def _downloads(page: Page) -> Response:
    if (table := _opened(page)) is None:
        return page.render("table_downloads.html", table=None)
    folder = table.files.folder
    files = by_purpose(folder, (folder / name for name in table.files.hashes))
    return page.render("table_downloads.html", tab="files", files=files, **_about(page, table))


def _steps(page: Page) -> Response:
    study, cell, results = page.study, page.cell, page.results
    is_generated = uses_generated_schema(study, cell)
    codebook = results.standing(cell, "revised_schema") if is_generated else None
    if is_generated and not (study.root / schema_source(study, cell)).exists():
        return page.render("table_steps.html", fields=None)
    estimate = filling.current_estimate(results, cell)
    return page.render(
        "table_steps.html",
        fields=len(choose_schema(study, cell).schema.fields),
        codebook=codebook,
        estimate=estimate,
        duration=_duration(estimate.seconds) if estimate else "",
        remarks=[_reworded(each) for each in remarks([estimate.figures] if estimate else [])],
        budget_left=budget_left(study),
        pilot=open_table(results, cell, PILOT),
        table=open_table(results, cell, TABLE),
        seen=filling.reading_version(results, cell),
        can_batch=study.backbone(cell.backbone).provider in SERVICES,
        wants_batch=study.problem(cell.problem).extraction.batch,
        batch=_batch(page),
    )


def _opened(page: Page) -> OpenTable | None:
    if page.query.get("pilot", "yes") != "yes":
        raise InputError("For the pilot, the address must say `pilot=yes`.")
    return open_table(page.results, page.cell, PILOT if "pilot" in page.query else TABLE)


def _about(page: Page, table: OpenTable) -> dict[str, Any]:
    """What stands above every view of a table."""
    seen = None
    # Where an input can't be read, the standing says so, and there is no button.
    with suppress(InputError):
        seen = filling.reading_version(page.results, page.cell, table.stamp.options)
    return {
        "table": table,
        "pilot": "yes" if table.name == PILOT else None,
        "lacks_corrections": table.standing.changed == (CORRECTIONS,),
        "seen": seen,
        "batch": _batch(page),
        "FATES": FATES,
    }


def _batch(page: Page) -> dict[str, Any] | None:
    if not (batches := open_batches(page.study, page.cell)):
        return None
    return {
        "calls": sum(batch.calls for batch in batches),
        "sent": datetime.fromtimestamp(min(batch.started_at for batch in batches), UTC),
        "is_cancelled": all(batch.is_cancelled for batch in batches),
    }


def _reworded(remark: str) -> str:
    for flags, words in _IN_THE_PAGE.items():
        remark = remark.replace(flags, words)
    return remark


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "unknown"
    if seconds < 90:
        return "a minute or so"
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:,.1f} hours"


def _estimate(page: Page) -> Response:
    cell = page.cell
    return page.start("Estimating", lambda session: filling.estimate_table(session, cell))


def _pilot(page: Page) -> Response:
    size = page.form.get("size", "").strip()
    if not (size.isdecimal() and len(size) < 10 and 1 <= int(size) <= MAX_PILOT):
        raise InputError(f"A pilot's size is a whole number, from 1 to {MAX_PILOT:,}.")
    return _start_pilot(page, {"pilot": int(size)})


def _start_pilot(page: Page, options: dict[str, Any]) -> Response:
    cell, size, own = page.cell, options["pilot"], options.get("schema_file")
    filling.require_seen(page.results, cell, page.form.get("seen", ""), options)
    to = page.url("table", pilot="yes")
    return page.start("Reading a pilot", lambda s: filling.read_pilot(s, cell, size, own), to=to)


def _fill(page: Page) -> Response:
    return _start_filling(page, {}, "batch" in page.form)


def _again(page: Page) -> Response:
    """As it was made, so that a small table is not followed by a large bill."""
    options = table.stamp.options if (table := _opened(page)) else {}
    return (
        _start_pilot(page, options) if "pilot" in options else _start_filling(page, options, None)
    )


def _start_filling(page: Page, options: dict[str, Any], batch: bool | None) -> Response:
    cell, to = page.cell, page.url("table")
    filling.require_seen(page.results, cell, page.form.get("seen", ""), options)
    return page.start(
        "Filling the table", lambda s: filling.fill_table(s, cell, options, batch), to=to
    )


def _apply_corrections(page: Page) -> Response:
    cell, title = page.cell, "Putting the corrections into the table"
    return page.start(title, lambda session: filling.put_in_corrections(session, cell))


def _cancel_batch(page: Page) -> Response:
    cell = page.cell
    return page.start("Cancelling the batch", lambda session: session.run("cancel_batch", [cell]))


_BUTTONS = {
    "estimate": _estimate,
    "pilot": _pilot,
    "fill": _fill,
    "again": _again,
    "apply_corrections": _apply_corrections,
    "cancel_batch": _cancel_batch,
}
SCREENS = [
    Screen(f"{OF_QUESTION}/table", _table, _BUTTONS),
    Screen(f"{OF_QUESTION}/table/fill", _steps, _BUTTONS),
    Screen(f"{OF_QUESTION}/table/downloads", _downloads, _BUTTONS),
]
