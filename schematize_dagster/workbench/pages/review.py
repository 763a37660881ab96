"""The list of doubtful values, decided one at a time, at one key for each."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from starlette.responses import Response

from schematize_dagster.coding.cells import NOT_STATED
from schematize_dagster.coding.journal import Decision
from schematize_dagster.coding.review.items import Item, Reason
from schematize_dagster.corpus.retriever import Retriever
from schematize_dagster.errors import InputError, Overtaken
from schematize_dagster.extraction.values import Span
from schematize_dagster.records import digest
from schematize_dagster.results.stamps import TABLE
from schematize_dagster.results.store import Results
from schematize_dagster.workbench.addresses import OF_QUESTION
from schematize_dagster.workbench.page import Page
from schematize_dagster.workbench.pages.judgment import APPLYING
from schematize_dagster.workbench.pages.judgment_text import about_text
from schematize_dagster.workbench.pages.judgment_values import (
    Shown,
    decision_on,
    known_name,
    posted_decision,
    remembering_name,
    typed_text,
)
from schematize_dagster.workbench.reader import Highlight
from schematize_dagster.workbench.screens import Screen
from schematize_dagster.workflows.judgment import corpus_of, lacks_corrections, open_judgment
from schematize_dagster.workflows.review import warning_for_coders
from schematize_dagster.workflows.review_queue import (
    Listed,
    Queue,
    RivalValue,
    decide_listed,
    list_standing,
    renew_list,
)

NUMBER_KEYS = 9
WHY: dict[Reason, str] = {
    "corrections clash": "Two people's decisions clash",
    "correction not applied": "A correction could not be applied",
    "failed": "The model gave no usable value",
    "unverified": "The model's quote is not in the judgment",
    "in conflict": "The judgment gives rival values",
    "doubtful": "The model is in doubt",
    "models disagree": "The models disagree",
    "models word it differently": "The models word it differently",
}
LIST_CHANGED = "The list has changed since you saw this value, so nothing was saved."


@dataclass(frozen=True)
class Choice:
    """A value that a number key takes."""

    text: str
    models: list[str]
    spans: tuple[Span, ...]


def show(page: Page) -> Response:
    standing = list_standing(page.results, page.cell)
    table = page.results.standing(page.cell, TABLE)
    queue = Queue(page.results, page.cell) if standing.state in ("fresh", "unfinished") else None
    number, is_behind = page.number("at", 0), lacks_corrections(table)
    shared: dict[str, Any] = {
        "queue": queue,
        "why": WHY,
        "is_behind": is_behind,
        "name": known_name(page),
    }
    if queue and shared["name"] and (item := queue.item(number)):
        with corpus_of(page.study, page.cell) as corpus:
            return page.render("review_value.html", **shared, **_value(page, queue, corpus, item))
    warning = None
    if queue:
        waiting = (name for n, name in enumerate(queue.document_ids, 1) if n not in queue.decided)
        with corpus_of(page.study, page.cell) as corpus:
            warning = warning_for_coders(page.results, page.cell, corpus, waiting)
    shared |= {"standing": standing, "table": table, "warning": warning}
    return page.render("review.html", **shared, orphaned=typed_text(page))


def _value(page: Page, queue: Queue, corpus: Retriever, item: Item) -> dict[str, Any]:
    listed, last = _listed(page, corpus, item), queue.item(page.number("last", 0))
    judgment, rivals = listed.judgment, queue.rivals(listed)
    shown = _shown(listed)
    highlights = [*shown.highlights()] if shown else []
    own = shown.key if shown and highlights else None
    for number, rival in enumerate(rivals):
        highlights += [Highlight(f"rival-{number}", *span) for span in rival.spans]
    first = own or next((highlight.key for highlight in highlights), None)
    name = page.study.problem(page.cell.problem).corpus
    is_refused = bool(page.error) and page.form.get("item") == _identity(item)
    return about_text(page, name, judgment.document, highlights, first) | {
        "number": page.number("at", 0),
        "listed": listed,
        "identity": _identity(item),
        "judgment": judgment,
        "shown": shown,
        "rivals": rivals,
        "choices": _choices(shown, rivals) if shown else [],
        "last": last and _listed(page, corpus, last),
        "last_identity": last and _identity(last),
        "is_refused": is_refused,
        "orphaned": [] if is_refused else typed_text(page),
        "warning": warning_for_coders(page.results, page.cell, corpus, [item.document_id]),
    }


def _listed(page: Page, corpus: Retriever, item: Item) -> Listed:
    return Listed(item, open_judgment(page.study, page.cell, corpus, item.document_id))


def _shown(listed: Listed) -> Shown | None:
    if not (field := listed.field):
        return None
    # Record 0 stands for one that the table lacks.
    return Shown(listed.judgment, field, 0 if listed.is_lacking else listed.place[1])


def _identity(item: Item) -> str:
    return digest(item.key, item.other_models)[:16]


def _choices(shown: Shown, rivals: list[RivalValue]) -> list[Choice]:
    """The categories keep the codebook's order, so that a number always means the same one."""
    options = [] if shown.field.multiple else shown.entry.options
    theirs = [rival.text for rival in rivals if rival.text and rival.text != NOT_STATED]
    texts = [*options, *theirs] if len(options) <= NUMBER_KEYS else [*theirs, *options]
    choices = []
    for text in list(dict.fromkeys(texts))[:NUMBER_KEYS]:
        giving = [rival for rival in rivals if rival.text == text]
        spans = next((rival.spans for rival in giving if rival.spans), ())
        choices.append(Choice(text, [rival.model for rival in giving], spans))
    return choices


