"""A researcher's way from a new problem to its schema, in Chromium."""

import yaml

from tests.support.method_script import DRAFTED_FIELDS, MethodScript, edit, field
from tests.support.studies import ONE_ROUND, REQUEST, judgments, make_study
from tests.support.ui import Ui, browser_page, choose_partition, edit_launchpad
from tests.support.waiting import eventually

TYPED = "Tylko skazujące, as in O'Neil: see #3 of the act, 6.10"


class Hostile(MethodScript):
    def __init__(self, markup):
        super().__init__(fields=[*DRAFTED_FIELDS, field("remark", description=markup)])
        self.markup = markup

    def questions(self, request):
        reply = super().questions(request)
        reply["questions"][0]["question"] = self.markup
        return reply

    def review(self, request):
        return {"findings": [], "edits": [edit("add", fields=[field("x")], reason=self.markup)]}


def launch(page, ui, job):
    page.get_by_role("button", name="Launch Run").click()
    finish(ui, job)


def finish(ui, job):
    assert ui.ending(eventually(lambda: ui.runs(job))[0]["id"]) == "SUCCESS"


def test_from_a_new_problem_to_its_fields(tmp_path, endpoint):
    markup = f"<script>alert(1)</script> ![x]({endpoint.url}/x.png)"
    endpoint.script = Hostile(markup)
    documents = [document | {"text": f"{markup} {document['text']}"} for document in judgments()]
    study = make_study(tmp_path, endpoint, problems={}, documents=documents, method=ONE_ROUND)
    alerts, fetched = [], []

    def shows_markup_as_text():
        page.get_by_text(markup).first.wait_for()
        assert page.locator("img[src$='x.png']").count() == 0

    with browser_page() as page, Ui(study) as ui:
        page.context.on("dialog", lambda dialog: (alerts.append(dialog), dialog.dismiss()))
        page.context.on("request", lambda request: fetched.append(request.url))

        page.goto(f"{ui.url}/jobs")
        page.get_by_role("link", name="add_problem").click()
        page.get_by_role("tab", name="Launchpad").click()
        edit_launchpad(page, "name: ''", "name: drugs")
        edit_launchpad(page, "request: ''", f"request: {REQUEST}")
        launch(page, ui, "add_problem")
        finish(ui, "clarify")
        assert [request.reply_type for request in endpoint.requests] == ["Questions"]

        page.goto(f"{ui.url}/assets/clarifying_questions")
        shows_markup_as_text()
        page.goto(ui.url + page.get_by_role("link", name="/launchpad").get_attribute("href"))
        shows_markup_as_text()
        edit_launchpad(page, "Suggestion 2.", TYPED)
        launch(page, ui, "answer_questions")
        finish(ui, "generate")
        page.goto(f"{ui.url}/locations/schematize/jobs/answer_questions/playground")
        page.get_by_text("Add...").or_(page.get_by_text("Add…")).click()
        choose_partition(page, "drugs")
        page.get_by_text("as in O''Neil").or_(page.get_by_text("as in O'Neil")).wait_for()

        page.goto(f"{ui.url}/assets/revised_schema")
        for drafted in DRAFTED_FIELDS:
            page.get_by_role("cell", name=drafted["name"], exact=True).wait_for()
        shows_markup_as_text()
        page.get_by_role("link", name="/study/questions/drugs/default/codebook").first.wait_for()
        for asset in ("sampled_documents", "cbr_schema"):
            page.goto(f"{ui.url}/assets/{asset}")
            shows_markup_as_text()
        page.goto(f"{ui.url}/results/drugs/default/report.html")
        shows_markup_as_text()

        jobs = [run["jobName"] for run in ui.runs()]

    assert jobs == ["add_problem", "clarify", "answer_questions", "generate"]
    saved = yaml.safe_load((study / "problems/drugs.yaml").read_text("utf-8"))["dialogue"]
    assert [turn["answer"] for turn in saved[:2]] == ["Suggestion 1.", TYPED]
    assert TYPED in endpoint.requests[1].text
    assert not alerts
    assert [url for url in fetched if not url.startswith((ui.url, "data:", "blob:"))] == []
