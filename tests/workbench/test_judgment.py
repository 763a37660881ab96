"""A judgment beside its values, its original file, and the review of doubtful values."""

import os
from urllib.parse import urlencode

import pytest

from schematize_dagster.corpus.catalog import Catalog
from schematize_dagster.results.stamps import TABLE
from schematize_dagster.results.store import Results
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.folder import Study
from tests.support.checked_study import rows
from tests.support.judged_study import (
    FIRST,
    HOSTILE,
    TAG,
    TEXTS,
    copy_of,
    decisions,
    highlighted,
    judged_study,
)
from tests.support.studies import make_study
from tests.support.ui import browser_page
from tests.support.workbench import DRUGS, Workbench, assert_presentable

REVIEW = f"{DRUGS}/review"
AGE, ALIASES = {"field": "age"}, {"field": "aliases"}
AWKWARD = 'O\'Neil said "see #3", 6.10\nZażółć </textarea><script>'


def at(name="a.txt", **query):
    return f"{DRUGS}/table/judgment?{urlencode({'id': name, **query})}"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    root = judged_study(tmp_path_factory.mktemp("judged"))
    with Workbench(root) as bench:
        assert "There is no list yet" in bench.get(REVIEW).text
        bench.press(REVIEW, "renew")
    return root


@pytest.fixture
def study(read, tmp_path):
    return copy_of(read, tmp_path)


@pytest.fixture
def bench(study):
    with Workbench(study) as served:
        yield served


def said(page, key):
    return " ".join(page.tree.xpath(f"//li[@data-key='{key}']/p[@class='said']//b//text()"))


def test_a_field_in_the_address_is_highlighted_and_all_text_stays_text(bench):
    page = bench.get(at(field="age"))
    assert highlighted(page) == [(FIRST.index("defendant, aged 19"), "defendant, aged 19")]
    (text,) = page.tree.xpath("//*[@id='reader'][@lang='pl']")
    assert (text.text_content(), said(page, "3-0")) == (FIRST, f"Żółw {TAG}")
    second = highlighted(bench.get(at(field="hours", record=2)))
    assert "".join(words for _, words in second) == "Brook testified for 5 hours"
    hostile = bench.get(bench.get(at("b.txt")).tree.xpath("//a[@rel='next']/@href")[0])
    assert f"Quote not found 21 The model quoted: twenty-one {TAG}" in hostile.text
    assert HOSTILE in hostile.text and "3 of 5" in hostile.text
    for shown in (page, hostile, bench.get("/study/corpus/judgment", id=HOSTILE)):
        assert shown.status == 200 and not shown.tree.xpath("//script[not(@src)]")
    assert bench.get(at("nothing")).status == 404


def test_a_correction_shows_at_once_and_keeps_the_occurrence_that_was_selected(bench, study):
    start = FIRST.rindex("aged 33")
    typed = {"value": "33", "quote": "aged 33", "start": start, "reason": AWKWARD, "by": "Łucja"}
    page = bench.press(at(), "correct", AGE, **typed)
    assert highlighted(page) == [(start, "aged 33")]
    assert "Checked by a person 33" in page.text and "The model gave 19." in page.text
    assert (decisions(study)[0].reason, rows(study)[0]["age"]) == (AWKWARD, 19)
    assert not page.tree.xpath("//script[not(@src)]")
    page = bench.press(page, "correct", ALIASES, value="a; b\n6.10")
    assert [each.by for each in decisions(study)] == ["Łucja"] * 2 and not bench.runs.launched
    assert said(bench.get(at(pilot="yes")), "0-0") == "19"
    assert not bench.get(at(pilot="yes")).tree.xpath("//main//form")

    page = bench.press(page, "apply")
    assert "do not have them all yet" not in page.text
    assert (rows(study)[0]["age"], rows(study)[0]["aliases"]) == (33, ["a; b", "6.10"])
    assert rows(study, "evidence", field="age")[0]["start"] == start
    page = bench.press(page, "confirm", AGE, by="Bo")
    assert highlighted(page) == [(start, "aged 33")] and "clash" not in page.text
    page = bench.press(page, "withdraw", AGE)
    assert "Quote found 19" in page.text


