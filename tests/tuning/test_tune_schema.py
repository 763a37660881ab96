"""The public function, with the caller's own types."""

from dataclasses import dataclass

import pytest
from pydantic import BaseModel

from schematize_dagster import DataSplit, Example, MetricResult, tune_schema
from schematize_dagster.errors import InputError
from schematize_dagster.llm.settings import BackboneSettings
from tests.support.tuning_script import (
    CLEAR,
    COSTS,
    OUTCOME,
    SCHEMA,
    TuningScript,
    appeals,
    examples,
    is_rewrite,
)


@dataclass
class Appeal:
    court: str
    body: str


class Coding(BaseModel):
    outcome: str
    costs: int


@pytest.fixture
def llm(endpoint):
    endpoint.script = TuningScript()
    return BackboneSettings(model="openai/reader", api_base=endpoint.url)


def test_own_types_reach_the_scorer_and_the_evaluators(llm, endpoint):
    typed = [
        Example[Appeal, Coding, dict](
            name=row["id"],
            inputs=Appeal("High Court", row["text"]),
            expected_output=Coding(**row),
            metadata={"coder": "kept from the model"},
        )
        for row in appeals(12)
    ]
    seen = []

    def same_outcome(context):
        seen.append(context)
        return float(context.output.outcome == context.expected_output.outcome)

    def house_rule(context):
        return MetricResult(0.5, feedback="Mind the order.", side_info={"rule": 7})

    result = tune_schema(
        {"fields": [OUTCOME, COSTS]},
        llm,
        DataSplit.partition(typed),
        scorer=same_outcome,
        evaluators=[house_rule],
    )

    assert result.tuned_schema.fields[0].description == CLEAR
    assert (result.test.after, result.test.metrics["house_rule"].after) == (1, 0.5)
    assert {(type(c.inputs), type(c.output), type(c.metadata)) for c in seen} == {
        (Appeal, Coding, dict)
    }
    assert all(context.duration > 0 and context.name in context.inputs.body for context in seen)
    rewrite = next(filter(is_rewrite, endpoint.requests)).text
    assert "Mind the order." in rewrite and '{"rule": 7}' in rewrite
    assert not any("kept from the model" in request.text for request in endpoint.requests)


def test_separate_sequences_and_another_reflecting_model(llm, endpoint):
    given = examples(8)
    reflector = llm.model_copy(update={"model": "openai/thinker"})
    result = tune_schema(
        SCHEMA, llm, train=given[:4], validation=given[4:], reflection_llm=reflector
    )

    assert (result.verdict, result.test, result.validation.after) == ("untested", None, 1)
    assert {(r.body["model"], is_rewrite(r)) for r in endpoint.requests} == {
        ("reader", False),
        ("thinker", True),
    }


def test_a_scorer_needs_no_expected_output_and_no_scale(llm):
    unlabelled = [Example(inputs=row["text"]) for row in appeals(12)]

    def is_consistent(context):
        return 100 if f"it is {context.output['outcome']}" in context.inputs else 10

    split = DataSplit.partition(unlabelled)
    result = tune_schema({"fields": [OUTCOME]}, llm, split, scorer=is_consistent, patience=1)

    assert result.test.after == 100


def test_a_cache_folder_makes_a_second_search_free(llm, endpoint, tmp_path):
    split = DataSplit.partition(examples(8))
    first = tune_schema(SCHEMA, llm, split, cache_folder=tmp_path)

    assert tune_schema(SCHEMA, llm, split, cache_folder=tmp_path) == first
    assert len(endpoint.requests) == first.calls > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"train": examples(4)}, "Give either"),
        ({"split": examples(8)}, "Give either"),
        ({"split": DataSplit.partition(examples(8)), "test": []}, "Give either"),
        ({"train": examples(4), "validation": examples(4)}, "the same id or text"),
        ({"train": ["text"], "validation": []}, "is not an example"),
        ({"split": DataSplit.partition(examples(8)), "max_calls": -1}, "max_calls"),
        ({"split": DataSplit.partition(examples(8)), "scorer": "f1"}, "is no scorer"),
        ({"split": DataSplit.partition(Example(inputs=t) for t in "abcdefgh")}, "no expected"),
    ],
)
def test_wrong_arguments_say_what_to_give(llm, endpoint, arguments, message):
    with pytest.raises(InputError, match=message):
        tune_schema(SCHEMA, llm, **arguments)

    assert not endpoint.requests
