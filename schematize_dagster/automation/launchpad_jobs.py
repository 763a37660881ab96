"""The jobs that take the user's words in a Launchpad. The `go_on` sensor launches what follows."""

from contextlib import suppress
from typing import Any

import dagster as dg
from pydantic import Field

from schematize_dagster.assets.waiting import go_on_with
from schematize_dagster.automation.planning import in_progress, needing_work
from schematize_dagster.errors import InputError, Overtaken
from schematize_dagster.method.pdh import Turn
from schematize_dagster.method.variants import FULL
from schematize_dagster.resources.partitions import CELLS, PROBLEMS, cell_of, register_partitions
from schematize_dagster.resources.served import served_study
from schematize_dagster.resources.study import StudyResource
from schematize_dagster.runtime.queue import CALLS_NO_MODEL
from schematize_dagster.study.editing import editing, save_dialogue
from schematize_dagster.study.folder import Study
from schematize_dagster.study.scaffold import create_problem, name_for
from schematize_dagster.workflows import codebook as codebooks
from schematize_dagster.workflows.clarifying import launchpad_version, offered_turns
from schematize_dagster.workflows.proposals import accept_proposals, open_proposals


class NewProblem(dg.Config):
    request: str = Field(description="What you want to find out, in your own words.")
    name: str = Field(default="", description="Default: the request's first words.")
    language: str = Field(default="", description="Of the schema. Default: that of the request.")
    domain: str = Field(default="law", description="law, tax or general.")
    corpus: str = Field(default="", description="Default: `default`, or else the first.")


@dg.op
def new_problem(context: dg.OpExecutionContext, config: NewProblem, study: StudyResource) -> None:
    """Writes `problems/<name>.yaml`."""
    name = config.name.strip() or name_for(config.request)
    create_problem(
        study.open(),
        name,
        config.request,
        language=config.language or None,
        domain=config.domain,
        corpus=config.corpus or None,
    )
    register_partitions(context.instance, [name])
    folder = Study(study.study)
    if folder.settings.method.pdh:
        go_on_with(context, folder.cells([name]))
        context.log.info(f"Added {name}. Its questions will be in the job answer_questions.")
    else:
        context.log.info(f"Added {name}. The study asks no questions: launch the job fill_cells.")


@dg.job(
    config={"ops": {"new_problem": {"config": {"request": "", "name": ""}}}}, tags=CALLS_NO_MODEL
)
def add_problem() -> None:
    """Start here: write your request in the Launchpad. Its clarifying questions follow."""
    new_problem()


class Answer(dg.Config):
    question: str
    # Named to sort after `question`. Any, since YAML does not read `yes` or `2020` as text.
    your_answer: Any = Field(
        default="",
        description="Below |- type any text, indented. Between single quotes, type each "
        "apostrophe twice. A blank keeps what was filled in.",
    )

    def text(self, offered: str) -> str:
        given = self.your_answer
        if given in (None, offered) or not str(given).strip():
            return offered
        if isinstance(given, bool):
            return "Yes" if given else "No"
        if isinstance(given, list | dict):
            raise InputError(f"Put the answer to `{self.question}` in quotes.")
        # A block ends in a line break that nobody has typed.
        return str(given).removesuffix("\n")


class Answers(dg.Config):
    answers: list[Answer]
    then_generate_on: list[str] = Field(description="Backbones. With none, nothing is spent.")
    version: str = Field(
        default="", description="Of what was filled in. If that has changed, nothing is saved."
    )


@dg.op
def dialogue(context: dg.OpExecutionContext, config: Answers, study: StudyResource) -> None:
    """Saves the answers in the problem's file."""
    name, folder = context.partition_key, study.open()
    cells = folder.cells([name], config.then_generate_on) if config.then_generate_on else []
    # Configurations from before `version` may hold numbers.
    for answer in config.answers if config.version else ():
        if type(answer.your_answer) in (int, float):
            raise InputError(
                f"Put the answer to `{answer.question}` in quotes. YAML has read it as the number "
                f"{answer.your_answer}, which may not be what you typed."
            )
    with editing(folder.root):
        now = Study(folder.root)
        if config.version not in ("", launchpad_version(now, name)):
            raise Overtaken(
                f"The request or the answers of `{name}` have changed since this tab was filled "
                "in, so nothing was saved. Choose the problem in a new Launchpad tab. What you "
                "typed is still in the old tab, and in this run's configuration."
            )
        save_dialogue(now.problem_paths[name], _given_turns(now, name, config.answers))
    go_on_with(context, cells)


