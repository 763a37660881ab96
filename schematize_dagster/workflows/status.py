"""How far each cell has come, what it has cost, and what to do next."""

from collections.abc import Sequence
from dataclasses import dataclass

from schematize_dagster.errors import SchematizeError
from schematize_dagster.llm.totals import Totals
from schematize_dagster.results.kinds import kind_of
from schematize_dagster.results.stamps import Freshness, Standing
from schematize_dagster.results.status import MILESTONES, cell_state
from schematize_dagster.results.store import Results
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.folder import Study
from schematize_dagster.study.gold import has_gold
from schematize_dagster.study.services import call_store
from schematize_dagster.workflows.batches import batch_remark, open_batches
from schematize_dagster.workflows.gold_warnings import gold_warnings
from schematize_dagster.workflows.session import Session

_NEXT_STEPS = {
    "new": "schematize run",
    "waiting": "answer the questions: schematize run, or schematize ui",
    "unfinished": "schematize run, to go on",
    "stale": "schematize run, since its inputs have changed",
    "faulty": "mend the input that the error names",
}


@dataclass(frozen=True)
class CellStatus:
    problem: str
    backbone: str
    variant: str | None
    # That of the schema which the cell uses.
    state: str
    stage: str | None
    calls: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    next_step: str
    table: Freshness
    accuracy: Freshness
    coverage: Freshness
    tuning: Freshness
    # The problem's, which its cells share.
    reliability: Freshness
    findings: Freshness
    # Why a result is outdated or not whole, with the cure; or the flags that it was made with.
    remarks: list[str]


def cell_statuses(
    session: Session, problems: Sequence[str], backbones: Sequence[str], variants: Sequence[str]
) -> dict[Cell, CellStatus]:
    study = session.study
    chosen = study.cells(problems, backbones, variants)
    session.chosen = cells = chosen if variants else study.with_started_variants(chosen)
    spent = call_store(study).ledger.grouped("cell")
    for fault in study.misnamed_problems:
        session.fail(None, fault)
    for warning in gold_warnings(study, cells):
        session.note(f"warning: {warning}")
    return {cell: _status(session, cell, spent.get(str(cell), Totals())) for cell in cells}


def _status(session: Session, cell: Cell, spent: Totals) -> CellStatus:
    results, state = Results(session.study), "faulty"
    try:
        state = cell_state(session.study, cell)
    except SchematizeError as error:
        session.fail(cell, error)
    shown = results.of_cell(cell) | {"reliability": results.standing(cell.problem, "reliability")}
    shown["findings"] = results.standing(cell, "findings")
    remarks = [standing.remark(kind_of(name).title) for name, standing in shown.items()]
    remarks.append(results.standing(cell, "schema_fit").remark("measure of fit"))
    remarks.append(results.standing(cell, "review_list").remark("review list"))
    remarks.append(results.standing(cell, "methods").remark("methods appendix"))
    if batches := open_batches(session.study, cell):
        remarks.append(batch_remark(batches))
    return CellStatus(
        cell.problem,
        cell.backbone,
        cell.variant,
        state,
        next((name for name in ("report", *MILESTONES) if results.path(cell, name).exists()), None),
        spent.calls,
        spent.input_tokens,
        spent.output_tokens,
        spent.dollars,
        "schematize extract --batch"
        if batches
        else _NEXT_STEPS.get(state) or _next_step(session.study, cell, shown),
        table=shown["extraction_table"].state,
        accuracy=shown["extraction_accuracy"].state,
        coverage=shown["coverage_scores"].state,
        tuning=shown["tuned_schema"].state,
        reliability=shown["reliability"].state,
        findings=shown["findings"].state,
        remarks=list(filter(None, remarks)),
    )


def _next_step(study: Study, cell: Cell, shown: dict[str, Standing]) -> str:
    """For a cell whose schema is fresh. An outdated pilot need not be repeated."""
    for name, standing in shown.items():
        if (
            standing.state in ("stale", "unfinished")
            and standing.commands[0] != "run"
            and name != "pilot_table"
        ):
            return f"schematize {standing.commands[0]}"
    if shown["revised_schema"].state == shown["extraction_table"].state == "missing":
        return "schematize extract"
    if shown["findings"].is_fresh:
        return "read report.html and methods.md; then schematize archive"
    if study.problem(cell.problem).analyses and shown["extraction_table"].is_fresh:
        is_coded = has_gold(study, cell.problem)
        return "schematize analyze" if is_coded else "code a sample: schematize coding-sheet"
    return "read report.html; then schematize revise, evaluate or extract"
