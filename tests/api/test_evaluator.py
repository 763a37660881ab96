import asyncio
import json

import pytest
import yaml
from langchain_core.language_models import BaseChatModel, FakeListChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_tool

from schematize_dagster.api.evaluator import SchemaEvaluator
from schematize_dagster.errors import InputError, ModelError
from schematize_dagster.llm import langchain
from schematize_dagster.llm.settings import BackboneSettings
from schematize_dagster.resources.llm import LLMResource
from schematize_dagster.settings import PROMPTS_PATH
from tests.support.judge_script import judge_by_spelling, verdict
from tests.support.studies import backbone, make_study

SCHEMA = {
    "fields": [
        {"name": "document_id", "type_": "string", "enum_name": None, "enum_values": None},
        {"name": "outcome", "type_": "enum", "enum_values": [], "description": "Who won."},
    ]
}
QUESTIONS = ["What was the outcome?", "Which court?"]
REPLY = {"question_1": verdict(["outcome"]), "question_2": verdict()}


@pytest.fixture
def llm(endpoint):
    endpoint.script = judge_by_spelling
    return BackboneSettings(**backbone(endpoint))


def covered(evaluator):
    return [found.is_covered for found in evaluator.evaluate_all(QUESTIONS, SCHEMA).values()]


def test_the_documented_interface(llm, endpoint):
    said = [verdict(["outcome"], confidence=level) for level in ("high", "high", "medium", "low")]
    endpoint.script = lambda request: dict(
        zip(request.shape["required"], [*said, verdict()], strict=True)
    )
    bundled = yaml.safe_load((PROMPTS_PATH / "eval" / "schema_evaluator.yaml").read_text("utf-8"))
    evaluator = SchemaEvaluator(llm, bundled["schema_evaluator_prompt"], max_retries=3)
    assert evaluator.evaluate_schema(schema=SCHEMA, questions=list("abcde")).model_dump() == {
        "total_questions": 5,
        "covered_questions": 4,
        "high_confidence_coverage": 2,
        "medium_confidence_coverage": 1,
        "low_confidence_coverage": 1,
    }
    third = evaluator.evaluate_all(questions=list("abcde"), schema=SCHEMA)["question_3"]
    assert (third.is_covered, third.confidence, third.fields) == (True, "medium", ("outcome",))


def test_both_kinds_of_method_work_inside_a_running_loop(llm):
    evaluator = SchemaEvaluator(llm)

    async def notebook():
        blocking = evaluator.evaluate_schema(SCHEMA, QUESTIONS)
        awaited, detail = await asyncio.gather(
            evaluator.aevaluate_schema(schema=SCHEMA, questions=QUESTIONS),
            evaluator.aevaluate_all(questions=QUESTIONS, schema=SCHEMA),
        )
        return blocking.covered_questions, awaited.covered_questions, list(detail)

    assert asyncio.run(notebook()) == (1, 1, ["question_1", "question_2"])


def test_no_questions_and_no_fields_make_no_call(llm, endpoint):
    evaluator = SchemaEvaluator(llm)
    assert evaluator.evaluate_all([], SCHEMA) == {}
    assert evaluator.evaluate_schema(SCHEMA, []).total_questions == 0
    assert evaluator.evaluate_schema({"fields": []}, QUESTIONS).covered_questions == 0
    assert not endpoint.requests


def test_500_questions_get_500_verdicts_in_order(llm, endpoint):
    questions = [f"{n}: {'outcome' if n % 3 == 0 else 'court'}?" for n in range(500)]
    verdicts = SchemaEvaluator(llm).evaluate_all(questions, SCHEMA)
    assert list(verdicts) == [f"question_{n + 1}" for n in range(500)]
    assert [found.is_covered for found in verdicts.values()] == [n % 3 == 0 for n in range(500)]
    assert len(endpoint.requests) == 25


