import pytest
from hypothesis import given
from hypothesis import strategies as st

from schematize_dagster.corpus.opening import open_corpus
from schematize_dagster.corpus.retriever import Document, Retriever
from schematize_dagster.corpus.settings import CorpusSettings
from schematize_dagster.errors import InputError
from schematize_dagster.extraction import reporting
from schematize_dagster.extraction.selection import choose_ids, fetch, seeded_sample
from schematize_dagster.extraction.settings import ExtractionSettings
from tests.support.studies import judgments, write_corpus


@pytest.fixture(scope="module")
def choose(tmp_path_factory):
    root = tmp_path_factory.mktemp("corpus")
    write_corpus(root, [each | {"year": 2000 + n % 2} for n, each in enumerate(judgments(16))])
    corpus = open_corpus(CorpusSettings(path="corpus.jsonl"), root, root / "index", print)
    yield lambda of_problem=None, **settings: choose_ids(
        corpus, ExtractionSettings(**settings), "heroin", of_problem or {}
    )
    corpus.close()


def test_each_way_of_choosing(choose):
    assert choose() == [each["id"] for each in judgments(16)]
    assert choose({"year": 2001}, limit=2) == ["0002", "0004"]
    assert choose(filters={"year": 2000}, limit=2) == ["0001", "0003"]
    assert choose(top=5) == ["0002", "0010"]
    assert choose(top=5, query="cocaine") == ["0001", "0009"]
    assert choose(sample=4) == choose(sample=4) != choose(sample=4, seed=1)


def test_choosing_nothing_is_an_error(choose):
    with pytest.raises(InputError, match="No document matches"):
        choose(top=5, query="lease")


@given(st.lists(st.text(max_size=3), unique=True), st.integers(1, 9), st.integers())
def test_a_larger_sample_holds_the_smaller_in_any_order(ids, size, seed):
    smaller = seeded_sample(ids, size, seed)
    assert len(smaller) == min(size, len(ids))
    assert set(smaller) <= set(seeded_sample(ids[::-1], size + 1, seed))


def test_a_retriever_with_no_look_up_is_scanned_once():
    class Scanned(Retriever):
        scans = 0

        def search(self, query, top=10, filters=None):
            return []

        def documents(self, filters=None):
            self.scans += 1
            return (Document(name, "text") for name in "abc")

    retriever = Scanned()
    fetched = [(each.id, each.text) for each in fetch(retriever, ["a", "c", "gone"])]
    assert (fetched, retriever.scans) == ([("a", "text"), ("c", "text"), ("gone", "")], 1)


def test_progress_gives_cost_and_time_left(monkeypatch):
    clock, messages = iter(range(0, 6000, 60)), []
    monkeypatch.setattr(reporting, "monotonic", lambda: next(clock))
    assert len(list(reporting.with_progress(range(12), 12, lambda: 0.5, messages.append))) == 12
    assert messages[1] == "2 of 12 documents, $0.5000 so far, about 10 min left"


def test_a_slow_start_does_not_count_towards_the_time_left(monkeypatch):
    clock, messages = iter([0, *range(600, 700, 10)]), []
    monkeypatch.setattr(reporting, "monotonic", lambda: next(clock))
    list(reporting.with_progress(range(5), 5, lambda: 0.5, messages.append))
    assert messages[1].endswith("about 30 s left")
