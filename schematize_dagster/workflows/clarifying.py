"""A problem's request and answers as a form shows them, and saving them without loss."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from schematize_dagster.errors import InputError, Overtaken
from schematize_dagster.method.pdh import Questionnaire, Turn
from schematize_dagster.records import digest
from schematize_dagster.results.store import Results
from schematize_dagster.study.editing import editing, save_dialogue, save_request
from schematize_dagster.study.folder import Study
from schematize_dagster.study.problems import MAX_REQUEST_CHARACTERS
from schematize_dagster.study.scaffold import create_problem, name_for


@dataclass(frozen=True)
class Dialogue:
    request: str
    # With the saved answers, or else the suggested ones. Outdated questions are left out.
    turns: tuple[Turn, ...]
    is_answered: bool

    @property
    def version(self) -> str:
        return digest(self.request, self.turns, self.is_answered)[:16]


def dialogue_of(study: Study, name: str) -> Dialogue:
    problem = study.problem(name)
    if problem.exchange:
        return Dialogue(problem.request_text, problem.exchange.turns, is_answered=True)
    asked = Results(study).if_fresh(name, "clarifying_questions", Questionnaire)
    return Dialogue(problem.request_text, asked.answered().turns if asked else (), False)


def offered_turns(study: Study, name: str) -> tuple[Turn, ...]:
    """For the Launchpad: the saved answers, or else the suggested ones."""
    if exchange := study.problem(name).exchange:
        return exchange.turns
    asked = Results(study).find(name, "clarifying_questions", Questionnaire)
    return asked.answered().turns if asked else ()


def launchpad_version(study: Study, name: str) -> str:
    """It starts with a letter, or YAML might read it as a number."""
    return f"v{dialogue_of(study, name).version}"


def add_problem(root: Path, name: str, request: str, corpus: str | None) -> str:
    """Gives its name, which by default is the request's first words."""
    name = name.strip() or name_for(request)
    _check_request(request)
    with editing(root):
        create_problem(Study(root), name, request, corpus=corpus)
    return name


def save_answers(
    root: Path, name: str, seen: str, request: str, answers: Sequence[str] | None
) -> None:
    """`seen` is the version that the user has read. With None, any saved answers are dropped."""
    with editing(root):
        study = Study(root)
        now, path = dialogue_of(study, name), study.problem_paths[name]
        if now.version != seen or (answers is not None and len(answers) != len(now.turns)):
            raise Overtaken(
                "The request or the answers have changed since you opened this page, in another "
                "tab or in the file. What you typed is below: compare it, and save again."
            )
        _check_request(request)
        if request.strip() != now.request:
            save_request(path, request)
        if answers:
            pairs = zip(now.turns, answers, strict=True)
            turns = tuple(Turn(question=turn.question, answer=given) for turn, given in pairs)
            if turns != now.turns or not now.is_answered:
                save_dialogue(path, turns)
        elif answers is None and now.is_answered:
            save_dialogue(path, None)


def _check_request(request: str) -> None:
    if not request.strip():
        raise InputError("Write what you want to find out.")
    if len(request) > MAX_REQUEST_CHARACTERS:
        raise InputError(f"A request may have {MAX_REQUEST_CHARACTERS:,} characters at most.")