def _posted_item(page: Page) -> tuple[Queue, int, Item]:
    if list_standing(page.results, page.cell).state not in ("fresh", "unfinished"):
        raise Overtaken(LIST_CHANGED)
    queue = Queue(page.results, page.cell)
    number = page.number("last" if page.form["do"] == "undo" else "at", 0)
    if not (item := queue.item(number)) or _identity(item) != page.form.get("item"):
        raise Overtaken(LIST_CHANGED)
    return queue, number, item


def decide(page: Page, choice: int | None = None) -> Response:
    queue, number, item = _posted_item(page)

    def decision(listed: Listed) -> Decision:
        if page.form["do"] == "undo":
            return posted_decision(page, "withdraw")
        if not (shown := _shown(listed)):
            raise InputError("The table has no such value to decide on.")
        if choice is None:
            return decision_on(page, shown.field)
        return _taken(page, shown, _choices(shown, queue.rivals(listed))[choice])

    decide_listed(page.study, page.cell, item, page.form.get("seen", ""), decision)
    if page.form["do"] in ("undo", "withdraw"):
        return page.done("The decision is withdrawn.", page.url("review", at=number))
    if following := queue.open_after(number):
        return page.done(to=page.url("review", at=following, last=number))
    end = page.url("review", id=item.document_id, field=item.field, record=item.record)
    # The decision is saved. If work is under way, the page offers this again afterwards.
    with suppress(InputError):
        renew(page, end)
    return page.done(to=end)


def _taken(page: Page, shown: Shown, choice: Choice) -> Decision:
    if shown.can_be_confirmed and [choice.text] == shown.holding:
        return posted_decision(page, "confirm")
    decision = posted_decision(page, "change", choice.text)
    if decision.quote or len(choice.spans) != 1:
        return decision
    start, end = choice.spans[0]
    return replace(decision, quote=shown.judgment.text[start:end], quote_start=str(start))


def renew(page: Page, to: str | None = None) -> Response:
    is_behind = lacks_corrections(Results(page.study).standing(page.cell, TABLE))
    title = APPLYING if is_behind else "Making the list"
    return page.start(title, partial(renew_list, cell=page.cell), to=to or page.url("review"))


def begin(page: Page) -> Response:
    if not page.form.get("by", "").strip():
        raise InputError("Give your name. Every decision says who made it.")
    number = page.number("at", 0) or Queue(page.results, page.cell).open_after(0) or 1
    return remembering_name(page, page.done(to=page.url("review", at=number)))


SCREENS = [
    Screen(
        f"{OF_QUESTION}/review",
        show,
        dict.fromkeys(("correct", "confirm", "unstated", "remove", "withdraw", "undo"), decide)
        | {f"take_{n + 1}": partial(decide, choice=n) for n in range(NUMBER_KEYS)}
        | {"renew": renew, "begin": begin},
    )
]
