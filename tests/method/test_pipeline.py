import pytest

from schematize_dagster.errors import InputError, ModelError
from schematize_dagster.method.pdh import ask_clarifying_questions
from schematize_dagster.method.summary import summarize
from schematize_dagster.prompts.library import Prompts
from tests.support.clients import scripted_client, skip_backoff
from tests.support.method_script import MethodScript, edit, field
from tests.support.shelf import Shelf
from tests.support.studies import REQUEST


def stages(design):
    return " ".join(round_.stage for round_ in design.rounds)


def test_a_satisfied_model_stops_each_loop_at_its_minimum(design, endpoint):
    assert stages(design(MethodScript())) == "cbr cbr dgr dgr"
    assert len(endpoint.requests) == 10


def test_a_model_that_is_never_satisfied_stops_at_the_maximum(design, endpoint):
    result = design(MethodScript(satisfied=False))
    assert stages(result) == "cbr cbr cbr dgr dgr dgr dgr"
    assert len(endpoint.requests) == 15
    assert len({trial.reading.document_id for trial in result.trials}) == 4
    assert result.changes[0].edit.describe() in summarize(result)


def test_fewer_rounds_reuse_the_calls_of_more_but_for_the_last_mending(design, endpoint):
    design(MethodScript(satisfied=False))
    endpoint.requests.clear()
    design(MethodScript(satisfied=False), cbr_rounds=(1, 3), dgr_rounds=(1, 2))
    (mending,) = endpoint.requests
    assert "This is the last round" in mending.text


def test_without_pdh_the_answers_reach_no_prompt(design, endpoint):
    design(MethodScript(), pdh=False)
    assert not any("First instance" in request.text for request in endpoint.requests)


def test_a_model_that_removes_everything_takes_at_most_a_fifth(design):
    fields = [field(f"fact_{number}") for number in range(20)]

    class Wrecker(MethodScript):
        def review(self, request):
            return {
                "findings": ["All bad."],
                "edits": [edit("remove", [f["name"]]) for f in fields],
            }

    result = design(Wrecker(fields=fields))
    assert [len(round_.result.fields) for round_ in result.rounds] == [16] * 7


def test_dgr_removes_no_field(design):
    class Remover(MethodScript):
        def review(self, request):
            return {"findings": [], "edits": [edit("remove", ["penalty"])]}

    result = design(Remover(), cbr_rounds=(0, 0))
    assert "penalty" in result.current.names


@pytest.mark.parametrize("off", ["cbr_rounds", "dgr_rounds"])
def test_a_change_of_description_alone_keeps_the_categories(design, off):
    class Describer(MethodScript):
        def review(self, request):
            reworded = field("outcome", "enum", "The verdict.")
            return {"findings": [], "edits": [edit("change", ["outcome"], [reworded])]}

    outcome = design(Describer(), **{off: (0, 0)}).current.find("outcome")
    assert outcome.as_line() == "- outcome (enum: convicted | acquitted) The verdict."


def test_repeated_names_and_an_overlong_draft_are_cut_to_three_quarters(design):
    fields = [field("Same Name"), field("same_name"), *(field(f"f{n}") for n in range(30))]
    assert design(MethodScript(fields=fields), max_fields=4).draft.names == [
        "same_name",
        "f0",
        "f1",
    ]


def test_an_empty_draft_is_an_error_and_is_not_cached(design, monkeypatch):
    skip_backoff(monkeypatch)
    with pytest.raises(ModelError):
        design(MethodScript(fields=[]))
    assert len(design(MethodScript()).draft.fields) == 5


class OffTopic(MethodScript):
    def __init__(self, count):
        super().__init__(satisfied=False)
        self.left = count

    def trial_values(self, request):
        self.left -= 1
        return super().trial_values(request) | {"relevant": self.left < 0}


def test_an_off_topic_document_is_replaced_within_the_call_bound(design, endpoint):
    result = design(OffTopic(1))
    assert [trial.relevant for trial in result.rounds_of("dgr")[0].trials] == [False, True]
    assert len(endpoint.requests) == 16
    assert result.warnings == ()


def test_only_off_topic_documents_give_a_warning_and_no_edit(design):
    result = design(OffTopic(99))
    assert "not grounded" in result.warnings[0]
    assert result.current == result.rounds_of("cbr")[-1].result


def test_no_hits_is_an_error_and_too_few_a_warning(design):
    with pytest.raises(InputError, match="No document in the corpus matches"):
        design(MethodScript(), Shelf(0))
    assert "only 1 document" in design(MethodScript(), Shelf(1)).warnings[0]


def test_a_trial_checks_its_quotes_and_tells_the_reviewer(design, endpoint):
    class Quoter(MethodScript):
        def trial_values(self, request):
            return super().trial_values(request) | {
                "outcome": [{"quote": "was convicted of a drug offence", "value": "convicted"}],
                "penalty": [{"quote": "a fine of a million", "value": "a fine"}],
            }

    values = design(Quoter()).trials[0].reading.values
    statuses = {value.field: value.status for value in values}
    assert (statuses["outcome"], statuses["penalty"]) == ("found", "unverified")
    assert statuses["judgment_date"] == "not_stated"
    assert 'penalty = a fine "a fine of a million" [unverified]' in endpoint.requests[-1].text


def test_a_blank_answer_accepts_the_suggestion(endpoint, tmp_path):
    endpoint.script = MethodScript()
    asked = ask_clarifying_questions(scripted_client(endpoint, tmp_path), Prompts.load(), REQUEST)
    answers = [turn.answer for turn in asked.answered([" ", "Mine."]).turns]
    assert answers[:3] == ["Suggestion 1.", "Mine.", "Suggestion 3."]