def test_braces_do_no_harm(llm, endpoint):
    schema = {"fields": [{"name": "{x}", "description": "As {questions}, {{ y }} or {"}]}
    evaluator = SchemaEvaluator(llm, 'Mine: {"a": {"b": 1}}\n{schema}\n{questions}')
    assert evaluator.evaluate_schema(schema, ["Is {x} in {schema}} {0}?"]).covered_questions == 1
    assert endpoint.requests[0].text.endswith(
        'Mine: {"a": {"b": 1}}\n- {x} (string) As {questions}, {{ y }} or {\n'
        "question_1: Is {x} in {schema}} {0}?"
    )


def test_a_litellm_name_with_a_lasting_cache(llm, endpoint, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_BASE", endpoint.url)
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    for _ in range(2):
        assert covered(SchemaEvaluator("openai/scripted", cache_folder=tmp_path)) == [True, False]
    assert len(endpoint.requests) == 1


def test_a_resource_gives_its_studys_judge(llm, endpoint, tmp_path):
    backbones = {name: backbone(endpoint, name) for name in ("first", "second")}
    study = make_study(tmp_path, endpoint, backbones=backbones, judge="second")
    assert covered(SchemaEvaluator(LLMResource(study=str(study)))) == [True, False]
    assert endpoint.requests[0].body["model"] == "second"


@pytest.mark.parametrize("max_retries", [0, 2])
def test_retries_end_in_an_error(llm, endpoint, max_retries):
    endpoint.script = lambda request: "No idea."
    with pytest.raises(ModelError):
        covered(SchemaEvaluator(llm, max_retries=max_retries))
    assert len(endpoint.requests) == max_retries + 1


class ToolCallingChat(BaseChatModel):
    """Has structured output the way that LangChain's providers do."""

    _llm_type = "tool-calling"

    def bind_tools(self, tools, **options):
        return self.bind(tool=convert_to_openai_tool(tools[0])["function"])

    def _generate(self, messages, tool, **options):
        assert tool["parameters"]["required"] == list(REPLY)
        assert QUESTIONS[1] in messages[-1].content
        message = AIMessage("", tool_calls=[{"name": tool["name"], "args": REPLY, "id": "1"}])
        return ChatResult(generations=[ChatGeneration(message=message)])


def test_a_langchain_model_with_structured_output():
    assert covered(SchemaEvaluator(ToolCallingChat())) == [True, False]


def test_a_langchain_model_that_only_writes_text(monkeypatch):
    monkeypatch.setattr(langchain, "FIRST_WAIT_S", 0)
    replies = ["No idea.", f"```json\n{json.dumps(REPLY)}\n```"]
    assert covered(SchemaEvaluator(FakeListChatModel(responses=replies))) == [True, False]
    with pytest.raises(ModelError, match="1 attempt"):
        covered(SchemaEvaluator(FakeListChatModel(responses=replies), max_retries=0))


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda llm: SchemaEvaluator(llm, "Only {questions}"), "has no {schema}"),
        (lambda llm: SchemaEvaluator(llm, votes=0), "votes"),
        (lambda llm: covered(SchemaEvaluator(3)), "LiteLLM model name"),
        (lambda llm: SchemaEvaluator(llm).evaluate_all("Who?", SCHEMA), "list of strings"),
        (lambda llm: SchemaEvaluator(llm).evaluate_all(SCHEMA, QUESTIONS), "list of strings"),
        (lambda llm: SchemaEvaluator(llm).evaluate_all(["Who?", None], SCHEMA), "Question 2"),
        (lambda llm: SchemaEvaluator(llm).evaluate_all(["Who?"], {}), "list of fields"),
        (lambda llm: SchemaEvaluator(llm).evaluate_all(["Who?"], {"fields": [{}]}), "no `name`"),
    ],
)
def test_a_wrong_argument_is_refused_before_any_call(llm, endpoint, call, complaint):
    with pytest.raises(InputError, match=complaint):
        call(llm)
    assert not endpoint.requests
