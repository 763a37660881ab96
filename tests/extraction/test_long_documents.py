import gzip
import json
import re
from itertools import count, pairwise

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from schematize_dagster.corpus.retriever import Document
from schematize_dagster.extraction.extractor import Extractor
from schematize_dagster.extraction.merging import merge
from schematize_dagster.extraction.parts import split_into_parts
from schematize_dagster.extraction.units import units_of
from schematize_dagster.extraction.values import Value
from schematize_dagster.llm.tokens import count_tokens
from schematize_dagster.prompts.library import Prompts
from schematize_dagster.schema.loading import load_schema
from tests.support.clients import scripted_client, skip_backoff
from tests.support.reading_script import FIELDS, ReadingScript, asked, schema_of, shown_text
from tests.support.scripted import Reply

FILLER = "Sąd zważył, że żądanie powódki było częściowo zasadne 😀.\n"
_places = count()


def stated(field, value, status="found"):
    start = next(_places) if status == "found" else None
    return Value(field=field, status=status, value=value, start=start, end=start)


def merged(fields, *parts):
    return merge(units_of(schema_of(*fields))[0], parts)


@pytest.fixture
def narrow(endpoint, tmp_path):
    return Extractor(scripted_client(endpoint, tmp_path, context_tokens=3000), Prompts.load())


@given(st.text("ąż .\n😀x", min_size=1, max_size=600), st.integers(8, 200))
def test_parts_cover_the_text_and_each_fits(text, room):
    def tokens(piece):
        return len(piece.encode())

    spans = split_into_parts(text, room, tokens)
    assert (spans[0][0], spans[-1][1]) == (0, len(text))
    assert all(one[0] < other[0] <= one[1] for one, other in pairwise(spans))
    assert all(tokens(text[start:end]) <= room for start, end in spans)


@settings(max_examples=15, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.integers(0, 70), min_size=1, max_size=6), st.sampled_from([" ", "\n", "\u00a0 "])
)
def test_offsets_hold_on_polish_text_across_parts(narrow, endpoint, distances, gap):
    class Tidying(ReadingScript):
        def citations(self, name, text):
            found = super().citations(name, text)
            return [item | {"quote": " ".join(item["quote"].split())} for item in found]

    endpoint.script = Tidying(fines=r"grzywnę\s+(\d+)\s+złotych")
    quotes = [f"grzywnę{gap}{number}{gap}złotych" for number in range(len(distances))]
    text = FILLER * 100 + "".join(
        f"{FILLER * n}{q}. " for n, q in zip(distances, quotes, strict=True)
    )
    schema = schema_of({"name": "fines", "type_": "integer", "multiple": True})
    reading = narrow.read(Document("pl", text), schema)
    assert reading.read_as == "parts"
    assert [text[value.start : value.end] for value in reading.values] == quotes
    assert [value.quote for value in reading.values] == quotes


def test_one_failed_part_fails_the_values_and_is_alone_asked_again(narrow, endpoint, monkeypatch):
    skip_backoff(monkeypatch)
    document, script = Document("x", f"He was aged 19. {FILLER * 100} The end."), ReadingScript()
    endpoint.script = lambda r: Reply(status=503) if "The end." in r.text else script(r)
    assert narrow.read(document, schema_of()).values[0].status == "failed"
    endpoint.script, endpoint.requests = script, []
    assert narrow.read(document, schema_of()).stated("age") == [19]
    assert len(endpoint.requests) == 1


def test_the_value_with_most_quotes_wins_and_the_rival_is_named():
    (age,) = merged(FIELDS[:1], *([[stated("age", years)]] for years in (30, 19, 19)), [])
    assert (age.value, age.conflict) == (19, True)
    assert "`30`" in age.note


def test_a_found_value_beats_unverified_ones_and_a_tie_goes_to_the_earliest():
    guesses = [[[stated("age", 50, "unverified")]]] * 2
    (age,) = merged(FIELDS[:1], *guesses, [[stated("age", 19)]], [[stated("age", 20)]])
    assert (age.value, age.status) == (19, "found")


def test_parts_that_agree_are_no_conflict():
    (age,) = merged(FIELDS[:1], [[stated("age", 19, "unverified")]], [], [[stated("age", 19)]])
    assert (age.status, age.conflict) == ("found", False)


def test_records_join_by_name_unless_they_contradict():
    fields = [{"name": "name", "type_": "string"}, *FIELDS[:2]]
    values = merged(
        [field | {"group": "people"} for field in fields],
        [[stated("name", "A. B."), stated("age", 19)], [stated("name", "C"), stated("age", 30)]],
        [
            [stated("name", "a. b."), stated("drug", "heroin")],
            [stated("name", "C"), stated("age", 31)],
        ],
    )
    table = [[value.value for value in values if value.record == number] for number in (1, 2, 3)]
    assert table == [["A. B.", 19, "heroin"], ["C", 30, None], ["C", 31, None]]
    assert {value.record for value in values if value.conflict} == {3}


@pytest.mark.parametrize("context", [32_000, 128_000])
def test_the_longest_opinion_with_the_widest_schema(endpoint, tmp_path, shared_data, context):
    with gzip.open(shared_data / "en_supreme_court" / "documents.jsonl.gz") as lines:
        text = max((json.loads(line)["text"] for line in lines), key=len)
    schemas = map(load_schema, shared_data.glob("paper/schemas/*/*.json"))
    schema = max(schemas, key=lambda each: len(each.fields))
    assert (len(text) // 1000, len(schema.fields)) in ((390, 150), (391, 150))
    endpoint.script = ReadingScript()
    client = scripted_client(endpoint, tmp_path, context_tokens=context)
    assert Extractor(client, Prompts.load()).read(Document("x", text), schema).error is None
    seen = dict.fromkeys(schema.names, 0)
    for request in endpoint.requests:
        (cap,) = (n for key, n in request.body.items() if re.fullmatch("max_.*tokens", key))
        assert count_tokens(request.text + json.dumps(request.shape), "o200k_base") + cap <= context
        start = text.index(shown_text(request))
        for name in asked(request):
            assert start <= seen[name]
            seen[name] = start + len(shown_text(request))
    assert set(seen.values()) == {len(text)}
