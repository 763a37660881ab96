"""A small batch through the command line: two problems on two backbones, with a baseline."""

import csv
import shutil

import dagster as dg
import pytest

from schematize_dagster.definitions import build_definitions
from schematize_dagster.resources.partitions import partition_key, register_partitions
from schematize_dagster.results.leaderboard import gather_leaderboard
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.folder import Study
from tests.support.judge_script import StudyScript, is_judging
from tests.support.method_script import field
from tests.support.scripted import Reply, ScriptedEndpoint
from tests.support.studies import (
    DIALOGUE,
    ONE_ROUND,
    REQUEST,
    backbone,
    make_study,
    read_json,
    schematize,
    update_yaml,
    write_yaml,
)

# The scripted judge covers a question that holds a field's name.
FIELDS = {"strong": ["outcome", "penalty", "county"], "weak": ["outcome"]}
QUESTIONS = {
    "drugs/ann.txt": "Zq outcome?\nZq penalty?\nZq county?\nZq <b>{weather}</b>?",
    "drugs/bob.csv": "question\nZq outcome?\nZq gender?",
    "theft/cy.yaml": "questions:\n- Zq penalty?",
}
PRICES = {"input_usd_per_million": 1, "output_usd_per_million": 2}
DRUGS = ("--problem", "drugs", "--backbone", "strong")


class Script(StudyScript):
    def draft(self, request):
        return {"groups": [], "fields": [field(name) for name in FIELDS[request.body["model"]]]}


@pytest.fixture(scope="module")
def server():
    with ScriptedEndpoint(Script()) as endpoint:
        yield endpoint


@pytest.fixture(scope="module")
def scored(server, tmp_path_factory):
    root = make_study(
        tmp_path_factory.mktemp("scored"),
        server,
        problems={
            "drugs": {"request": REQUEST, "dialogue": DIALOGUE},
            "theft": {"request": "How is theft punished?", "dialogue": DIALOGUE},
        },
        backbones={
            "strong": backbone(server, "strong", **PRICES),
            "weak": backbone(server, "weak"),
        },
        method=ONE_ROUND,
    )
    for name, text in QUESTIONS.items():
        (root / "questions" / name).parent.mkdir(parents=True, exist_ok=True)
        (root / "questions" / name).write_text(text)
    assert schematize("run", study=root).code == 0
    assert schematize("evaluate", study=root).code == 0
    # These are generated after the judge has seen the questions, and are scored in part.
    assert (
        schematize("run", *DRUGS, "--variant", "baselines", "--variant", "no-dgr", study=root).code
        == 0
    )
    ending = schematize("evaluate", "--variant", "schematiq", "--variant", "no-dgr", study=root)
    assert ending.code == 0 and "Left out drugs/weak--schematiq, " in ending.stderr
    return root, list(server.requests)


@pytest.fixture
def study(scored, server, tmp_path):
    """A copy of the scored study, free to change."""
    server.script, server.requests = Script(), []
    ignored = shutil.ignore_patterns("dagster*")
    return shutil.copytree(scored[0], tmp_path / "study", ignore=ignored)


