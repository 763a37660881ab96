"""The findings' pages, through their real forms and jobs."""

import io
import shutil
import zipfile

import pytest

from schematize_dagster.findings.specification import Analysis
from schematize_dagster.results.store import Results
from schematize_dagster.study.folder import Study
from tests.support.analyzed_study import cases, drawn_ids, judgment, write_coding
from tests.support.checked_study import RESULTS, WitnessScript, write_schema
from tests.support.scripted import ScriptedEndpoint
from tests.support.studies import REQUEST, make_study, read_json, schematize, update_yaml
from tests.support.ui import browser_page
from tests.support.workbench import DRUGS, Workbench, assert_presentable

PAGE, PROBLEM = f"{DRUGS}/findings", "problems/drugs.yaml"
BUILDER, PROPOSALS, METHODS, ARCHIVE = (
    f"{PAGE}/{name}" for name in ("analysis", "proposals", "methods", "archive")
)
TAG = "<script>alert(1)</script>"
COURT = f'Łódź "#6.10" {TAG}'
HEROIN = {"name": "heroin", "outcome": "drug", "equals": "heroin"}


class Proposer(WitnessScript):
    def analyses(self, request):
        by_court = {"name": "by_court", "outcome": "months", "by": "court", "reason": "<b>Why</b>"}
        return {"analyses": [by_court, {"name": "fines", "outcome": "fine"}]}


@pytest.fixture(scope="module")
def analyzed(tmp_path_factory):
    root, truth = tmp_path_factory.mktemp("analyzed"), cases(24)
    documents = [
        judgment(name, case | {"court": case["court"].replace("North", COURT)}) | {"title": name}
        for name, case in truth.items()
    ]
    with ScriptedEndpoint(Proposer()) as endpoint:
        write_schema(root)
        problem = {"request": f"{REQUEST} {TAG}", "schema": "mine.yaml", "analyses": [HEROIN]}
        make_study(root, endpoint, {"drugs": problem}, documents)
        assert schematize("coding-sheet", "--size", 14, study=root).code == 0
        write_coding(root, "ann", truth, drawn_ids(root))
        assert schematize("extract", study=root).code == 0
        with Workbench(root) as bench:
            bench.press(PROPOSALS, "propose")
            bench.press(PAGE, "analyze")
    return root


@pytest.fixture
def study(analyzed, tmp_path):
    return shutil.copytree(analyzed, tmp_path / "study")


@pytest.fixture
def bench(study):
    with Workbench(study) as served:
        yield served


def saved(study):
    return list(Study(study).problem("drugs").analyses)


def downloads(page):
    return page.tree.xpath("//a/@href[contains(., '/download')]")


def outdate_the_table(study):
    write_schema(study, "Another description.")


def test_a_finding_is_shown_and_handed_out_only_while_it_is_current(bench, study):
    page, methods = bench.get(PAGE), bench.get(METHODS)
    (found,) = read_json(study / RESULTS / "findings.json")["findings"]
    share = f"{found['estimates']['rows'][0]['estimate']:.1%}"
    assert f"drug is heroin in an estimated {share} of judgments" in page.text
    assert page.tree.xpath("//td[contains(@class, 'corrected')]/b")[0].text == share
    assert "so the interval is rough" in page.text and page.tree.xpath("//article//img")
    assert TAG in methods.text and not methods.tree.xpath("//main//script")
    links = [*downloads(page), *downloads(methods)]
    assert [bench.client.get(link).status_code for link in links] == [200] * 5
    assert bench.client.get(links[-1]).content == (study / RESULTS / "methods.md").read_bytes()
    assert bench.get(f"{PAGE}/download", file="../../../mine.yaml").status == 400
    (study / RESULTS / "findings/heroin.svg").write_text("<svg/>")
    assert "has been changed" in bench.get(links[0]).text

    shutil.rmtree(study / "gold")
    for path in (PAGE, METHODS):
        shown = bench.get(path)
        assert "are outdated" in shown.text and share not in shown.text and not downloads(shown)
    assert all("is outdated" in bench.get(link).text for link in links)
    page = bench.press(PAGE, "analyze")
    assert "Uncorrected" in page.text and "Draw a sample on the Blind coding page" in page.text
    assert f"{DRUGS}/coding" in page.tree.xpath("//main//a/@href")

    outdate_the_table(study)
    page = bench.get(PAGE)
    assert "The table is outdated" in page.text and "%" not in page.text
    assert "It estimates the share of judgments in which drug is heroin." in page.text