def test_the_file_gains_a_column_only_when_a_place_is_selected(bench, study):
    page = bench.press(at(), "correct", AGE, value="33", quote="aged\n 33", by="Ann")
    assert highlighted(page) == [(FIRST.index("aged 33"), "aged 33")]
    assert "quote_start" not in (study / "corrections/drugs.csv").read_text()


@pytest.mark.parametrize("rival", ["tab", "editor"])
def test_a_save_over_a_newer_decision_is_refused_and_loses_nothing(bench, study, rival):
    old = bench.get(at())
    if rival == "tab":
        bench.press(at(), "correct", AGE, value="40", by="Bo")
    else:
        (study / "corrections").mkdir()
        (study / "corrections/drugs.csv").write_text("document_id,field,value\na,age,40\n")
    page = bench.press(old, "correct", AGE, value="33", reason=AWKWARD, by="Ann")
    assert (page.status, said(page, "0-0"), len(decisions(study))) == (400, "40", 1)
    assert page.inputs("correct", **AGE)["reason"] == AWKWARD
    assert said(bench.press(page, "correct", AGE), "0-0") == "33"
    assert said(bench.press(old, "unstated", {"field": "drug"}, by="Ann"), "1-0") == "Not stated"


@pytest.mark.parametrize(
    ("do", "typed", "cause"),
    [
        ("correct", {"value": "old"}, "saved. age: old is not a whole number"),
        ("correct", {"value": ""}, "Give a value"),
        ("correct", {"value": "3", "quote": "not there", "start": "4"}, "quote is not in the"),
        ("correct", {"value": "3", "by": " "}, "Give your name"),
        ("confirm", {"value": "3"}, "You have given another value"),
    ],
)
def test_a_faulty_decision_comes_back_with_its_cause(bench, study, do, typed, cause):
    page = bench.press(at(), do, AGE, **{"by": "Ann"} | typed)
    assert cause in page.text and not decisions(study)
    assert typed.items() <= page.inputs(do, **AGE).items()


def test_records_are_added_removed_and_restored(bench):
    group, first = {"field": "witnesses"}, {"field": "witnesses", "record": "1"}
    for name in ("Eve", "Fay"):
        page = bench.press(at(), "add", group, by="Ann", **{"value.witness": name})
    page = bench.press(page, "correct", {"field": "hours", "record": "3"}, value="7")
    assert [said(page, key) for key in ("4-3", "5-3", "4-4")] == ["Eve", "7", "Fay"]
    page = bench.press(page, "remove", first, reason="No witness.")
    assert "Record 1 was removed by Ann: No witness." in page.text and not said(page, "4-1")
    assert said(bench.press(page, "restore", first), "4-1") == "Abel"


def test_other_words_in_a_quotes_place_are_never_highlighted(bench, study):
    (study / "texts/a.txt").write_text(FIRST.replace("aged 19", "aged 91"))
    page = bench.press(at(), "confirm", AGE, by="Ann")
    assert "The text has changed" in page.text and "The table is outdated" in page.text
    words = [words for _, words in highlighted(page, "")]
    assert "involving cocaine" in words and "91" not in "".join(words)
    (study / "texts/a.txt").unlink()
    page = bench.get(at())
    assert "no longer has this judgment" in page.text and said(page, "1-0") == "cocaine"