def rows(study, name):
    with (study / "results" / f"{name}.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def statuses(study):
    entries = gather_leaderboard(Study(study)).entries
    return {f"{e.problem}/{e.backbone}": e.status for e in entries if e.variant == "full"}


def test_the_averages_match_a_worked_example(study):
    result = read_json(study / "results/drugs/strong/coverage.json")
    assert [(e["expert"], e["covered"], e["total"]) for e in result["experts"]] == [
        ("ann", 3, 4),
        ("bob", 1, 2),
    ]
    assert result["interval"][0] < result["coverage"] == (3 / 4 + 1 / 2) / 2 < result["interval"][1]
    assert (result["format"], result["field_count"], result["rounds"]) == (1, 3, [])
    strong, weak = rows(study, "leaderboard_methods")
    assert float(strong["full"]) == ((3 / 4 + 1 / 2) / 2 + 1) / 2
    assert float(weak["full"]) == ((1 / 4 + 1 / 2) / 2 + 0) / 2
    agreement = rows(study, "leaderboard_agreement")
    assert [row["coverage"] for row in agreement] == [str((1 / 4 + 1 / 2) / 2), ""]


def test_missing_cells_show_as_missing(study):
    strong = rows(study, "leaderboard_methods")[0]
    assert strong["schematiq"] == strong["vanilla"] == ""
    assert rows(study, "leaderboard_problems")[0]["schematiq"] == str((1 / 4 + 0) / 2)
    cells = {row["variant"]: row for row in rows(study, "leaderboard")}
    assert (cells["vanilla"]["status"], cells["vanilla"]["coverage"]) == ("not scored", "")
    page = (study / "results/leaderboard.html").read_text("utf-8")
    assert ">missing<" in page and "Coverage against size" in page and "against cost" in page


def test_no_experts_question_reaches_a_generating_prompt(scored):
    generating = [request for request in scored[1] if not is_judging(request)]
    kinds = {request.reply_type for request in generating}
    assert kinds >= {"Brief", "Draft", "Review", "TrialValues", "ObservationUnit", "Discoveries"}
    assert not any("Zq" in str(request.body) for request in generating)
    assert all("Zq" in request.text for request in scored[1] if is_judging(request))


def test_a_variant_that_shared_all_its_calls_still_has_a_cost(study):
    full, shared, unpriced = (
        read_json(study / "results/drugs" / name / "coverage.json")
        for name in ("strong", "strong--no-dgr", "weak")
    )
    # The brief, the draft, the outlooks and a review; then a shortlist, a trial and its review.
    assert (shared["generating_cost"]["calls"], full["generating_cost"]["calls"]) == (4, 7)
    assert 0 < shared["generating_cost"]["dollars"] < full["generating_cost"]["dollars"]
    assert unpriced["generating_cost"]["dollars"] is None
    assert (unpriced["judging_cost"]["calls"], unpriced["judging_cost"]["dollars"] > 0) == (2, True)


def test_the_report_lists_what_is_not_covered_as_text(study):
    page = (study / "results/drugs/strong/report.html").read_text("utf-8")
    assert "62.5%" in page and "Zq &lt;b&gt;{weather}&lt;/b&gt;?" in page


def test_rounds_are_scored_on_request_and_current_scores_cost_nothing(study, server):
    ending = schematize("evaluate", "--backbone", "strong", "--rounds", study=study)
    assert "drugs/strong: draft 62.5%, cbr_1 62.5%, dgr_1 62.5%" in ending.stdout
    rounds = read_json(study / "results/drugs/strong/coverage.json")["rounds"]
    assert [len(score["experts"][0]["verdicts"]) for score in rounds] == [4, 4, 4]
    assert "Coverage by round" in (study / "results/leaderboard.html").read_text("utf-8")
    assert not server.requests


def test_a_score_holds_only_while_all_its_inputs_do(study):
    assert set(statuses(study).values()) == {"scored"}
    (study / "questions/drugs/dee.txt").write_text("Who?")
    update_yaml(study / "problems/theft.yaml", request="How is robbery punished?")
    assert list(statuses(study).values()) == ["outdated score"] * 2 + ["outdated schema"] * 2
    (study / "questions/drugs/dee.txt").write_text("")
    assert statuses(study)["drugs/weak"] == "scored"
    write_yaml(study / "prompts/eval/schema_evaluator.yaml", {"reply_rules": "Be strict."})
    assert statuses(study)["drugs/weak"] == "outdated score"
    shutil.rmtree(study / "prompts")
    update_yaml(study / "schematize.yaml", judge="weak")
    assert statuses(study)["drugs/weak"] == "outdated score"
    (study / "questions/drugs/ann.yaml").write_text("- Who?")
    assert statuses(study)["drugs/weak"] == "unreadable input"


def test_an_outdated_schema_is_not_scored_and_leaves_the_leaderboard(study, server):
    update_yaml(study / "problems/drugs.yaml", request="Something else?")
    ending = schematize("evaluate", *DRUGS, study=study)
    assert ending.code == 2 and "schematize run" in ending.stderr
    assert rows(study, "leaderboard_methods")[0]["full"] == ""
    assert not server.requests


def test_a_judge_that_fails_gives_no_score(study, server):
    (study / "questions/theft/cy.yaml").write_text("- A new question?")
    server.script = lambda request: Reply("No idea.")
    ending = schematize("evaluate", "--backbone", "strong", study=study)
    assert ending.code == 1 and "theft/strong" in ending.stderr
    assert "drugs/strong" in ending.stdout and "theft/strong" not in ending.stdout
    assert rows(study, "leaderboard_methods")[0]["full"] == ""


def test_no_questions_makes_no_call(study, server):
    (study / "questions/theft/cy.yaml").write_text("questions: []")
    ending = schematize("evaluate", "--problem", "theft", study=study)
    assert ending.code == 2 and "questions/theft/NAME.txt" in ending.stderr
    assert not server.requests


def test_a_newer_result_is_refused_and_a_damaged_one_is_rebuilt(study):
    path = study / "results/drugs/strong/coverage.json"
    path.write_text('{"format": 2}')
    ending = schematize("evaluate", *DRUGS, study=study)
    assert ending.code == 2 and "Upgrade" in ending.stderr
    path.write_text("{")
    assert statuses(study)["drugs/strong"] == "not scored"


def test_one_partition_is_scored_as_the_ui_does_it(study):
    cell, instance = Cell("drugs", "strong", "vanilla-pdh"), dg.DagsterInstance.ephemeral()
    register_partitions(instance, [cell])
    job = build_definitions(Study(study)).resolve_implicit_global_asset_job_def()
    run = job.execute_in_process(
        instance=instance,
        partition_key=partition_key(cell),
        asset_selection=[dg.AssetKey("coverage_scores")],
    )
    [shown] = (event.metadata for event in run.asset_materializations_for_node("coverage_scores"))
    assert (shown["coverage"].value, shown["field_count"].value) == (0.625, 3)
    assert [record.data["expert"] for record in shown["uncovered"].records] == ["ann", "bob"]


def test_the_experts_sheet_shows_the_exchange_and_no_schema(study, tmp_path):
    path = tmp_path / "sheet.txt"
    command = ("expert-sheet", "--problem", "drugs", "--output", path)
    assert schematize(*command, study=study).code == 0
    sheet = path.read_text("utf-8")
    assert REQUEST in sheet and DIALOGUE[0]["question"] in sheet
    assert not any(word in sheet for word in [*FIELDS["strong"], "Zq"])
    path.write_text(f"{sheet}Who?\n", "utf-8")
    assert schematize(*command, study=study).code == 2
    assert path.read_text("utf-8").endswith("Who?\n")

    update_yaml(study / "problems/theft.yaml", dialogue=None)
    assert schematize("expert-sheet", study=study).code == 3
    assert [p.parent.name for p in study.glob("results/*/expert_sheet.xlsx")] == ["drugs"]
