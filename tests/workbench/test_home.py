"""The home page and the clarifying form."""

import pytest

from schematize_dagster.study.folder import Study
from schematize_dagster.study.scaffold import create_study
from tests.support.method_script import MethodScript
from tests.support.scripted import Reply
from tests.support.studies import ONE_ROUND, REQUEST, backbone, make_study, update_yaml, write_yaml
from tests.support.ui import browser_page
from tests.support.workbench import DRUGS, ENGINEERS_WORDS, Workbench

CLARIFY = f"{DRUGS}/clarify"
TYPED = [
    "O'Neil's \"rule\": see #3 of the act",
    "6.10",
    "  Zażółć gęślą jaźń\n\n# no comment\n\u00a0- yes\n",
    "",
    "\n</textarea><script>alert(1)</script>",
]
TWO = [{"question": "Who?", "answer": "Adults."}, {"question": "When?", "answer": "2020"}]


def next_steps(bench):
    page = bench.get("/study")
    assert not ENGINEERS_WORDS.search(page.text)
    links = page.tree.xpath("//p[@class='next-step']/a")
    return [(link.text, link.get("href").rpartition("/")[2]) for link in links]


def answers(study):
    return [turn.answer for turn in Study(study).problem("drugs").dialogue]


def boxes(page, name="answer"):
    return [area.value[1:] for area in page.tree.xpath("//textarea[@name=$name]", name=name)]


@pytest.fixture
def answered(tmp_path, endpoint):
    study = make_study(tmp_path, endpoint, {"drugs": {"request": REQUEST, "dialogue": TWO}})
    with Workbench(study) as bench:
        yield study, bench


def test_from_a_new_question_to_an_outdated_codebook(tmp_path, endpoint):
    endpoint.script = MethodScript()
    priced = backbone(endpoint, input_usd_per_million=1000, output_usd_per_million=1000)
    study = make_study(tmp_path, endpoint, {}, method=ONE_ROUND, backbones={"default": priced})
    with Workbench(study) as bench:
        page = bench.press("/study", "add", request=REQUEST, name="drugs")
        assert next_steps(bench) == [("Clarify the question", "clarify")]
        page = bench.press(page, "ask")
        assert boxes(page) == [f"Suggestion {number}." for number in range(1, 6)]
        assert next_steps(bench) == [("Answer the questions", "clarify")]
        assert "Cost so far: $0.00" not in bench.get("/study").text

        page = bench.press(page, "save", answer=TYPED)
        assert answers(study) == boxes(page) == TYPED
        assert next_steps(bench) == [("Draft the codebook", "codebook")]
        assert bench.press(page, "draft").reply.url.path == f"{DRUGS}/codebook"
        assert all(text in endpoint.requests[1].text for text in TYPED)
        assert next_steps(bench) == [("Fill the table", "table")]

        page = bench.press(CLARIFY, "save", request="And #2: it's 6.10?\nAnd what of the others?")
        assert boxes(page, "request") == ["And #2: it's 6.10?\nAnd what of the others?"]
        assert "The codebook is outdated. There has been a change in the request." in page.text
        told = "Outdated: the codebook. There has been a change in the request. Renew the codebook"
        assert told in bench.get("/study").text
        assert next_steps(bench) == [("Update the codebook", "codebook")]
    assert answers(study) == TYPED
    assert "# law, tax or general\n" in (study / "problems/drugs.yaml").read_text()


def test_the_browser_asks_before_written_text_is_left_behind(answered):
    study, bench = answered
    with browser_page() as page:
        asked = []
        page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
        page.goto(bench.url + CLARIFY)
        page.get_by_label("When?").press_sequentially("From ")
        with page.expect_event("dialog"):
            page.get_by_role("link", name="Questions").click(no_wait_after=True)
        with page.expect_navigation():
            page.get_by_role("button", name="Save only").click()
    assert asked == ["beforeunload"] and "From " in answers(study)[1]


