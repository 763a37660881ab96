"""Reading the codebook and changing it. Each change is a run of the job `revise`."""

from typing import Any, NoReturn
from urllib.parse import quote

from starlette.responses import Response

from schematize_dagster.errors import InputError, WaitingForAnswers
from schematize_dagster.results.status import lacks_answers
from schematize_dagster.schema.model import Field
from schematize_dagster.study.corrections import Corrections
from schematize_dagster.study.gold import has_gold
from schematize_dagster.workbench.addresses import OF_QUESTION
from schematize_dagster.workbench.page import Page
from schematize_dagster.workbench.pages import codebook_difference as words
from schematize_dagster.workbench.pages import codebook_form as form
from schematize_dagster.workbench.screens import Screen
from schematize_dagster.workflows.current_codebook import Codebook, current_codebook
from schematize_dagster.workflows.generate import generate_schemas
from schematize_dagster.workflows.session import Session, run_config

ROUTE = f"{OF_QUESTION}/codebook"


def render(page: Page, template: str, book: Codebook | None, **values: Any) -> Response:
    """With what each of the codebook's pages shows."""
    table = page.results.standing(page.cell, "extraction_table")
    return page.render(template, book=book, table=table, words=words, anchor=anchor, **values)


def anchor(name: str) -> str:
    return f"field-{quote(name, safe='')}"


def _show(page: Page) -> Response:
    if (book := current_codebook(page.study, page.cell)) is None:
        waits = lacks_answers(page.study, page.cell)
        return render(page, "codebook_empty.html", None, lacks_answers=waits)
    sought, steps = page.query.get("find", "").strip().casefold(), list(book.steps())
    return render(
        page,
        "codebook.html",
        book,
        fields=[field for field in book.schema.fields if sought in _searched(field)],
        latest=steps[-1] if steps else None,
        inputs_of=form.inputs_of,
        given_back=_given_back(page, book),
        is_in_use=_is_in_use(page),
    )


def _is_in_use(page: Page) -> bool:
    """Whether people have saved work that names the fields."""
    study, problem = page.study, page.cell.problem
    has_corrections = Corrections(study, problem).path.exists()
    return bool(has_corrections or study.problem(problem).analyses or has_gold(study, problem))


def _searched(field: Field) -> str:
    definitions = (category.definition for category in field.categories)
    texts = (field.name, field.name.replace("_", " "), field.description, *field.enum_values)
    return "\n".join((*texts, *definitions)).casefold()


def _given_back(page: Page, book: Codebook) -> dict[str, Any] | None:
    """A refused field's form: what was changed in it, laid over the field as it is now."""
    if not page.was_refused("edit", "add"):
        return None
    typed = page.given_back
    field = book.schema.find(typed.get("field", ""))
    inputs = form.inputs_of(field) | form.changed_in(typed) if field else form.typed_in(typed)
    return {"field": field, "inputs": inputs, "is_gone": page.was_refused("edit") and not field}


def start_draft(page: Page) -> Response:
    def no_answers(*_: object) -> NoReturn:
        raise WaitingForAnswers("Answer the questions on the Clarify page first.")

    def draft(session: Session) -> None:
        session.chosen = [page.cell]
        generate_schemas(session, session.chosen, no_answers)

    return page.start("Drafting the codebook", draft, to=page.url("codebook"))


def _revise(page: Page, title: str, at: str = "", *, wait: bool = True, **wish: Any) -> Response:
    """Goes on to the field `at`, or else to the top, where the change is then shown."""
    cell, book = page.cell, current_codebook(page.study, page.cell)
    if book is None:
        raise InputError("There is no codebook yet.")
    if not book.is_editable:
        raise InputError("The codebook is now read from a file of yours. Fix it first.")
    config = run_config(revised_schema=wish | {"seen": page.form.get("seen", "")})

    undone = book.revised.revisions[-1:] if "undo" in wish else ()

    def revise(session: Session) -> str:
        session.run("revise", [cell], config)
        return "".join(f"Taken back: “{each.revision.request}”." for each in undone)

    change = None if undone else len(book.revisions) + 1
    to = page.url("codebook", change=change, at=at) + (f"#{anchor(at)}" if at else "")
    return page.start(title, revise, to=to, wait=wait)


def _edit(page: Page) -> Response:
    name, attributes = page.form.get("field", ""), form.attributes_from(page.form, is_new=False)
    if not attributes:
        return _discard(page, f"#{anchor(name)}")
    return _revise(
        page, "Saving the field", attributes.get("name", name), edit=name, field=attributes
    )


def _add(page: Page) -> Response:
    attributes = form.attributes_from(page.form, is_new=True)
    name = attributes.pop("name")
    return _revise(page, "Adding the field", name, add=name, field=attributes)


def _remove(page: Page) -> Response:
    return _revise(page, "Removing the field", remove=page.form.get("field", ""))


def _lock(page: Page) -> Response:
    name = page.form.get("field", "")
    return _revise(page, "Locking the field", name, lock=[name])


def _unlock(page: Page) -> Response:
    name = page.form.get("field", "")
    return _revise(page, "Unlocking the field", name, unlock=[name])


def _instruct(page: Page) -> Response:
    return _revise(page, "Saving the instructions", instructions=page.form.get("instructions", ""))


def _ask(page: Page) -> Response:
    if not (request := page.form.get("request", "").strip()):
        raise InputError("Say what should change.")
    return _revise(page, "Changing the codebook", wait=False, request=request)


def _undo(page: Page) -> Response:
    return _revise(page, "Undoing the change", page.form.get("at", ""), undo=True)


def _discard(page: Page, fragment: str = "") -> Response:
    """A failed change keeps its form open until it is put away."""
    for action in page.desk.actions.at(page.place):
        page.desk.actions.forget(action)
    return page.done(to=page.url("codebook") + fragment)


_BUTTONS = {
    "draft": start_draft,
    "edit": _edit,
    "add": _add,
    "remove": _remove,
    "lock": _lock,
    "unlock": _unlock,
    "instruct": _instruct,
    "ask": _ask,
    "undo": _undo,
    "discard": _discard,
}
SCREENS = [Screen(ROUTE, _show, _BUTTONS)]
