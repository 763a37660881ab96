"""The pages of models and of the corpus, from a study as `init` leaves it."""

import pytest

from schematize_dagster.study.folder import Study
from schematize_dagster.study.scaffold import create_study
from schematize_dagster.workflows import corpora
from tests.support.method_script import MethodScript
from tests.support.scripted import Reply
from tests.support.studies import REQUEST, judgments, update_yaml, write_corpus, write_yaml
from tests.support.ui import browser_page
from tests.support.workbench import ENGINEERS_WORDS, Workbench, assert_presentable

MODELS, CORPUS = "/study/models", "/study/corpus"
# Made up, in the shapes that providers use.
KEYS = ["sk-proj-abcdefghij0123456789", "0123456789abcdef" * 2, "plainsecretword"]


@pytest.fixture
def study(tmp_path):
    return create_study(tmp_path / "study").root


@pytest.fixture
def bench(study):
    with Workbench(study) as served:
        yield served


def settings_lines(study):
    return (study / "schematize.yaml").read_text().splitlines()


def test_the_first_model_takes_the_place_of_the_embedded_one(study, bench):
    before = settings_lines(study)
    page = bench.press(MODELS, "add", model="openai/gpt-5.4", api_key_env="NO_SUCH_KEY")
    assert "In the variable NO_SUCH_KEY Not set" in page.text
    page = bench.press(page, "add", model="ollama_chat/qwen3:8b", api_base="http://localhost:1")
    bench.press(page, "budget", budget="$12,50")
    assert [line for line in settings_lines(study) if line not in before] == [
        "    model: openai/gpt-5.4",
        "    api_key_env: NO_SUCH_KEY",
        "  qwen3-8b: {model: 'ollama_chat/qwen3:8b', api_base: 'http://localhost:1'}",
        "  max_fields: 80",
        "budget_usd: 12.5",
    ]
    assert len(settings_lines(study)) == len(before) + 1


def test_an_embedded_model_with_results_stays_but_no_longer_interviews(study, bench):
    write_yaml(study / "problems/drugs.yaml", {"request": REQUEST})
    (study / "results/drugs/default").mkdir(parents=True)
    bench.press(MODELS, "add", model="openai/gpt-5.4", name="large")
    settings = Study(study).settings
    assert [each.model for each in settings.backbones.values()] == ["embedded", "openai/gpt-5.4"]
    assert (settings.interviewer, settings.judge) == ("large", "default")
    assert "already a model" in bench.press(MODELS, "add", model="a/b", name="Large").text


def test_a_key_is_neither_saved_nor_given_back(study, bench, monkeypatch):
    monkeypatch.setenv("SOME_KEY", KEYS[2])
    before = settings_lines(study)
    mistakes = [(name, key) for name in ("model", "api_key_env", "api_base") for key in KEYS]
    for name, key in [*mistakes, ("api_base", "http://me:hunter2@localhost")]:
        typed = {"model": "a/b", "output_usd_per_million": "3"} | {name: key}
        page = bench.press(MODELS, "add", **typed)
        assert "looks like a key" in page.text and key not in page.html
        assert page.inputs("add")["output_usd_per_million"] == "3"
    assert settings_lines(study) == before


@pytest.mark.parametrize("typed", ["1,000", "-1", "nan", "ten"])
def test_a_budget_that_is_no_plain_number_is_refused(study, bench, typed):
    assert bench.press(MODELS, "budget", budget=typed).inputs("budget")["budget"] == typed
    assert Study(study).settings.budget_usd is None


def test_a_setting_is_not_saved_over_a_newer_one(study, bench):
    old = bench.press(MODELS, "add", model="a/b")
    corpus = bench.get(CORPUS)
    newer = {"backbones": {"default": {"model": "c/d"}}, "corpora": {"default": "gone"}}
    update_yaml(study / "schematize.yaml", budget_usd=5, **newer)
    before = settings_lines(study)
    for page, do, name, typed in [
        (old, "change", "model", "e/f"),
        (old, "budget", "budget", "9"),
        (corpus, "point", "path", "problems"),
    ]:
        refused = bench.press(page, do, **{name: typed})
        assert "has changed since" in refused.text and refused.inputs(do)[name] == typed
    assert settings_lines(study) == before
    bench.press(refused, "point")
    assert Study(study).corpus().path == "problems"


