from concurrent.futures import ThreadPoolExecutor
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from schematize_dagster.errors import InputError, Overtaken
from schematize_dagster.files.yaml_editing import with_value
from schematize_dagster.findings.specification import Analysis
from schematize_dagster.method.pdh import Turn
from schematize_dagster.study.editing import (
    add_analyses,
    editing,
    replace_analysis,
    save_dialogue,
    save_request,
    save_schema_file,
    set_values,
)
from schematize_dagster.study.folder import Study
from schematize_dagster.study.settings import StudySettings
from tests.support.studies import write_yaml


def test_changes_made_at_once_are_all_kept(tmp_path):
    write_yaml(path := tmp_path / "problems" / "p.yaml", {"request": "Why?"})

    def add(number):
        add_analyses(path, [Analysis(name=f"a{number}", outcome="won")])

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(add, range(8)))
    with editing(tmp_path):
        add(8)
    assert len(Study(tmp_path).problem("p").analyses) == 9


AWKWARD = st.text("ab ż:#'\"-|>.,{\\\n\r\t\u00a0\x85\u2028\ufeff😀", max_size=150)


@given(st.lists(AWKWARD, max_size=3), AWKWARD)
def test_answers_read_back_as_given_whatever_is_saved_next(tmp_path_factory, answers, request):
    root = tmp_path_factory.mktemp("study")
    (path := root / "problems" / "p.yaml").parent.mkdir()
    path.write_text("# Mine\nuser_input: >\n  Why?\n\n# Its field\ndomain: tax\n")
    turns = tuple(Turn(question=answer[::-1], answer=answer) for answer in answers)
    save_dialogue(path, turns)
    save_request(path, f"<{request}>")
    save_schema_file(path, "mine.yaml")
    problem = Study(root).problem("p")
    assert (problem.dialogue, problem.request_text) == (turns, f"<{request}>")
    assert path.read_text().startswith("# Mine\n") and "\n# Its field\n" in path.read_text()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a:\n  b: 1  # one\n", "a:\n  b: x  # one\n"),
        ("A:\n  b:\n  c: 2", "A:\n  b: x\n  c: 2\n"),
        (
            "a:\n    c:\n    - 2 # two\n\n# Next\nd: 3\n",
            "a:\n    c:\n    - 2 # two\n    b: x\n\n# Next\nd: 3\n",
        ),
        ("a: {c: 2,}\n", "a: {c: 2, b: x,}\n"),
        ("{a: {}}\n", "{a: {b: x}}\n"),
        ("a: short\n", "a: {b: x}\n"),
        ("---\nc: |\n  text\n...\n", "---\nc: |\n  text\na: {b: x}\n...\n"),
    ],
)
def test_a_value_is_set_where_it_stands(before, after):
    assert with_value(before, ("a", "b"), "x") == after


def test_a_change_that_an_anchor_would_spread_is_refused(tmp_path):
    text = "backbones:\n  one: &same {model: a/b}\n  two: *same\n"
    (path := tmp_path / "schematize.yaml").write_text(text)
    with pytest.raises(InputError, match="other values would change"):
        set_values(path, StudySettings, {("backbones", "two", "model"): "c/d"})
    assert path.read_text() == text


@pytest.mark.parametrize(
    "listed",
    [
        "analyses: [{name: a, outcome: x}, {name: b, outcome: y}, {name: c, outcome: z}]  # mine\n",
        "analyses:  # mine\n  - {name: a, outcome: x}\n  - {name: b, outcome: y}\n",
        "Analyses:\n- name: a\n  outcome: x\n  predictors:\n  - p\n  - q-r\n# mine\n"
        "-\n  name: b\n  outcome: y\n",
        "analyses:\n  # mine\n  - name: a\n    outcome: 'x - y'",
    ],
)
def test_an_analysis_is_replaced_or_removed_and_the_rest_is_kept(tmp_path, listed):
    (path := tmp_path / "problems" / "p.yaml").parent.mkdir()
    new = Analysis(name="ż", outcome="it's #1", equals=("6.10", "no", "a: b"))
    for text in (f"request: Why?\n{listed}", f"{listed}\nrequest: Why?\n"):
        path.write_text(text)
        before = Study(tmp_path).problem("p").analyses
        for (place, old), instead in product(enumerate(before), [(), (new,)]):
            path.write_text(text)
            replace_analysis(path, old, *instead or [None])
            after = Study(tmp_path).problem("p").analyses
            assert after == (*before[:place], *instead, *before[place + 1 :])
            assert "# mine" in path.read_text()
            with pytest.raises(Overtaken):
                replace_analysis(path, old, None)
