"""The request and the clarifying questions, as one form, so that no button loses any text."""

from dataclasses import dataclass

from starlette.responses import Response

from schematize_dagster.errors import Overtaken
from schematize_dagster.records import digest
from schematize_dagster.results.chosen_schema import uses_generated_schema
from schematize_dagster.workbench.addresses import OF_QUESTION
from schematize_dagster.workbench.page import Page
from schematize_dagster.workbench.pages.codebook import start_draft
from schematize_dagster.workbench.screens import Screen
from schematize_dagster.workflows.clarifying import Dialogue, dialogue_of, save_answers
from schematize_dagster.workflows.corpora import has_documents


@dataclass(frozen=True)
class Box:
    question: str
    text: str
    # What the study has, and a mark of it by which the form tells what the user has changed.
    current: str
    is_in_conflict: bool = False

    @property
    def mark(self) -> str:
        return digest(self.current)[:12]


def _show(page: Page) -> Response:
    study, cell = page.study, page.cell
    dialogue = dialogue_of(study, cell.problem)
    (request, *answers), orphans = _boxes(page, dialogue)
    is_drafted = uses_generated_schema(study, cell)
    return page.render(
        "clarify.html",
        dialogue=dialogue,
        request=request,
        answers=answers,
        orphans=orphans,
        is_drafted=is_drafted,
        asks=is_drafted and study.method(cell).pdh,
        codebook=page.results.standing(cell, "revised_schema"),
        earlier=page.results.standing(cell.problem, "clarifying_questions"),
        has_judgments=has_documents(study, study.problem(cell.problem).corpus),
    )


def _boxes(page: Page, dialogue: Dialogue) -> tuple[list[Box], list[Box]]:
    """A refused form's changes lie over what is now saved. Some may have lost their question."""
    form = page.form
    questions = ["", *form.getlist("question")]
    texts = [form.get("request", ""), *form.getlist("answer")]
    changed = [
        (Box(question, text, text), mark)
        for question, text, mark in zip(questions, texts, form.getlist("was"), strict=False)
        if Box(question, text, text).mark != mark
    ]
    boxes = []
    for question, text in [
        ("", dialogue.request),
        *((t.question, t.answer) for t in dialogue.turns),
    ]:
        box = Box(question, text, text)
        if found := next((each for each in changed if each[0].question == question), None):
            changed.remove(found)
            typed, mark = found[0].text, found[1]
            is_newer = isinstance(page.error, Overtaken) and mark != box.mark and typed != text
            box = Box(question, typed, text, is_newer)
        boxes.append(box)
    return boxes, [box for box, _ in changed]


def _store(page: Page, answers: list[str] | None) -> None:
    seen, request = page.form.get("seen", ""), page.form.get("request", "")
    save_answers(page.desk.root, page.cell.problem, seen, request, answers)


def _save(page: Page) -> Response:
    _store(page, page.form.getlist("answer"))
    return page.done("Saved.")


def _ask(page: Page) -> Response:
    _store(page, None)
    name = page.cell.problem
    return page.start("Writing the clarifying questions", lambda s: s.run("clarify", [name]))


def _draft(page: Page) -> Response:
    _store(page, page.form.getlist("answer"))
    # Without the form, which a failure would give back as if it were not saved.
    return start_draft(Page(page.desk, page.request))


SCREENS = [Screen(f"{OF_QUESTION}/clarify", _show, {"save": _save, "ask": _ask, "draft": _draft})]
