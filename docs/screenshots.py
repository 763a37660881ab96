"""Makes the pictures in the README and the manual: `python -m docs.screenshots`.

The judgments are the demo's, fictional and model-written. So are the replies scripted here.
"""

import shutil
import tempfile
from pathlib import Path

from PIL import Image

from schematize_dagster.demo.copying import PROBLEM, set_up_recorded
from schematize_dagster.settings import PACKAGE_PATH
from tests.support.method_script import MethodScript, edit, field
from tests.support.scripted import ScriptedEndpoint
from tests.support.studies import ONE_ROUND, backbone, write_yaml
from tests.support.ui import Ui, browser_page, edit_launchpad
from tests.support.waiting import eventually

IMAGES = Path(__file__).with_name("images")
WIDTH, NAVIGATION, COLOURS = 1400, 240, 256
SETTLE_MS = 2500

QUESTIONS = {
    "Which tenancies count?": "Residential ones only.",
    "What is one row of the table?": "One judgment.",
    "Which outcomes matter?": "The sum returned, and any penalty.",
    "What do you want to compare?": "The landlord's reasons and evidence.",
    "Which years?": "All in the corpus.",
}
REASONS = ["cleaning", "damage", "arrears"]
FIELDS = [
    field("deposit_paid", "float", "The deposit that the tenant paid."),
    field("amount_kept", "float", "What the landlord kept before the claim."),
    field("reasons_kept", "enum", "Why it was kept.", enum_values=REASONS, multiple=True),
    field("had_inventory", "boolean", "Whether there was an inventory at move-in."),
    field("order", "string", "What the judge ordered."),
]
SPLIT = edit(
    "split",
    ["order"],
    [
        field("amount_returned", "float", "The part of the deposit ordered back."),
        field("penalty", "float", "Any further sum that the landlord must pay."),
    ],
    "Free text can't be compared: the order holds two sums.",
)
ADD = edit(
    "add",
    fields=[field("judgment_date", "date", "The date of the judgment.")],
    reason="No field allows a comparison over time.",
)


class Deposits(MethodScript):
    def __init__(self):
        super().__init__(fields=FIELDS)
        self.reviews = [{"findings": ["`order` is not atomic."], "edits": [SPLIT, ADD]}]

    def questions(self, request):
        return {"questions": [{"question": q, "suggested_answer": a} for q, a in QUESTIONS.items()]}

    def brief(self, request):
        return super().brief(request) | {"problem": "Deposits.", "queries": ["tenant deposit"]}

    def review(self, request):
        return self.reviews.pop() if self.reviews else super().review(request)


def shoot(page, name, height, left=NAVIGATION):
    page.mouse.move(0, 0)
    page.wait_for_timeout(SETTLE_MS)
    path = IMAGES / f"{name}.png"
    area = {"x": left, "y": 0, "width": WIDTH - left, "height": height}
    page.screenshot(path=path, clip=area)
    Image.open(path).convert("RGB").quantize(COLOURS, Image.MAXCOVERAGE).save(path, optimize=True)


def launch(page, ui, next_job):
    page.get_by_role("button", name="Launch Run").click()
    ui.ending(eventually(lambda: ui.runs(next_job))[0]["id"])


def walk_through(page, ui):
    jobs = f"{ui.url}/locations/schematize/jobs"
    page.goto(f"{jobs}/add_problem/playground")
    edit_launchpad(page, "name: ''", "name: deposits")
    edit_launchpad(page, "request: ''", "request: When do tenants get their deposit back in court?")
    shoot(page, "add-problem", 350)
    launch(page, ui, "clarify")

    page.goto(f"{ui.url}/assets/clarifying_questions?view=partitions&partition=deposits")
    page.get_by_text("Which years?").wait_for()
    shoot(page, "questions", 800)

    page.goto(ui.url + page.get_by_role("link", name="/launchpad").get_attribute("href"))
    edit_launchpad(page, "All in the corpus.", "From 2019 on.")
    shoot(page, "answers", 900)
    launch(page, ui, "generate")

    for name, asset, height in (("edits", "cbr_schema", 660), ("schema", "revised_schema", 830)):
        page.goto(f"{ui.url}/assets/{asset}?view=events")
        page.get_by_text("amount_returned").first.wait_for()
        shoot(page, name, height)
    page.goto(f"{ui.url}/automation")
    page.get_by_text("fill_on_schedule").wait_for()
    shoot(page, "automation", 420)
    page.goto(f"{ui.url}/study")
    shoot(page, "workbench-home", 590, left=0)


def shoot_recorded():
    with tempfile.TemporaryDirectory() as folder:
        set_up_recorded(study := Path(folder, "recorded-study"))
        with Ui(study) as ui, browser_page(viewport={"width": WIDTH, "height": 860}) as page:
            judgment = "table/judgment?id=2019-001&field=start_inventory"
            page.goto(f"{ui.url}/study/questions/{PROBLEM}/recorded/{judgment}")
            shoot(page, "workbench", 860, left=0)


def main():
    shoot_recorded()
    with tempfile.TemporaryDirectory() as folder, ScriptedEndpoint(Deposits()) as endpoint:
        study = Path(folder, "my-study")
        shutil.copytree(PACKAGE_PATH / "demo/study/judgments", study / "judgments")
        settings = {
            "backbones": {"scripted": backbone(endpoint)},
            "corpora": {"default": {"path": "judgments"}},
            "method": ONE_ROUND,
        }
        write_yaml(study / "schematize.yaml", settings)
        with Ui(study) as ui, browser_page(viewport={"width": WIDTH, "height": 900}) as page:
            walk_through(page, ui)


if __name__ == "__main__":
    main()
