"""Every kind of result, under the name of its asset: its file, and what it is made from."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from schematize_dagster.coding.figures import Accuracy
from schematize_dagster.coding.reliability import Reliability
from schematize_dagster.coding.review.items import LIST_FILE, ReviewSummary
from schematize_dagster.evaluation.results import AgreementResult, CoverageResult
from schematize_dagster.exports.summary import SUMMARY_FILE, TableSummary
from schematize_dagster.findings.proposals import Proposals
from schematize_dagster.findings.results import Findings
from schematize_dagster.method.brief import Brief
from schematize_dagster.method.design import Design
from schematize_dagster.method.fit import Fit
from schematize_dagster.method.pdh import Exchange, Questionnaire
from schematize_dagster.method.sampling import Sample
from schematize_dagster.results import inputs
from schematize_dagster.results.archived import ARCHIVE, ZIP_FILE, ArchiveSummary, of_archive
from schematize_dagster.results.chosen_schema import SCHEMA_FILE
from schematize_dagster.results.compared import of_reliability, of_review
from schematize_dagster.results.stamps import Options
from schematize_dagster.results.told import of_methods
from schematize_dagster.results.tuning import TUNED_SCHEMA_FILE, CellTuning
from schematize_dagster.schema.revisions import Revised
from schematize_dagster.study.folder import Study
from schematize_dagster.study.problems import ProblemSpec

DGR_ROUND = "dgr_schema_round_"


@dataclass(frozen=True)
class Kind:
    title: str
    # The file that holds its value, from its owner's folder.
    file: str
    # None for a page.
    value_type: Any
    command: str
    # What it takes from outside the store, by name; None for what it does not use. A page has
    # none, since it is made from the standings of all that it shows.
    inputs: Callable[[Study, Any, Options], dict[str, Any]] | None
    # The same owner's results whose content it is made from.
    made_from: tuple[str, ...] = ()
    # Whether it is no fresher than the cell's generated schema, where that is the one it uses.
    uses_schema: bool = False
    # Without these it can't be used, whatever other files it has.
    needs: tuple[str, ...] = ()

    @property
    def is_step(self) -> bool:
        """A step's file has its value under `value`."""
        return self.command == "run" and self.value_type is not None


def _step(name: str, title: str, value_type: Any, taken: Any, *made_from: str) -> dict[str, Kind]:
    return {name: Kind(title, f"steps/{name}.json", value_type, "run", taken, made_from)}


def _of_problem(name: str, title: str, value_type: Any) -> dict[str, Kind]:
    return {name: Kind(title, f"{name}.json", value_type, "run", inputs.of_problem)}


KINDS = {
    **_of_problem("problem_spec", "request", ProblemSpec),
    **_of_problem("clarifying_questions", "list of questions", Questionnaire),
    **_of_problem("pdh_exchange", "dialogue", Exchange),
    **_step("research_brief", "brief", Brief, inputs.of_brief),
    **_step("sampled_documents", "trial sample", Sample, inputs.of_sample, "research_brief"),
    **_step("draft_schema", "draft", Design, inputs.of_draft, "research_brief"),
    **_step("cbr_schema", "reviewed draft", Design, inputs.of_cbr, "draft_schema"),
    **_step(
        "final_schema", "method's schema", Design, inputs.of_dgr, "cbr_schema", "sampled_documents"
    ),
    "revised_schema": Kind(
        "schema", "steps/revised_schema.json", Revised, "run", inputs.of_revised,
        made_from=("final_schema",), needs=(SCHEMA_FILE,),
    ),
    "schema_fit": Kind(
        "measure of fit", "fit.json", Fit, "fit", inputs.of_fit,
        made_from=("final_schema", "revised_schema"),
    ),
    "expert_agreement": Kind(
        "experts' agreement", "agreement.json", AgreementResult, "evaluate", inputs.of_judging
    ),
    "coverage_scores": Kind(
        "coverage", "coverage.json", CoverageResult, "evaluate", inputs.of_judging,
        made_from=("final_schema",),
    ),
    "extraction_table": Kind(
        "table", SUMMARY_FILE, TableSummary, "extract", inputs.of_table,
        uses_schema=True, needs=("table.parquet", "evidence.parquet"),
    ),
    "pilot_table": Kind(
        "pilot", f"pilot/{SUMMARY_FILE}", TableSummary, "extract", inputs.of_pilot,
        uses_schema=True,
    ),
    "extraction_accuracy": Kind(
        "accuracy", "accuracy.json", Accuracy, "extract", inputs.of_accuracy,
        made_from=("extraction_table",),
    ),
    "review_list": Kind(
        "review list", "review.json", ReviewSummary, "review", of_review,
        made_from=("extraction_table",), needs=(LIST_FILE,),
    ),
    "reliability": Kind(
        "reliability", "reliability.json", Reliability, "reliability", of_reliability
    ),
    "proposed_analyses": Kind(
        "list of proposed analyses", "proposals.json", Proposals, "analyze --propose",
        inputs.of_proposals, uses_schema=True,
    ),
    "findings": Kind(
        "set of findings", "findings.json", Findings, "analyze", inputs.of_findings,
        made_from=("extraction_table",),
    ),
    "methods": Kind(
        "methods appendix", "methods.md", None, "analyze", of_methods,
        made_from=("extraction_table",),
    ),
    "tuned_schema": Kind(
        "tuning", "tuning.json", CellTuning, "tune", inputs.of_tuning,
        uses_schema=True, needs=(TUNED_SCHEMA_FILE,),
    ),
    ARCHIVE: Kind(
        "archive", "archive.json", ArchiveSummary, "archive", of_archive, needs=(ZIP_FILE,)
    ),
    "report": Kind("report", "report.html", None, "status", None),
    "leaderboard": Kind("leaderboard", "leaderboard.html", None, "evaluate", None),
}  # fmt: skip


def kind_of(name: str) -> Kind:
    if not name.startswith(DGR_ROUND):
        return KINDS[name]
    number = int(name.removeprefix(DGR_ROUND))
    before = f"{DGR_ROUND}{number - 1}" if number > 1 else "cbr_schema"
    return replace(
        KINDS["final_schema"],
        title=f"schema of trial round {number}",
        file=f"steps/{name}.json",
        made_from=(before, "sampled_documents"),
    )
