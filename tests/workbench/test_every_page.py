"""What holds for each page, also for one that is added later."""

from schematize_dagster.workbench.pages import SCREENS
from tests.support.studies import REQUEST, make_study
from tests.support.ui import browser_page
from tests.support.workbench import Workbench, assert_presentable

# Files, a way into Dagster, and a page that is only linked to once there is a sample.
LEFT_OUT = ("/download", "/sheet", "/original", "/launchpad", "/coding/judgment")
PATHS = [
    "/study" + screen.route.format(problem="drugs", model="default")
    for screen in SCREENS
    if not screen.route.endswith(LEFT_OUT)
]
# Of a group of radio buttons, Tab reaches only one.
CONTROLS = """() => {
    const all = document.querySelectorAll(
        "a[href], button, summary, select, textarea, input:not([type=radio]), input:checked"
    );
    window.unreached = new Set([...all].filter(each => each.checkVisibility() && !each.disabled));
    document.addEventListener("focusin", ({target}) => {
        if (getComputedStyle(target).outlineStyle !== "none") unreached.delete(target);
    });
    return unreached.size;
}"""


def unreached_by_tab(page):
    """A control counts as reached only if it shows that it has the focus."""
    # A pane that scrolls is a stop too.
    for _ in range(page.evaluate(CONTROLS) + 5):
        page.keyboard.press("Tab")
    return page.evaluate("[...unreached].map(each => each.outerHTML)")


def test_before_any_work_each_page_leads_on_and_works_by_keyboard(tmp_path, endpoint):
    study = make_study(tmp_path, endpoint, {"drugs": {"request": REQUEST}})
    with Workbench(study) as bench, browser_page() as page:
        for path in [*PATHS, "/study/nothing"]:
            status = page.goto(f"{bench.url}{path}?id=0001").status
            assert status == (200 if path in PATHS else 404), path
            assert page.locator("main :is(a[href], button:enabled):visible").count(), path
            assert unreached_by_tab(page) == [], path
            assert_presentable(page)
