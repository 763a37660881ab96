"""What a review is told, what it is offered, and what its changes do to categories."""

import random

import pytest

from schematize_dagster.corpus.retriever import Document
from schematize_dagster.llm.profile import HOSTED
from schematize_dagster.method.replies import review_reply
from schematize_dagster.schema.edits import EditRules, apply_edits
from schematize_dagster.schema.model import Category, Field, Schema
from tests.support.method_script import MethodScript, edit, field
from tests.support.shelf import Shelf

FINE = Category(value="fine", code=1, definition="Money to pay.")
SCHEMA = Schema(
    fields=(
        Field(
            name="penalty", type_="enum", categories=(FINE, "prison", "other"), when_silent="fine"
        ),
    )
)
BOTH_LOOPS = pytest.mark.parametrize("additive", [False, True])


def changed(listed=(), reworded=(), additive=False, schema=SCHEMA):
    change = edit("change", ["penalty"], [field("penalty", "enum", enum_values=list(listed))])
    change["reworded"] = [{"old": old, "new": new} for old, new in reworded]
    reply = review_reply(HOSTED).model_validate({"findings": [], "edits": [change]})
    result, (logged,) = apply_edits(schema, reply.as_edits(schema), EditRules(additive=additive))
    return result.fields[0], logged.dropped


def reviews(endpoint):
    return [request for request in endpoint.requests if request.reply_type == "Review"]


@BOTH_LOOPS
def test_a_change_adds_its_categories_before_other(additive):
    penalty, _ = changed(["probation"], additive=additive)
    assert penalty.enum_values == ("fine", "prison", "probation", "other")


@BOTH_LOOPS
def test_a_reworded_category_keeps_its_place_code_definition_and_silence(additive):
    penalty, _ = changed(reworded=[("Fine", "fine or costs")], additive=additive)
    assert penalty.enum_values == ("fine or costs", "prison", "other")
    assert penalty.categories[0] == FINE.model_copy(update={"value": "fine or costs"})
    assert penalty.when_silent == "fine or costs"


def test_only_cbr_can_take_a_category_away():
    assert changed(reworded=[("prison", "-")])[0].enum_values == ("fine", "other")
    for new in ("-", "fine"):
        penalty, cause = changed(reworded=[("prison", new)], additive=True)
        assert (penalty, cause) == (SCHEMA.fields[0], "a trial on documents removes no category")


def test_a_rewording_of_no_category_is_dropped_with_its_cause():
    assert changed(reworded=[("exile", "banishment")])[1] == "`penalty` has no category `exile`"


def test_changes_in_dgr_never_lose_a_category_or_move_other():
    words = ["fine", "Prison", "other", "Other", "ban", "labour", "caution", "-", ""]
    chance = random.Random(0)
    for _ in range(60):
        schema = SCHEMA
        for _ in range(4):
            before = schema.fields[0].enum_values
            reworded = [(chance.choice(before[:-1]), chance.choice(words))][: chance.randrange(2)]
            listed = chance.sample(words[:-2], chance.randrange(4))
            penalty, _ = changed(listed, reworded, additive=True, schema=schema)
            assert len({value.casefold() for value in penalty.enum_values}) >= len(before)
            assert penalty.enum_values[-1].casefold() == "other"
            assert penalty.when_silent == penalty.category_named(str(penalty.when_silent))
            schema = Schema(fields=(penalty,))


def test_the_format_offers_only_the_edits_that_are_allowed(design, endpoint):
    design(MethodScript(satisfied=False), cbr_rounds=(1, 1), dgr_rounds=(3, 3), max_fields=8)
    offered = [
        set(request.shape["$defs"]["ProposedEdit"]["properties"]["action"]["enum"])
        for request in reviews(endpoint)
    ]
    always, growing = {"change", "rename"}, {"add", "split"}
    assert offered == [always | growing | {"merge", "remove"}, *[always | growing] * 2, always]


def test_the_mending_call_has_the_researchers_words_what_recurs_and_its_round(design, endpoint):
    class Repeater(MethodScript):
        def trial_values(self, request):
            return super().trial_values(request) | {"misfits": ["penalty holds one of two."]}

    design(Repeater(), cbr_rounds=(0, 0), dgr_rounds=(2, 2))
    first, last = (request.text for request in reviews(endpoint))
    assert all("First instance." in text and "read whole" in text for text in (first, last))
    for fact in ("in several documents: penalty (2).", "In round 1, this did", "the last round"):
        assert (fact in first, fact in last) == (False, True)


def test_the_mending_call_is_told_where_text_was_cut(design, endpoint):
    long = Document("long", "The court weighed the drug sentence. " * 40_000)
    design(MethodScript(), Shelf(held=[long]), cbr_rounds=(0, 0))
    assert "only passages were read" in reviews(endpoint)[0].text
