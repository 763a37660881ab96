"""`report.html`: all that is known about one cell."""

from contextlib import suppress
from datetime import UTC, datetime

from markupsafe import Markup

from schematize_dagster.coding.review.items import ReviewSummary
from schematize_dagster.errors import InputError
from schematize_dagster.evaluation.results import AgreementResult, CoverageResult
from schematize_dagster.exports.summary import TableSummary
from schematize_dagster.llm.client import model_name
from schematize_dagster.llm.totals import Totals
from schematize_dagster.method.design import Design
from schematize_dagster.method.fit import Fit
from schematize_dagster.reports.extraction_section import extraction_section
from schematize_dagster.reports.files_section import files_section
from schematize_dagster.reports.findings_section import findings_section
from schematize_dagster.reports.reliability import reliability_section
from schematize_dagster.reports.rendering import render
from schematize_dagster.results.chosen_schema import own_schema, uses_generated_schema
from schematize_dagster.results.inputs import as_read
from schematize_dagster.results.kinds import kind_of
from schematize_dagster.results.store import Results
from schematize_dagster.results.tuning import CellTuning, how_to_adopt
from schematize_dagster.schema.revisions import Revised
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.folder import Study
from schematize_dagster.study.services import call_store

SMALL_MODEL = "Made by the embedded model, which is small, and meant only for trying the tool."
TUNING_ROLES = {
    "train": "Its mistakes prompted the rewrites",
    "validation": "Chose among the rewrites",
    "test": "Unseen until the end: the score to go by",
}


def cell_report(study: Study, cell: Cell) -> str:
    """The page. Its codebook is the schema in use, which need not be a generated one."""
    results, backbone = Results(study), study.backbone(cell.backbone)
    revised = results.find(cell, "revised_schema", Revised)
    design = results.find(cell, "final_schema", Design) if revised else None
    spent = call_store(study).ledger.grouped("stage", cell=str(cell))
    warnings = [study.settings.notice] if study.settings.notice else []
    warnings += [SMALL_MODEL] if backbone.is_embedded else []
    if design and revised:
        warnings += [*design.warnings, *revised.warnings]
    if outdated := results.standing(cell, "methods").remark("methods appendix"):
        warnings.append(outdated)
    # A faulty schema file is among the remarks.
    with suppress(InputError):
        if not uses_generated_schema(study, cell):
            revised = own_schema(study, cell)
    standings = {kind_of(name).title: found for name, found in results.of_cell(cell).items()}
    remarks = {title: standing.remark(title) for title, standing in standings.items()}
    sections = []
    for section in (
        _coverage_section,
        _fit_section,
        extraction_section,
        reliability_section,
        _review_section,
        _tuning_section,
    ):
        # A file that can't be read is named among the remarks.
        with suppress(InputError):
            sections.append(section(results, cell, remarks))
    folder, table = study.results_folder(cell), None
    with suppress(InputError):
        table = results.find(cell, "extraction_table", TableSummary)
    is_read_by_it = table and revised and as_read(table.schema_used) == as_read(revised.result)
    # A faulty problem file is among the remarks too.
    request = design.brief.exchange.request if design else cell.problem
    with suppress(InputError):
        request = request if design else study.problem(cell.problem).request_text
    return render(
        "cell.html",
        cell=cell,
        model=model_name(backbone),
        written_at=datetime.now(UTC),
        request=request,
        warnings=warnings,
        standings=standings,
        remarks=remarks,
        findings=findings_section(results, cell),
        design=design,
        schema=revised and revised.result,
        revisions=revised.revisions if revised else (),
        results=list(filter(None, sections)),
        table_schema=None if is_read_by_it else table and table.schema_used,
        files=files_section(folder),
        has_pilot=(folder / "pilot" / "report.html").exists(),
        spent=spent,
        total=sum(spent.values(), Totals()),
    )


def _coverage_section(
    results: Results, cell: Cell, remarks: dict[str, str | None]
) -> Markup | None:
    if results.standing(cell, "coverage_scores").state == "missing":
        return None
    return render(
        "coverage.html",
        remarks=remarks,
        result=results.if_fresh(cell, "coverage_scores", CoverageResult),
        agreement=results.if_fresh(cell.problem, "expert_agreement", AgreementResult),
        is_revised=results.study.revisions_path(cell).exists(),
    )


def _fit_section(results: Results, cell: Cell, _: dict[str, str | None]) -> Markup | None:
    standing = results.standing(cell, "schema_fit")
    if standing.state == "missing" or not uses_generated_schema(results.study, cell):
        return None
    fit = results.if_fresh(cell, "schema_fit", Fit)
    return render("fit.html", fit=fit, said=standing.remark("measure of fit"))


def _review_section(results: Results, cell: Cell, _: dict[str, str | None]) -> Markup | None:
    if (standing := results.standing(cell, "review_list")).state == "missing":
        return None
    summary = results.find(cell, "review_list", ReviewSummary)
    is_current = standing.state != "stale"
    return render(
        "review.html", summary=is_current and summary, said=standing.remark("review list")
    )


def _tuning_section(results: Results, cell: Cell, remarks: dict[str, str | None]) -> Markup | None:
    if (tuning := results.find(cell, "tuned_schema", CellTuning)) is None:
        return None
    next_step = how_to_adopt(results.study, cell, tuning)
    return render(
        "tuning.html", tuning=tuning, roles=TUNING_ROLES, next_step=next_step, remarks=remarks
    )
