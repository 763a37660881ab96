"""Ruling on the values that coders differ on, beside the judgment and without the model's."""

from itertools import dropwhile
from typing import Any

from starlette.responses import Response

from schematize_dagster.coding.disputes import Dispute, Place, unsettled_remark
from schematize_dagster.coding.rulings import as_text, in_force
from schematize_dagster.coding.verdicts import Verdict
from schematize_dagster.errors import InputError
from schematize_dagster.schema.model import Field
from schematize_dagster.study.gold import coder_files
from schematize_dagster.workbench.addresses import OF_QUESTION
from schematize_dagster.workbench.page import Page
from schematize_dagster.workbench.pages.coding_answers import Answer, kept_text
from schematize_dagster.workbench.pages.judgment_text import about_text
from schematize_dagster.workbench.pages.judgment_values import known_name, remembering_name
from schematize_dagster.workbench.screens import Screen
from schematize_dagster.workflows.disputes import open_docket
from schematize_dagster.workflows.judgment import corpus_of

PER_PAGE = 100
MAX_SIDES = 9


def show(page: Page) -> Response:
    if not coder_files(page.study, page.cell.problem):
        return page.render("coding_disputes.html", coding=None, orphaned=kept_text(page.form))
    docket = open_docket(page.session(), [page.cell])
    coding, fields = docket.coding(), {field.name: field for field in docket.schema.fields}
    shared: dict[str, Any] = {
        "coding": coding,
        "name": page.form.get("by", known_name(page)),
        "as_text": as_text,
    }
    dispute = next((each for each in coding.disputes if each.place == _place(page)), None)
    if not dispute:
        counted = unsettled_remark(coding.disputes)
        ordered = sorted(coding.disputes, key=lambda each: each.is_settled)
        pages = max(1, -(-len(ordered) // PER_PAGE))
        number = min(page.number("page", 1), pages)
        return page.render(
            "coding_disputes.html",
            **shared,
            listed=ordered[(number - 1) * PER_PAGE : number * PER_PAGE],
            number=number,
            pages=pages,
            fields=fields,
            warnings=[text for text in coding.problems if text != counted],
            needless=docket.needless(coding),
            orphaned=kept_text(page.form),
        )
    field = fields[dispute.field]
    with corpus_of(page.study, page.cell) as corpus:
        document = corpus.get(dispute.document_id)
    return page.render(
        "coding_dispute.html",
        **shared,
        **about_text(page, page.study.problem(page.cell.problem).corpus, document),
        dispute=dispute,
        instructions=docket.schema.instructions,
        seen=docket.version(dispute),
        sides=_sides(field, dispute),
        rulings=in_force(dispute.rulings),
        answer=Answer.posted(field, page.form),
        orphaned=kept_text(page.form) if dispute.is_in_single_gold else [],
    )


def _place(page: Page) -> Place:
    return page.query.get("id", ""), page.query.get("field", "")


def _sides(field: Field, dispute: Dispute) -> dict[str, list[str]]:
    """Each value, with the coders who gave it."""
    sides: dict[str, list[str]] = {}
    for coder, values in dispute.values.items():
        sides.setdefault(as_text(field, values), []).append(coder)
    return dict(list(sides.items())[:MAX_SIDES])


def _signed(page: Page) -> tuple[str, str]:
    if not (name := page.form.get("by", "").strip()):
        raise InputError("Give your name. Every ruling says who made it.")
    return name, page.form.get("reason", "").strip()


def rule(page: Page) -> Response:
    docket, place, (name, reason) = (
        open_docket(page.session(), [page.cell]),
        _place(page),
        _signed(page),
    )
    with docket.as_seen(place, page.form.get("seen", "")) as dispute:
        if not (dispute and (field := docket.schema.find(dispute.field))):
            raise InputError("The coders do not differ on such a value.")
        docket.rule([Verdict(*place, _ruled(page, field, dispute), reason)], name)
    every = docket.coding().disputes
    later = dropwhile(lambda each: each.place != place, every)
    following = next((each for each in (*later, *every) if not each.is_settled), None)
    document_id, field_name = following.place if following else (None, None)
    to = page.url("coding/disputes", id=document_id, field=field_name)
    return remembering_name(page, page.done(f"Ruled on `{place[1]}` of `{place[0]}`.", to))


def _ruled(page: Page, field: Field, dispute: Dispute) -> str:
    answer, button = Answer.posted(field, page.form), page.form["do"]
    if button != "rule":
        if answer.given:
            raise InputError("You have given another value. Save it as the ruling, or clear it.")
        return list(_sides(field, dispute))[int(button.removeprefix("take_")) - 1]
    if answer.is_contradictory:
        raise InputError(answer.contradiction)
    if not answer.given:
        raise InputError("Take a coder's value, or give another.")
    return answer.text


def withdraw(page: Page) -> Response:
    docket, (name, reason) = open_docket(page.session(), [page.cell]), _signed(page)
    with docket.as_seen(_place(page), page.form.get("seen", "")):
        docket.withdraw(*_place(page), name, reason)
    return remembering_name(page, page.done("The ruling is withdrawn."))


SCREENS = [
    Screen(
        f"{OF_QUESTION}/coding/disputes",
        show,
        {f"take_{n + 1}": rule for n in range(MAX_SIDES)} | {"rule": rule, "withdraw": withdraw},
    )
]
