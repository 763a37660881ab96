"""A judgment beside its values, which are confirmed and corrected there."""

from dataclasses import dataclass, replace

from starlette.responses import Response

from schematize_dagster.coding.journal import Decision
from schematize_dagster.errors import InputError
from schematize_dagster.exports.summary import TableSummary
from schematize_dagster.results.stamps import TABLE
from schematize_dagster.schema.model import Group, Schema
from schematize_dagster.workbench.actions import Typed
from schematize_dagster.workbench.addresses import OF_QUESTION
from schematize_dagster.workbench.page import NotFound, Page
from schematize_dagster.workbench.pages.judgment_text import about_text
from schematize_dagster.workbench.pages.judgment_values import (
    Entry,
    Shown,
    decision_on,
    known_name,
    posted_decision,
    remembering_name,
    typed_text,
)
from schematize_dagster.workbench.screens import Screen
from schematize_dagster.workflows.correcting import catch_up
from schematize_dagster.workflows.judgment import (
    Judgment,
    Place,
    corpus_of,
    decide_on,
    lacks_corrections,
    open_judgment,
)
from schematize_dagster.workflows.pilot import PILOT

APPLYING = "Putting the decisions into the table"


@dataclass(frozen=True)
class ShownGroup:
    group: Group
    entries: list[Entry]
    # By number. One that a person has removed has no values.
    records: dict[int, list[Shown]]
    # What is said of its fields where it has no record, if that is more than silence.
    without: list[Shown]


def show(page: Page) -> Response:
    table = PILOT if page.query.get("pilot") == "yes" else TABLE
    name, cell = page.query.get("id", ""), page.cell
    corpus_name = page.study.problem(cell.problem).corpus
    if not (name and page.results.path(cell, table).exists()):
        return page.render("judgment_none.html", id=name, corpus=corpus_name)
    with corpus_of(page.study, cell) as corpus:
        judgment = open_judgment(page.study, cell, corpus, name, table)
    if not (judgment.document or judgment.row):
        raise NotFound(f"The corpus has no document `{name[:200]}`.")
    place = _place(page.form if page.error and "field" in page.form else page.query)
    fields = _shown(judgment, None, None)
    groups = [_group(judgment, group, place) for group in judgment.schema.groups]
    groups = groups if judgment.own.values else []
    every = [*fields, *(s for g in groups for row in (g.without, *g.records.values()) for s in row)]
    # Without a record's number, a group's field is that of its first record.
    named = [each for each in every if each.field.name == place[0]]
    chosen = next((each for each in named if place[1] in (each.record, None)), None)
    is_shown_again = chosen or any(place == (each.group.name, None) for each in groups)
    highlights = [highlight for each in every for highlight in each.highlights()]
    standing = page.results.standing(cell, table)
    return page.render(
        "judgment.html",
        **about_text(
            page, corpus_name, judgment.document, highlights, chosen.key if chosen else None
        ),
        judgment=judgment,
        fields=fields,
        groups=groups,
        chosen=chosen,
        refused=place if page.error else None,
        orphaned=[] if is_shown_again else typed_text(page),
        is_pilot=table == PILOT,
        can_decide=bool(table == TABLE and judgment.document),
        standing=standing,
        is_behind=lacks_corrections(standing),
        name=page.form.get("by", known_name(page)),
    )


def _shown(judgment: Judgment, group: str | None, record: int | None) -> list[Shown]:
    every = (Shown(judgment, field, record) for field in judgment.schema.fields_in(group))
    return [each for each in every if each.values]


def _group(judgment: Judgment, group: Group, chosen: Place) -> ShownGroup:
    records = {
        number: values
        for number in judgment.placement.numbers[group.name].values()
        if (values := _shown(judgment, group.name, number))
        or any(d.action == "remove" for d in judgment.decisions_on((group.name, number)))
    }
    without = [
        each
        for each in _shown(judgment, group.name, None)
        if each.status == "failed"
        or (not records and (each.status == "corrected" or each.doubts or each.place == chosen))
    ]
    entries = list(map(Entry, judgment.schema.fields_in(group.name)))
    return ShownGroup(group, entries, records, without)


def _place(given: Typed) -> Place:
    record = given.get("record", "")
    return given.get("field", ""), int(record) if record.isdecimal() and len(record) < 10 else None


def _schema(page: Page) -> Schema:
    return page.results.load(page.cell, TABLE, TableSummary).schema_used


def decide(page: Page) -> Response:
    name, _ = _place(page.form)
    if not (field := _schema(page).find(name)):
        raise InputError(f"The table no longer has the field `{name[:60]}`.")
    return _saved(page, [decision_on(page, field)])


def remove_or_restore(page: Page) -> Response:
    action = "remove" if page.form["do"] == "remove" else "withdraw"
    return _saved(page, [posted_decision(page, action)])


def add(page: Page) -> Response:
    decisions = [
        replace(posted_decision(page, "add", value), field=field.name)
        for field in _schema(page).fields_in(page.form.get("field", ""))
        if (value := Entry(field).as_correction(page.form.getlist(f"value.{field.name}")))
    ]
    if not decisions:
        raise InputError("Give at least one value of the new record.")
    return _saved(page, decisions)


def _saved(page: Page, decisions: list[Decision]) -> Response:
    name, record = place = _place(page.form)
    decide_on(page.study, page.cell, place, page.form.get("seen", ""), decisions)
    said = "The decision is withdrawn." if decisions[0].action == "withdraw" else "Saved."
    return remembering_name(page, page.done(said, page.here(field=name, record=record)))


def apply(page: Page) -> Response:
    return page.start(APPLYING, lambda session: catch_up(session, page.cell.problem))


SCREENS = [
    Screen(
        f"{OF_QUESTION}/table/judgment",
        show,
        dict.fromkeys(("correct", "confirm", "unstated", "withdraw"), decide)
        | {"remove": remove_or_restore, "restore": remove_or_restore, "add": add, "apply": apply},
    )
]
