"""CBR's questions, which the drafter never sees."""

from schematize_dagster.method.outlooks import SHARES, share_for
from tests.support.method_script import MethodScript


def asked(endpoint, reply_type):
    return [request for request in endpoint.requests if request.reply_type == reply_type]


def test_those_who_write_them_see_the_researchers_words_and_nothing_else(design, endpoint):
    result = design(MethodScript())
    (writing,) = asked(endpoint, "Outlooks")
    assert "First instance." in writing.text
    unseen = [*result.brief.questions, result.brief.problem, "defendant_age"]
    assert [text for text in unseen if text in writing.text] == []
    (drafting,) = asked(endpoint, "Draft")
    assert not any(question in drafting.text for question in result.held_back)


def test_each_review_gets_a_fresh_share_with_every_outlook_in_it(design, endpoint):
    result = design(MethodScript(satisfied=False), dgr_rounds=(0, 0))
    for request, letter in zip(asked(endpoint, "Review"), "abc", strict=True):
        shown = [question for question in result.held_back if question in request.text]
        assert shown == [
            f"Would the {who} doubt {letter}?" for who in ("specialist", "scholar", "referee")
        ]


def test_the_shares_hold_each_question_once():
    for count in range(70):
        questions = tuple(map(str, range(count)))
        assert sum((share_for(questions, n) for n in range(1, SHARES + 3)), ()) == questions


def test_a_round_records_what_had_no_answer_and_ignores_numbers_that_name_nothing(design):
    class Gaps(MethodScript):
        def review(self, request):
            return super().review(request) | {"unanswerable": [2, 0, 9]}

    first = design(Gaps(), dgr_rounds=(0, 0)).rounds[0]
    assert first.unanswerable == ("Would the scholar doubt a?",)


def test_without_cbr_none_are_paid_for(design, endpoint):
    assert design(MethodScript(), cbr_rounds=(0, 0)).held_back == ()
    assert asked(endpoint, "Outlooks") == []
