"""A judgment's values as a page shows them, and the decisions that its forms post."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from urllib.parse import quote, unquote

from starlette.responses import Response

from schematize_dagster.coding.cells import NOT_STATED, write_cell
from schematize_dagster.coding.corrections.applying import span_in
from schematize_dagster.coding.journal import Decision
from schematize_dagster.coding.review.wording import pin_cites
from schematize_dagster.errors import InputError
from schematize_dagster.exports.layout import cell_status
from schematize_dagster.extraction.checking import further_quotes
from schematize_dagster.extraction.parsing import expected
from schematize_dagster.extraction.values import Scalar, Span, Value
from schematize_dagster.schema.model import Field
from schematize_dagster.workbench.addresses import ROOT
from schematize_dagster.workbench.page import Page
from schematize_dagster.workbench.reader import Highlight
from schematize_dagster.workbench.wording import in_words
from schematize_dagster.workflows.judgment import Judgment, Place

NAME_COOKIE = "schematize_name"
NAME_KEPT_S = 365 * 24 * 3600
_OFFSETS = re.compile(r"(?<=Also quoted), at \d+-\d+")


@dataclass(frozen=True)
class Entry:
    """The input that fits a field."""

    field: Field

    @property
    def options(self) -> list[str]:
        if self.field.type_ == "boolean":
            return ["yes", "no"]
        return list(self.field.enum_values) if self.field.type_ == "enum" else []

    @property
    def hint(self) -> str:
        field = self.field
        hint = "" if field.type_ == "string" else field.range_text or expected(field)
        return "; ".join(filter(None, [hint, "one on each line" * field.multiple])).capitalize()

    def holding(self, values: Sequence[Scalar]) -> list[str]:
        """What it posts when it is left as it was shown."""
        single = self.field.model_copy(update={"multiple": False})
        texts = [write_cell(single, [value]) for value in values]
        if self.options:
            return [option for option in self.options if option in texts]
        return ["\n".join(texts).replace("\r\n", "\n")] if texts else []

    def as_correction(self, posted: Sequence[str]) -> str:
        """Empty where nothing was given. A list's items may hold semicolons."""
        if not self.field.multiple:
            return "".join(posted[:1]).strip()
        items = [line for text in posted for line in text.split("\n") if line.strip()]
        return json.dumps(items, ensure_ascii=False) if items else ""


@dataclass(frozen=True)
class Item:
    """One value, or one of a list's, with the places that it is quoted from."""

    key: str
    value: Value
    text: str
    spans: list[Span]
    cite: str


@dataclass(frozen=True)
class Shown:
    """A field of the judgment, or of one of its records."""

    judgment: Judgment
    field: Field
    record: int | None = None

    @property
    def place(self) -> Place:
        return self.field.name, self.record

    @cached_property
    def key(self) -> str:
        return f"{self.judgment.schema.names.index(self.field.name)}-{self.record or 0}"

    @property
    def values(self) -> list[Value]:
        return self.judgment.values.get(self.place, [])

    @property
    def status(self) -> str:
        return cell_status(self.values)

    @property
    def entry(self) -> Entry:
        return Entry(self.field)

    @property
    def holding(self) -> list[str]:
        return self.entry.holding([v.value for v in self.values if v.value is not None])

    @property
    def can_be_confirmed(self) -> bool:
        return bool(self.values) and self.status != "failed"

    @property
    def can_be_withdrawn(self) -> bool:
        return any(d.action != "withdraw" for d in self.judgment.decisions_on(self.place))

    @cached_property
    def items(self) -> list[Item]:
        text, items = self.judgment.text, []
        for number, value in enumerate(self.values):
            spans = [*filter(None, [span_in(text, value)]), *further_quotes(value, text)]
            words = in_words(value.value)
            items.append(Item(f"{self.key}-{number}", value, words, spans, pin_cites([value])))
        return items

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(_OFFSETS.sub("", v.note) for v in self.values if v.note))

    @property
    def doubts(self) -> list[str]:
        return list(dict.fromkeys(value.doubt for value in self.values if value.doubt))

    @property
    def models_own(self) -> str | None:
        """Where a person has put another value in its place."""
        own = [v for v in self.judgment.own.values if (v.field, v.record) == self.place]
        words = [in_words(value.value) for value in own]
        is_same = set(words) == {item.text for item in self.items}
        if self.status != "corrected" or is_same or not own:
            return None
        return "; ".join(filter(None, words)) or "no value"

    def highlights(self) -> Iterator[Highlight]:
        for item in self.items:
            for span in item.spans:
                yield from (Highlight(self.key, *span), Highlight(item.key, *span))


def posted_decision(page: Page, action: str, value: str = "") -> Decision:
    """With the form's name and reason and, where a value is given, its evidence."""
    form = {name: page.form.get(name, "").strip() for name in ("by", "reason", "quote", "start")}
    decision = Decision(
        page.query.get("id", ""), "", value, by=form["by"], reason=form["reason"], action=action
    )
    if action in ("withdraw", "remove") or not form["quote"]:
        return decision
    return replace(decision, quote=form["quote"], quote_start=form["start"])


def decision_on(page: Page, field: Field) -> Decision:
    """What the pressed button says of a value. `was` is what its input held at first."""
    button, entry = page.form["do"], Entry(field)
    if button in ("withdraw", "remove"):
        return posted_decision(page, button)
    if button == "unstated":
        return posted_decision(page, "change", NOT_STATED)
    given = entry.as_correction(page.form.getlist("value"))
    is_as_shown = given == entry.as_correction(page.form.getlist("was"))
    if button == "confirm" and not is_as_shown:
        raise InputError("You have given another value. Save it as a correction, or clear it.")
    if button == "confirm" or (given and is_as_shown):
        return posted_decision(page, "confirm")
    if not given:
        raise InputError("Give a value, or press Not stated.")
    return posted_decision(page, "change", given)


def known_name(page: Page) -> str:
    return unquote(page.request.cookies.get(NAME_COOKIE, ""))


def remembering_name(page: Page, response: Response) -> Response:
    name = quote(page.form.get("by", "").strip(), safe="")
    response.set_cookie(NAME_COOKIE, name, NAME_KEPT_S, path=ROOT, httponly=True)
    return response


def typed_text(page: Page) -> list[str]:
    """Of a refused form, for when its value is no longer on the page."""
    given = page.form.multi_items()
    return [text for name, text in given if text and name.startswith(("value", "reason", "quote"))]
