"""Each analysis with its finding, and the files that rest on them. Nothing outdated is shown."""

import re
from typing import Any

from markdown_it import MarkdownIt
from markupsafe import Markup
from starlette.responses import FileResponse, Response

from schematize_dagster.errors import Overtaken
from schematize_dagster.reports.findings_section import current_findings, key_to_methods
from schematize_dagster.results.archived import ARCHIVE, ZIP_FILE, ArchiveSummary
from schematize_dagster.results.stamps import TABLE
from schematize_dagster.study.corrections import Corrections
from schematize_dagster.study.gold import has_gold
from schematize_dagster.workbench.addresses import OF_QUESTION
from schematize_dagster.workbench.page import Page
from schematize_dagster.workbench.screens import Screen
from schematize_dagster.workflows.analyses import Askable
from schematize_dagster.workflows.analyze import FINDINGS, can_write_up, write_up
from schematize_dagster.workflows.methods import METHODS
from schematize_dagster.workflows.session import run_config

ROUTE = f"{OF_QUESTION}/findings"
METHODS_FILE = "methods.md"
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
_GAP = re.compile(r"<strong>\[GAP (\d+)\]</strong>")
_SECTION = re.compile(r"<h2>(\d+)\.")


def render(page: Page, template: str, **values: Any) -> Response:
    """With what each of the findings' pages shows."""
    results, cell = page.results, page.cell
    table, is_ready = results.standing(cell, TABLE), can_write_up(results, cell)
    return page.render(template, table=table, is_ready=is_ready, **values)


def work_out(page: Page, to: str | None = None) -> Response:
    cell = page.cell
    return page.start("Working out the findings", lambda session: write_up(session, cell), to=to)


def _findings(page: Page) -> Response:
    study, cell = page.study, page.cell
    notes, shown = current_findings(page.results, cell)
    return render(
        page,
        "findings.html",
        standing=page.results.standing(cell, FINDINGS),
        analyses=study.problem(cell.problem).analyses,
        askable=Askable(study, cell),
        notes=notes,
        shown=shown,
        key=key_to_methods(),
        is_coded=has_gold(study, cell.problem),
        has_corrections=Corrections(study, cell.problem).path.exists(),
    )


def _methods(page: Page) -> Response:
    standing, html = page.results.standing(page.cell, METHODS), ""
    if standing.state in ("fresh", "unfinished"):
        text = page.results.current_file(page.cell, METHODS, METHODS_FILE).read_text("utf-8")
        html = _MARKDOWN.render(text.removeprefix("# Methods"))
    # The file's own text is escaped by now, so only its markup matches.
    html, gaps = _GAP.subn(r'<mark id="gap-\1">[GAP \1]</mark>', html)
    text = Markup(_SECTION.sub(r'<h2 id="section-\1">\1.', html))
    return render(page, "findings_methods.html", standing=standing, text=text, gaps=gaps)


def _write_methods(page: Page) -> Response:
    cell = page.cell
    return page.start("Writing the methods", lambda session: write_up(session, cell))


def _archive(page: Page) -> Response:
    results, standing = page.results, page.results.standing(None, ARCHIVE)
    made = results.find(None, ARCHIVE, ArchiveSummary) if standing.state != "missing" else None
    size = (page.study.results_folder(None) / ZIP_FILE).stat().st_size if made else 0
    return render(page, "findings_archive.html", standing=standing, made=made, size=size)


def _pack(page: Page) -> Response:
    config = run_config(pack_study={"without_text": page.form.get("text") != "with"})
    return page.start("Making the archive", lambda session: session.run("archive", [None], config))


def _download(page: Page) -> Response:
    file = page.query.get("file", "")
    path = page.results.current_file(page.cell, METHODS if file == METHODS_FILE else FINDINGS, file)
    return FileResponse(path, filename=path.name)


def _download_archive(page: Page) -> Response:
    """Only of the kind that was offered: one with the judgments must not pass for one without."""
    path = page.results.current_file(None, ARCHIVE, ZIP_FILE)
    made = page.results.find(None, ARCHIVE, ArchiveSummary)
    kind = "with" if made and made.has_text else "without"
    if page.query.get("text", kind) != kind:
        raise Overtaken(f"The archive has since been made again, {kind} the judgments' text.")
    return FileResponse(path, filename=f"{page.study.root.name}-archive-{kind}-text.zip")


SCREENS = [
    Screen(ROUTE, _findings, {"analyze": work_out}),
    Screen(f"{ROUTE}/download", _download),
    Screen(f"{ROUTE}/methods", _methods, {"write": _write_methods}),
    Screen(f"{ROUTE}/archive", _archive, {"archive": _pack}),
    Screen(f"{ROUTE}/archive/download", _download_archive),
]
