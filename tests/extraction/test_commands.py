import itertools
import json
import subprocess
import threading

import lxml.html
import openpyxl
import pyarrow.parquet as pq
import pytest

from schematize_dagster.extraction import reading
from schematize_dagster.llm.store import CallStore
from tests.support.clients import skip_backoff
from tests.support.method_script import MethodScript
from tests.support.reading_script import FIELDS, ReadingScript, asked, shown_text
from tests.support.scripted import Reply
from tests.support.studies import (
    REQUEST,
    backbone,
    judgments,
    make_study,
    read_json,
    schematize,
    start_schematize,
    update_yaml,
    write_corpus,
    write_yaml,
)

RESULTS = "results/drugs/default"
PRICES = {"input_usd_per_million": 100, "output_usd_per_million": 100}


def own_schema_study(root, endpoint, documents=None, **extraction):
    """No dialogue and no run: the problem names its own schema."""
    endpoint.script = ReadingScript()
    write_yaml(root / "mine.yaml", {"fields": FIELDS})
    problem = {"request": REQUEST, "schema": "mine.yaml", "extraction": extraction}
    return make_study(root, endpoint, {"drugs": problem}, documents)


@pytest.fixture
def study(tmp_path, endpoint):
    return own_schema_study(tmp_path, endpoint)


def rows(study, name="table"):
    return pq.read_table(study / RESULTS / f"{name}.parquet").to_pylist()


def write_gold(study, text):
    (study / "gold").mkdir()
    (study / "gold" / "drugs.csv").write_text(text)


def spent(study):
    store = CallStore.in_folder(study / ".schematize")
    try:
        return store.ledger.totals()
    finally:
        store.close()


def estimates(study, *options):
    ending = schematize("estimate", "--json", *options, study=study)
    assert ending.code == 0, ending.stderr
    return {each["command"]: each for each in json.loads(ending.stdout)}


def test_extract_fills_scores_and_then_pays_only_for_changes(study, endpoint):
    write_gold(study, "id,age\n1,19\n2,20\n3,50\n4,22\n")
    ending = schematize("extract", study=study)
    assert ending.code == 0, ending.stderr
    assert "8 row(s)" in ending.stdout
    assert "75.0%" in ending.stdout
    assert rows(study)[1] == {"document_id": "0002", "age": 20, "drug": "heroin", "months": 4.0}
    texts = {document["id"]: document["text"] for document in judgments()}
    for row in rows(study, "evidence"):
        assert row["status"] == "not_stated" or (
            texts[row["document_id"]][row["start"] : row["end"]] == row["quote"]
        )
    accuracy = read_json(study / RESULTS / "accuracy.json")
    assert (accuracy["accuracy"], accuracy["schema_source"]) == (0.75, "mine.yaml")
    assert accuracy["fields"]["age"]["disagreements"][0]["quotes"] == ["aged 21"]

    endpoint.requests.clear()
    write_corpus(study, judgments(9))
    write_yaml(study / "mine.yaml", {"fields": [*FIELDS, {"name": "court", "type_": "string"}]})
    assert schematize("extract", study=study).code == 0
    assert sorted(len(asked(request)) for request in endpoint.requests) == [1] * 8 + [4]


def test_another_schema_replaces_the_whole_table(study, endpoint):
    write_yaml(study / "grouped.yaml", {"fields": [FIELDS[0] | {"group": "people"}]})
    assert schematize("extract", "--schema", "grouped.yaml", "--limit", 1, study=study).code == 0
    assert (study / RESULTS / "table_people.csv").exists()
    (study / RESULTS / "table_mine.csv").touch()
    assert schematize("extract", "--limit", 2, study=study).code == 0
    assert [row["document_id"] for row in rows(study)] == ["0001", "0002"]
    assert [path.name for path in (study / RESULTS).glob("table_*")] == ["table_mine.csv"]


def test_a_generated_schema_needs_a_run_first(tmp_path, endpoint):
    endpoint.script = ReadingScript(defendant_age=r"aged (\d+)")
    study = make_study(tmp_path, endpoint)
    ending = schematize("extract", study=study)
    assert (ending.code, "`schematize run`" in ending.stderr) == (2, True)
    assert schematize("run", study=study).code == 0
    assert schematize("extract", study=study).code == 0
    assert rows(study)[0]["defendant_age"] == 19
    assert [each["calls"] for each in estimates(study).values()] == [0, 0]


