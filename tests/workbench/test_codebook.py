"""The codebook's pages, through their real forms and jobs."""

import io
import shutil

import openpyxl
import pytest

from schematize_dagster.results.chosen_schema import choose_schema
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.folder import Study
from tests.support.checked_study import checked_study
from tests.support.judge_script import StudyScript
from tests.support.method_script import DRAFTED_FIELDS, edit, field
from tests.support.scripted import ScriptedEndpoint
from tests.support.studies import ONE_ROUND, REQUEST, make_study, update_yaml, write_yaml
from tests.support.ui import browser_page
from tests.support.workbench import DRUGS, Workbench, assert_presentable

PAGE, CELL = f"{DRUGS}/codebook", Cell("drugs", "default")
FILES, TRIAL, HISTORY, EXPERTS = (f"{PAGE}/{n}" for n in ("files", "trial", "history", "experts"))
FIT = f"{PAGE}/fit"
TAG = "<script>alert(1)</script>"
AWKWARD = f'O\'Neil said "see #3"; 6.10: a = b\n\n  Zażółć </textarea>{TAG}'
OWN = f"name,type,description,categories\nruling,,What? {TAG},1 = affirm; 2 = reverse\n".encode()


class Script(StudyScript):
    def review(self, request):
        if "Split it" in request.text:
            parts = [field("penalty_kind"), field("penalty_length", "integer")]
            return {"findings": [], "edits": [edit("split", ["penalty"], parts, f"Two. {TAG}")]}
        return {"findings": [f"A gap. {TAG}"], "edits": [edit("remove", ["nothing"])]}


@pytest.fixture(scope="module")
def drafted(tmp_path_factory):
    with ScriptedEndpoint(Script(fields=[*DRAFTED_FIELDS, field("court", description=TAG)])) as at:
        root = make_study(tmp_path_factory.mktemp("drafted"), at, method=ONE_ROUND)
        with Workbench(root) as bench:
            assert "There is no codebook yet" in bench.get(PAGE).text
            assert "6 fields" in bench.press(PAGE, "draft").text
            bench.press(TRIAL, "try")
            assert "The fit is not measured yet" in bench.get(FIT).text
            bench.press(FIT, "measure")
            asked = f"What was the outcome?\nWho paid {TAG}?".encode()
            bench.press(EXPERTS, "add_expert", files={"file": ("q.txt", asked)}, expert="Ann Ż")
            bench.press(EXPERTS, "score")
        yield root


@pytest.fixture
def study(drafted, tmp_path):
    return shutil.copytree(drafted, tmp_path / "study")


@pytest.fixture
def bench(study):
    with Workbench(study) as served:
        yield served


def in_use(study):
    return choose_schema(Study(study), CELL).schema


def upload(bench, name, content):
    return bench.press(FILES, "compare", files={"file": (name, content)})


def has_no_script(page):
    return TAG in page.text and not page.tree.xpath("//main//script")


def test_a_field_is_saved_as_typed_and_a_second_tab_overwrites_nothing(bench, study):
    first, second = (bench.get(PAGE, edit="outcome") for _ in range(2))
    rows = {"code": ["6.10", ""], "category": ['a; b: "c" = d', "no"], "definition": [AWKWARD, ""]}
    saved = bench.press(first, "edit", when_silent="no", **rows)
    assert "Saved: edit outcome" in saved.text and has_no_script(saved)
    theirs = in_use(study).find("outcome")
    assert theirs.enum_values == ('a; b: "c" = d', "no") and theirs.when_silent == "no"
    assert [(c.code, c.definition) for c in theirs.categories] == [("6.10", AWKWARD)]

    refused = bench.press(second, "edit", name="wynik", description=AWKWARD)
    assert "outcome has changed since you saw it" in refused.text
    assert refused.inputs("edit")["description"] == AWKWARD
    assert in_use(study).find("outcome") == theirs

    saved = bench.press(refused, "edit")
    mine = theirs.model_copy(update={"name": "wynik", "description": AWKWARD})
    assert in_use(study).fields[0] == mine
    assert saved.tree.xpath("//article[@id='field-wynik']//del")[0].text == "outcome"


def test_a_change_in_words_shows_its_difference_and_is_undone(bench, study):
    before, opened = in_use(study), bench.get(PAGE, edit="penalty")
    changed = bench.press(PAGE, "ask", request=f"Split it {TAG}")
    assert "penalty_length Added" in changed.text and "penalty Removed" in changed.text
    assert has_no_script(changed) and "penalty_kind Added" in bench.get(HISTORY).text
    assert "This trial is outdated" in bench.get(TRIAL).text
    assert "The earlier measure is outdated" in bench.get(FIT).text
    assert "Misfits" not in bench.get(FIT).text
    assert "differs from that draft" in bench.get(EXPERTS).text

    gone = bench.press(opened, "edit", description=AWKWARD)
    assert "no longer has" in gone.text and gone.inputs("add")["description"] == AWKWARD
    assert "is not saved" not in bench.press(gone, "discard").text
    assert "used twice" in bench.press(gone, "add", name="court").text
    assert "Taken back: “Split it" in bench.press(changed, "undo").text
    assert in_use(study) == before


