import pytest
from hypothesis import given
from hypothesis import strategies as st

from schematize_dagster.schema.drafts import FieldDraft, build_schema
from schematize_dagster.schema.edits import Edit, EditRules, apply_edits
from schematize_dagster.schema.model import Field, Schema


def text(name, **more):
    return Field(name=name, type_="string", **more)


def enum(name, *values):
    return Field(name=name, type_="enum", enum_values=values)


SCHEMA = Schema(
    fields=(text("court"), text("penalty"), enum("outcome", "won"), text("judge", locked=True))
)


def edited(action, targets=(), fields=(), **rules):
    edit = Edit(action=action, targets=targets, fields=fields)
    schema, (change,) = apply_edits(SCHEMA, [edit], EditRules(**rules))
    return schema, change.dropped


@pytest.mark.parametrize(
    ("action", "targets", "new", "names"),
    [
        ("add", [], ["age"], "court penalty outcome judge age"),
        ("rename", ["Court"], ["forum"], "forum penalty outcome judge"),
        ("split", ["penalty"], ["kind", "length"], "court kind length outcome judge"),
        ("merge", ["outcome", "court"], ["result"], "penalty result judge"),
        ("remove", ["penalty"], [], "court outcome judge"),
    ],
)
def test_an_edit_puts_its_fields_in_the_place_of_its_targets(action, targets, new, names):
    schema, dropped = edited(action, targets, [text(name) for name in new])
    assert (schema.names, dropped) == (names.split(), None)


def test_a_rename_keeps_the_definition_and_a_change_keeps_the_name():
    assert edited("rename", ["outcome"], [text("result")])[0].fields[2] == enum("result", "won")
    assert edited("change", ["court"], [enum("x", "high")])[0].fields[0] == enum("court", "high")


@pytest.mark.parametrize(
    ("action", "targets", "new", "rules", "cause"),
    [
        ("remove", ["nothing"], [], {}, "there is no field `nothing`"),
        ("remove", ["judge"], [], {}, "`judge` is locked"),
        ("add", [], ["COURT"], {}, "used twice"),
        ("split", ["penalty"], ["kind"], {}, "two or more new fields"),
        ("merge", ["court", "court"], ["both"], {}, "two or more targets"),
        ("change", ["court"], ["court"], {}, "changes nothing"),
        ("add", [], ["age"], {"max_fields": 4}, "budget of 4"),
        ("remove", ["court"], [], {"max_lost": 0}, "a fifth"),
        ("merge", ["court", "penalty"], ["both"], {"additive": True}, "removes no field"),
    ],
)
def test_a_bad_edit_is_dropped_with_its_cause(action, targets, new, rules, cause):
    schema, dropped = edited(action, targets, [text(name) for name in new], **rules)
    assert schema == SCHEMA
    assert cause in dropped


def test_an_edit_from_a_trial_loses_no_category():
    schema, _ = edited("change", ["outcome"], [enum("outcome", "lost")], additive=True)
    assert schema.find("outcome").enum_values == ("won", "lost")


def test_the_same_name_in_two_groups_is_two_fields():
    drafts = [
        FieldDraft(name="Amount", description="", type_="float", group=group)
        for group in ("claim", "award", "award")
    ]
    assert build_schema(drafts, max_fields=9).names == ["amount", "award_amount"]


names = st.sampled_from([*SCHEMA.names, "Court", "a", "b", "record", ""]) | st.text(max_size=80)
drafts = st.builds(
    FieldDraft,
    name=names,
    type_=st.sampled_from(["string", "enum", "boolean"]),
    enum_values=st.lists(st.sampled_from(["x", "X", " ", "y"])),
    multiple=st.booleans(),
    group=names,
)
edits = st.builds(
    Edit,
    action=st.sampled_from(["add", "change", "rename", "merge", "split", "remove"]),
    targets=st.lists(st.sampled_from([*SCHEMA.names, "a", "b"]), max_size=3),
    fields=st.lists(drafts.map(FieldDraft.as_field), max_size=3),
)


@given(st.lists(edits, max_size=12))
def test_no_list_of_edits_breaks_the_rules(proposed):
    schema, changes = apply_edits(SCHEMA, proposed, EditRules(max_fields=6, max_lost=1))
    assert [change.edit for change in changes] == proposed
    assert 3 <= len(schema.fields) <= 6
    assert schema.find("judge") == SCHEMA.find("judge")
    assert Schema.model_validate_json(schema.model_dump_json()) == schema


@given(st.lists(drafts, min_size=1, max_size=12))
def test_any_draft_becomes_a_valid_schema_within_its_budget(proposed):
    schema = build_schema(proposed, max_fields=5)
    assert 1 <= len(set(schema.names)) == len(schema.fields) <= 5