def test_screening_records_what_it_drops(tmp_path, endpoint):
    documents = [*judgments(2), {"id": "lease", "text": "The tenant, aged 70, must leave."}]
    study = own_schema_study(tmp_path, endpoint, documents, screen=True)
    assert schematize("extract", study=study).code == 0
    assert [row["document_id"] for row in rows(study)] == ["0001", "0002"]
    dropped = rows(study, "documents")[2]
    assert (dropped["status"], dropped["reason"]) == ("off_topic", "About a lease.")
    assert len(endpoint.requests) == 5
    assert estimates(study, "--schema", "mine.yaml")["extract"]["calls"] == 0


def test_a_document_that_fails_keeps_its_row_and_fails_the_command(study, endpoint, monkeypatch):
    skip_backoff(monkeypatch)
    write_gold(study, "id,age\n0002,20\n0003,21\n")
    script = endpoint.script
    endpoint.script = lambda request: "no JSON" if "Case 3." in request.text else script(request)
    ending = schematize("extract", study=study)
    assert (ending.code, "Calls failed for 1 document" in ending.stderr) == (1, True)
    assert len(rows(study)) == 8
    failed = {row["document_id"] for row in rows(study, "evidence") if row["status"] == "failed"}
    assert failed == {"0003"}
    assert read_json(study / RESULTS / "accuracy.json")["accuracy"] == 0.5
    assert "The table is not whole" in (study / RESULTS / "report.html").read_text("utf-8")


def test_a_model_that_never_answers_is_not_paid_for_the_whole_corpus(study, endpoint, monkeypatch):
    skip_backoff(monkeypatch)
    monkeypatch.setattr(reading, "MAX_FAILURES_AT_THE_START", 2)
    update_yaml(study / "schematize.yaml", backbones={"a": backbone(endpoint, max_concurrency=1)})
    endpoint.script = lambda request: "no JSON"
    ending = schematize("extract", study=study)
    assert (ending.code, "all of the first 2 documents" in ending.stderr) == (1, True)
    assert not any("Case 8." in request.text for request in endpoint.requests)


def test_a_budget_needs_a_price(study, endpoint):
    update_yaml(study / "schematize.yaml", budget_usd=1)
    ending = schematize("extract", study=study)
    assert (ending.code, "input_usd_per_million" in ending.stderr) == (2, True)
    assert not endpoint.requests


def test_the_report_shows_quotes_in_context_and_markup_as_text(tmp_path, endpoint):
    text = "<script>alert(1)</script> The defendant, aged 19, <img src=x> appeals."
    study = own_schema_study(tmp_path, endpoint, [{"id": "<b>", "text": text}])
    assert schematize("extract", study=study).code == 0
    page = lxml.html.fromstring((study / RESULTS / "report.html").read_bytes())
    (button,) = page.xpath("//button")
    evidence = page.get_element_by_id(button.get("popovertarget"))
    assert (button.text, evidence.findtext(".//mark")) == ("19", "aged 19")
    assert evidence.find("blockquote").text_content() == text
    assert not page.xpath("//script | //img")


def test_the_budget_stops_the_run_and_keeps_what_is_done(study, endpoint):
    write_corpus(study, judgments(30))
    backbones = {"default": backbone(endpoint, max_output_tokens=600, **PRICES)}
    update_yaml(study / "schematize.yaml", backbones=backbones, budget_usd=1)
    ending = schematize("extract", study=study)
    assert (ending.code, "budget" in ending.stderr) == (4, True)
    assert 0 < len(rows(study)) == len(endpoint.requests) < 30
    assert spent(study).dollars <= 1
    statuses = [row["status"] for row in rows(study, "documents")]
    assert statuses.count("not_read") == 30 - len(rows(study))

    kept = rows(study)
    write_yaml(study / "other.yaml", {"fields": [{"name": "court", "type_": "string"}]})
    update_yaml(study / "schematize.yaml", budget_usd=0.01)
    assert schematize("extract", "--schema", "other.yaml", study=study).code == 4
    assert rows(study) == kept

    update_yaml(study / "schematize.yaml", budget_usd=100)
    assert schematize("extract", study=study).code == 0
    assert len(rows(study)) == len(endpoint.requests) == 30


def test_two_commands_at_once_share_one_budget(study, endpoint):
    write_corpus(study, judgments(30))
    settings = {"max_concurrency": 2, "max_output_tokens": 600, **PRICES}
    backbones = {name: backbone(endpoint, name, **settings) for name in "ab"}
    update_yaml(study / "schematize.yaml", backbones=backbones, budget_usd=2)
    script, callers, both_calling = endpoint.script, set(), threading.Event()

    def once_both_call(request):
        callers.add(request.body["model"])
        if len(callers) == 2:
            both_calling.set()
        both_calling.wait(120)
        return script(request)

    endpoint.script = once_both_call
    commands = [start_schematize("extract", "--backbone", name, study=study) for name in "ab"]
    assert [command.wait(300) for command in commands] == [4, 4]
    assert both_calling.is_set()
    assert 1.5 < spent(study).dollars <= 2
    tables = study.glob("results/drugs/*/table.parquet")
    assert sum(pq.read_table(table).num_rows for table in tables) == len(endpoint.requests)


