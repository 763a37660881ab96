"""Fitting a document into the room that a prompt has left."""

from collections.abc import Callable, Sequence

from schematize_dagster.corpus.passages import select_passages
from schematize_dagster.extraction.values import Span

CountTokens = Callable[[str], int]

# A sentence cut by the end of one part is whole in the next.
OVERLAP_CHARACTERS = 600
GAP = "\n[…]\n"
_BREAKS = ("\n\n", ". ", "\n", " ")
# Tokens are not spread evenly, so a size worked out from their mean is cut a little more.
_MARGIN = 0.95


def split_into_parts(text: str, room: int, count_tokens: CountTokens) -> list[Span]:
    """Overlapping spans that cover the whole text, each of at most `room` tokens."""
    if len(text.encode(errors="replace")) <= room or (tokens := count_tokens(text)) <= room:
        return [(0, len(text))]
    usual_size = _shrink(len(text), room, tokens)
    spans: list[Span] = []
    start = 0
    while True:
        end = _break_near(text, start, usual_size)
        while end - start > 1 and (tokens := count_tokens(text[start:end])) > room:
            end = _break_near(text, start, _shrink(end - start, room, tokens))
        spans.append((start, end))
        if end == len(text):
            return spans
        overlap_start = end - min(OVERLAP_CHARACTERS, (end - start) // 4)
        start = text.find(" ", overlap_start, end) + 1 or overlap_start


def choose_passages(
    text: str, queries: Sequence[str], max_characters: int, room: int, count_tokens: CountTokens
) -> list[Span]:
    """The whole text where it fits both limits, else the passages that matter most."""
    spans = [(0, len(text))]
    if len(text) > max_characters:
        spans = select_passages(text, queries, max_characters)
    while max_characters > 1 and (tokens := count_tokens(shown := excerpt(text, spans))) > room:
        max_characters = _shrink(min(max_characters, len(shown)), room, tokens)
        spans = select_passages(text, queries, max_characters)
    return spans


def excerpt(text: str, spans: Sequence[Span]) -> str:
    return GAP.join(text[start:end] for start, end in spans)


def _shrink(characters: int, room: int, tokens: int) -> int:
    return max(1, int(characters * room / tokens * _MARGIN))


def _break_near(text: str, start: int, size: int) -> int:
    """The end of a part of at most `size` characters, at the best break in its last fifth."""
    end = start + size
    if end >= len(text):
        return len(text)
    for mark in _BREAKS:
        if (at := text.rfind(mark, end - size // 5, end)) >= 0:
            return at + len(mark)
    return end