def test_the_menus_offer_what_the_types_allow(bench):
    tree = bench.get(BUILDER).tree
    offered = {
        name: tree.xpath("//*[@name=$n]/@value | //*[@name=$n]/optgroup/option/@value", n=name)
        for name in ("outcome", "by", "predictors")
    }
    assert offered == {
        "outcome": ["age", "drug", "months", "hours", "court"],
        "by": ["age", "drug", "court", "date"],
        "predictors": ["age", "drug", "months", "hours", "court", "date"],
    }


def test_what_is_built_is_saved_exactly_and_a_second_tab_overwrites_nothing(bench, study):
    # So that no save waits for a run.
    outdate_the_table(study)
    given = {"outcome": "court", "equals:court": COURT, "kind": "by", "by": "drug"}
    page = bench.press(BUILDER, "save", name="Sąd 1", **given)
    assert saved(study)[1] == Analysis(name="Sąd_1", outcome="court", equals=COURT, by="drug")
    assert TAG in page.text and not page.tree.xpath("//main//script")

    first, second, third = (bench.get(BUILDER, name="heroin") for _ in range(3))
    bench.press(first, "save", **{"equals:drug": ["cocaine", "heroin"]})
    theirs = Analysis(**HEROIN | {"equals": ("cocaine", "heroin")})
    refused = bench.press(second, "save", kind="predictors", predictors=["age", "date"])
    assert "since you saw it" in refused.text and "cocaine or heroin" in refused.text
    assert "since you saw it" in bench.press(third, "remove").text and saved(study)[0] == theirs
    bench.press(refused, "save")
    assert saved(study)[0] == Analysis(**HEROIN, predictors=("age", "date"))
    bench.press(bench.get(BUILDER, name="heroin"), "remove")
    assert [each.name for each in saved(study)] == ["Sąd_1"]
    bench.press(bench.press(third, "save"), "save")
    assert saved(study)[1] == Analysis(**HEROIN)


def test_a_yes_or_no_and_a_list_are_asked_about(bench, study):
    fields = [
        {"name": "won", "type_": "boolean"},
        {"name": "pleas", "type_": "enum", "enum_values": ["no", "6.10"], "multiple": True},
    ]
    update_yaml(study / "mine.yaml", fields=fields, groups=[])
    page = bench.press(BUILDER, "save", outcome="won", kind="by", by="pleas=6.10")
    assert "which won is yes, by whether pleas includes 6.10." in page.text
    assert (
        "which won is no."
        in bench.press(BUILDER, "save", outcome="won", **{"equals:won": "no"}).text
    )
    assert bench.get(BUILDER, name="won_no").inputs("save")["equals:won"] == "no"
    assert "It can't be worked out. drug is neither" in page.text


def test_a_faulty_analysis_comes_back_as_it_was_chosen(bench, study):
    for given, cause in [
        ({"outcome": ""}, "Choose an outcome"),
        ({"outcome": "drug"}, "Tick the value"),
        ({"outcome": "drug", "equals:drug": "tea"}, "have changed"),
        ({"outcome": "drug", "equals:drug": "heroin"}, "heroin already asks that"),
        ({"outcome": "court", "equals:court": "South"}, "names no field"),
        ({"outcome": "age", "kind": "by", "by": "age"}, "is the outcome"),
        ({"outcome": "age", "kind": "predictors"}, "Tick from 1"),
        ({"outcome": "age", "name": "../x"}, "A name has"),
        ({"outcome": "age", "name": "Heroin"}, "Another analysis is named"),
    ]:
        page = bench.press(BUILDER, "save", **given)
        assert page.status == 400 and cause in page.text
        assert page.inputs("save")["outcome"] == given["outcome"]
    assert saved(study) == [Analysis(**HEROIN)] and not bench.runs.launched