@pytest.mark.parametrize("address", [at(), "/study/corpus/judgment?id=a.txt"])
def test_a_judgment_comes_from_the_index_only_while_its_own_file_is_unchanged(
    bench, study, monkeypatch, address
):
    def text():
        return "".join(bench.get(address).tree.xpath("//*[@id='reader']//text()"))

    assert text() == FIRST
    updates, update, file = [], Catalog.update, study / "texts/a.txt"
    monkeypatch.setattr(Catalog, "update", lambda *given: updates.append(update(*given)))
    (study / "texts/b.txt").write_text("Another judgment has changed.")
    assert (text(), len(updates)) == (FIRST, 0)
    assert "The table is outdated" in bench.get(at()).text

    was, edited = file.stat(), FIRST.replace("aged 19", "aged 91")
    file.write_text(edited)
    os.utime(file, ns=(was.st_atime_ns, was.st_mtime_ns))
    assert (text(), text(), len(updates)) == (edited, edited, 1)
    (catalog,) = study.glob(".*/indexes/*/catalog.sqlite")
    catalog.write_text("Damaged.")
    assert text() == edited
    file.unlink()
    assert text() == ""


def test_an_original_is_a_file_of_the_corpus_and_only_a_pdf_is_shown(bench, study):
    def original(name):
        return bench.client.get("/study/corpus/original", params={"id": name})

    (link,) = bench.get(at("d.html")).tree.xpath("//a[.='Open the original file']/@href")
    html, pdf = bench.client.get(link), original("more.zip/in/e.pdf")
    assert html.text == TEXTS["d.html"] and "sandbox" in html.headers["Content-Security-Policy"]
    assert html.headers["Content-Disposition"].startswith("attachment")
    assert html.headers["Content-Type"] == "application/octet-stream"
    assert pdf.content == (study / "e.pdf").read_bytes()
    assert pdf.headers["Content-Type"] == "application/pdf"
    assert original(HOSTILE).text == TEXTS[HOSTILE]
    (study / "texts/.hidden.txt").symlink_to(study / "mine.yaml")
    (study / "texts/rows.csv").write_text("id,text,folder\n../mine.yaml,A row of a table.,..\n")
    outside = ["../mine.yaml", str(study / "mine.yaml"), ".hidden.txt", "more.zip/../../mine.yaml"]
    for name in [*outside, "rows.csv", "more.zip", "", "a.txt\0"]:
        assert original(name).status_code == 404
    assert "No original file" in bench.get("/study/corpus/judgment", id="../mine.yaml").text


def test_the_list_is_decided_value_by_value_and_then_goes_into_the_table(study):
    (study / "samples").mkdir()
    (study / "samples/drugs.csv").write_text("document_id,probability\nb.txt,0.5\n")
    with Workbench(study) as bench:
        assert "can no longer code them blind" in bench.get(REVIEW).text
        first = bench.press(REVIEW, "begin", by="Ann")
        assert "Value 1 of 4" in first.text and "quote is not in the judgment" in first.text
        assert "code them blind" not in first.text and not first.tree.xpath("//script[not(@src)]")
        page = bench.press(first, "unstated")
        assert "Value 2 of 4" in page.text and "Saved: age, not stated." in page.text
        assert "has changed since you saw it" in bench.press(first, "confirm").text
        page = bench.press(page, "undo")
        assert "Value 1 of 4 0 decided" in page.text
        page = bench.press(page, "confirm")
        assert "The model other gave cannabis" in page.text and "code them blind" in page.text
        assert [words for _, words in highlighted(page)] == ["involving heroin"]
        bench.press(page, "take_1")
        assert (decisions(study)[-1].value, decisions(study)[-1].quote) == (
            "cannabis",
            "not cannabis",
        )
    with Workbench(study) as bench:
        assert "4listed2decided2left" in bench.get(REVIEW).text
        assert "Review 2 to decide" in bench.get("/study").text
        third = bench.press(REVIEW, "begin", by="Bo")
        assert "Only another model has this record" in third.text
        page = bench.press(bench.press(third, "take_1"), "undo")
        page = bench.press(page, "take_1")
        assert not bench.runs.launched
        end = bench.press(page, "correct", value="6")
        assert "Nothing is left to review" in end.text
        assert "Review Ready" in bench.get("/study").text
        assert "The list has changed" in (late := bench.press(third, "correct", value="Zed")).text
        assert late.tree.xpath("//textarea[@name='kept']")[0].text.strip() == "Zed"
    added = rows(study, "table_witnesses", document_id="b.txt")
    assert [(row["witness"], row["hours"]) for row in added] == [("Cole", 1), ("Dunn", 6)]
    assert Results(Study(study)).is_fresh(Cell("drugs", "other"), TABLE)