def test_an_own_file_is_fixed_and_then_edited_unless_an_editor_came_first(bench, study):
    earlier = bench.get(PAGE, edit="court")
    write_yaml(study / "own.yaml", {"fields": [field("costs"), field("court")]})
    update_yaml(study / "problems/drugs.yaml", schema="own.yaml")
    assert not bench.get(PAGE).tree.xpath("//button[@value='lock']")
    assert "Fix it first" in bench.press(earlier, "edit", description="Mine.").text
    bench.press(PAGE, "fix")
    opened = bench.get(PAGE, instruct="yes")
    locked = bench.press(PAGE, "lock", {"field": "costs"})
    assert in_use(study).find("costs").locked and locked.form("unlock") is not None

    update_yaml(study / "codebooks/drugs.yaml", instructions="From an editor.")
    refused = bench.press(opened, "instruct", instructions=AWKWARD)
    assert "saved now From an editor." in " ".join(" ".join(refused.tree.itertext()).split())
    bench.press(refused, "instruct")
    assert in_use(study).instructions == AWKWARD


def test_a_generated_file_that_was_edited_is_shown_as_the_table_reads_it(bench, study):
    path = study / "results/drugs/default/schema.json"
    path.write_text(path.read_text().replace("The penalty.", "By hand."))
    page = bench.get(PAGE)
    assert "By hand." in page.text
    bench.press(page, "fix")
    assert in_use(study).find("penalty").description == "By hand."


def test_excel_goes_out_and_comes_back_and_nothing_earlier_is_lost(bench, study):
    first, exported = in_use(study), bench.client.get(f"{PAGE}/download").content
    book, edited = openpyxl.load_workbook(io.BytesIO(exported)), io.BytesIO()
    (cell,) = (c for row in book.active for c in row if c.value == "The penalty.")
    cell.value = "The main penalty."
    book.save(edited)
    offered = upload(bench, f"{TAG}.xlsx", edited.getvalue())
    assert [each.text for each in offered.tree.xpath("//ins")] == ["main "]
    assert has_no_script(offered) and in_use(study) == first

    bench.press(upload(bench, "own.csv", OWN), "take")
    refused = bench.press(offered, "take")
    assert "has changed since" in refused.text and in_use(study).names == ["ruling"]
    bench.press(refused, "take")
    assert in_use(study).find("penalty").description == "The main penalty."
    links = bench.get(FILES).tree.xpath("//li/a/@href")
    kept = [bench.client.get(f"{link}&as=csv").text for link in links]
    assert "1 = affirm" in kept[0] and "The penalty." in kept[1]
    assert bench.get(f"{PAGE}/download", earlier="../..").status == 404


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("../x.csv", b"name,type\nage,colour\n", "../x.csv, row 2"),
        ("x.xlsx", b"PK\x03\x04", "x.xlsx"),
        ("x.docx", b"text", "Save it as .xlsx or .csv"),
    ],
)
def test_a_faulty_upload_is_refused_under_its_own_name(bench, study, name, content, cause):
    page = upload(bench, name, content)
    assert page.status == 400 and cause in page.text and "upload." not in page.text
    assert not (study / "codebooks").exists()


def test_a_trial_sets_a_records_number_apart_from_its_value(tmp_path, endpoint):
    with Workbench(study := checked_study(tmp_path, endpoint)) as bench:
        tried = bench.press(TRIAL, "try").text
        assert "Record 2: 5 Quote found" in tried and ".0 Quote" not in tried

        bench.press(PAGE, "fix")
        warning = "they stay in their files but no longer count"
        assert warning not in bench.get(PAGE, edit="age").text
        (study / "gold").mkdir(exist_ok=True)
        (study / "gold/drugs.csv").write_text("document_id,age\n1,19\n")
        assert warning in bench.get(PAGE, edit="age").text


def test_the_trial_the_history_and_the_experts(bench):
    trial, history, experts = map(bench.get, (TRIAL, HISTORY, EXPERTS))
    assert "The model read 3 judgments that no trial had read" in bench.get(FIT).text
    assert "by imagined experts, of which 0 had no answer" in history.text
    links = trial.tree.xpath("//thead//a/@href")
    assert len(links) == 3 and all(link.endswith("&pilot=yes") for link in links)
    assert len(trial.tree.xpath("//td//*[contains(@class, 'tag')]")) >= 18
    for words in ("Review 1", "Trial on judgments 1", "Not applied there is no field nothing"):
        assert words in history.text
    assert "50.0%" in experts.text and "1 question not covered" in experts.text
    assert has_no_script(history) and has_no_script(experts)
    (link,) = experts.tree.xpath("//a[.='Ask for a change']/@href")
    assert bench.get(link).inputs("ask")["request"].endswith(f"Who paid {TAG}?")
    assert bench.client.get(f"{EXPERTS}/sheet").content.startswith(b"PK")
    for name, cause in (("ann ż", "is taken"), ("../x", "can't be a name")):
        files = {"file": ("q.txt", b"Why?")}
        assert cause in bench.press(EXPERTS, "add_expert", files=files, expert=name).text


def test_each_page_is_presentable_and_a_field_is_added_by_keyboard(bench, study):
    write_yaml(study / "problems/new.yaml", {"request": REQUEST})
    with browser_page() as page:
        for path in (PAGE, FILES, TRIAL, FIT, HISTORY, EXPERTS):
            assert bench.get(path.replace("drugs", "new")).status == 200
        for path in (PAGE.replace("drugs", "new"), FILES, TRIAL, FIT, HISTORY, EXPERTS):
            page.goto(bench.url + path)
            assert_presentable(page)
        page.goto(f"{bench.url}{PAGE}?add=yes#new")
        for typed in ("ruling", "C", "Which?", "1", "up", "", "2", "down", "", "3", "back", ""):
            page.keyboard.type(typed)
            page.keyboard.press("Tab")
        assert_presentable(page)
        page.keyboard.press("Enter")
        page.wait_for_selector("#field-ruling:target .change")
        assert_presentable(page)
    assert [c.value for c in in_use(study).find("ruling").categories] == ["up", "down", "back"]