def test_a_check_shows_its_outcome_until_the_model_is_changed(study, bench, endpoint, monkeypatch):
    monkeypatch.setenv("MINE", KEYS[2])
    bench.press(MODELS, "add", model="openai/x", api_base=endpoint.url, api_key_env="MINE")
    endpoint.script = lambda _: Reply(f"Wrong key {KEYS[2]}", status=401)
    page = bench.press(MODELS, "check")
    assert "Failed its check" in page.text and "Checking the model failed" in page.text
    assert KEYS[2] not in page.html
    page = bench.press(page, "change", model="openai/y")
    assert "Not checked" in page.text and "failed" not in page.text
    endpoint.script = MethodScript()
    page = bench.press(page, "check")
    assert "Passed its check" in page.text and not ENGINEERS_WORDS.search(page.text)
    assert bench.runs.launched == ["check", "check"]


@pytest.mark.parametrize(("path", "cause"), [("nowhere", "no folder or file"), ("~", "all your")])
def test_a_wrong_path_is_refused(study, bench, path, cause):
    page = bench.press(CORPUS, "point", path=path)
    assert cause in page.text and page.inputs("point")["path"] == path
    assert Study(study).corpus().path == "judgments/"


def test_a_large_corpus_is_read_by_a_job_and_again_once_it_changes(study, bench, monkeypatch):
    monkeypatch.setattr(corpora, "QUICK_BYTES", 0)
    write_corpus(study, judgments(3))
    assert "3judgments read" in bench.press(CORPUS, "point", path='"corpus.jsonl"').text
    write_corpus(study, judgments(4))
    page = bench.get(CORPUS, q="drug")
    assert "wait to be read" in page.text and "judgments read" not in page.text
    assert "4judgments read" in bench.press(page, "read").text
    assert bench.runs.launched == ["read_corpus", "read_corpus"]


def test_a_table_whose_text_is_not_found_can_be_mended_on_the_page(study, bench):
    (study / "judgments/one.txt").write_text("A judgment.")
    (study / "tax.csv").write_text("ref,words\na,Zażółć gęślą jaźń\n")
    page = bench.press(CORPUS, "add", name="tax", path="tax.csv", text_column="wrong")
    assert "wrong" in page.tree.xpath("string(//*[@role='alert'])")
    bench.press(page, "point", text_column="words", id_column="ref")
    assert bench.get(CORPUS, corpus="tax", q="jaźń").tree.xpath("//ol//a/text()") == ["a"]
    assert "No judgment matches" in bench.get(CORPUS, q="jaźń").text


def test_a_newcomer_gets_to_the_saved_answers_in_a_browser(study, bench, endpoint, tmp_path):
    endpoint.script, markup = MethodScript(), "<script>alert(1)<script>"
    (folder := tmp_path / "cases").mkdir()
    (folder / f"{markup}.txt").write_text(f"{markup} The sentence was for heroin.")
    (folder / "broken.docx").write_bytes(b"PK\3\4 cut short")
    typed = '  It\'s "6.10": see #3\n\nZażółć'
    with browser_page() as page:
        page.goto(f"{bench.url}/study")
        page.get_by_role("link", name="Add a model").click()
        page.get_by_label("Provider and model").fill("openai/scripted")
        page.get_by_label("Address of your own server").fill(endpoint.url)
        page.keyboard.press("Enter")
        page.get_by_role("link", name="Next: add the judgments").wait_for()
        assert_presentable(page)
        page.get_by_role("link", name="Next: add the judgments").click()
        page.get_by_label("Folder or file").fill(str(folder))
        page.keyboard.press("Enter")
        page.get_by_label("Search the judgments").fill("heroin")
        page.keyboard.press("Enter")
        page.get_by_text(f"{markup} The sentence").wait_for()
        assert "broken.docx" in page.inner_text("#skipped")
        assert_presentable(page)
        page.get_by_role("link", name="Next: ask your question").click()
        page.get_by_label("What do you want to find out?").fill(REQUEST)
        page.get_by_label("Short name").fill("drugs")
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Ask for the clarifying questions").dblclick()
        page.get_by_label("Question 2?").fill(typed)
        page.get_by_role("button", name="Save only").click()
        page.get_by_text("Answers saved").wait_for()
        assert_presentable(page)
        page.get_by_role("link", name="Questions").click()
        page.get_by_role("link", name="Draft the codebook").wait_for()
        assert_presentable(page)
    assert Study(study).problem("drugs").dialogue[1].answer == typed
    assert bench.runs.launched == ["clarify"]