def _given_turns(study: Study, name: str, answers: list[Answer]) -> list[Turn]:
    offered = {turn.question: turn.answer for turn in offered_turns(study, name)}
    if not (offered and answers):
        raise InputError(
            f"There is no answer to save. If `{name}` has no questions yet, launch the job "
            "clarify for it; then choose it again in this Launchpad."
        )
    turns: dict[str, Turn] = {}
    for given in answers:
        # Choosing a second problem in one Launchpad tab leaves the end of the first one's list.
        if (question := given.question) not in offered:
            raise InputError(
                f"`{question}` is not one of the questions for `{name}`. If it is left from "
                "another problem, delete it. A question of your own goes in the problem's file."
            )
        answer = given.text(offered[question])
        turns.setdefault(question, Turn(question=question, answer=answer))
    return list(turns.values())


@dg.partitioned_config(partitions_def=PROBLEMS)
def _filled_in(name: str) -> dict[str, Any]:
    study = served_study()
    turns = offered_turns(study, name)
    config = {
        "answers": [{"question": t.question, "your_answer": t.answer} for t in turns],
        "then_generate_on": list(study.settings.backbones),
        "version": launchpad_version(study, name),
    }
    return {"ops": {"dialogue": {"config": config}}}


@dg.job(config=_filled_in, tags=CALLS_NO_MODEL)
def answer_questions() -> None:
    """Choose a problem in the Launchpad, and edit the answers. Generation then goes on."""
    dialogue()


class CellChoice(dg.Config):
    problems: list[str] = Field(default=[], description="Default: all.")
    backbones: list[str] = Field(default=[], description="Default: all.")
    variants: list[str] = Field(
        default=[FULL], description="Variants, or the sets baselines, ablations, grid and repeats."
    )


@dg.op
def cells(context: dg.OpExecutionContext, config: CellChoice, study: StudyResource) -> None:
    """Finds those of the chosen cells that need a run."""
    folder, is_busy = study.open(), in_progress(context.instance)
    chosen = folder.cells(config.problems, config.backbones, config.variants)
    due = needing_work(folder, (cell for cell in chosen if not is_busy(cell)), context.log.warning)
    go_on_with(context, due)
    context.log.info(
        f"{len(due)} of {len(chosen)} cell(s) go on. Those that are fresh, in progress or waiting "
        "for answers are left alone."
    )


@dg.job(config={"ops": {"cells": {"config": CellChoice().model_dump()}}}, tags=CALLS_NO_MODEL)
def fill_cells() -> None:
    """Generates the missing and stale cells among those that the Launchpad names, variants too."""
    cells()


class CodebookChoice(dg.Config):
    schema_file: str | None = Field(
        default=None, description="A file to take in place of the cell's schema."
    )


@dg.op
def codebook(context: dg.OpExecutionContext, config: CodebookChoice, study: StudyResource) -> None:
    """Writes `codebooks/<problem>.yaml`, and names it in the problem's file."""
    cell = cell_of(context.partition_key)
    fixed = codebooks.fix_codebook(
        study.open(), cell, config.schema_file, study.progress, is_cell_named=True
    )
    context.log.info(f"Every model now reads these {len(fixed.fields)} fields for {cell.problem}.")


@dg.job(
    partitions_def=CELLS,
    config={"ops": {"codebook": {"config": {"schema_file": None}}}},
    tags=CALLS_NO_MODEL,
)
def fix_codebook() -> None:
    """Makes the chosen cell's schema its problem's codebook, which every model then reads."""
    codebook()


class Accepted(dg.Config):
    names: list[str] = Field(description="Of proposed analyses. Delete those you don't want.")


@dg.op
def analyses(context: dg.OpExecutionContext, config: Accepted, study: StudyResource) -> None:
    """Adds them to the problem's file."""
    added = accept_proposals(study.open(), cell_of(context.partition_key), config.names)
    context.log.info(f"Added {len(added)} to the problem's analyses. The job analyze answers them.")


@dg.partitioned_config(partitions_def=CELLS)
def _proposed(key: str) -> dict[str, Any]:
    names = []
    # The run will say why there are none.
    with suppress(InputError):
        names = open_proposals(served_study(), cell_of(key)).names
    return {"ops": {"analyses": {"config": {"names": names}}}}


@dg.job(config=_proposed, tags=CALLS_NO_MODEL)
def accept_analyses() -> None:
    """Choose a cell in the Launchpad, and keep the names of the proposed analyses that you want."""
    analyses()