def test_failing_calls_and_a_kill_leave_the_same_table(tmp_path, endpoint, monkeypatch):
    skip_backoff(monkeypatch)
    clean = own_schema_study(tmp_path / "clean", endpoint, judgments(60))
    assert schematize("extract", study=clean).code == 0
    study = own_schema_study(tmp_path / "troubled", endpoint, judgments(60))
    calls, halfway, killed, answered = itertools.count(1), threading.Event(), threading.Event(), []

    def troubled(request):
        number = next(calls)
        if number > 30:
            halfway.set()
            killed.wait()
        if number % 10 == 0:
            return Reply("overloaded", status=503) if number % 20 else '{"age": ['
        answered.append(shown_text(request))
        return ReadingScript()(request)

    endpoint.script = troubled
    process = start_schematize("extract", study=study, stderr=subprocess.DEVNULL)
    try:
        assert halfway.wait(300)
    finally:
        process.kill()
        process.wait()
        killed.set()
    assert not (study / RESULTS / "table.parquet").exists()
    assert schematize("extract", study=study).code == 0
    for name in ("table.csv", "evidence.csv", "documents.csv"):
        assert (study / RESULTS / name).read_bytes() == (clean / RESULTS / name).read_bytes()
    assert len(answered) <= 60 + 8
    assert not list((study / RESULTS).glob(".*"))


def test_the_estimate_makes_no_call_and_matches_the_ledger(study, endpoint):
    update_yaml(study / "schematize.yaml", backbones={"default": backbone(endpoint, **PRICES)})
    estimate = estimates(study, "--schema", "mine.yaml")["extract"]
    assert not endpoint.requests
    assert estimate["usd"] == pytest.approx(
        (estimate["input_tokens"] + estimate["output_tokens"]) / 1e4
    )
    assert schematize("extract", study=study).code == 0
    assert estimate["calls"] == spent(study).calls == 8
    assert estimate["input_tokens"] == pytest.approx(spent(study).input_tokens, rel=0.2)


def test_the_estimate_of_a_run_counts_every_round_allowed(tmp_path, endpoint):
    endpoint.script = MethodScript(satisfied=False)
    study = make_study(tmp_path, endpoint)
    before = estimates(study)
    assert not endpoint.requests
    assert (before["run"]["usd"], before["extract"]["calls"]) == (None, 8)
    assert schematize("run", study=study).code == 0
    assert before["run"]["calls"] == len(endpoint.requests)


def test_the_estimate_counts_a_problems_questions_once(tmp_path, endpoint):
    backbones = {"a": backbone(endpoint, "a"), "b": backbone(endpoint, "b")}
    # No word of this request is in the corpus; the model's own queries may still find documents.
    problems = {"drugs": {"request": "Kary za narkotyki"}}
    study = make_study(tmp_path, endpoint, problems, backbones=backbones)
    ending = schematize("estimate", study=study)
    assert (ending.code, ending.stdout.count("clarifying questions")) == (0, 1)
    assert not endpoint.requests


def test_a_filled_coding_sheet_is_gold(study):
    assert schematize("coding-sheet", "--size", 3, study=study).code == 0
    book = openpyxl.load_workbook(study / "coding" / "drugs.xlsx")
    header, *blank = book["coding"].iter_rows(max_col=5)
    assert [cell.value for cell in header] == ["document_id", "age", "drug", "months", "notes"]
    assert len(blank) == 3
    for row in blank[:2]:
        row[1].value = 18 + int(row[0].value)
    (study / "gold").mkdir()
    book.save(study / "gold" / "drugs.xlsx")
    assert schematize("extract", study=study).code == 0
    accuracy = read_json(study / RESULTS / "accuracy.json")
    assert (accuracy["accuracy"], accuracy["documents"], accuracy["blank_gold_rows"]) == (1, 2, 1)
    again = schematize("coding-sheet", study=study)
    assert (again.code, "exists" in again.stderr) == (2, True)


def test_faulty_gold_is_named_and_the_table_is_kept(study):
    write_gold(study, "id,age\n0001,young\n")
    ending = schematize("extract", study=study)
    assert (ending.code, "row 2, column `age`" in ending.stderr) == (2, True)
    assert len(rows(study)) == 8
