"""A newcomer's whole study, in Chromium, on the real `schematize ui`."""

import csv
import io
import re
import threading
import zipfile

from schematize_dagster.study.folder import Study
from tests.support.method_script import field
from tests.support.reading_script import ReadingScript
from tests.support.studies import REQUEST, judgments, schematize
from tests.support.ui import Ui, browser_page
from tests.support.waiting import PATIENCE_S

ANSWERS = {
    "Question 1?": 'It\'s "any" drug: see #3 of the act',
    "Question 2?": "6.10",
    "Question 3?": "Zażółć gęślą jaźń\n\n  - and: a second line",
}
FIELDS = [field("age", "integer"), field("months", "float")]
# Of the ages 19 to 26, as the model read them: a correction mends only the table.
MEAN_AGE = "22.5"


class HeldScript(ReadingScript):
    """Keeps the last judgment waiting, so that there is a run to watch and to stop."""

    def __init__(self):
        super().__init__()
        self.fields, self.may_finish = FIELDS, threading.Event()

    def values(self, request):
        if "Case 8." in request.text:
            self.may_finish.wait(PATIENCE_S)
        return super().values(request)


def follow(page, link):
    page.get_by_role("link", name=link).first.click()


def press(page, button):
    page.get_by_role("button", name=button).click()


def see(page, words):
    """Waits for them, but not past a failure."""
    wanted, failure = page.get_by_text(words), page.get_by_role("alert")
    wanted.or_(failure).first.wait_for()
    assert failure.all_inner_texts() == []


def set_up(page, endpoint, folder):
    follow(page, "Add a model")
    page.get_by_label("Provider and model").fill("openai/scripted")
    page.get_by_label("Address of your own server").fill(endpoint.url)
    page.get_by_text("Prices, if").click()
    for label in ("tokens read", "tokens written"):
        page.get_by_label(label).fill("10")
    press(page, "Add the model")
    follow(page, "Next: add the judgments")
    page.get_by_label("Folder or file").fill(str(folder))
    page.keyboard.press("Enter")
    follow(page, "Next: ask your question")
    page.get_by_label("What do you want to find out?").fill(REQUEST)
    page.get_by_label("Short name").fill("drugs")
    press(page, "Add the question")


def draft_the_codebook(page):
    press(page, "Ask for the clarifying questions")
    see(page, "Suggestions, not saved yet")
    for question, answer in ANSWERS.items():
        page.get_by_label(question).clear()
        page.keyboard.type(answer)
    press(page, "Save and draft the codebook")
    see(page, "Drafting the codebook: done")


def start_and_stop(page, script):
    follow(page, "Next: fill the table")
    press(page, "Fill the table")
    see(page, re.compile("[1-7] of 8 judgments"))
    see(page, re.compile(r"This question has cost \$0\.\d*[1-9]"))
    press(page, "Stop")
    see(page, "Filling the table: stopped")
    script.may_finish.set()


def fill_the_table(page):
    page.get_by_role("button", name="Fill the table").dblclick()
    see(page, "Filling the table: done")


def correct_an_age(page):
    page.get_by_role("link", name="19").click()
    page.get_by_text("Check age").click()
    form = page.locator("details[open]")
    form.get_by_label("Value").fill("91")
    form.get_by_label("Your name").fill("Łucja")
    press(page, "Save the correction")
    press(page, "Put the decisions into the table")
    see(page, "into the table: done")


def analyze(page):
    follow(page, "Findings")
    follow(page, "Build an analysis")
    page.get_by_label("Outcome").select_option("age")
    press(page, "Save and work it out")
    see(page, "corrected in the table do not change a finding")
    see(page, MEAN_AGE)


def download_the_archive(page, path):
    with page.expect_download() as started:
        follow(page, "Download the archive")
    started.value.save_as(path)
    return path


def test_from_an_empty_folder_to_an_archive_that_outlasts_a_restart(tmp_path, endpoint):
    endpoint.script = HeldScript()
    (study := tmp_path / "study").mkdir()
    (folder := tmp_path / "cases").mkdir()
    for judgment in judgments():
        (folder / f"{judgment['id']}.txt").write_text(judgment["text"])

    with browser_page() as page:
        faults = []
        page.on("pageerror", lambda fault: faults.append(fault))
        with Ui(study) as ui:
            page.goto(f"{ui.url}/study")
            set_up(page, endpoint, folder)
            draft_the_codebook(page)
            start_and_stop(page, endpoint.script)
            fill_the_table(page)
            correct_an_age(page)
            analyze(page)
            follow(page, "Archive")
            press(page, "Make the archive")
            see(page, "The archive is ready")
            archive = download_the_archive(page, tmp_path / "first.zip")
            assert [run["status"] for run in ui.runs("extract")] == ["CANCELED", "SUCCESS"]

        calls = len(endpoint.requests)
        with Ui(study) as ui:
            page.goto(f"{ui.url}/study")
            assert REQUEST in page.inner_text("main") and "Outdated" not in page.inner_text("main")
            follow(page, "Clarify")
            assert {each: page.get_by_label(each).input_value() for each in ANSWERS} == ANSWERS
            follow(page, "Codebook")
            see(page, "The months.")
            follow(page, "Table")
            follow(page, "91")
            see(page, "The model gave 19.")
            follow(page, "Findings")
            see(page, MEAN_AGE)
            follow(page, "Archive")
            again = download_the_archive(page, tmp_path / "again.zip")
        assert (len(endpoint.requests), faults) == (calls, [])

    saved = {turn.question: turn.answer for turn in Study(study).problem("drugs").dialogue}
    assert ANSWERS.items() <= saved.items()
    assert again.read_bytes() == archive.read_bytes()
    assert schematize("verify", archive).code == 0
    with zipfile.ZipFile(archive) as packed:
        (table,) = (name for name in packed.namelist() if name.endswith("/table.csv"))
        rows = csv.DictReader(io.StringIO(packed.read(table).decode("utf-8-sig")))
        assert [int(row["age"]) for row in rows] == [91, *range(20, 27)]
