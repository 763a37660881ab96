"""What every retriever must do, whatever holds its documents."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import UTC, datetime

import pytest

from schematize_dagster.errors import InputError
from tests.support.documents import ROWS, found_ids, open_at, write_files, write_table

TABLES = ["jsonl", "jsonl.gz", "json", "csv", "tsv", "xlsx", "parquet"]
OTHERS = ["dataset", "streamed dataset", "weaviate", "weaviate without vectors", "own class"]
TEXTS = {row["id"]: row["text"] for row in ROWS}
# It ignores the filters, as a user's first version will.
OWN_CLASS = f"""
from schematize_dagster.corpus.retriever import Document, Hit, Retriever

class Mine(Retriever):
    def documents(self, filters=None):
        for row in sorted({ROWS!r}, key=lambda row: row["id"]):
            yield Document(row["id"], row.pop("text"), row)

    def search(self, query, top=10, filters=None):
        hits = [Hit(d, sum(map(d.text.count, query.split()))) for d in self.documents()]
        return sorted((hit for hit in hits if hit.score), key=lambda hit: -hit.score)[:top]
"""


def settings_for(kind, root, stack):
    if kind in TABLES:
        return {"path": write_table(root / f"corpus.{kind}").name}
    if "dataset" in kind:
        write_table(root / "set" / "train.parquet")
        return {"dataset": "set", "streaming": kind != "dataset"}
    if "weaviate" in kind:
        from tests.support.weaviate_server import WeaviateStandIn

        objects = [
            {**row, "date": datetime.fromisoformat(row["date"]).replace(tzinfo=UTC)} for row in ROWS
        ]
        objects = [{"document_id": row.pop("id"), **row} for row in objects]
        vectors = ["default"] if kind == "weaviate" else []
        return stack.enter_context(WeaviateStandIn(objects, vectors=vectors)).settings
    if kind == "folder":
        write_files(root / "texts", TEXTS)
        return {"path": "texts"}
    write_files(root, {"mine.py": OWN_CLASS})
    return {"retriever": "mine:Mine"}


@pytest.fixture(scope="module", params=[*TABLES, *OTHERS, "folder"])
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def retriever(kind, tmp_path_factory):
    root = tmp_path_factory.mktemp("study")
    with ExitStack() as stack:
        yield stack.enter_context(closing(open_at(root, **settings_for(kind, root, stack))))


def test_documents_come_whole_and_in_id_order(retriever):
    assert [(found.id, found.text) for found in retriever.documents()] == sorted(TEXTS.items())
    assert retriever.ids() == ["0002", "0004", "0010", "0031"]
    assert not retriever.skipped


def test_get_takes_the_id_as_text(retriever):
    assert retriever.get("0004").text == TEXTS["0004"]
    assert retriever.get("4") is None


def test_search_gives_the_best_first(retriever):
    first, second = retriever.search("marihuanę")
    assert (first.document.id, second.document.id) == ("0002", "0031")
    assert first.score > second.score > 0
    assert first.document.text == TEXTS["0002"]
    assert found_ids(retriever, "marihuanę", top=1) == ["0002"]
    assert len(retriever.search("marihuanę", top=10**9)) == 2


@pytest.mark.parametrize("query", ["", "żyrafa", 'title:( AND "* ~ \\ [a1 TO'])
def test_no_query_is_a_syntax_error(retriever, query):
    assert retriever.search(query) == []


def test_threads_share_a_retriever(retriever):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: found_ids(retriever, "lekarza"), range(8)))
    assert results == [["0010"]] * 8


def test_filters_select_the_same_documents(retriever, kind):
    selections = [
        ({"Court": "sąd okręgowy"}, ["0004", "0010"]),
        ({"court": ["Sąd Rejonowy", "Sąd Okręgowy w Łodzi"]}, ["0002", "0031"]),
        ({"judges": "Bąk"}, ["0002", "0010"]),
        ({"date": "2014-04-24"}, ["0010"]),
        ({"date": {"from": 2014, "to": 2014}}, ["0004", "0010"]),
        ({"date": {"from": "2014-12-31"}, "amount": {"to": 500.5}}, ["0004", "0031"]),
        ({"amount": 30}, ["0002"]),
        ({"court": "Trybunał"}, []),
    ]
    for filters, expected in [({"folder": "2014"}, [])] if kind == "folder" else selections:
        assert retriever.ids(filters) == expected
        assert [document.id for document in retriever.documents(filters)] == expected
        assert sorted(found_ids(retriever, "marihuanę dobra błąd", 10, filters)) == expected


def test_a_filter_applies_before_the_cut(retriever, kind):
    filters = {"format": ""} if kind == "folder" else {"date": {"from": 2015}}
    assert found_ids(retriever, "marihuanę", 1, filters) == ["0002" if kind == "folder" else "0031"]


def test_an_unknown_column_is_an_error(retriever):
    with pytest.raises(InputError, match="unknown column `curt`"):
        retriever.search("błąd", 10, {"curt": "x"})
    with pytest.raises(InputError, match="unknown column `curt`"):
        list(retriever.documents({"curt": "x"}))
