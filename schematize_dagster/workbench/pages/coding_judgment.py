"""A coder's own pages. They are made from the text, the codebook and that coder's file alone."""

from functools import partial

from starlette.responses import Response

from schematize_dagster.schema.model import Field
from schematize_dagster.workbench.addresses import OF_QUESTION
from schematize_dagster.workbench.page import NotFound, Page
from schematize_dagster.workbench.pages.coding_answers import Answer, kept_text
from schematize_dagster.workbench.pages.judgment_text import about_text
from schematize_dagster.workbench.screens import Screen
from schematize_dagster.workflows.blind_coding import (
    BadValues,
    Caseload,
    open_caseload,
    save_coding,
)
from schematize_dagster.workflows.judgment import corpus_of


def show(page: Page) -> Response:
    name = page.query.get("id")
    with corpus_of(page.study, page.cell) as corpus:
        own = open_caseload(page.study, page.cell, list(corpus.ids()), page.query.get("coder", ""))
        document = corpus.get(name) if name in own.ids else None
    if not name:
        return page.render("coding_list.html", own=own)
    if not document:
        raise NotFound(f"`{name[:200]}` is not among the documents that `{own.coder}` codes.")
    fields, note = own.fields(name), own.file.note(name)
    saved = {field.name: Answer.saved(field, own.coded(name).get(field.name)) for field in fields}
    is_note_typed = page.error and page.form.get("notes") != page.form.get("was_notes")
    inputs = [*(f"value.{field.name}" for field in fields), *["notes"] * own.file.has_notes]
    return page.render(
        "coding_judgment.html",
        **about_text(page, page.study.problem(page.cell.problem).corpus, document),
        own=own,
        saved=saved,
        # A refused form comes back with what was changed in it, over what is saved by now.
        answers=[_changed(page, field) or saved[field.name] for field in fields],
        note=page.form.get("notes", "") if is_note_typed else note,
        faulty=page.error.fields if isinstance(page.error, BadValues) else [],
        orphaned=kept_text(page.form, () if own.obstacle else inputs),
    )


def _changed(page: Page, field: Field) -> Answer | None:
    given, was = Answer.posted(field, page.form), Answer.posted(field, page.form, "was")
    return given if given.text != was.text or given.is_contradictory else None


def save(page: Page) -> Response:
    with corpus_of(page.study, page.cell) as corpus:
        ids, coder = list(corpus.ids()), page.query.get("coder", "")
    reopen, name = (
        partial(open_caseload, page.study, page.cell, ids, coder),
        page.query.get("id", ""),
    )
    changed = [each for field in reopen().schema.fields if (each := _changed(page, field))]
    if causes := {each.field.name: each.contradiction for each in changed if each.is_contradictory}:
        raise BadValues(causes)
    typed = {each.field.name: each.text for each in changed}
    seen, note = page.form.get("seen", ""), page.form.get("notes", "")
    kept = save_coding(page.study, page.cell, reopen, name, seen, typed, note)
    own = reopen()
    said = _saved(own, name)
    if kept:
        place = kept.relative_to(page.study.root).as_posix()
        said += f" Saving changed your file's layout, so its earlier form is kept as `{place}`."
    if page.form["do"] == "save":
        return page.done(said)
    return page.done(said, page.here(id=own.next_after(name)))


def _saved(own: Caseload, name: str) -> str:
    left = len(own.left(name))
    return f"Saved `{name}`" + (f", with {left:,} of its fields not coded yet." if left else ".")


SCREENS = [Screen(f"{OF_QUESTION}/coding/judgment", show, {"save": save, "next": save})]
