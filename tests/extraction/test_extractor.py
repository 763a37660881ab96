import json

import jsonschema
import pytest

from schematize_dagster.corpus.retriever import Document
from schematize_dagster.errors import BudgetReached, ModelError
from schematize_dagster.extraction.extractor import Extractor
from schematize_dagster.prompts.library import Prompts
from schematize_dagster.schema.loading import load_schema
from tests.support.clients import scripted_client, skip_backoff
from tests.support.reading_script import FIELDS, ReadingScript, asked, cite, schema_of, shown_text
from tests.support.scripted import Reply, fill

TEXT = "Żółć. The defendant, aged 19, was convicted of an offence involving heroin."
DOCUMENT = Document("0002", TEXT)


@pytest.fixture
def extractor(endpoint, tmp_path):
    def build(**settings):
        client = scripted_client(endpoint, tmp_path, **settings)
        return Extractor(client, Prompts.load(), client.store.values)

    endpoint.script = ReadingScript()
    return build


def statuses(reading):
    return {value.field: value.status for value in reading.values}


def many_fields(count, **more):
    return [{"name": f"fact_{n}", "type_": "string"} | more for n in range(count)]


def test_the_four_statuses_are_kept_apart(extractor, endpoint):
    endpoint.script = lambda request: {
        "age": [cite("aged  19", 19)],
        "drug": [cite("an offence involving cocaine", "cocaine")],
        "months": [cite("was convicted", "a few")],
        "court": [],
    }
    schema = schema_of(*FIELDS, {"name": "court", "type_": "string"})
    age, drug, months, court = extractor().read(DOCUMENT, schema).values
    assert (age.status, age.value, age.quote) == ("found", 19, TEXT[age.start : age.end])
    assert (drug.status, drug.value, drug.start) == ("unverified", "cocaine", None)
    assert (months.status, months.value) == ("failed", None)
    assert "`a few`" in months.note
    assert court.status == "not_stated"
    assert len(endpoint.requests) == 1


def test_loose_replies_are_understood(extractor, endpoint):
    endpoint.script = lambda request: {
        "age": cite("aged 19", "19"),
        "drug": "heroin",
        "months": None,
    }
    reading = extractor().read(DOCUMENT, schema_of())
    assert statuses(reading) == {"age": "found", "drug": "unverified", "months": "not_stated"}


def test_a_skipped_field_is_asked_for_again_rather_than_taken_as_unstated(extractor, endpoint):
    replies = iter([{"age": []}, {"age": [], "drug": [cite("heroin", "heroin")], "months": []}])
    endpoint.script = lambda request: next(replies)
    assert extractor().read(DOCUMENT, schema_of()).stated("drug") == ["heroin"]


def test_only_added_and_edited_fields_are_paid_for(extractor, endpoint):
    first = extractor().read(DOCUMENT, schema_of())
    locked_and_reordered = schema_of(*(field | {"locked": True} for field in reversed(FIELDS)))
    assert set(extractor().read(DOCUMENT, locked_and_reordered).values) == set(first.values)
    edited = FIELDS[0] | {"description": "Age at the offence."}
    extractor().read(DOCUMENT, schema_of(edited, *FIELDS[1:], *many_fields(1)))
    assert list(map(asked, endpoint.requests)) == [["age", "drug", "months"], ["age", "fact_0"]]


def test_another_text_or_model_is_read_afresh(extractor, endpoint):
    extractor().read(DOCUMENT, schema_of())
    assert extractor().read(Document("0002", "Aged, aged 70."), schema_of()).stated("age") == [70]
    extractor(model="openai/other").read(DOCUMENT, schema_of())
    assert len(endpoint.requests) == 3


def test_a_failed_call_is_marked_and_never_stored(extractor, endpoint, monkeypatch):
    skip_backoff(monkeypatch)
    endpoint.script = lambda request: Reply("overloaded", status=503)
    failed = extractor().read(DOCUMENT, schema_of())
    assert set(statuses(failed).values()) == {"failed"}
    assert failed.error
    with pytest.raises(ModelError):
        extractor().trial(DOCUMENT, schema_of(), "drugs", ["drugs"])
    endpoint.script = ReadingScript()
    assert extractor().read(DOCUMENT, schema_of()).stated("age") == [19]


def test_the_budget_passes_through(extractor):
    priced = extractor(input_usd_per_million=1, output_usd_per_million=1, budget_usd=1e-6)
    with pytest.raises(BudgetReached):
        priced.read(DOCUMENT, schema_of())


