"""Silence, assessments, ranges, definitions and instructions, as drafted and edited."""

import random

import pytest

from schematize_dagster.errors import InputError
from schematize_dagster.evaluation.foreign_schemas import as_judged
from schematize_dagster.llm.profile import HOSTED, SMALL
from schematize_dagster.llm.reply_format import reply_format
from schematize_dagster.method.replies import draft_reply, review_reply
from schematize_dagster.method.revising import add_field, edit_field, set_instructions
from schematize_dagster.schema.edits import KEPT_KEYS, EditRules, apply_edits
from schematize_dagster.schema.model import Category, Field, Schema
from schematize_dagster.schema.revisions import Revision, apply_revisions
from tests.support.method_script import edit, field

AFFIRM = Category(value="affirm", code=1, definition="It stands.")
SCHEMA = Schema(
    instructions="Skip dissents.",
    fields=(
        Field(name="raised", type_="boolean", when_silent=False),
        Field(name="harm", type_="integer", basis="assessment", minimum=0, maximum=5),
        Field(name="outcome", type_="enum", categories=(AFFIRM, "none"), when_silent="none"),
    ),
)


def reviewed(*edits, schema=SCHEMA, profile=HOSTED, additive=False, **more):
    reply = review_reply(profile).model_validate({"findings": [], "edits": list(edits), **more})
    return apply_edits(schema, reply.as_edits(schema), EditRules(additive=additive))


def change(name, type_, **more):
    return edit("change", [name], [field(name, type_, **more)])


def revised(revision, schema=SCHEMA):
    stored = Revision.model_validate_json(revision.model_dump_json())
    return apply_revisions(schema, [stored]).result


def keys(of):
    return of.model_dump(include=set(KEPT_KEYS))


@pytest.mark.parametrize(
    ("type_", "written", "kept"),
    [
        ("boolean", {"when_silent": "false"}, {"when_silent": False}),
        ("boolean", {"when_silent": False, "range": "0..1"}, {"when_silent": False}),
        ("integer", {"when_silent": "0", "range": "0.."}, {"when_silent": 0, "minimum": 0}),
        ("integer", {"when_silent": "0", "range": "1-5"}, {"minimum": 1, "maximum": 5}),
        ("float", {"range": "-1.5 to 1.5"}, {"minimum": -1.5, "maximum": 1.5}),
        ("string", {"when_silent": "not stated", "basis": "assessment"}, {"basis": "assessment"}),
        ("date", {"when_silent": "none", "range": None}, {}),
        (
            "enum",
            {
                "enum_values": ["a", "none"],
                "when_silent": "None",
                "definitions": [{"value": v, "definition": "So."} for v in ("A", "unlisted")],
            },
            {"when_silent": "none", "categories": ({"value": "a", "definition": "So."},)},
        ),
    ],
)
def test_a_draft_keeps_the_keys_that_fit(type_, written, kept):
    reply = {"groups": [], "fields": [field("x", type_, **written)]}
    assert keys(draft_reply(HOSTED, 9).model_validate(reply).fields[0].as_field()) == kept


def test_changes_that_do_not_mention_a_key_keep_it():
    chance = random.Random(13)
    for _ in range(60):
        olds = chance.choices(SCHEMA.fields, k=3)
        edits = [
            change(old.name, old.type_, description=f"New {n}.", group=chance.choice(["", "g"]))
            for n, old in enumerate(olds)
        ]
        profile, additive = chance.choice([HOSTED, SMALL]), chance.random() < 0.5
        result, changes = reviewed(*edits, profile=profile, additive=additive)
        assert not any(each.dropped for each in changes)
        assert list(map(keys, result.fields)) == list(map(keys, SCHEMA.fields))
        assert result.instructions == SCHEMA.instructions


def test_a_reviewer_sets_and_clears_keys():
    result, _ = reviewed(
        change("raised", "boolean", when_silent="-"),
        change("harm", "integer", basis="quote", range="1.."),
        change("outcome", "enum", definitions=[{"value": "affirm", "definition": "Upheld."}]),
        instructions="Count dissents.",
    )
    assert list(map(keys, result.fields[:2])) == [{}, {"minimum": 1}]
    assert result.fields[2].categories == (Category(value="affirm", code=1, definition="Upheld."),)
    assert result.instructions == "Count dissents."
    assert reviewed(instructions="-")[0].instructions == ""
    assert reviewed(instructions=SCHEMA.instructions) == (SCHEMA, [])


def test_a_trials_new_category_leaves_the_old_ones_their_keys():
    result, _ = reviewed(change("outcome", "enum", enum_values=["remand"]), additive=True)
    assert result.fields[2].enum_values == ("affirm", "remand", "none")
    assert keys(result.fields[2]) == keys(SCHEMA.fields[2])


def test_a_change_that_silence_no_longer_fits_is_refused():
    result, (refused,) = reviewed(change("outcome", "integer"))
    assert result == SCHEMA
    assert "`when_silent` of `outcome` must be" in refused.dropped
    with pytest.raises(InputError, match="`when_silent` of `raised`"):
        edit_field(SCHEMA, "raised", {"type_": "string"})


@pytest.mark.parametrize(
    ("name", "attributes", "kept"),
    [
        ("raised", {"description": "New."}, {"when_silent": False}),
        ("raised", {"when_silent": "yes"}, {"when_silent": True}),
        ("raised", {"when_silent": ""}, {}),
        ("harm", {"basis": "", "minimum": "", "maximum": "10"}, {"maximum": 10}),
        ("harm", {"type_": "string"}, {"basis": "assessment"}),
        ("outcome", {"enum_values": ["reverse", "none"]}, {"when_silent": "none"}),
        ("outcome", {"categories": ""}, {"when_silent": "none"}),
        (
            "outcome",
            {"categories": [{"value": "affirm", "code": "2"}, "other"], "when_silent": ""},
            {"categories": ({"value": "affirm", "code": 2},)},
        ),
    ],
)
def test_a_user_edits_keys_as_text(name, attributes, kept):
    assert keys(revised(edit_field(SCHEMA, name, attributes)).find(name)) == kept


def test_a_user_adds_a_field_and_sets_instructions():
    added = revised(add_field(SCHEMA, "x", {"categories": [AFFIRM], "when_silent": "1"})).find("x")
    assert (added.type_, added.enum_values, added.when_silent) == ("enum", ("affirm",), "affirm")
    assert revised(set_instructions(SCHEMA, " Be strict. ")).instructions == "Be strict."
    assert revised(set_instructions(SCHEMA, "")).instructions == ""
    with pytest.raises(InputError, match="changes nothing"):
        set_instructions(SCHEMA, SCHEMA.instructions)


def test_formats_are_small_and_a_small_models_lack_the_keys():
    for profile in (HOSTED, SMALL):
        for reply_type in (draft_reply(profile, 80), review_reply(profile)):
            text = reply_format(reply_type).schema_json
            assert len(text) < 2000
            assert "anyOf" not in text
            assert ("when_silent" in text) == ("instructions" in text) == (profile is HOSTED)


def test_the_judge_sees_definitions_and_ranges_of_a_plain_dict_too():
    text = as_judged(SCHEMA.model_dump(mode="json")).as_text()
    assert text == SCHEMA.as_text()
    assert "from 0 to 5" in text
    assert "affirm = It stands." in text
