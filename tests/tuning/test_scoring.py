from dataclasses import dataclass
from datetime import date
from enum import Enum
from typing import NamedTuple

import pydantic
import pytest

from schematize_dagster.errors import InputError
from schematize_dagster.extraction.values import Reading, Value
from schematize_dagster.schema.loading import parse_schema
from schematize_dagster.tuning.accuracy import compare, model_field_accuracy
from schematize_dagster.tuning.outputs import as_output
from schematize_dagster.tuning.scoring import EvaluationContext, MetricResult, Scorers

SCHEMA = parse_schema(
    {
        "fields": [
            {"name": "outcome", "type_": "enum", "enum_values": ["won", "lost"]},
            {"name": "decided", "type_": "date"},
            {"name": "grounds", "type_": "string", "multiple": True},
            {"name": "costs", "type_": "integer"},
            {"name": "party", "type_": "string", "group": "parties"},
            {"name": "age", "type_": "integer", "group": "parties"},
        ]
    }
)
DAY = date(2020, 1, 2)


def found(field, value, record=None):
    return Value(field=field, status="found", value=value, quote=f"it says {value}", record=record)


READING = Reading(
    document_id="1",
    values=(
        found("outcome", "won"),
        found("decided", "2020-01-02"),
        found("grounds", "bias"),
        found("grounds", "delay"),
        Value(field="costs", status="not_stated"),
        found("party", "Ann", 1),
        found("age", 30, 1),
        found("party", "Bo", 2),
        found("age", 40, 2),
    ),
)


class Outcome(Enum):
    WON = "won"
    LOST = "lost"


class Party(pydantic.BaseModel):
    party: str
    age: int


class AsModel(pydantic.BaseModel):
    result: Outcome = pydantic.Field(alias="outcome")
    decided: date
    parties: list[Party]


@dataclass(frozen=True)
class AsDataclass:
    outcome: Outcome
    grounds: list[str]
    costs: int | None


class AsTuple(NamedTuple):
    outcome: str
    age: list[int]


class StrictModel(pydantic.BaseModel):
    costs: int


@dataclass(frozen=True)
class StrictDataclass:
    costs: int | None

    def __post_init__(self):
        assert self.costs > 0


def context_for(expected, reading=READING):
    output = as_output(reading, SCHEMA, expected)
    return EvaluationContext(inputs="", output=output, expected_output=expected, reading=reading)


@pytest.mark.parametrize(
    "expected",
    [
        AsModel(
            outcome="won",
            decided=DAY,
            parties=[Party(party="Ann", age=30), Party(party="Bo", age=40)],
        ),
        AsDataclass(Outcome.WON, ["bias", "delay"], None),
        AsTuple("won", [30, 40]),
        {"decided": DAY, "costs": None},
        {"parties": [{"party": "Ann"}, {"party": "Bo"}]},
    ],
)
def test_the_output_has_the_type_of_the_expected_one(expected):
    context = context_for(expected)

    assert type(context.output) is type(expected)
    assert context.output == expected
    assert model_field_accuracy(context) == MetricResult(1, None, {"wrong_fields": []})


@pytest.mark.parametrize("expected", [StrictModel(costs=5), StrictDataclass(5)])
def test_a_reading_that_breaks_the_types_rules_is_still_scored(expected):
    context = context_for(expected)

    assert type(context.output) is type(expected)
    assert (context.output.costs, expected.costs) == (None, 5)
    assert model_field_accuracy(context).score == 0


def test_a_schema_of_one_field_may_have_a_bare_output():
    schema = SCHEMA.with_fields([SCHEMA.fields[0]])

    assert as_output(READING, schema, Outcome.LOST) is Outcome.WON


@pytest.mark.parametrize("expected", [{"age": [30, 40]}, {"age": [{"age": 30}, {"age": 40}]}])
def test_a_group_may_have_the_name_of_its_field(expected):
    schema = parse_schema({"fields": [{"name": "age", "type_": "integer", "group": "age"}]})

    assert as_output(READING, schema, expected) == expected


def test_feedback_names_the_wrong_fields_and_their_quotes():
    expected = {"outcome": "lost", "grounds": ["Delay", "bias"], "costs": 5, "decided": DAY}
    result = model_field_accuracy(context_for(expected))

    assert result.score == 0.5
    assert result.side_info == {"wrong_fields": ["outcome", "costs"]}
    assert result.feedback.splitlines() == [
        'outcome: read "won" from "it says won"; expected "lost".',
        "costs: read nothing (not stated); expected 5.",
    ]


def test_in_a_group_only_the_misread_field_is_blamed():
    expected = {"parties": [{"party": "Bo", "age": 41}, {"party": "Ann", "age": 30}]}

    assert [compared.wrong_fields for compared in compare(context_for(expected))] == [{"age"}]


def test_a_failed_value_is_wrong_even_where_nothing_is_expected():
    failed = Reading(document_id="1", values=(Value(field="costs", status="failed"),))

    assert model_field_accuracy(context_for({"costs": None}, failed)).score == 0


def test_the_default_scorer_works_on_a_context_made_by_hand():
    context = EvaluationContext(
        inputs="", output=AsTuple("won", [1]), expected_output={"outcome": "lost", "age": [1]}
    )

    assert model_field_accuracy(context).score == 0.5


@pytest.mark.parametrize(
    ("returned", "score", "names"),
    [
        (0.25, 0.25, ["lambda"]),
        (True, 1, ["lambda"]),
        (MetricResult(0.5, "Too long."), 0.5, ["lambda"]),
        ({"precision": 1, "recall": MetricResult(0.5)}, 0.75, ["precision", "recall"]),
        ({"score": 0.2, "length": 90}, 0.2, ["score", "length"]),
    ],
)
def test_a_scorer_may_return_a_number_a_mapping_or_a_result(returned, score, names):
    marks = Scorers(lambda context: returned).mark(context_for(None))

    assert (marks.score, list(marks.metrics)) == (score, names)


def test_evaluators_are_reported_and_do_not_change_the_score():
    marks = Scorers(lambda context: 0.5, [lambda context: 0, lambda context: 1]).mark(None)

    assert marks.score == 0.5
    assert [metric.score for metric in marks.metrics.values()] == [0.5, 0, 1]


@pytest.mark.parametrize("returned", [None, "0.5", float("nan"), {}, {"a": None}])
def test_anything_else_from_a_scorer_is_refused(returned):
    with pytest.raises(InputError, match="The scorer `lambda`"):
        Scorers(lambda context: returned).mark(context_for(None))
