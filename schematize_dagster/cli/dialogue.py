"""Putting the clarifying questions to the researcher."""

import sys
from collections.abc import Callable

from schematize_dagster.cli.output import say
from schematize_dagster.errors import WaitingForAnswers
from schematize_dagster.method.pdh import Exchange, Questionnaire

Answerer = Callable[[Questionnaire], Exchange]


def accept_suggestions(questionnaire: Questionnaire) -> Exchange:
    for number in range(len(questionnaire.questions)):
        _show(questionnaire, number)
    return questionnaire.answered()


def ask_at_terminal(questionnaire: Questionnaire) -> Exchange:
    if not sys.stdin.isatty():
        accept_suggestions(questionnaire)
        raise _waiting()
    say("Answer each question, or press Enter to accept the suggestion.")
    answers = []
    for number in range(len(questionnaire.questions)):
        _show(questionnaire, number)
        try:
            answers.append(input("   Your answer: "))
        except EOFError:
            raise _waiting() from None
    return questionnaire.answered(answers)


def _show(questionnaire: Questionnaire, number: int) -> None:
    asked = questionnaire.questions[number]
    say(f"{number + 1}. {asked.question}\n   Suggested: {asked.suggested_answer}")


def _waiting() -> WaitingForAnswers:
    return WaitingForAnswers(
        "Waiting for answers to the questions above. Run this again at a terminal or with "
        "--accept-suggestions, answer in `schematize ui`, or write `dialogue:` in the problem file."
    )
