"""Which documents DGR reads, and how much of them."""

import random

import pytest

from schematize_dagster.corpus.retriever import Document
from tests.support.method_script import MethodScript, excerpts_in
from tests.support.scripted import Reply
from tests.support.shelf import Shelf


def shelf_of(*texts, **columns):
    return Shelf(
        held=[
            Document(
                f"d{n}", f"Case {n}. {text}", {key: column[n] for key, column in columns.items()}
            )
            for n, text in enumerate(texts)
        ]
    )


def read(design):
    return [trial.reading.document_id for trial in design.trials]


class Shortlister(MethodScript):
    """A document's text says what use it is."""

    def shortlist(self, request):
        uses = (
            "none" if "tax" in text else "part" if "costs only" in text else "full"
            for text in excerpts_in(request)
        )
        return {"documents": [{"number": n, "use": use} for n, use in enumerate(uses, 1)]}


def test_a_document_off_the_topic_is_never_read_with_the_fields(design):
    shelf = shelf_of("A tax.", "A tax.", "On costs only.", "A drug sentence.", "A tax.")
    assert read(design(Shortlister(), shelf)) == ["d3", "d2"]


def test_a_corpus_off_the_topic_costs_no_trial_and_gives_a_warning(design, endpoint):
    result = design(Shortlister(), shelf_of(*["A tax."] * 40))
    assert result.trials == []
    assert "not grounded" in result.warnings[0]
    assert [request.reply_type for request in endpoint.requests].count("Shortlist") == 2


def test_the_documents_spread_over_years_and_courts(design):
    # The best hits all come from one month and one court.
    dates = ["2014-06-01"] * 17 + ["2005-01-09", "2022-03-04", "2014-06-30"]
    courts = ["Białystok"] * 19 + ["Łódź"]
    shelf = shelf_of(*["A drug sentence."] * 20, date=dates, court=courts)
    assert {"d17", "d18", "d19"} < set(read(design(MethodScript(satisfied=False), shelf)))


@pytest.mark.parametrize(("sought", "found"), [("exclusion orders", "d4"), ("curfews", "d6")])
def test_the_next_document_should_fill_the_untested_fields(design, endpoint, sought, found):
    class Seeker(MethodScript):
        def review(self, request):
            return super().review(request) | {"look_for": [sought]}

    measures = ["fine", "prison", "caution", "probation", "exclusion", "community", "curfew"]
    shelf = shelf_of(*(f"For the drugs, the court made a {each} order." for each in measures))
    assert read(design(Seeker(), shelf))[1] == found
    assert any("Untested fields" in r.text and "is_suspended." in r.text for r in endpoint.requests)


def test_a_long_document_is_read_whole_where_the_context_allows(design):
    text = "The court weighed the drug sentence. " * 1500
    result = design(MethodScript(), shelf_of(text, text + "Again."))
    assert len(text) > 50_000
    assert [trial.reading.read_as for trial in result.trials] == ["whole", "whole"]


def test_a_shortlist_that_the_provider_refuses_leaves_the_choice_to_the_trials(design):
    class Refuser(MethodScript):
        def shortlist(self, request):
            return Reply("", finish_reason="content_filter")

    result = design(Refuser())
    assert (len(result.trials), result.warnings) == (2, ())


def test_a_cell_never_takes_more_than_seventeen_calls(design, endpoint):
    class Unlucky(Shortlister):
        def trial_values(self, request):
            return super().trial_values(request) | {"relevant": chance.random() < 0.7}

    counts = []
    for seed in range(8):
        chance = random.Random(seed)
        texts = chance.choices(["A drug sentence.", "A tax."], [1, seed], k=40)
        endpoint.requests.clear()
        design(Unlucky(satisfied=False), shelf_of(*texts), repeat=seed)
        counts.append(len(endpoint.requests))
    # The seventeenth asks the clarifying questions.
    assert max(counts) == 16