def test_a_save_over_a_newer_one_keeps_both(answered):
    study, bench = answered
    old = bench.get(CLARIFY)
    bench.press(CLARIFY, "save", answer=["Theirs.", "2021"])
    refused = bench.press(old, "draft", answer=[TYPED[2], "2020"], request="Mine?")
    assert (refused.status, answers(study), bench.runs.launched) == (400, ["Theirs.", "2021"], [])
    assert boxes(refused) == [TYPED[2], "2021"]
    assert refused.tree.xpath("//*[contains(@class, 'newer')]//p/text()") == ["Theirs."]
    bench.press(refused, "save")
    assert answers(study) == [TYPED[2], "2021"]
    assert Study(study).problem("drugs").request == "Mine?"


def test_an_answer_is_given_back_though_the_file_has_lost_its_question(answered):
    study, bench = answered
    old = bench.get(CLARIFY)
    update_yaml(study / "problems/drugs.yaml", dialogue=TWO[1:])
    refused = bench.press(old, "save", answer=TYPED[:2])
    assert (boxes(refused, "orphan"), boxes(refused)) == (TYPED[:1], TYPED[1:2])
    assert answers(study) == ["2020"]


def test_a_blank_request_saves_nothing_and_loses_no_answer(answered):
    study, bench = answered
    refused = bench.press(CLARIFY, "save", request=" ", answer=TYPED[:2])
    assert "Write what you want to find out" in refused.text
    assert (boxes(refused), answers(study)) == (TYPED[:2], ["Adults.", "2020"])


def test_asking_again_shows_why_it_failed(answered, endpoint):
    _, bench = answered
    endpoint.script = lambda _: Reply("No such key", status=401)
    page = bench.press(CLARIFY, "ask", request="Anew?")
    assert "Writing the clarifying questions failed." in page.text and "key" in page.text
    assert (boxes(page, "request"), boxes(page)) == (["Anew?"], [])


@pytest.mark.parametrize(
    ("settings", "model", "cure"),
    [
        ({}, {}, "Name the variable that holds it on the Models page."),
        ({}, {"api_key_env": "NO_SUCH_KEY"}, "name another variable on the Models page."),
        ({"budget_usd": 1}, {}, "Give its prices on the Models page"),
        (
            {"budget_usd": 0.01},
            {"input_usd_per_million": 1000, "output_usd_per_million": 1000},
            "Raise the budget on the Models page, and try again.",
        ),
    ],
)
def test_a_failed_draft_names_its_cure_and_calls_no_saved_answer_unsaved(
    answered, endpoint, settings, model, cure
):
    study, bench = answered
    endpoint.script = lambda _: Reply("No such key", status=401)
    backbones = {"default": backbone(endpoint, **model)}
    update_yaml(study / "schematize.yaml", backbones=backbones, **settings)
    page = bench.press(CLARIFY, "draft", answer=TYPED[:2])
    assert cure in page.text and cure in bench.get(CLARIFY).text
    assert answers(study) == TYPED[:2] and "not saved" not in page.text


@pytest.mark.parametrize(
    ("name", "cause"), [("../up", "can't be a name"), ("drugs", "already a question named")]
)
def test_a_question_with_a_bad_name_comes_back(answered, name, cause):
    study, bench = answered
    page = bench.press("/study", "add", name=name, request=TYPED[2])
    assert cause in page.text and page.inputs("add")["request"] == TYPED[2]
    assert list(Study(study).problem_paths) == ["drugs"]


def test_a_question_may_choose_its_corpus_and_a_faulty_one_hides_no_other(answered):
    study, bench = answered
    update_yaml(study / "schematize.yaml", corpora={"default": "corpus.jsonl", "tax": "nowhere"})
    write_yaml(study / "problems/faulty.yaml", {"reqest": "?"})
    bench.press("/study", "add", request="<script>Taxes</script>?", name="tax", corpus="tax")
    assert Study(study).problem("tax").corpus == "tax"
    update_yaml(study / "problems/tax.yaml", dialogue=TWO)
    assert next_steps(bench) == [
        ("Draft the codebook", "codebook"),
        ("Add the judgments", "corpus"),
    ]
    page = bench.get("/study")
    assert "unknown key reqest" in page.text and not page.tree.xpath("//main//script")


def test_a_new_study_leads_first_to_a_model(tmp_path):
    with Workbench(create_study(tmp_path).root) as bench:
        primary = bench.get("/study").tree.xpath("//*[contains(@class, 'primary')]/text()")
    assert primary == ["Add a model"]
