import dagster as dg
import pytest
from dagster._core.definitions.data_version import DATA_VERSION_TAG

from schematize_dagster.results.status import cell_state
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.folder import Study
from tests.support.studies import REQUEST, schematize, update_yaml, write_yaml

ONE, TWO = Cell("drugs", "one"), Cell("drugs", "two")
UNANSWERED = {"drugs": {"request": REQUEST}}


def launchpad(site):
    filled = site.definitions.resolve_job_def("answer_questions").partitioned_config
    return filled.get_run_config_for_partition_key("drugs")["ops"]["dialogue"]["config"]


def answering(text, *backbones, question="Convictions only?"):
    answers = [{"question": question, "your_answer": text}]
    return {"answers": answers, "then_generate_on": list(backbones)}


def exchange_versions(site):
    records = site.instance.fetch_materializations(dg.AssetKey("pdh_exchange"), limit=9).records
    return [record.asset_materialization.tags[DATA_VERSION_TAG] for record in records]


def test_an_added_problem_is_asked_once_and_goes_on_when_answered(deploy):
    site = deploy(problems={})
    assert site.run("add_problem", new_problem={"request": REQUEST, "name": "drugs"}) is None
    assert site.sense() == [("clarify", "drugs")]
    site.run("clarify", "drugs")
    assert site.sense() == []

    config = launchpad(site)
    del config["version"]
    assert config["answers"][0] == {"question": "Question 1?", "your_answer": "Suggestion 1."}
    for answer, typed in zip(config["answers"], [False, 2020, None, " ", "Mine."], strict=True):
        answer["your_answer"] = typed
    assert site.run("answer_questions", "drugs", dialogue=config) is None

    saved = [turn.answer for turn in Study(site.root).problem("drugs").dialogue]
    assert saved == ["No", "2020", "Suggestion 3.", "Suggestion 4.", "Mine."]
    assert site.sense() == [("generate", ONE), ("generate", TWO)]
    assert site.sense() == []


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"request": " "}, "`request` is missing"),
        ({"request": "Why?", "name": "../up"}, "can't be a name"),
        ({"request": "Why?", "name": "drugs"}, "already a problem named"),
        ({"request": "Why?", "corpus": "other"}, "corpus"),
    ],
)
def test_a_faulty_new_problem_writes_and_launches_nothing(deploy, config, message):
    site = deploy()
    assert message in str(site.run("add_problem", new_problem=config))
    assert list(Study(site.root).problem_paths) == ["drugs"]
    assert site.sense() == []


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"answers": [], "then_generate_on": ["one"]}, "no answer to save"),
        (answering("No.", "oen"), "one"),
        (answering("No.", question="Another problem's?"), "not one of the questions"),
        (answering({"Only": "these"}, "one"), "in quotes"),
        (answering(6.10) | {"version": "any"}, "read it as the number 6.1,"),
    ],
)
def test_faulty_answers_are_not_saved(deploy, config, message):
    site = deploy()
    assert message in str(site.run("answer_questions", "drugs", dialogue=config))
    assert launchpad(site)["answers"] == answering("Yes.")["answers"]


def test_a_launch_from_an_outdated_tab_is_refused(deploy):
    site, typed = deploy(), "  It's 6.10: see #3\n\nZażółć\n"
    old = launchpad(site)
    assert site.run("answer_questions", "drugs", dialogue=old | answering(f"{typed}\n")) is None
    assert "have changed since this tab" in str(site.run("answer_questions", "drugs", dialogue=old))
    assert site.run("answer_questions", "drugs", dialogue=launchpad(site)) is None
    assert Study(site.root).problem("drugs").dialogue[0].answer == typed


def test_a_cell_launched_too_early_waits_and_has_its_questions_asked(deploy, endpoint):
    site = deploy(problems=UNANSWERED)
    assert site.run("generate", ONE) is None
    assert endpoint.requests == []
    assert site.sense() == [("clarify", "drugs")]


def test_a_changed_answer_makes_cells_stale(deploy):
    site = deploy()
    site.sense("watch_folder")
    site.run("generate", ONE)
    for asset, page in (("pdh_exchange", "clarify"), ("dgr_schema_round_1", "codebook")):
        event = site.instance.get_latest_materialization_event(dg.AssetKey(asset))
        link = event.asset_materialization.metadata["workbench"]
        assert link.url == f"/study/questions/drugs/one/{page}"
    site.run("answer_questions", "drugs", dialogue=answering("Acquittals too."))
    assert cell_state(Study(site.root), ONE) == "stale"
    assert site.sense() == site.sense("watch_folder") == []

    update_yaml(site.root / "problems/drugs.yaml", dialogue=[{"question": "Q?", "answer": "A."}])
    site.sense("watch_folder")
    versions = exchange_versions(site)
    assert len(versions) == len(set(versions)) == 3


def test_answers_during_a_run_take_effect_after_it(deploy):
    site = deploy()
    under_way = site.instance.add_run(
        dg.DagsterRun(job_name="generate", tags={"dagster/partition": "one|drugs"})
    )
    site.run("answer_questions", "drugs", dialogue=answering("No.", "one"))
    assert site.sense() == []
    site.instance.report_run_failed(under_way)
    assert site.sense() == [("generate", ONE)]


def test_answers_at_the_terminal_launch_nothing_in_the_ui(deploy):
    site = deploy(problems=UNANSWERED)
    ending = schematize("run", "--backbone", "one", "--accept-suggestions", study=site.root)
    assert ending.code == 0
    assert site.sense() == site.sense("watch_folder") == []
    assert len(exchange_versions(site)) == 1
    assert site.runs()[-1] == ("generate", ONE, "SUCCESS")


def test_partitions_follow_the_folder_and_nothing_is_spent(deploy, endpoint):
    site = deploy()
    site.instance.add_dynamic_partitions("backbone", ["one--vanilla", "gone--vanilla"])
    site.sense("watch_folder")
    (site.root / "problems/drugs.yaml").unlink()
    write_yaml(site.root / "problems/thefts.yaml", {"request": "And thefts?"})
    write_yaml(site.root / "problems/faulty.yaml", {"reqest": "?"})

    assert site.sense("watch_folder") == site.sense() == endpoint.requests == []
    assert set(site.instance.get_dynamic_partitions("problem")) == {"faulty", "thefts"}
    assert set(site.instance.get_dynamic_partitions("backbone")) == {"one", "two", "one--vanilla"}
