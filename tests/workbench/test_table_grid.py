"""Looking through a table: its statuses, sorting, filters and pages, and what is said of it."""

import shutil
import tarfile
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from schematize_dagster.exports.grid import values_grid
from schematize_dagster.results.stamps import TABLE
from schematize_dagster.results.store import Results
from schematize_dagster.study.folder import Study
from schematize_dagster.workflows.browsing import open_table
from tests.support.marked_table import CELL, ROWS, SCRIPT, marked_study, write_table
from tests.support.studies import update_yaml
from tests.support.workbench import DRUGS, Workbench

PAGE = f"{DRUGS}/table"
ODD_ID = list(ROWS)[-1]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return marked_study(tmp_path_factory.mktemp("marked"))


@pytest.fixture(scope="module")
def bench(built, tmp_path_factory):
    with Workbench(shutil.copytree(built, tmp_path_factory.mktemp("served") / "study")) as served:
        yield served


@pytest.fixture
def study(built, tmp_path):
    return shutil.copytree(built, tmp_path / "study")


def words(node):
    return " ".join(node.text_content().split())


def ids(page):
    return "".join(name[0] for name in page.tree.xpath("//tbody/tr/th/a/text()"))


def column(page, heading):
    place = [words(th).rstrip(" ▲▼") for th in page.tree.xpath("//thead//th")].index(heading)
    return [words(row[place]) for row in page.tree.xpath("//tbody/tr")]


def follow(bench, page, text):
    return bench.get(page.tree.xpath("//a[contains(., $text)]/@href", text=text)[0])


def test_each_value_has_its_status_in_words(bench):
    page = bench.get(PAGE)
    assert column(page, "months") == [
        *("10 ✓Quote found", "9.5 Quote not found", "100 ✓Quote found In doubt"),
        *("Not read", "Not stated"),
    ]
    assert column(page, "fined")[1] == "no Judgment silent"
    assert column(page, "harm")[2] == "medium Model's assessment"
    assert column(page, "drugs")[1] == "heroin; khat Quote not found"
    assert column(page, "heard")[1:3] == ["2019 ✓Quote found", "2019-03 ✓Quote found Rival values"]
    assert column(page, "adjourned")[0] == "2018; 2020-02-03 ✓Quote found"
    assert column(page, "date")[:2] == ["1999-05", "2001-02-03"]
    assert "outdated" not in page.text


def test_the_usual_columns_and_chosen_ones(bench):
    def headings(**query):
        return [words(th) for th in bench.get(PAGE, **query).tree.xpath("//thead//th")]

    assert headings()[:5] == ["judgment", "title", "court", "date", "months"]
    assert headings(show=["document_id", "judge", "town"]) == ["judgment", "judge", "town"]


@pytest.mark.parametrize(
    ("name", "up", "down"),
    [
        ("months", "bacde", "cabde"),
        ("harm", "bcade", "acbde"),
        ("heard", "bcade", "acbde"),
        ("fined", "bacde", "abcde"),
        ("town", "ecabd", "baced"),
        ("drugs", "bacde", "abcde"),
        ("adjourned", "acbde", "cabde"),
        ("*status", "abced", "dabce"),
    ],
)
def test_a_sort_goes_by_type_with_blanks_last(bench, name, up, down):
    page = bench.get(PAGE, sort=name)
    assert (ids(page), page.tree.xpath("//@aria-sort")) == (up, ["ascending"])
    page = bench.get(page.tree.xpath("//th[@aria-sort]/a/@href")[0])
    assert (ids(page), page.tree.xpath("//@aria-sort")) == (down, ["descending"])


@pytest.mark.parametrize(
    ("conditions", "found"),
    [
        ("months is 9,5", "b"),
        ("months from 10|months to 99", "a"),
        ("months is_not 10", "bc"),
        ("months blank ", "de"),
        ("harm is HIGH", "a"),
        ("fined is no", "b"),
        ("town contains łó", "a"),
        ("town contains .", ""),
        ("drugs is khat", "ab"),
        ("drugs is_not opium", "b"),
        ("heard is 2019-03", "ac"),
        ("heard from 2019-01-01|heard to 2019-12-31", "abc"),
        ("heard from 2019-03-01|heard to 31 March 2019", "ac"),
        ("heard to 2019-03-30", "a"),
        ("heard from 2019-03-02", "a"),
        ("adjourned from 2021", "c"),
        ("date to 1999", "a"),
        ("* unverified ", "b"),
        ("* doubt ", "c"),
        ("town doubt ", ""),
        ("heard conflict ", "c"),
        ("months failed ", "d"),
        ("*status is incomplete", "d"),
        ("*status is Read", "abce"),
    ],
)
def test_filters(bench, conditions, found):
    where, test, value = zip(*(each.split(" ", 2) for each in conditions.split("|")), strict=True)
    page = bench.get(PAGE, where=where, test=test, value=value)
    assert (page.status, ids(page)) == (200, found)
    assert f"{len(found)} of 5 judgments match" in page.text


