"""`schematize estimate`."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from functools import cache
from typing import Annotated

import typer

from schematize_dagster.cli.options import (
    HERE,
    BackboneOption,
    LimitOption,
    PilotOption,
    ProblemOption,
    SchemaOption,
    StudyOption,
    VariantOption,
)
from schematize_dagster.cli.output import dollars, note, say, say_json, say_table
from schematize_dagster.cli.session import open_session
from schematize_dagster.corpus.retriever import Retriever
from schematize_dagster.errors import InputError
from schematize_dagster.files.yaml_records import unknown_name
from schematize_dagster.results.chosen_schema import schema_override
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.folder import Study
from schematize_dagster.study.services import open_retriever
from schematize_dagster.workflows.estimate import (
    COMMANDS,
    Estimate,
    Estimator,
    budget_left,
    is_countable,
    remarks,
)


def estimate(
    study: StudyOption = HERE,
    problem: ProblemOption = None,
    backbone: BackboneOption = None,
    variant: VariantOption = None,
    schema: SchemaOption = None,
    limit: LimitOption = None,
    pilot: PilotOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="COMMAND", help="Price only run, evaluate or extract. Repeatable."),
    ] = None,
    rounds: Annotated[bool, typer.Option("--rounds", help="Price `evaluate --rounds`.")] = False,
) -> None:
    """What `run`, `evaluate` and `extract` would still cost, also in a batch. Makes no call."""
    if unknown := [name for name in only or () if name not in COMMANDS]:
        raise InputError(f"--only: {unknown_name('command', unknown[0], COMMANDS)}")
    with open_session(study) as session, ExitStack() as opened:
        folder = session.study

        @cache
        def corpus(name: str | None) -> Retriever:
            return opened.enter_context(closing(open_retriever(folder, name, note)))

        estimator = Estimator(
            folder,
            lambda name: corpus(folder.problem(name).corpus),
            schema_override(schema),
            limit,
            pilot,
            only or COMMANDS,
            rounds,
        )
        estimates: list[Estimate] = []
        cells = [c for c in session.cells(problem, backbone, variant) if _is_at_hand(folder, c)]
        session.where(lambda cell: estimates.extend(estimator.estimates(cell)), cells)
        if as_json:
            say_json(estimates)
        elif estimates:
            _say_estimates(estimates)
            _say_remarks(folder, estimates)
        elif cells and not session.failures:
            say("There is nothing to pay for.")


def _is_at_hand(study: Study, cell: Cell) -> bool:
    if not is_countable(study.backbone(cell.backbone)):
        note(f"{cell}: the embedded model costs $0. Its calls can be counted once it has run.")
        return False
    return True


def _say_estimates(estimates: Sequence[Estimate]) -> None:
    rows = [_row(each.cell, [each], each.basis) for each in estimates]
    for command in COMMANDS:
        if len(same := [each for each in estimates if each.command == command]) > 1:
            rows.append(_row("all", same, ""))
    counts = ("Calls", "Input tokens", "Output tokens")
    say_table(("Cell", "Command", *counts, "Dollars", "In a batch", "Basis"), rows)


def _row(name: str, estimates: Sequence[Estimate], basis: str) -> list[str]:
    counts = (
        f"{sum(getattr(each, figure) for each in estimates):,}"
        for figure in ("calls", "input_tokens", "output_tokens")
    )
    cost = _sum([each.usd for each in estimates])
    return [name, estimates[0].command, *counts, cost, _in_a_batch(estimates), basis]


def _in_a_batch(estimates: Sequence[Estimate]) -> str:
    """A total takes the ordinary price for a provider that has no batches."""
    if any(each.can_batch for each in estimates):
        return _sum([each.batch_usd if each.can_batch else each.usd for each in estimates])
    return "no batches" if estimates[0].batches == "not_by_provider" else "-"


def _sum(prices: Sequence[float | None]) -> str:
    return dollars(None if None in prices else sum(filter(None, prices)))


def _say_remarks(study: Study, estimates: Sequence[Estimate]) -> None:
    for remark in remarks(estimates):
        say(remark)
    if (left := budget_left(study)) is not None:
        say(f"{dollars(left)} of the budget of {dollars(study.settings.budget_usd)} is left.")
