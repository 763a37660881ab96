import json
import threading
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from schematize_dagster.errors import InputError, ModelError, PromptTooLong
from schematize_dagster.evaluation.coverage import score_agreement, score_schema
from schematize_dagster.evaluation.foreign_schemas import as_judged
from schematize_dagster.evaluation.judge import Judge
from schematize_dagster.evaluation.prompts import JudgePrompts, fill
from schematize_dagster.evaluation.settings import EvaluationSettings
from schematize_dagster.llm.client import Client
from schematize_dagster.schema.model import Field, Group, Schema
from tests.support.clients import scripted_client, skip_backoff
from tests.support.judge_script import judge_by_spelling, questions_in, verdict
from tests.support.scripted import Reply

SCHEMA = Schema(
    groups=(Group(name="defendants", description="One per person."),),
    fields=(
        Field(name="outcome", type_="enum", enum_values=("won", "lost"), description="Who won."),
        Field(name="years", type_="integer", group="defendants", multiple=True),
    ),
)


@pytest.fixture
def judge_with(endpoint, tmp_path):
    def build(script=judge_by_spelling, backbone=None, **settings):
        endpoint.script = script
        model = scripted_client(endpoint, tmp_path, **backbone or {})
        return Judge(model, settings=EvaluationSettings(**settings))

    return build


def test_coverage_is_the_mean_of_the_experts_shares(judge_with):
    questions = {"ann": ["outcome?", "years?", "court?", "date?"], "bob": ["Which outcome?"]}
    score = score_schema(judge_with(), SCHEMA, questions)
    assert score.coverage == (2 / 4 + 1 / 1) / 2  # Pooling the questions would give 3 / 5.
    assert score.interval.low <= 0.75 <= score.interval.high
    assert (score.field_count, score.disagreement) == (2, None)
    assert [(name, found.question) for name, found in score.uncovered] == [
        ("ann", "court?"),
        ("ann", "date?"),
    ]


def test_agreement_goes_over_all_ordered_pairs(judge_with):
    agreement = score_agreement(
        judge_with(), {"ann": ["A?", "B?", "C?", "D?"], "bob": ["B?", "E?"]}
    )
    shares = {(pair.expert, pair.covered_by): pair.coverage for pair in agreement.pairs}
    assert shares == {("ann", "bob"): 0.25, ("bob", "ann"): 0.5}
    assert (agreement.coverage, agreement.standard_deviation) == pytest.approx(
        (0.375, 0.1768), 1e-3
    )


def test_a_lone_expert_has_no_agreement_and_costs_nothing(judge_with, endpoint):
    assert score_agreement(judge_with(), {"ann": ["A?"]}).coverage is None
    assert not endpoint.requests


@pytest.mark.parametrize(
    ("said", "fields", "is_covered"),
    [
        (verdict(["invented"]), (), False),
        (verdict([], is_covered=True), (), False),
        (verdict(["invented", " OUTCOME", "outcome"]), ("outcome",), True),
        (verdict(["defendants.years"], confidence="High"), ("years",), True),
        (verdict(["outcome"], is_covered=False), ("outcome",), False),
    ],
)
def test_only_real_fields_cover_a_question(judge_with, said, fields, is_covered):
    [[found]] = judge_with(lambda request: {"question_1": said}).against_schema(SCHEMA, [["Q?"]])
    assert (found.fields, found.is_covered) == (fields, is_covered)


def test_each_question_has_a_required_entry_and_the_schema_comes_first(judge_with, endpoint):
    judge_with().against_schema(SCHEMA, [["First?", "Second,\nwrapped?"]])
    [request] = endpoint.requests
    assert request.shape["required"] == ["question_1", "question_2"]
    assert request.text.index(SCHEMA.as_text()) < request.text.index("First?")
    assert questions_in(request)["question_2"] == "Second, wrapped?"


@pytest.mark.parametrize("reply", [{"question_1": verdict()}, "No idea.", Reply(status=500)])
def test_a_failed_verdict_is_an_error(judge_with, monkeypatch, reply):
    skip_backoff(monkeypatch)
    with pytest.raises(ModelError):
        judge_with(lambda request: reply).against_schema(SCHEMA, [["A?", "B?"]])


