"""`schematize run`."""

from typing import Annotated

import typer

from schematize_dagster.cli import dialogue
from schematize_dagster.cli.batch import Batch
from schematize_dagster.cli.options import (
    HERE,
    BackboneOption,
    ProblemOption,
    StudyOption,
    VariantOption,
)
from schematize_dagster.cli.output import note, say
from schematize_dagster.method.pdh import Questionnaire
from schematize_dagster.schema.loading import load_schema
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.dialogue import save_dialogue
from schematize_dagster.study.status import is_fresh, lacks_answers
from schematize_dagster.study.steps import fingerprint, is_current, read_step

EMBEDDED_NOTICE = (
    "The embedded model is small, and meant for trying the tool. For research, name a larger one "
    "in schematize.yaml."
)


def run(
    study: StudyOption = HERE,
    problem: ProblemOption = None,
    backbone: BackboneOption = None,
    variant: VariantOption = None,
    accept_suggestions: Annotated[
        bool,
        typer.Option("--accept-suggestions", help="Take the suggested answers, without asking."),
    ] = False,
) -> None:
    """Take each problem from its request to a schema. Up-to-date cells are left alone."""
    answerer = dialogue.accept_suggestions if accept_suggestions else dialogue.ask_at_terminal
    with Batch(study) as batch:
        cells = batch.cells(problem, backbone, variant)
        for cell in generate(batch, cells, answerer):
            path = batch.study.results_folder(cell) / "schema.json"
            say(f"{cell}: {len(load_schema(path).fields)} fields in {path}")


def generate(batch: Batch, cells: list[Cell], answerer: dialogue.Answerer) -> list[Cell]:
    """Brings the cells up to date, and returns those that now are."""
    if any(batch.study.backbone(cell.backbone).is_embedded for cell in cells):
        note(EMBEDDED_NOTICE)
    fresh = set(batch.where(lambda cell: is_fresh(batch.study, cell), cells))
    if fresh:
        note(f"{len(fresh)} of {len(cells)} cell(s) already up to date.")
    pending = batch.where(
        lambda cell: _has_sound_inputs(batch, cell), (cell for cell in cells if cell not in fresh)
    )
    _clarify(batch, [cell for cell in pending if batch.study.method(cell).pdh], answerer)
    ready = [cell for cell in pending if not lacks_answers(batch.study, cell)]
    fresh.update(batch.run("generate", ready))
    return [cell for cell in cells if cell in fresh]


def _has_sound_inputs(batch: Batch, cell: Cell) -> bool:
    """Raises for a faulty problem, prompt or corpus, before anything is asked or spent."""
    return bool(fingerprint(batch.study, cell))


def _clarify(batch: Batch, cells: list[Cell], answerer: dialogue.Answerer) -> None:
    problems = list(dict.fromkeys(cell.problem for cell in cells))

    def answer(problem: str) -> bool:
        questionnaire = read_step(batch.study, problem, "clarifying_questions", Questionnaire)
        say(f"\n{problem}: {questionnaire.request}")
        save_dialogue(batch.study.problem_paths[problem], answerer(questionnaire).turns)
        return True

    unanswered = [name for name in problems if batch.study.problem(name).exchange is None]
    if batch.where(answer, batch.run("clarify", unanswered)):
        batch.reload()
    answered = (name for name in problems if batch.study.problem(name).exchange)
    batch.run("clarify", [n for n in answered if not is_current(batch.study, n, "pdh_exchange")])
