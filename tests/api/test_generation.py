import pytest

from schematize_dagster.api.generation import generate_schema
from schematize_dagster.errors import InputError
from schematize_dagster.llm.settings import BackboneSettings
from tests.support.method_script import DRAFTED_FIELDS, MethodScript
from tests.support.studies import REQUEST, backbone, judgments, write_corpus


@pytest.fixture
def llm(endpoint):
    endpoint.script = MethodScript()
    return BackboneSettings(**backbone(endpoint))


def steps(endpoint):
    return {request.reply_type: request for request in endpoint.requests}


def test_from_a_request_a_model_and_a_corpus_to_a_schema(llm, endpoint, tmp_path):
    write_corpus(tmp_path, judgments())

    def answer(question, suggestion):
        return "Only adults." if question == "Question 1?" else ""

    schema = generate_schema(REQUEST, llm, tmp_path / "corpus.jsonl", answer=answer)
    assert schema.names == [field["name"] for field in DRAFTED_FIELDS]
    assert (
        " ".join(steps(endpoint)) == "Questions Brief Shortlist Draft Outlooks Review TrialValues"
    )
    assert "A: Only adults.\n\nQ: Question 2?\nA: Suggestion 2." in steps(endpoint)["Brief"].text


def test_a_dialogue_is_replayed_and_no_corpus_means_no_dgr(llm, endpoint, tmp_path):
    options = {"dialogue": [("Which years?", "Since 2020.")], "cache_folder": tmp_path}
    assert len(generate_schema(REQUEST, llm, max_fields=4, **options).fields) == 3
    assert list(steps(endpoint)) == ["Brief", "Draft", "Outlooks", "Review"]
    assert "Since 2020." in steps(endpoint)["Brief"].text
    calls = len(endpoint.requests)
    generate_schema(REQUEST, llm, max_fields=4, **options)
    assert len(endpoint.requests) == calls
    generate_schema(REQUEST, llm, max_fields=4, repeat=1, **options)
    assert len(endpoint.requests) == 2 * calls


def test_thin_grounding_is_a_warning(llm, tmp_path):
    write_corpus(tmp_path, judgments(1))
    with pytest.warns(UserWarning, match="only 1 document"):
        generate_schema(REQUEST, llm, str(tmp_path / "corpus.jsonl"), pdh=False)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"request": " "}, "`request` is missing"),
        ({"max_field": 9}, "Did you mean `max_fields`"),
        ({"dgr_rounds": (1, 2)}, "Give a `retriever`"),
        ({"domain": "art"}, "domain"),
        ({"retriever": "no/such/folder"}, "no/such/folder"),
    ],
)
def test_a_wrong_argument_is_refused_before_any_call(llm, endpoint, arguments, complaint):
    with pytest.raises(InputError, match=complaint):
        generate_schema(**{"request": REQUEST, "llm": llm} | arguments)
    assert not endpoint.requests