def test_chunks_are_judged_side_by_side(judge_with, endpoint):
    all_three = threading.Barrier(3, timeout=60)

    def script(request):
        all_three.wait()
        return judge_by_spelling(request)

    questions = [f"Question {number}?" for number in range(7)]
    [verdicts] = judge_with(script, questions_per_call=3).against_schema(SCHEMA, [questions])
    assert [found.question for found in verdicts] == questions
    assert sorted(len(questions_in(request)) for request in endpoint.requests) == [2, 2, 3]


def test_chunks_shrink_to_fit_the_context(judge_with, endpoint):
    judge = judge_with(backbone={"context_tokens": 3000})
    questions = [f"outcome {number} {'very ' * 100}?" for number in range(20)]
    [verdicts] = judge.against_schema(SCHEMA, [questions])
    assert len(endpoint.requests) > 1
    assert [found.is_covered for found in verdicts] == [True] * 20
    with pytest.raises(PromptTooLong):
        judge.against_schema(SCHEMA, [["word " * 4000]])


@pytest.mark.parametrize(("votes", "is_covered"), [(3, True), (2, False)])
def test_the_majority_decides_and_a_split_is_shown(judge_with, votes, is_covered):
    split = iter([verdict(["years"], confidence="low"), verdict(), verdict(["outcome"])])

    def script(request):
        return {"question_1": next(split), "question_2": verdict(["outcome"])}

    score = score_schema(judge_with(script, votes=votes), SCHEMA, {"ann": ["A?", "B?"]})
    disputed, agreed = score.experts[0].verdicts
    assert (disputed.is_covered, disputed.votes, disputed.votes_covered) == (
        is_covered,
        votes,
        votes - 1,
    )
    assert (disputed.is_disputed, agreed.is_disputed, score.disagreement) == (True, False, 0.5)


def test_a_small_model_picks_one_field_for_one_question(judge_with, endpoint, monkeypatch):
    judge = judge_with(lambda request: {"field": "years" if "old?" in request.text else "none"})
    monkeypatch.setattr(Client, "limits", replace(judge.model.limits, small=True))
    [verdicts] = judge.against_schema(SCHEMA, [["How old?", "Which court?"]])
    assert [(found.is_covered, found.fields) for found in verdicts] == [
        (True, ("years",)),
        (False, ()),
    ]
    first, second = endpoint.requests
    assert first.shape["properties"]["field"]["enum"] == ["outcome", "years", "none"]
    assert first.text.rpartition("Question:")[0] == second.text.rpartition("Question:")[0]


def test_a_dict_is_shown_exactly_as_our_own_schema():
    assert as_judged(SCHEMA.model_dump(mode="json")).as_text() == SCHEMA.as_text()


def test_every_field_of_the_papers_schemas_reaches_the_judge(shared_data):
    paths = sorted(shared_data.glob("paper/schemas/*/*.json"))
    assert len(paths) == 15
    for path in paths:
        recorded = json.loads(path.read_text("utf-8"))
        lines = as_judged(recorded).as_text().splitlines()
        assert [line.split(" (")[0] for line in lines] == [
            f"- {f['name']}" for f in recorded["fields"]
        ]


@pytest.mark.parametrize(
    ("template", "filled"),
    [
        ('{schema} {questions} {{"a": {{"b": 1}}}}', 'S Q {"a": {"b": 1}}'),
        ('{schema} {questions} {"a": {"b": 1}}', 'S Q {"a": {"b": 1}}'),
        ("{ {schema} {other} {0} {questions}", "{ S {other} {0} Q"),
        ("{schema} {questions} {schema.upper}", "S Q {schema.upper}"),
    ],
)
def test_a_prompts_other_braces_are_kept(template, filled):
    assert fill(template, schema="S", questions="Q") == filled


BRACES = st.lists(st.sampled_from(["{", "}", "{schema}", "{questions}", "\\1", "a"])).map("".join)


@given(BRACES, BRACES, st.sampled_from(["", " {"]))
def test_what_is_filled_in_is_never_read_as_a_template(schema, questions, end):
    filled = fill("{schema}|{questions}" + end, schema=schema, questions=questions)
    assert filled == f"{schema}|{questions}{end}"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("schema_evaluator_prompt: Only {schema}", "has no {questions}"),
        ("schema_prompt: x", "Did you mean"),
    ],
)
def test_a_faulty_override_names_its_file(tmp_path, text, complaint):
    (tmp_path / "eval").mkdir()
    (tmp_path / "eval" / "schema_evaluator.yaml").write_text(text)
    with pytest.raises(InputError, match=r"schema_evaluator\.yaml") as raised:
        JudgePrompts.load(tmp_path)
    assert complaint in str(raised.value)
