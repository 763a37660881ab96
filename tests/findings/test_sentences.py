import math

import pytest

from schematize_dagster.findings.estimates import Estimate
from schematize_dagster.findings.sentences import shown_numbers, shown_odds_ratio
from tests.support.plain_findings import finding

LOW, MIDDLE, HIGH = (0.2, 0.1, 0.3), (0.35, 0.25, 0.45), (0.5, 0.4, 0.6)
UP, DOWN, UNCLEAR = (2.0, 1.0, 3.0), (-2.0, -3.5, -0.5), (0.5, -1.0, 2.0)
BASIS = "The correction rests on 600 coded documents, of the table's 6,000."


def test_a_share_says_whether_it_is_corrected_and_whom_it_describes():
    share = "`won` is yes in an estimated 20.0% of documents (95% interval 10.0% to 30.0%)."
    assert finding({"won": LOW}).sentence == f"Corrected for the model's errors, {share} {BASIS}"
    assert finding({"won": LOW}, uncorrected=True, unstated=1).sentence == (
        f"By the model's values alone, uncorrected for its errors, {share} "
        "Documents that lack a value are left out."
    )
    assert finding({}).sentence == "There is no estimate."


@pytest.mark.parametrize(
    ("outcome", "equals", "words"),
    [
        ("won", False, "`won` is no in an"),
        ("posture", "summary", "`posture` is `summary` in an"),
        ("charges", "theft", "`charges` includes `theft` in an"),
        ("charges", "a`b", "`charges` includes `` a`b `` in an"),
        ("expert", None, "`expert` is yes for at least one record in an"),
        ("award", None, "the mean of `award` is an estimated 0.20 ("),
        ("hours", None, "the mean of each document's average `hours` is"),
        ("filed", None, "the mean year of `filed` is"),
        ("heard", None, "the mean year of the earliest `heard` is"),
    ],
)
def test_each_kind_of_outcome_is_named(outcome, equals, words):
    assert words in finding({outcome: LOW}, outcome=outcome, equals=equals).sentence


@pytest.mark.parametrize(
    ("predictor", "term", "words"),
    [
        ("jury", None, "in documents where `jury` is yes than in the others"),
        ("charges=theft", None, "in documents where `charges` includes `theft` than in the others"),
        ("tags=tort", None, "in documents where `tags` has the value `tort` than in the others"),
        ("posture", "posture=summary", "where `posture` is `summary` than where it is `trial`"),
        ("award", None, "with each further unit of `award`"),
        ("hours", None, "with each further unit of a document's average `hours`"),
        ("year", None, "with each later year"),
        ("filed", None, "with each later year of `filed`"),
        ("heard", None, "with each later year of the earliest `heard`"),
    ],
)
def test_each_kind_of_predictor_says_what_it_compares(predictor, term, words):
    terms = {"intercept": UP, term or predictor: UP}
    assert finding(terms, predictors=predictor, references={"posture": "trial"}).sentence == (
        f"Corrected for the model's errors, the odds that `won` is yes are higher {words}, with an "
        f"odds ratio of 7.39 (95% interval 2.72 to 20). {BASIS} These are associations, which need "
        "not be causes."
    )


def test_a_lower_mean_is_lower_by_a_positive_amount():
    terms = {"intercept": UP, "year": UP, "jury": DOWN, "won": UNCLEAR}
    said = finding(terms, outcome="award", predictors=["year", "jury", "won"]).sentence
    assert "with the other predictors held fixed, the mean of `award` is higher with" in said
    assert (
        "lower in documents where `jury` is yes than in the others, "
        "by 2.0 (95% interval 0.5 to 3.5)." in said
    )
    assert "No association is clear for `won`, which does not prove that there is none." in said


def test_nothing_clear_is_not_called_no_association():
    said = finding({"intercept": UP, "jury": UNCLEAR}, predictors="jury").sentence
    assert "no clear association of `jury` with the odds that `won` is yes. That does not" in said
    assert "no predictor varies" in finding({"intercept": UP}, predictors="court").sentence


def test_many_terms_make_a_short_sentence_that_warns_of_chance():
    terms = {f"court={number}": UP for number in range(99)}
    said = finding(terms, predictors="court", references={"court": "x"}).sentence
    assert said.count("odds ratio") == 5 and "`court=9` and 89 more" in said
    assert "some may look clear by chance" in said
    assert (
        "extremes of 99"
        in finding(dict.fromkeys(terms, LOW) | {"court=0": HIGH}, by="court").sentence
    )


def test_a_range_never_mixes_corrected_and_uncorrected_figures():
    terms = {"a": HIGH, "b": LOW, "c": MIDDLE, "rare": (0.9, 0.8, 1)}
    said = finding(terms, uncorrected=["rare"], by="court").sentence
    assert "ranges from 20.0% (95% interval 10.0% to 30.0%) where `court` is `b` to 50.0%" in said
    assert "leaves out `rare`, for which there is only an uncorrected figure" in said
    assert "rests on 450 coded documents" in said and "90.0%" not in said
    assert "says nothing of its cause" in said and "overlap" not in said


def test_two_categories_are_compared():
    said = finding({"no": MIDDLE, "yes": LOW}, by="charges=theft").sentence
    assert ") with `charges=theft`, and to 35.0%" in said and ") without `charges=theft`." in said
    assert "do not by themselves show a difference" in said


def test_a_trend_tells_of_a_peak_between_its_ends():
    said = finding({"2019": LOW, "2020": HIGH, "2022": MIDDLE}, by="filed").sentence
    assert ") in 2019, and to 35.0%" in said and "lowest in 2019 and highest in 2020" in said
    assert "The years are those of `filed`" in said
    steady = finding({"2019": LOW, "2020": MIDDLE, "2022": HIGH}, by="year").sentence
    assert "lowest" not in steady and "The years" not in steady


@pytest.mark.parametrize(
    ("kind", "numbers", "shown"),
    [
        ("share", (0.9996, 0.99, 1), ("99.96%", "99.0%", "100.0%")),
        ("share", (0.0002, 0, 0.01), ("0.02%", "0.0%", "1.0%")),
        ("mean", (2019.44, 2018.9, 2020.1), ("2019.4", "2018.9", "2020.1")),
        ("mean", (12345.6, 9000, 15000), ("12,346", "9,000", "15,000")),
        ("linear", (2, 0.004, 4), ("2.0", "0.004", "4.0")),
        ("odds", (0.02, 0.001, 300), ("0.02", "0.001", "300")),
        ("odds", (1.5, 1.001, 2.2), ("1.50", "1.001", "2.20")),
        ("odds", (1, 1e-90, 1e90), ("1.00", "under 0.000001", "over 1,000,000")),
    ],
)
def test_rounding_never_hides_a_difference(kind, numbers, shown):
    value, low, high = map(math.log, numbers) if kind == "odds" else numbers
    row = Estimate(method="corrected", term="x", estimate=value, low=low, high=high, documents=9)
    assert (shown_odds_ratio(row) if kind == "odds" else shown_numbers(row, kind)) == shown
