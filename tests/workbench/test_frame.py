"""What every page gets: saving once, giving back what was typed, and following work."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from dagster import DagsterRun

from schematize_dagster.errors import InputError
from schematize_dagster.runtime.server.runs import place_tags
from schematize_dagster.study.cells import Cell
from schematize_dagster.workbench import app, rendering
from schematize_dagster.workbench.runs import Places
from schematize_dagster.workbench.screens import MAX_POST_BYTES, Screen
from schematize_dagster.workbench.wording import as_sentence, in_plain_words
from tests.support.studies import make_study
from tests.support.workbench import DRUGS, Workbench

PAGE = f"{DRUGS}/note"
TEMPLATE = """{% extends "base.html" %}{% import "parts.html" as parts with context %}
{% block content %}{% call parts.form() %}
{{ parts.area("note", "Note", page.typed(page.given_back.get("do", ""), "note")) }}
{% for do in ("save", "refuse", "crash", "score") %}{{ parts.button(do, do) }}{% endfor %}
{% endcall %}{% endblock %}"""
AWKWARD = '\nO\'Neil said "see #3", 6.10\n\n  Zażółć </textarea><script>'


@pytest.fixture
def saved():
    return []


@pytest.fixture
def study(tmp_path, endpoint, monkeypatch, saved):
    def save(page):
        saved.append(page.form["note"])
        return page.done("Saved.")

    def refuse(page):
        raise InputError("The schema has no room.")

    def score(page):
        cells, to = [Cell("drugs", "default")], page.query.get("to")
        return page.start("Scoring", lambda session: session.run("score_table", cells), to=to)

    template = rendering._TEMPLATES.from_string(TEMPLATE)
    buttons = {"save": save, "refuse": refuse, "crash": lambda page: 1 / 0, "score": score}
    screen = Screen("/questions/{problem}/{model}/{name}", lambda p: p.render(template), buttons)
    monkeypatch.setattr(app, "SCREENS", [screen])
    return make_study(tmp_path, endpoint)


@pytest.fixture
def bench(study):
    with Workbench(study) as served:
        yield served


def test_text_arrives_as_typed_and_its_message_is_said_once(bench, saved):
    assert "Saved." in bench.press(PAGE, "save", note=AWKWARD).text
    assert saved == [AWKWARD]
    assert "Saved." not in bench.get(PAGE).text


def test_a_form_posted_twice_acts_once(bench, saved):
    page = bench.get(PAGE)
    with ThreadPoolExecutor() as clicks:
        list(clicks.map(lambda _: bench.press(page, "save", note="one"), range(2)))
    bench.press(page, "save", note="two")
    bench.press(PAGE, "save", note="two")
    assert saved == ["one", "two", "two"]


@pytest.mark.parametrize(("do", "cause"), [("refuse", "codebook has no room"), ("crash", "ui.log")])
def test_a_refused_form_comes_back_with_the_cause(bench, do, cause):
    page = bench.press(PAGE, do, note=AWKWARD)
    assert (page.status, page.inputs(do)["note"]) == (400, AWKWARD)
    assert cause in page.text and not page.tree.xpath("//main//script")


def test_what_was_typed_outlasts_a_study_that_cannot_be_read(bench, study):
    page = bench.get(PAGE)
    (study / "schematize.yaml").write_text("backbones: [")
    after = bench.press(page, "refuse", note=AWKWARD)
    assert "schematize.yaml" in after.text
    assert after.tree.xpath("//textarea")[0].text == f"\n{AWKWARD}"


def test_a_failed_run_shows_its_cause_until_it_is_put_away_even_after_a_restart(study):
    with Workbench(study) as bench:
        page = bench.press(f"{PAGE}?to={DRUGS}/other", "score", note="kept")
        assert "Scoring failed. There is no table yet" in page.text
        assert page.inputs("score")["note"] == "kept"
        (link,) = page.tree.xpath("//a[.='See the run']/@href")
    with Workbench(study) as bench:
        page = bench.get(PAGE)
        assert "There is no table yet" in page.text and link in page.html
        assert "There is no table yet" in bench.get(f"{DRUGS}/other").text
        assert "There is no table yet" not in bench.press(page, "put_away").text
    with Workbench(study) as bench:
        assert "There is no table yet" not in bench.get(PAGE).text


def test_a_run_that_no_page_follows_is_shown_and_so_is_its_failure(bench):
    instance, tags = bench.runs._instance, place_tags(Places(f"{DRUGS}/other", PAGE))
    tags |= {"dagster/partition/problem": "drugs", "dagster/partition/backbone": "default"}
    run = instance.add_run(
        DagsterRun("extract", tags=tags | {"dagster/partition": "default|drugs"})
    )
    page = bench.get(PAGE)
    assert "Filling the table…" in page.text and "Ctrl-C stops it" in page.text
    instance.report_run_failed(run, "The disk is full.")
    assert "Filling the table failed. The disk is full. See the run" in bench.get(PAGE).text


@pytest.mark.parametrize(
    "path", ["/study/nothing", *(f"/study/questions/{x}/note" for x in ("x/default", "drugs/x"))]
)
def test_an_unknown_address_has_a_page(bench, path):
    page = bench.get(path)
    assert (page.status, "Nothing is here" in page.text) == (404, True)


@pytest.mark.parametrize(
    ("method", "headers", "status"),
    [
        ("POST", {"Origin": "https://example.org"}, 403),
        ("POST", {"Origin": "null"}, 403),
        ("POST", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 403),
        ("GET", {"Host": "example.org"}, 403),
        ("GET", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"}, 403),
        ("GET", {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"}, 403),
        ("GET", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
    ],
)
def test_another_site_can_only_link_to_a_page(bench, saved, method, headers, status):
    data = {"do": "save", "note": "theirs"} if method == "POST" else None
    assert bench.client.request(method, PAGE, headers=headers, data=data).status_code == status
    assert saved == []


def test_a_page_runs_no_script_of_its_own_and_is_not_kept(bench):
    headers = bench.get(PAGE).reply.headers
    assert "script-src 'self';" in headers["Content-Security-Policy"]
    assert headers["Cache-Control"] == "no-store"


def test_a_form_past_the_limit_is_refused(bench, saved):
    page = bench.press(PAGE, "save", note="x" * MAX_POST_BYTES)
    assert "20 MB at most" in page.text and saved == []


def test_a_button_leads_to_no_other_site(bench):
    data = {"do": "put_away", "back": "//example.org"}
    reply = bench.client.post("/study/activity", data=data, follow_redirects=False)
    assert reply.headers["location"] == "/study"


@pytest.mark.parametrize(
    ("message", "plain"),
    [
        ("The backbone `schema` has no Schema.", "The model `schema` has no Codebook."),
        ("results/schema.json lacks 2 documents.", "results/schema.json lacks 2 judgments."),
        ("Run `schematize extract`.", "Fill the table on the Table page."),
        ("Reading 1 field(s) from 1,001 document(s)", "Reading 1 field from 1,001 judgments"),
        (
            "Saved 3 question(s), on 1 value(s), which are",
            "Saved 3 questions, on 1 value, which is",
        ),
        ("2 coded document(s) are left out", "2 coded judgments are left out"),
        ('It says "a document".', 'It says "a document".'),
    ],
)
def test_messages_use_a_researchers_words(message, plain):
    assert in_plain_words(message) == plain


def test_progress_begins_with_a_capital_unless_it_begins_with_a_name():
    named = ["openai/gpt at localhost is slow", "default: 3 read", "a.pdf is a scan", ""]
    assert list(map(as_sentence, [*named, "reading 3 files"])) == [*named, "Reading 3 files"]
