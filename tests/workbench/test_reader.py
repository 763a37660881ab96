"""The reader shows the very text, and highlights the very spans."""

import random
from collections import defaultdict
from html.parser import HTMLParser

import pytest

from schematize_dagster.corpus.retriever import Document, Marks
from schematize_dagster.workbench.reader import Highlight, reader_html

PIECES = [
    *("Zażółć", "gęślą", "𝔄😀", "e\u0301", "<script>", "</p>", "&amp;", "&#13;", '"', "word " * 30),
    *(" ", "\t", "\n", "\n\n", "\r", "\r\n", "\f", "\0", "\x85", "\u2028", "\ud83d", "\n \n"),
]


class Read(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.text, self.open, self.keys = "", [], []
        self.covered, self.places = defaultdict(set), []
        self.feed(str(html))
        self.close()

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        self.open.append(tag)
        self.keys = given.get("data-of", "").split()
        self.places.append((len(self.text), given))

    def handle_endtag(self, tag):
        assert self.open.pop() == tag
        self.keys = []

    def handle_data(self, data):
        assert self.open[0] == "p"
        for key in self.keys:
            self.covered[key].update(range(len(self.text), len(self.text) + len(data)))
        self.text += data

    def where(self, name):
        return [(at, given[name]) for at, given in self.places if name in given]


@pytest.mark.parametrize("seed", range(4))
def test_the_text_is_the_source_and_each_highlight_its_span(seed):
    chance = random.Random(seed)
    for _ in range(100):
        text = "".join(chance.choices(PIECES, k=chance.randint(1, 40)))
        page, paragraph = (chance.randrange(len(text)) for _ in range(2))
        marks = Marks(((page, "7"),), ((paragraph, '"><b>'),))
        spans = [sorted(chance.sample(range(len(text) + 1), 2)) for _ in range(6)]
        highlights = [Highlight(chance.choice("abcd"), *span) for span in spans]
        html = reader_html(Document("a", text, marks=marks), highlights)
        read, wanted = Read(html), defaultdict(set)
        for key, start, end in highlights:
            wanted[key].update(range(start, end))
        assert read.text == text.replace("\0", "\ufffd").replace("\ud83d", "\ufffd")
        assert read.covered == wanted and not read.open and "\r" not in html
        assert set(read.where("id")) == {(min(at), f"quote-{key}") for key, at in wanted.items()}
        labels = {"7": text[page:].lstrip(), '"><b>': text[paragraph:].lstrip()}
        beside = {(len(text) - len(rest), label) for label, rest in labels.items() if rest}
        assert set(read.where("data-label")) == beside
        assert all(at == int(said) for at, said in read.where("data-at"))


def test_a_span_outside_the_text_is_not_highlighted():
    assert "<mark" not in reader_html(Document("a", "short"), [Highlight("k", 2, 9)])


def test_a_bare_text_shows_the_paragraph_numbers_that_it_has():
    text = "".join(
        f"[{n}] The court considered the matter at some length.\n\n" for n in range(1, 7)
    )
    labels = Read(reader_html(Document("a", text))).where("data-label")
    assert [label for _, label in labels] == list("123456")


def test_a_number_after_a_page_break_stands_by_its_own_paragraph():
    text = "One.\n\n\fTwo."
    read = Read(reader_html(Document("a", text, {}, Marks(paragraphs=((6, "12"),)))))
    assert (text.index("Two"), "12") in read.where("data-label")
