import json
import os
import pty
import shutil
import subprocess
import threading
from collections import Counter

import pytest

from schematize_dagster.runtime.instance import open_instance
from schematize_dagster.study.folder import Study
from tests.support.method_script import MethodScript
from tests.support.scripted import Reply
from tests.support.studies import (
    ONE_ROUND,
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

UNANSWERED = {"drugs": {"request": REQUEST}}


@pytest.fixture(autouse=True)
def never_satisfied(endpoint):
    endpoint.script = MethodScript(satisfied=False)


def calls_of_run(endpoint, study, *arguments):
    endpoint.requests.clear()
    ending = schematize("run", *arguments, study=study)
    assert ending.code == 0, ending.stderr
    return Counter(request.reply_type for request in endpoint.requests)


def states(study):
    return [row["state"] for row in json.loads(schematize("status", "--json", study=study).stdout)]


def run_count(study):
    with open_instance(Study(study)) as instance:
        return instance.get_runs_count()


def test_a_cell_takes_sixteen_calls_and_a_rerun_neither_a_call_nor_a_run(tmp_path, endpoint):
    study = make_study(tmp_path, endpoint, UNANSWERED)
    assert states(study) == ["new"]
    assert calls_of_run(endpoint, study, "--accept-suggestions").total() == 16
    schema = read_json(study / "results/drugs/default/schema.json")
    assert (schema["format"], len(schema["fields"])) == (1, 12)
    runs = run_count(study)
    assert calls_of_run(endpoint, study) == {}
    assert (states(study), run_count(study)) == (["fresh"], runs)
    shutil.rmtree(study / "results")
    assert calls_of_run(endpoint, study) == {}
    assert read_json(study / "results/drugs/default/schema.json") == schema


def test_a_change_reruns_only_what_depends_on_it(tmp_path, endpoint):
    study = make_study(tmp_path, endpoint, method=ONE_ROUND)
    everything = calls_of_run(endpoint, study)

    write_yaml(study / "prompts/dgr.yaml", {"system": "Mend it.", "user": "{{ trials }}"})
    assert states(study) == ["stale"]
    assert calls_of_run(endpoint, study) == {"Review": 1}

    write_corpus(study, [each | {"text": each["text"] + " Appeal."} for each in judgments()])
    assert calls_of_run(endpoint, study).keys() <= {"Shortlist", "TrialValues", "Review"}
    assert "Appeal." in endpoint.requests[0].text

    assert calls_of_run(endpoint, study, "--variant", "vanilla") == {"Draft": 1}
    update_yaml(study / "problems/drugs.yaml", dialogue=[{"question": "All?", "answer": "No."}])
    assert states(study) == ["stale", "fresh"]
    assert calls_of_run(endpoint, study).keys() >= everything.keys() - {"TrialValues"}


def test_without_a_terminal_it_shows_the_questions_and_waits(tmp_path, endpoint):
    study = make_study(tmp_path, endpoint, UNANSWERED)
    assert calls_of_run(endpoint, study, "--variant", "vanilla") == {"Draft": 1}
    ending = schematize("run", study=study)
    assert (ending.code, states(study)[0]) == (3, "waiting")
    assert "5. Question 5?" in ending.stdout


def test_at_a_terminal_it_asks_and_saves_the_answers(tmp_path, endpoint):
    study = make_study(tmp_path, endpoint, UNANSWERED)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"Only appeals.\n\n\n\n\n")
    process = start_schematize("run", "--variant", "vanilla-pdh", study=study, stdin=terminal)
    assert process.wait(300) == 0
    turns = Study(study).problem("drugs").exchange.turns
    assert [turn.answer for turn in turns[:2]] == ["Only appeals.", "Suggestion 2."]
    assert "Only appeals." in endpoint.requests[-1].text


def test_after_a_kill_only_the_call_in_flight_is_paid_again(tmp_path, endpoint):
    study, script = make_study(tmp_path, endpoint), endpoint.script
    in_flight, killed = threading.Event(), threading.Event()

    def hang_at_the_seventh(request):
        if len(endpoint.requests) == 7:
            in_flight.set()
            killed.wait(300)
        return script(request)

    endpoint.script = hang_at_the_seventh
    process = start_schematize("run", study=study, stderr=subprocess.DEVNULL)
    assert in_flight.wait(300)
    process.kill()
    process.wait()
    killed.set()
    assert all(read_json(path) for path in (study / "results").rglob("*.json"))
    assert states(study) == ["unfinished"]
    assert calls_of_run(endpoint, study).total() == 15 - 6


def test_one_failed_cell_does_not_stop_the_others(tmp_path, endpoint):
    script = endpoint.script
    endpoint.script = lambda request: (
        Reply("No such model.", status=404) if request.body["model"] == "gone" else script(request)
    )
    backbones = {"bad": backbone(endpoint, "gone"), "good": backbone(endpoint)}
    study = make_study(tmp_path, endpoint, backbones=backbones, method=ONE_ROUND)
    (study / "problems/broken.yaml").write_text("reqest: Why?")
    (study / "problems/drugs (copy).yaml").write_text("request: Why?")
    ending = schematize("run", study=study)
    assert ending.code == 2
    assert "`drugs (copy)` can't be a name" in ending.stderr
    assert ending.stderr.count("Did you mean `request`") == 1
    assert "drugs/bad: " in ending.stderr
    assert states(study) == ["faulty", "faulty", "new", "fresh"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda study, _: write_corpus(study, []), "no documents"),
        (lambda study, _: (study / "corpus.jsonl").unlink(), "corpus.jsonl"),
        (
            lambda study, _: update_yaml(study / "schematize.yaml", metod={}),
            "Did you mean `method`",
        ),
        (lambda study, _: (study / "schematize.yaml").unlink(), "schematize init"),
        (lambda study, _: (study / "problems/drugs.yaml").unlink(), "no problem yet"),
        (
            lambda study, endpoint: update_yaml(
                study / "schematize.yaml",
                backbones={name: backbone(endpoint, api_key_env="UNSET_KEY") for name in "ab"},
            ),
            "UNSET_KEY",
        ),
    ],
)
def test_a_mistake_gives_one_plain_message_and_costs_nothing(tmp_path, endpoint, spoil, cause):
    study = make_study(tmp_path, endpoint)
    spoil(study, endpoint)
    ending = schematize("run", study=study)
    assert (ending.code, endpoint.requests) == (2, [])
    assert len([line for line in ending.stderr.splitlines() if cause in line]) == 1
    assert "Traceback" not in ending.stderr


def test_the_papers_problems_run_unedited_on_real_judgments(tmp_path, endpoint, shared_data):
    corpus = shared_data / "pl_common_courts" / "documents.jsonl.gz"
    study = make_study(tmp_path, endpoint, {}, corpora={"default": {"path": str(corpus)}})
    (study / "problems").mkdir()
    for case in (shared_data / "paper" / "cases").glob("*.yaml"):
        shutil.copyfile(case, study / "problems" / case.name)
    assert calls_of_run(endpoint, study).total() == 3 * 15
    # The shortlist writes no sentence, so it is told no language.
    assert {r.reply_type for r in endpoint.requests if "Polish" not in r.text} == {"Shortlist"}
    assert states(study) == ["fresh"] * 3