def test_a_search_and_the_removal_of_one_filter(bench):
    assert ids(bench.get(PAGE, search="person 2")) == "c"
    assert ids(bench.get(PAGE, search="&#")) == "e"
    page = bench.get(PAGE, where=["*", "drugs"], test=["unverified", "is"], value=["", "khat"])
    assert (ids(page), ids(follow(bench, page, "any field has a quote"))) == ("b", "ab")
    assert ids(follow(bench, page, "drugs is khat")) == "b"


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("sort=" + SCRIPT, "has no column <script>"),
        ("show=nothing", "has no column nothing"),
        ("order=sideways", "must be up or down"),
        ("page=0", "whole number"),
        ("page=x", "whole number"),
        ("records=nothing", "no group of records named nothing"),
        ("pilot=no", "pilot=yes"),
        ("list=some", "list=all"),
        ("where=months", "needs where, test and value"),
        ("where=months&test=is&value=", "needs a value"),
        ("where=months&test=is&value=nan", "holds numbers"),
        ("where=months&test=from&value=1,500", "holds numbers"),
        ("where=months&test=contains&value=1", "can't be filtered by contains"),
        ("where=*&test=is&value=1", "can't be filtered by is"),
        ("where=heard&test=to&value=03/04/2019", "holds dates"),
        ("where=heard&test=to&value=2019-02-31", "holds dates"),
        ("where=fined&test=is&value=maybe", "is yes or no"),
        ("where=harm&test=is&value=hihg", "It has low, medium, high"),
        ("list=all&where=*&test=doubt&value=", "has no column *"),
    ],
)
def test_a_bad_address_gets_a_message_and_no_rows(bench, query, message):
    page = bench.get(f"{PAGE}?{query}")
    assert (page.status, ids(page), page.tree.xpath("//main//script")) == (400, "", [])
    assert message in page.text


def test_records_have_their_own_view_and_links(bench):
    page = follow(bench, bench.get(PAGE), "Witnesses")
    assert column(page, "witness") == ["Abel ✓Quote found", "Bo ✓Quote found Rival values"]
    assert page.tree.xpath("//td/a/@href")[1] == f"{PAGE}/judgment?id=c&record=2&field=witness"


def test_judgments_that_were_not_read_are_counted_and_listed_with_their_causes(bench):
    page = bench.get(PAGE)
    causes = {
        "1 failed": "The reply was cut.",
        "1 refused": f"Violence. {SCRIPT}",
        "1 screened out": "About a lease.",
    }
    assert {n: column(follow(bench, page, n), "cause")[0] for n in causes} == causes


def test_markup_stays_text(bench):
    page = bench.get(PAGE, search=SCRIPT)
    assert not page.tree.xpath("//main//script")
    assert column(page, "judgment") == [ODD_ID] and SCRIPT in column(page, "town")[0]
    assert "?id=e+%26%23%3Cscript" in page.tree.xpath("//td/a/@href")[0]


def test_a_replaced_table_is_shown_at_once_and_every_row_is_on_a_page(study):
    with Workbench(study) as bench:
        assert ids(bench.get(PAGE)) == "abcde"
        write_table(study, {f"n{n}": {"months": float(n)} for n in range(101)})
        page, seen = bench.get(PAGE, sort="months", order="down"), []
        while seen.extend(column(page, "judgment")) or "Next" in page.text:
            page = follow(bench, page, "Next")
        assert seen == [f"n{n}" for n in reversed(range(101))]
        assert "Page 3 of 3" in bench.get(PAGE, page="9" * 30).text


@pytest.mark.parametrize("name", ["analysis.parquet", "evidence.parquet"])
def test_a_file_that_is_not_the_tables_own_is_not_shown(study, name):
    write_table(study, {"x": {"months": {"value": 1.0, "conflict": True}}})
    (study / "results/drugs/default" / name).write_bytes(b"other")
    with Workbench(study) as bench:
        page = bench.get(PAGE)
    assert f"{name} is missing, or was changed" in page.text
    assert ids(page) == "" and page.form("again") is not None


def test_downloads_say_what_they_are_for_and_when_they_are_outdated(study):
    with Workbench(study) as bench:
        page = bench.get(f"{PAGE}/downloads")
        assert "table.xlsx To read in Excel" in page.text.replace("xlsxTo", "xlsx To")
        links = page.tree.xpath("//a[@download]/@href")
        assert {bench.client.get(link).status_code for link in links} == {200}
        assert "utdated" not in page.text
        update_yaml(study / "fields.yaml", instructions="Read closely.")
        page = bench.get(f"{PAGE}/downloads")
    assert "The table is outdated. There has been a change in the codebook." in page.text
    assert all("Outdated" in words(row) for row in page.tree.xpath("//tbody/tr"))


def test_a_table_opens_with_its_warning_where_an_input_cannot_be_read(study):
    (study / "fields.yaml").write_text("fields: [")
    with Workbench(study) as bench:
        page = bench.get(PAGE)
    assert ids(page) == "abcde" and "The table is outdated." in page.text


def test_a_table_of_the_first_release_opens(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "fixtures/study-f679b51.tar.xz") as stored:
        stored.extractall(tmp_path, filter="data")
    stored = pq.read_table(tmp_path / "study/results/appeals/default/table.parquet")
    with Workbench(tmp_path / "study") as bench:
        page = bench.get("/study/questions/appeals/default/table")
        assert column(page, "costs") == [f"{n} ✓Quote found" for n in stored["costs"].to_pylist()]
        own = "/study/questions/own/default/table"
        assert "There are no records here" in bench.get(own, records="parties").text
        assert "table.xlsx" in bench.get(f"{own}/downloads").text


@pytest.mark.parametrize("group", [None, "witnesses"])
def test_the_evidence_alone_gives_the_same_statuses(built, group):
    table = open_table(Results(Study(built)), CELL, TABLE)
    older = values_grid(table.files, table.summary.model_copy(update={"files": ()}), group)
    statuses = 2**7 - 1
    for name, bits in table.values(group).marks.items():
        assert list(older.marks[name] & statuses) == list(bits & statuses)
