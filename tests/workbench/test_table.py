"""From no table to a whole one: the estimate, the pilot, the run, a batch, and each cure."""

import pytest

from schematize_dagster.workflows.extract import build_table
from tests.support.batch_study import Table, read
from tests.support.batches import BatchEndpoint
from tests.support.checked_study import checked_study, write_schema
from tests.support.marked_table import marked_study
from tests.support.studies import make_study, update_yaml
from tests.support.ui import browser_page
from tests.support.workbench import DRUGS, Workbench, assert_presentable
from tests.workbench.test_table_grid import column

PAGE, STEPS = f"{DRUGS}/table", f"{DRUGS}/table/fill"


@pytest.fixture
def service(monkeypatch):
    monkeypatch.setenv("DUMMY_KEY", "dummy")
    with BatchEndpoint(read) as serving:
        yield serving


def primary(page):
    return page.tree.xpath("//*[contains(@class, 'primary')]/text()")


def test_estimate_pilot_and_run(tmp_path, service):
    with Workbench(Table(tmp_path, service, "openai", budget_usd=5).root) as bench:
        assert primary(bench.get(PAGE)) == ["Estimate (free)"]
        page = bench.press(PAGE, "estimate")
        assert "8 calls still to make" in page.text and "$5.00 left of the budget" in page.text
        assert "in a batch" in page.text and "a guess until a pilot has read" in page.text
        assert not service.requests and primary(page) == ["Read a pilot (spends)"]

        refused = bench.press(page, "pilot", size="2.5")
        assert "a whole number" in refused.text and refused.inputs("pilot")["size"] == "2.5"
        page = bench.press(page, "pilot", size=3)
        assert "This is a pilot on 3 judgments" in page.text and len(column(page, "age")) == 3
        assert all("pilot=yes" in link for link in page.tree.xpath("//tbody//@href"))
        downloads = bench.get(f"{PAGE}/downloads", pilot="yes")
        assert "/results/drugs/default/pilot/table.csv" in downloads.html

        assert "still to make" not in bench.get(PAGE).text
        page = bench.press(PAGE, "estimate")
        assert "5 calls still to make" in page.text and "at the pace so far" in page.text
        page = bench.press(page, "fill")
        assert column(page, "age") == [f"{age} ✓Quote found" for age in range(19, 27)]
        assert len(service.requests) == 8 and "pilot on" not in page.text
        assert not page.tree.xpath("//thead//a[.='id']"), "it would repeat the first column"


def test_a_batch_is_left_open_and_can_be_cancelled(tmp_path, service):
    table = Table(tmp_path, service, "openai")
    service.is_held = True
    with Workbench(table.root) as bench:
        page = bench.press(PAGE, "fill", batch="yes")
        assert "A batch of 8 calls is open" in page.text and primary(page) == []
        assert "is open" not in bench.press(page, "cancel_batch").text
        assert bench.runs.launched == ["extract", "cancel_batch"]


def test_a_limited_table_says_so_and_stays_small_when_it_is_renewed(tmp_path, service):
    table = Table(tmp_path, service, "openai")
    build_table(table.work, table.cell, None, 2)
    update_yaml(tmp_path / "fields.yaml", instructions="Read closely.")
    with Workbench(table.root) as bench:
        page = bench.get(PAGE)
        assert "limited to 2 judgments" in page.text and "The table is outdated" in page.text
        update_yaml(tmp_path / "fields.yaml", instructions="Read again.")
        page = bench.press(page, "again")
        assert "has changed since this page was shown" in page.text and not bench.runs.launched
        page = bench.press(page, "again")
        assert "outdated" not in page.text and len(column(page, "age")) == 2
        page = bench.press(STEPS, "fill")
        assert "was limited" not in page.text and len(column(page, "age")) == 8


def test_values_with_a_waiting_correction_are_struck_out(tmp_path, endpoint):
    study, header = checked_study(tmp_path, endpoint, 2), "document_id,field,value,record\n"
    journal = study / "corrections/drugs.csv"
    with Workbench(study) as bench:
        bench.press(PAGE, "fill")
        journal.parent.mkdir(exist_ok=True)
        journal.write_text(f"{header}1,Age,40,\n0002,hours,9,1\n")
        page = bench.get(PAGE)
        assert column(page, "age") == ["19 Correction waiting", "20 ✓Quote found"]
        assert page.tree.xpath("//del/text()") == ["19"]
        assert "waiting" in column(bench.get(PAGE, records="witnesses"), "hours")[-2]
        asked = len(endpoint.requests)
        page = bench.press(page, "apply_corrections")
        assert column(page, "age")[0] == "40 Checked by a person" and "outdated" not in page.text
        assert (bench.runs.launched[-1], len(endpoint.requests)) == ("apply_corrections", asked)
        # One that is taken back is no more current, even where more has changed.
        journal.write_text(f"{header}0002,hours,9,1\n")
        write_schema(study, "Those who testified.")
        assert column(bench.get(PAGE), "age")[0] == "40 Correction waiting"
        assert "waiting" not in "".join(column(bench.get(PAGE, records="witnesses"), "hours"))


def test_a_table_that_the_budget_stopped_offers_to_read_the_rest(tmp_path, service):
    table = Table(tmp_path, service, "openai")
    with Workbench(table.root) as bench:
        bench.press(PAGE, "pilot", size=2)
        update_yaml(tmp_path / "schematize.yaml", budget_usd=1e-9)
        page = bench.press(STEPS, "fill")
        assert "Filling the table failed." in page.text and "The table is not whole" in page.text
        assert primary(page) == ["Read the rest (spends)"]


def test_the_pages_in_a_browser(tmp_path, endpoint):
    with Workbench(make_study(tmp_path / "empty", endpoint)) as bench, browser_page() as page:
        for path in (PAGE, f"{PAGE}/downloads"):
            page.goto(bench.url + path)
            assert_presentable(page)
        with Workbench(marked_study(tmp_path / "full")) as full:
            for path in (STEPS, f"{PAGE}/downloads", PAGE):
                page.goto(full.url + path)
                assert_presentable(page)
            page.get_by_text("Add a filter").press("Enter")
            for keys in ("months", "is at least", "10"):
                page.keyboard.press("Tab")
                page.keyboard.type(keys)
            with page.expect_navigation():
                page.keyboard.press("Enter")
            assert page.inner_text("#matches") == "2 of 5 judgments match"
            page.get_by_text("Columns", exact=True).press("Enter")
            page.get_by_role("button", name="None").press("Enter")
            page.get_by_role("checkbox", name="town").press("Space")
            with page.expect_navigation():
                page.get_by_role("button", name="Show these").press("Enter")
            assert page.locator("thead th").count() == page.locator("tbody tr").count() == 2
