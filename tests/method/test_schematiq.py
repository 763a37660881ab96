import itertools

import numpy
import pytest

from schematize_dagster.corpus.retriever import Document, Hit, Retriever
from schematize_dagster.errors import InputError
from schematize_dagster.method import schematiq_columns
from schematize_dagster.method.schematiq import draft_schematiq
from schematize_dagster.prompts.library import Prompts
from tests.support.clients import scripted_client
from tests.support.judge_script import column, discoveries

QUERY = "Do younger defendants get lighter sentences?"
FILLER = "The clerk read out the list of those present in the room. " * 16


class Ranked(Retriever):
    def __init__(self, texts):
        self.texts = texts

    def search(self, query, top=10, filters=None):
        return [Hit(document, 1.0) for document in self.documents()][:top]

    def documents(self, filters=None):
        return (Document(str(number), text) for number, text in enumerate(self.texts))


@pytest.fixture
def draft(endpoint, tmp_path):
    def run(replies, texts=None, max_fields=80, warn=pytest.fail, **backbone):
        replies, unit = iter(replies), {"name": "defendant", "definition": "One person tried."}
        endpoint.script = lambda r: unit if r.reply_type == "ObservationUnit" else next(replies)
        corpus = Ranked([f"Text {n}." for n in range(30)] if texts is None else texts)
        model = scripted_client(endpoint, tmp_path, **backbone)
        return draft_schematiq(model, Prompts.load(), QUERY, corpus, None, max_fields, warn)

    return run


@pytest.fixture
def nothing_alike(monkeypatch):
    axes = iter(numpy.eye(100))
    monkeypatch.setattr(schematiq_columns, "embed", lambda texts: [next(axes)])


def test_it_reads_at_most_six_batches_of_four_in_order(draft, endpoint, nothing_alike):
    schema = draft(discoveries(column(f"fact_{n}")) for n in itertools.count())
    unit, *batches = endpoint.requests
    assert len(batches) == len(schema.fields) == 6
    for request, first in zip([unit, *batches], [0, 0, 4, 8, 12, 16, 20], strict=True):
        assert QUERY in request.text
        assert [n for n in range(30) if f"Text {n}." in request.text] == [*range(first, first + 4)]
    assert schema.unit_of_analysis in batches[5].text and "fact_4" in batches[5].text


def test_columns_merge_by_name_or_meaning_and_then_it_stops(draft, endpoint):
    penalty = column("penalty_type", "The type of penalty that the court imposed.", ["fine"])
    twin = column("type_of_penalty", "The type of the penalty imposed by the court.", ["prison"])
    age = column("age", "How old the defendant was, in years.")
    renamed = column("Penalty Type", "Something else.", ["Fine", "probation"])
    schema = draft([discoveries(penalty, age), discoveries(twin, renamed, PENALTY_TYPE=["ban"])])
    assert [(field.name, field.type_) for field in schema.fields] == [
        ("penalty_type", "enum"),
        ("age", "string"),
    ]
    assert schema.fields[0].description == penalty["definition"]
    assert schema.fields[0].enum_values == ("fine", "prison", "probation", "ban")
    assert len(endpoint.requests) == 3


def test_it_keeps_to_the_field_budget(draft, nothing_alike):
    replies = (discoveries(column(f"a{n}"), column(f"b{n}")) for n in itertools.count())
    assert draft(replies, max_fields=3).names == ["a0", "b0", "a1"]


@pytest.mark.parametrize(("context_tokens", "counts"), [(100_000, [15]), (3000, range(1, 15))])
def test_it_takes_the_passages_nearest_the_query(draft, endpoint, context_tokens, counts):
    text = "\n\n".join([FILLER] * 30 + [f"Younger defendants got lighter sentences. {FILLER}"])
    draft([discoveries(column("age"))], [text], max_fields=4, context_tokens=context_tokens)
    shown = endpoint.requests[-1].text
    assert "Younger defendants got" in shown
    assert shown.count("[...]") + 1 in counts


def test_without_the_embedding_model_it_says_so_and_merges_by_name(draft, monkeypatch):
    def unavailable(texts):
        raise InputError("No hub.")

    monkeypatch.setattr(schematiq_columns, "embed", unavailable)
    warnings, reply = [], discoveries(column("age"), column("AGE"), column("fine"), column("term"))
    assert draft([reply] * 2, warn=warnings.append).names == ["age", "fine", "term"]
    assert warnings == ["ScheMatiQ merged its columns by name alone. No hub."]


def test_an_empty_search_is_an_error(draft, endpoint):
    with pytest.raises(InputError, match="No document"):
        draft([], texts=[])
    assert not endpoint.requests