def test_another_models_record_is_turned_down_and_that_is_undone(bench, study):
    bench.press(REVIEW, "begin", by="Ann")
    # Nothing that follows is open, so this would end the list.
    bench.actions.start = lambda *_: None
    bench.press(f"{REVIEW}?at=3", "remove")
    page = bench.get(f"{REVIEW}?at=3")
    assert "2 decided" in page.text and "Decided by Ann: record removed" in page.text
    assert "0 decided" in bench.press(page, "withdraw").text
    (study / "texts/b.txt").write_text("Another text.")
    assert "The table is outdated" in bench.get(f"{REVIEW}?at=3").text


def test_without_a_table_the_pages_lead_to_it(tmp_path, endpoint):
    with Workbench(make_study(tmp_path, endpoint)) as bench:
        assert "There is no table to review yet" in bench.get(REVIEW).text
        assert "There are no values yet" in bench.get(at()).text


def test_in_a_browser(bench, study):
    select = """words => {
        const walker = document.createTreeWalker(document.getElementById("reader"), 4);
        let node, next;
        while (next = walker.nextNode()) if (next.data.includes(words)) node = next;
        const range = new Range(), at = node.data.indexOf(words);
        range.setStart(node, at + 1); range.setEnd(node, at + words.length - 1);
        const {left, right, top} = range.getBoundingClientRect();
        return [left, right, top + 8];
    }"""
    with browser_page() as page:
        page.goto(bench.url + REVIEW)
        assert_presentable(page)
        page.goto(bench.url + at("d.html"))
        with page.expect_download() as saved:
            page.get_by_role("link", name="Open the original file").press("Enter")
        assert saved.value.suggested_filename == "d.html"
        page.goto(bench.url + at())
        page.locator("[data-quote]").first.press("Enter")
        assert page.locator("mark.chosen").all_inner_texts() == ["defendant, aged 19"]
        left, right, height = page.evaluate(select, "aged 33")
        page.mouse.move(left, height)
        page.mouse.down()
        page.mouse.move(right, height)
        page.mouse.up()
        form = page.locator("details[open]")
        assert form.get_by_label("Evidence").input_value() == "aged 33"
        start = form.locator("[name=start]")
        assert start.input_value() == str(FIRST.rindex("aged 33"))
        form.get_by_label("Evidence").fill("Aged  33")
        assert start.input_value() == str(FIRST.index("aged 33"))
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        assert "place 2 of 2" in form.inner_text()
        assert_presentable(page)
        form.get_by_label("Your name").fill("Łucja")
        form.get_by_label("Value").fill("33")
        page.keyboard.press("Enter")
        page.get_by_text("Saved.").wait_for()
        assert decisions(study)[0].quote_start == str(FIRST.rindex("aged 33"))
        assert "In truth" in page.locator("p:has(mark.chosen)").inner_text()

        page.goto(f"{bench.url}{REVIEW}?at=1")
        for key, number in zip("sbcu", (2, 1, 2, 1), strict=True):
            page.keyboard.press(key)
            page.wait_for_url(f"**at={number}*")
        page.keyboard.press("e")
        page.keyboard.type("12\n")
        page.wait_for_url("**at=2*")
        assert_presentable(page)
        page.keyboard.press("2")
        page.wait_for_url("**at=3*")
    assert [each.value for each in decisions(study)] == ["33", "21", "", "12", "cocaine"]