def test_what_only_the_file_can_ask_outlives_a_save(bench, study):
    written = [
        {"name": "a", "outcome": "age", "equals": ["30", "31"], "by": "year"},
        {"name": "b", "outcome": "Drug=heroin", "predictors": ["court=South"]},
    ]
    update_yaml(study / PROBLEM, analyses=written)
    shutil.rmtree(study / "results/drugs")
    for name in "ab":
        page = bench.press(bench.get(BUILDER, name=name), "save")
        assert f"Saved {name}." in page.text and "There is no table yet" in page.text
    assert saved(study) == [Analysis(**each) for each in written]


def test_a_proposal_is_added_once_and_not_when_it_is_outdated(bench, study):
    first, second = (bench.get(PROPOSALS) for _ in range(2))
    assert "<b>Why</b>" in first.text and "1 proposal not offered" in first.text
    ticked = first.tree.xpath("//*[@name='proposal']/@value")
    page = bench.press(first, "accept", proposal=ticked)
    assert saved(study)[1] == Analysis(name="by_court", outcome="months", by="court")
    assert "There is no corrected estimate, because fewer than 10" in page.text
    tags = [each.text for each in page.tree.xpath("//article//*[contains(@class, 'tag')]")]
    assert tags[0] == "Corrected" != tags[1]
    assert COURT in page.text and not page.tree.xpath("//main//script")
    assert "have changed" in bench.press(second, "accept", proposal=ticked).text
    outdate_the_table(study)
    assert "proposals are outdated" in bench.press(second, "accept", proposal=ticked).text
    assert len(saved(study)) == 2


def test_the_archive_is_handed_out_only_while_the_study_is_as_it_was(bench, study):
    page = bench.press(ARCHIVE, "archive", text="without")
    assert "text is left out, but quotes from it are not" in page.text
    (link,) = downloads(page)
    names = zipfile.ZipFile(io.BytesIO(bench.client.get(link).content)).namelist()
    assert f"{RESULTS}/methods.md" in names
    assert not [name for name in names if "archive" in name or name.startswith("originals")]
    assert "made again" in bench.get(link.replace("without", "with")).text

    for name in (PROBLEM, "schematize.yaml", "mine.yaml", "gold/drugs/ann.csv", "corpus.jsonl"):
        before = (study / name).read_bytes()
        (study / name).write_bytes(before + b"\n")
        assert Results(Study(study)).standing(None, "archive").state == "stale", name
        if name != "corpus.jsonl":
            (study / name).write_bytes(before)
            assert Results(Study(study)).is_fresh(None, "archive")
    assert not downloads(bench.get(ARCHIVE)) and "is outdated" in bench.get(link).text
    assert "holds only up-to-date results" in bench.press(ARCHIVE, "archive").text


def test_each_page_is_presentable_and_an_analysis_is_built_by_keyboard(bench, study):
    with browser_page() as page:
        for path in (PROPOSALS, ARCHIVE, METHODS):
            page.goto(bench.url + path)
            # The appendix is shown as it was written, in the manual's words.
            page.evaluate("document.querySelector('.methods')?.replaceChildren()")
            assert_presentable(page)
        page.goto(bench.url + BUILDER)
        page.focus("[name=outcome]")
        for key in ["d", "Tab", "Space", "Tab", "Tab", "Tab", "ArrowUp", "Tab", "Space", "Tab"]:
            page.keyboard.press(key)
        assert page.evaluate("document.activeElement.value") == "months"
        assert_presentable(page)
        page.keyboard.press("Enter")
        page.wait_for_selector("#finding-drug_cannabis_with_age .answer")
        assert_presentable(page)
    wanted = {"outcome": "drug", "equals": "cannabis", "predictors": ("age",)}
    assert saved(study)[1] == Analysis(name="drug_cannabis_with_age", **wanted)
