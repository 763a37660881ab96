"""From what a model cited to values with a type and a status."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from schematize_dagster.extraction.parsing import comparable, expected, means_unstated, typed
from schematize_dagster.extraction.quotes import Source
from schematize_dagster.extraction.replies import Citation
from schematize_dagster.extraction.units import Unit
from schematize_dagster.extraction.values import Scalar, Span, Value
from schematize_dagster.files.spellings import unpadded
from schematize_dagster.llm.profile import Profile
from schematize_dagster.schema.model import Field

_ALSO_QUOTED = re.compile(r"Also quoted, at (\d{1,10})-(\d{1,10}): “")
SHOWN_CHARACTERS = 80
# How far beside its quote a date's day may stand.
BESIDE_CHARACTERS = 20


def check_records(
    unit: Unit, records: list[list[list[Citation]]], source: Source, after: int, profile: Profile
) -> list[list[Value]]:
    """The values that each record states. `after` is where the text shown to the model starts."""
    checked = []
    for record in records:
        values = []
        for field, citations in zip(unit.fields, record, strict=True):
            is_full = len(records) >= profile.records or len(citations) >= profile.items
            for citation in citations:
                if value := _check(field, citation, source, after, profile):
                    full = "The reply's list was full, so the document may hold more."
                    values.append(value.with_note(full) if is_full else value)
        if values:
            checked.append(values)
    return checked


def _check(
    field: Field, citation: Citation, source: Source, after: int, profile: Profile
) -> Value | None:
    """None is silence."""
    given = citation.value
    quotes = [quote for quote in dict.fromkeys([citation.quote, *citation.quotes]) if quote]
    quote = quotes[0] if quotes else None
    is_quoted = not all(means_unstated(field, quote) for quote in quotes)
    is_empty = given is None or (isinstance(given, str) and means_unstated(field, given))
    # A quote with no value shows that the document is not silent.
    if is_empty and not (is_quoted and field.when_silent is not None):
        return None
    value = None if is_empty else typed(field, given)
    if fault := _fault(field, value):
        note = f"The model gave `{str(given)[:SHOWN_CHARACTERS]}`, which is not {fault}."
        return Value(field=field.name, status="failed", quote=quote, note=note)
    if not is_quoted and is_silent_value(field, value):
        return None
    spans = [_locate(quote, source, after, profile) for quote in quotes]
    stated = partial(Value, field=field.name, value=value)
    if field.basis == "assessment" and (citation.reason.strip() or any(spans)):
        return _assessed(stated(status="assessed"), citation.reason, spans, source)
    if span := next(filter(None, spans), None):
        found = stated(status="found", **_place(span, source))
        return _as_far_as_known(found, span, source) if field.type_ == "date" else found
    return stated(status="unverified", quote=quote)


def is_silent_value(field: Field, value: Scalar | None) -> bool:
    if value is None or field.when_silent is None:
        return False
    return comparable(value) == comparable(field.when_silent)


def _fault(field: Field, value: Scalar | None) -> str | None:
    """What the value should be, where it is not."""
    if value is None:
        return expected(field)
    return None if isinstance(value, str) or field.is_in_range(value) else field.range_text


def _locate(quote: str, source: Source, after: int, profile: Profile) -> Span | None:
    span = source.locate(quote, after)
    if span is None and len(quote) == profile.characters:
        # The format's own bound cut the last word.
        span = source.locate(quote.rpartition(" ")[0], after)
    return span


def _place(span: Span, source: Source) -> dict[str, Any]:
    start, end = span
    return {"quote": source.text[start:end], "start": start, "end": end}


def _as_far_as_known(date: Value, span: Span, source: Source) -> Value:
    words = source.text[max(0, span[0] - BESIDE_CHARACTERS) : span[1] + BESIDE_CHARACTERS]
    known = unpadded(str(date.value), words)
    if known == date.value:
        return date
    note = f"The model gave `{date.value}`, which is more than its quote says."
    return date.model_copy(update={"value": known}).with_note(note)


def further_quotes(value: Value, text: str) -> list[Span]:
    """Those in an assessment's note, where the text has them in their places."""
    return [
        (start, end)
        for found in _ALSO_QUOTED.finditer(value.note or "")
        if (start := int(found[1])) < (end := int(found[2])) <= len(text)
        and found.string.startswith(f"{text[start:end]}”", found.end())
    ]


def _assessed(value: Value, reason: str, spans: Sequence[Span | None], source: Source) -> Value:
    """Its quote is the first that the document has. The note gives the others that it has."""
    note = " ".join(reason.split()) or "The model gave no reason."
    value = value.model_copy(update={"note": note})
    found = list(dict.fromkeys(filter(None, spans)))
    for start, end in found[1:]:
        value = value.with_note(f"Also quoted, at {start}-{end}: “{source.text[start:end]}”")
    if missing := spans.count(None):
        value = value.with_note(f"Quotes left out, as they are not in the document: {missing}.")
    return value.model_copy(update=_place(found[0], source)) if found else value
