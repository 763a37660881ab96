"""Cutting a text into passages, and choosing those that matter. Spans are (start, end) offsets."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from schematize_dagster.corpus.terms import terms
from schematize_dagster.language import detect_language

Span = tuple[int, int]

PASSAGE_CHARACTERS = 1000
SNIPPET_CHARACTERS = 300
# Best first. A point after a short word, as in `art. 5` or `J. K.`, seldom ends a sentence.
_BREAKS = [
    re.compile(pattern)
    for pattern in (r"\n\n", r"[.;]\n", r"[^\W\d]{4}[.?!] (?![a-z\d])", r"\n", r"[.;] ", " ")
]
# A judgment names its parties at the start, and gives its ruling there or at the end.
OPENING_SHARE = 1 / 3
ENDING_SHARE = 0.1


def split_passages(text: str, size: int = PASSAGE_CHARACTERS) -> list[Span]:
    """Spans of at most `size` characters that tile the text, cut at its most natural breaks."""
    spans, start = [], 0
    while start < len(text):
        end = _cut(text, start, max(1, size))
        spans.append((start, end))
        start = end
    return spans


def _cut(text: str, start: int, size: int) -> int:
    if start + size >= len(text):
        return len(text)
    for mark in _BREAKS:
        ends = [found.end() for found in mark.finditer(text, start + size // 3, start + size + 1)]
        if fitting := [end for end in ends if end <= start + size]:
            return fitting[-1]
    return start + size


def select_passages(text: str, queries: Sequence[str], max_characters: int) -> list[Span]:
    """The opening, the end and the best matches, in text order, with neighbours joined.

    Together they hold at most `max_characters`. A text that fits is one span.
    """
    if len(text) <= max_characters:
        return [(0, len(text))] if text else []
    spans = split_passages(text, min(PASSAGE_CHARACTERS, max_characters // 5))
    opening = [span for span in spans if span[1] <= max_characters * OPENING_SHARE]
    ending = [span for span in spans if span[0] >= len(text) - max_characters * ENDING_SHARE]
    ranked = rank_passages(text, spans, queries)
    chosen, room = [], max_characters
    for start, end in dict.fromkeys([spans[0], spans[-1], *opening, *ending, *ranked]):
        if end - start <= room:
            chosen.append((start, end))
            room -= end - start
    return _joined(sorted(chosen))


def rank_passages(text: str, spans: Sequence[Span], queries: Sequence[str]) -> list[Span]:
    """The spans, best match first; equals stay in text order."""
    language = detect_language(text)
    wanted = set(terms(" ".join(queries), language).split())
    counts = [
        Counter(term for term in terms(text[start:end], language).split() if term in wanted)
        for start, end in spans
    ]
    spread = Counter(term for count in counts for term in count)
    # BM25 without its length term, since the passages are of about one length.
    scores = [
        sum(math.log(1 + len(spans) / spread[term]) * n / (n + 1.2) for term, n in count.items())
        for count in counts
    ]
    return [spans[place] for place in sorted(range(len(spans)), key=lambda place: -scores[place])]


def snippet(text: str, query: str) -> str:
    """The few lines of the text that best match the query, as one line."""
    ranked = rank_passages(text, split_passages(text, SNIPPET_CHARACTERS), [query])
    return " ".join(text[slice(*ranked[0])].split()) if ranked else ""


def _joined(spans: list[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end in spans:
        if joined and joined[-1][1] == start:
            start = joined.pop()[0]
        joined.append((start, end))
    return joined
