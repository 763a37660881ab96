"""What keeps an edit exact: the form's rules, and the job's guards."""

import json
import random
from types import SimpleNamespace

import pytest
from starlette.datastructures import ImmutableMultiDict

from schematize_dagster.assets.revisions import FieldConfig
from schematize_dagster.errors import InputError, Overtaken
from schematize_dagster.method import revising
from schematize_dagster.results.chosen_schema import choose_schema
from schematize_dagster.schema.loading import parse_schema
from schematize_dagster.schema.model import Category, Field, Group, Schema
from schematize_dagster.schema.revisions import apply_revisions
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.folder import STUDY_VARIABLE, Study
from schematize_dagster.study.revisions import read_revisions, write_revisions
from schematize_dagster.workbench.pages.codebook_difference import marked
from schematize_dagster.workbench.pages.codebook_form import attributes_from, inputs_of
from schematize_dagster.workflows.revise import Wish, revise_codebook
from tests.support.deployment import Deployment
from tests.support.method_script import field
from tests.support.studies import REQUEST, make_study, write_yaml

CELL = Cell("drugs", "default")
BITS = ['"', "'", "#", "6.10", "01", ";", ":", " = ", "=", "\n", " ", "żó", "no", "null", "😀", "-"]
FIELDS = (
    Field(name="a", type_="enum", description="A.", when_silent="y", level="ordinal", group="g",
          enum_values=("x", "y"), categories=(Category(value="x", code="01", definition="X: x"),)),
    Field(name="b", type_="float", description="B.", minimum=0, maximum=2.125, when_silent=0),
    Field(name="c", type_="string", description="C.\r\nc", enum_values=("e",), when_silent="6.10"),
    Field(name="d", type_="boolean", description="D.", when_silent=False, basis="assessment"),
)  # fmt: skip
SCHEMA = Schema(fields=FIELDS, groups=(Group(name="g", description="G."),))


def text(draw):
    return "".join(draw.choices(BITS, k=draw.randint(1, 6))).strip() or "z"


def edited(old, **changes):
    """Through the form, the job's config, a revision and the schema's file."""
    given = inputs_of(old) | changes
    rows = [
        zip(("code", "category", "definition"), row, strict=True) for row in given.pop("categories")
    ]
    pairs = [(name, "yes" if v is True else v) for name, v in given.items() if v is not False]
    form = [*pairs, *(pair for row in rows for pair in row), ("was", json.dumps(inputs_of(old)))]
    config = FieldConfig(**attributes_from(ImmutableMultiDict(form), is_new=False))
    revision = revising.edit_field(SCHEMA, old.name, config.attributes())
    result = apply_revisions(SCHEMA, [revision]).result
    return parse_schema(result.model_dump(mode="json")).fields[FIELDS.index(old)]


@pytest.mark.parametrize("old", FIELDS, ids=lambda each: each.name)
def test_editing_one_attribute_alters_no_other(old):
    draw = random.Random(1)
    changes = [{"multiple": True}, {"group": "h"}, {"name": "Żółć #1"}, {"level": "nominal"}]
    for change in [*changes, *({"description": text(draw)} for _ in range(20))]:
        assert edited(old, **change) == old.model_copy(update=change)
    assert edited(old, when_silent="") == old.model_copy(update={"when_silent": None})


def test_categories_are_saved_as_typed():
    draw = random.Random(2)
    for _ in range(300):
        code = draw.choice(["", text(draw).replace("\n", "")])
        rows = [[code, text(draw), draw.choice(["", text(draw)])], ["", "y", ""]]
        assert inputs_of(edited(FIELDS[0], categories=rows)) == inputs_of(FIELDS[0]) | {
            "categories": rows
        }


def test_an_edit_with_a_taken_name_is_refused_whole():
    with pytest.raises(InputError, match="used twice"):
        edited(FIELDS[1], name="C", description="New.")


def test_marked_words_give_back_both_texts():
    draw = random.Random(3)
    for old, new in ((text(draw), text(draw)) for _ in range(300)):
        pieces = marked(old, new)
        assert "".join(words for kind, words in pieces if kind != "del") == new
        # The spaces after a word that stays are those of the new text.
        before = "".join(words for kind, words in pieces if kind != "ins")
        assert before.replace(" ", "") == old.replace(" ", "")


@pytest.fixture
def study(tmp_path, endpoint, monkeypatch):
    monkeypatch.setenv(STUDY_VARIABLE, str(tmp_path))
    write_yaml(tmp_path / "codebooks/drugs.yaml", {"fields": [field(name) for name in "abc"]})
    problem = {"request": REQUEST, "schema": "codebooks/drugs.yaml"}
    return make_study(tmp_path, endpoint, {"drugs": problem})


def test_the_launchpad_refuses_an_outdated_tab_and_an_empty_launch(study):
    site = Deployment(study)
    filled = site.definitions.resolve_job_def("revise").get_run_config_for_partition_key
    tab = filled("default|drugs")["ops"]["revised_schema"]["config"]
    assert "fill in one of `request`" in str(site.run("revise", CELL, revised_schema=tab))
    assert site.run("revise", CELL, revised_schema=tab | {"remove": "a"}) is None

    refusal = site.run("revise", CELL, revised_schema=tab | {"undo": True})
    now = filled("default|drugs")["ops"]["revised_schema"]["config"]["seen"]
    assert isinstance(refusal, Overtaken) and f"`seen: {now}`" in str(refusal)
    assert choose_schema(Study(study), CELL).schema.names == ["b", "c"]


def test_revisions_edited_while_the_model_answers_are_kept(study, monkeypatch):
    folder = Study(study)
    schema = choose_schema(folder, CELL).schema
    theirs = revising.remove_field(schema, "a")

    def answer_slowly(*_):
        write_revisions(folder, "drugs", [theirs])
        return revising.remove_field(schema, "b")

    monkeypatch.setattr(revising, "revise_in_words", answer_slowly)
    work = SimpleNamespace(study=folder, backbone=str, progress=print, progress_of=lambda _: print)
    with pytest.raises(Overtaken):
        revise_codebook(work, CELL, Wish("Remove b."))
    assert read_revisions(folder, "drugs") == (theirs,)