def test_an_empty_document_fails_without_a_call(extractor, endpoint):
    reading = extractor().read(Document("scan", " \n"), schema_of())
    assert set(statuses(reading).values()) == {"failed"}
    assert not endpoint.requests


def test_a_group_gives_numbered_records(extractor, endpoint):
    endpoint.script = lambda request: {
        "people": [
            {"age": [cite("aged 19", 19)], "drug": []},
            {"age": [], "drug": []},
            {"age": [], "drug": [cite("heroin", "heroin")]},
        ]
    }
    schema = schema_of(*(field | {"group": "people"} for field in FIELDS[:2]))
    values = extractor().read(DOCUMENT, schema).values
    assert [(v.record, v.value) for v in values] == [(1, 19), (1, None), (2, None), (2, "heroin")]


def test_a_full_list_says_that_there_may_be_more(extractor, endpoint):
    endpoint.script = lambda request: {"fact_0": [cite("heroin", f"{n}") for n in range(50)]}
    values = extractor().read(DOCUMENT, schema_of(*many_fields(1, multiple=True))).values
    assert len(values) == 50
    assert "may hold more" in values[0].note


def test_any_name_can_be_a_field_or_a_group(extractor, endpoint):
    names = ["_a", "model_config", "relevant", "title", "properties", "wiek (lata)", "shape", "at"]
    fields = [{"name": name, "type_": "string"} for name in names]
    schema = schema_of(*fields, {"name": "member", "type_": "string", "group": "title"})
    endpoint.script = lambda request: fill(request.shape) | {"relevant": [cite("heroin", "yes")]}
    trial = extractor().trial(DOCUMENT, schema, "drugs", ["drugs"])
    assert list(statuses(trial.reading)) == [*names, "member"]
    assert trial.reading.stated("relevant") == ["yes"]
    assert trial.relevant is True


@pytest.mark.parametrize(("padding", "read_as"), [(4000, "whole"), (20_000, "passages")])
def test_a_trial_of_80_fields_on_a_long_document_is_one_call(extractor, endpoint, padding, read_as):
    text = "Nothing of note. " * padding + TEXT + " Nothing of note." * padding
    remarks = {"relevant": True, "relevance_reason": "Drugs.", "misfits": ["Two drugs.", ""]}
    endpoint.script = lambda request: ReadingScript().values(request) | remarks
    schema = schema_of(*FIELDS, *many_fields(77))
    trial = extractor().trial(Document("long", text), schema, "drug offences", ["heroin"])
    (request,) = endpoint.requests
    assert (shown_text(request) == text) == (read_as == "whole")
    assert (trial.reading.read_as, trial.misfits) == (read_as, ("Two drugs.",))
    assert trial.reading.values[0].start == text.index("aged 19")


def test_formats_stay_within_providers_limits(extractor, endpoint):
    fields = [
        {"name": f"kind_{n}", "type_": "enum", "enum_values": [f"{n}_{k}" for k in range(30)]}
        for n in range(150)
    ]
    endpoint.script = lambda request: fill(request.shape) | {"kind_79": [cite("heroin", "79_3")]}
    reading = extractor().read(DOCUMENT, schema_of(*fields))
    assert [len(asked(request)) for request in endpoint.requests] == [80, 70]
    for request in endpoint.requests:
        jsonschema.Draft202012Validator.check_schema(request.shape)
        assert "anyOf" not in json.dumps(request.shape)
        assert request.shape["required"] == [*asked(request), "doubts"]
        inline = [
            part["items"]
            for part in map(request.shape["properties"].get, asked(request))
            if "items" in part
        ]
        assert 900 < sum(len(item["properties"]["value"]["enum"]) for item in inline) <= 1000
    assert reading.stated("kind_79") == ["79_3"]


def test_a_field_that_fills_the_context_fails_alone(extractor):
    huge = {"name": "huge", "type_": "string", "description": "word " * 5000}
    reading = extractor(context_tokens=4096).read(DOCUMENT, schema_of(FIELDS[0], huge))
    assert statuses(reading) == {"age": "found", "huge": "failed"}
    assert "`huge` leaves no room" in reading.error


def test_the_papers_schemas_can_be_read_with(extractor, shared_data):
    reader = extractor()
    for path in sorted(shared_data.glob("paper/schemas/*/*.json")):
        schema = load_schema(path)
        reading = reader.read(DOCUMENT, schema)
        assert (list(statuses(reading)), reading.error) == (schema.names, None)
