"""A judgment's whole text as HTML. It knows nothing of a model: it highlights what it is given.

The text is cut here, by Python's offsets, since a browser counts some characters twice.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from markupsafe import Markup, escape

from schematize_dagster.corpus.retriever import Document, Marks
from schematize_dagster.extraction.quotes import Source

# A longer line is a paragraph. A shorter one may have been broken to fit a page.
LONGEST_PRINTED_LINE = 110
_LINE = re.compile(r"([^\n\r\f]*)(\s*[\n\r\f]|\Z)")
_NOT_SPACE = re.compile(r"\S")
# No HTML can hold these. Each is shown as one character, so that offsets stay right.
_UNWRITABLE = re.compile("[\0\ud800-\udfff]")


class Highlight(NamedTuple):
    """`key` has no spaces. Several spans may have one key, and the first is `#quote-KEY`."""

    key: str
    start: int
    end: int


def reader_html(
    document: Document, highlights: Iterable[Highlight] = (), chosen: Collection[str] = ()
) -> Markup:
    """Its characters are the document's and no others: the margin's labels are attributes.

    Each paragraph has its offset in `data-at`. The keys in `chosen` stand out from the rest.
    """
    text = _UNWRITABLE.sub("\ufffd", document.text)
    marks = Source(text, document.marks).marks
    tags, changes = _layout(text, marks), defaultdict[int, list[tuple[str, int]]](list)
    anchored = set()
    for key, start, end in sorted(highlights, key=lambda each: each.start):
        if 0 <= start < end <= len(text):
            changes[start].append((key, 1))
            changes[end].append((key, -1))
            if key not in anchored:
                anchored.add(key)
                tags[start].append(f'<span id="quote-{escape(key)}"></span>')
    html: list[str] = []
    depths, cuts = defaultdict[str, int](int), sorted({*tags, *changes, len(text)})
    for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True):
        for key, step in changes.get(start, ()):
            depths[key] += step
            if not depths[key]:
                del depths[key]
        # A browser would turn a bare carriage return into a line feed.
        piece = str(escape(text[start:end])).replace("\r", "&#13;")
        if depths and piece:
            style = "" if depths.keys().isdisjoint(chosen) else ' class="chosen"'
            piece = f'<mark data-of="{escape(" ".join(depths))}"{style}>{piece}</mark>'
        html += [*tags.get(start, ()), piece]
    return Markup("".join(html))


def _layout(text: str, marks: Marks) -> dict[int, list[str]]:
    """The tags that go before each offset."""
    tags = defaultdict(list)
    for start, end, following in _paragraphs(text, {at for at, _ in marks.paragraphs}):
        tags[start].append(f'<p data-at="{start}">')
        tags[end].append('<span class="gap">')
        tags[following].append("</span></p>")
    for kind, labels in (("page", marks.pages), ("paragraph", marks.paragraphs)):
        for at, label in labels:
            # A mark may stand on the page break before its words, which ends the last paragraph.
            if label and at >= 0 and (words := _NOT_SPACE.search(text, at)):
                tag = f'<span class="at-{kind}" data-label="{escape(label)}"></span>'
                tags[words.start()].append(tag)
    return tags


def _paragraphs(text: str, numbered: Collection[int]) -> Iterator[tuple[int, int, int]]:
    """Where each starts, where its words end, and where the next starts."""
    start = 0
    for line in _LINE.finditer(text):
        is_apart = line[2] not in ("\n", "\r\n", "\r") or line.end() in numbered
        is_last = line.end() == len(text)
        if start < line.end() and (is_last or is_apart or len(line[1]) > LONGEST_PRINTED_LINE):
            yield start, line.end(1), line.end()
            start = line.end()
