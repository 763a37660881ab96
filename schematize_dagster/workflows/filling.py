"""What filling one table would take, and filling it without waiting for a provider's batch."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from schematize_dagster.errors import InputError, Overtaken
from schematize_dagster.llm.settings import BackboneSettings
from schematize_dagster.llm.totals import Totals
from schematize_dagster.records import digest
from schematize_dagster.results.inputs import CORRECTIONS
from schematize_dagster.results.stamps import TABLE
from schematize_dagster.results.store import Results
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.services import call_store, open_retriever
from schematize_dagster.workflows.batches import open_batches
from schematize_dagster.workflows.correcting import apply_corrections
from schematize_dagster.workflows.estimate import Estimate, Estimator, is_countable
from schematize_dagster.workflows.extract import fill_tables
from schematize_dagster.workflows.pilot import run_pilots
from schematize_dagster.workflows.session import Session


@dataclass(frozen=True)
class TableEstimate:
    figures: Estimate
    # Of ordinary calls. None until some have been timed.
    seconds: float | None
    made_for: str


# An estimate is no result: any call outdates it, so it is kept only while the server runs.
_estimates: dict[tuple[Path, Cell], TableEstimate] = {}


def reading_version(results: Results, cell: Cell, options: Mapping[str, Any] | None = None) -> str:
    """Changes with all that decides what a reading asks for."""
    inputs = results.inputs(cell, TABLE, dict(options or {}))
    return digest({name: value for name, value in inputs.items() if name != CORRECTIONS})


def require_seen(results: Results, cell: Cell, seen: str, options: Mapping[str, Any]) -> None:
    """Before spending on what a page showed."""
    if reading_version(results, cell, options) != seen:
        raise Overtaken(
            "The codebook, the corpus or the model has changed since this page was shown, so "
            "nothing was read. Look again, and then press the button once more."
        )


def estimate_table(session: Session, cell: Cell) -> None:
    study = session.study
    backbone = study.backbone(cell.backbone)
    if not is_countable(backbone):
        raise InputError("The embedded model costs $0. Its calls can be counted once it has run.")
    made_for = _circumstances(Results(study), cell)
    with closing(open_retriever(study, study.problem(cell.problem).corpus, session.note)) as corpus:
        session.note("counting the calls")
        (figures,) = Estimator(study, lambda _: corpus, commands=["extract"]).estimates(cell)
    timed = call_store(study).ledger.totals(cell=str(cell), stage="extract")
    _estimates[study.root, cell] = TableEstimate(
        figures, _seconds(figures, timed, backbone), made_for
    )


def current_estimate(results: Results, cell: Cell) -> TableEstimate | None:
    kept = _estimates.get((results.study.root, cell))
    return kept if kept and kept.made_for == _circumstances(results, cell) else None


def read_pilot(session: Session, cell: Cell, size: int, schema_file: str | None = None) -> None:
    session.chosen = [cell]
    run_pilots(session, [cell], size, schema_file)


def fill_table(
    session: Session, cell: Cell, options: Mapping[str, Any], batch: bool | None
) -> str | None:
    """A batch is left for the sensor to collect."""
    session.chosen = [cell]
    fill_tables(session, [cell], **options, batch=batch, wait=False)
    return "The batch has been sent." if open_batches(session.study, cell) else None


def put_in_corrections(session: Session, cell: Cell) -> None:
    session.chosen = [cell]
    if not (apply_corrections(session, [cell]) or session.failures):
        Results(session.study).require_fresh(cell, TABLE)


def _circumstances(results: Results, cell: Cell) -> str:
    study = results.study
    return digest(
        reading_version(results, cell),
        results.standing(cell, "revised_schema").state,
        study.backbone(cell.backbone),
        # Another question's calls may have stored values that this table takes.
        call_store(study).ledger.totals().calls,
        [batch.id for batch in open_batches(study, cell)],
    )


def _seconds(figures: Estimate, timed: Totals, backbone: BackboneSettings) -> float | None:
    """At the pace of its earlier calls, or of the stated limits where those are slower."""
    if not timed.seconds:
        return None
    at_once = 1 if backbone.is_embedded else min(backbone.max_concurrency, max(1, figures.calls))
    limits = (
        (figures.calls, backbone.requests_per_minute),
        (figures.input_tokens + figures.output_tokens, backbone.tokens_per_minute),
    )
    by_limits = (60 * needed / allowed for needed, allowed in limits if allowed)
    return max([figures.calls * timed.seconds / timed.calls / at_once, *by_limits])
