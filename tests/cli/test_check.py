import json
import threading

import pytest

from schematize_dagster.llm.embedded import weights
from schematize_dagster.study.folder import Study
from schematize_dagster.study.services import call_store
from schematize_dagster.workflows import check_backbone
from tests.support.calls import PRICED, ask, in_turn
from tests.support.clients import scripted_client
from tests.support.hub import SMALLEST_REAL_MODEL
from tests.support.method_script import field
from tests.support.ollama_server import free_address
from tests.support.scripted import Reply, fill
from tests.support.studies import REQUEST, backbone, judgments, make_study, schematize, write_yaml

STAGES = [
    "pdh", "brief", "draft", "outlooks", "cbr", "shortlist", "extract", "trial", "screen", "judge",
    "tune",
]  # fmt: skip


@pytest.fixture(autouse=True)
def no_pause(monkeypatch):
    monkeypatch.setattr(check_backbone, "PAUSE_S", 0)


def check(root, *options):
    """The exit status, and each outcome by its report's kind and name, and its own."""
    ending = schematize("check", "--json", *options, study=root)
    result = json.loads(ending.stdout)
    assert result["passed"] == (ending.code == 0)
    return ending.code, {
        f"{report['kind']} {report['name']}": {
            each["check"]: f"{each['state']}: {each['detail']}" for each in report["outcomes"]
        }
        for report in result["reports"]
    }


def formats(outcomes):
    return {name[8:]: text for name, text in outcomes.items() if name.startswith("format: ")}


def test_every_stage_is_tried_booked_and_never_cached(tmp_path, endpoint):
    make_study(tmp_path, endpoint, backbones={"default": backbone(endpoint, **PRICED)})
    code, found = check(tmp_path)
    tried = formats(found["backbone default"])
    assert code == 0 and list(tried) == STAGES
    assert all(text.startswith("passed") for text in tried.values())
    assert "$1.00 for a million tokens read, and $10.00" in found["backbone default"]["price"]
    assert found["backbone default"]["context"].startswith("warning: 128,000 tokens")
    assert found["corpus default"]["documents"] == "passed: It has 8 document(s)."
    assert found["corpus default"]["search"].startswith("passed")
    assert not any("cannabis" in request.text for request in endpoint.requests)

    ending = schematize("check", study=tmp_path)
    assert "12 call(s), cost $0.0" in ending.stdout and "No check failed." in ending.stdout
    booked = call_store(Study(tmp_path)).ledger.totals()
    assert booked.calls == len(endpoint.requests) == 24 and booked.dollars > 0
    assert not (tmp_path / "results").exists()


def test_the_format_is_that_of_a_real_run_and_its_step_is_named(tmp_path, endpoint):
    problems = {"drugs": {"request": REQUEST, "schema": "mine.yaml"}}
    make_study(tmp_path, endpoint, problems, judgments(1))
    write_yaml(tmp_path / "mine.yaml", {"fields": [field(f"fact_{n}") for n in range(30)]})
    _, before = check(tmp_path)
    assert "30 field(s) of mine.yaml" in before["backbone default"]["schema"]
    assert list(formats(before["backbone default"])) == ["extract", "screen", "judge", "tune"]
    checked = [request.format for request in endpoint.requests]
    assert schematize("extract", study=tmp_path).code == 0
    real = endpoint.requests[-1]
    assert real.format in checked

    def script(request):
        if request.shape == real.shape:
            return Reply("The compiled grammar is too large", status=400)
        return fill(request.shape or real.shape)

    endpoint.script = script
    code, after = check(tmp_path)
    old, new = formats(before["backbone default"]), formats(after["backbone default"])
    assert code == 0 and [stage for stage in old if old[stage] != new[stage]] == ["extract"]


def test_each_dead_backbone_has_its_cure_and_hides_no_other(tmp_path, endpoint, monkeypatch):
    monkeypatch.setenv("MY_KEY", "a-wrong-secret")
    faults = {
        "key": Reply("Incorrect API key a-wrong-secret", status=401),
        "name": Reply("No such model", status=404),
        "busy": Reply("Overloaded", status=503),
    }
    endpoint.script = lambda request: faults.get(request.body["model"]) or fill(request.shape)
    backbones = {name: backbone(endpoint, name, api_key_env="MY_KEY") for name in [*faults, "fine"]}
    backbones["off"] = {"model": "openai/off", "api_base": free_address()}
    backbones["unset"] = backbone(endpoint, api_key_env="NO_SUCH_KEY")
    code, found = check(make_study(tmp_path, endpoint, backbones=backbones))
    cures = {
        "key": "MY_KEY",
        "name": "`model`",
        "busy": "later",
        "off": "running",
        "unset": "NO_SUCH",
    }
    for name, cure in cures.items():
        (outcome,) = found[f"backbone {name}"].values()
        assert outcome.startswith("failed") and cure in outcome
    assert code == 1 and "a-wrong-secret" not in str(found)
    assert "failed" not in str(found["backbone fine"])
    assert "judge" not in formats(found["backbone fine"])
    assert check(tmp_path, "--backbone", "fine")[0] == 0
    assert schematize("check", "--backbone", "fin", study=tmp_path).code == 2


@pytest.mark.parametrize("is_silent", [True, False])
def test_a_backbone_that_keeps_us_waiting_is_given_up(tmp_path, endpoint, is_silent):
    over = threading.Event()
    limited = Reply("Rate limit reached", status=429, headers={"Retry-After": 200})
    endpoint.script = lambda request: (over.wait(200) and "") if is_silent else limited
    code, found = check(make_study(tmp_path, endpoint), "--wait", 1 if is_silent else 100)
    over.set()
    assert code == 1
    assert ("--wait" if is_silent else "rate limit") in found["backbone default"]["connection"]


def test_formats_that_the_time_did_not_reach_do_not_pass(tmp_path, endpoint):
    # The first call in a process takes seconds.
    ask(scripted_client(endpoint, tmp_path))
    over = threading.Event()
    endpoint.script = lambda request: {"ready": request.reply_type == "Ready" or over.wait(200)}
    backbones = {"default": backbone(endpoint, max_concurrency=1)}
    code, found = check(make_study(tmp_path, endpoint, backbones=backbones), "--wait", "5")
    over.set()
    assert code == 1 and len(endpoint.requests) <= 3
    assert "ran out before its turn" in formats(found["backbone default"])["extract"]


def test_one_hiccup_is_no_failure(tmp_path, endpoint):
    first = in_turn(Reply("Oops", status=500), None)
    endpoint.script = lambda request: first(request) or fill(request.shape)
    assert check(make_study(tmp_path, endpoint))[0] == 0


def test_the_budget_holds(tmp_path, endpoint):
    backbones = {"priced": backbone(endpoint, **PRICED), "unpriced": backbone(endpoint, "other")}
    code, found = check(make_study(tmp_path, endpoint, backbones=backbones, budget_usd=0.001))
    assert (code, endpoint.requests) == (1, [])
    assert "budget_usd" in found["backbone priced"]["connection"]
    assert "input_usd_per_million" in found["backbone unpriced"]["connection"]


def test_a_context_too_short_for_a_stage_is_found(tmp_path, endpoint):
    backbones = {"default": backbone(endpoint, context_tokens=4096)}
    code, found = check(make_study(tmp_path, endpoint, backbones=backbones))
    tried = formats(found["backbone default"])
    assert code == 1 and "`context_tokens`" in tried["cbr"]
    assert tried["extract"].startswith("passed")


def test_faults_of_corpora_and_problems_are_all_named(tmp_path, endpoint):
    documents = [each | {"court": "Łódź"} for each in judgments()] + [{"id": "9", "text": ""}]
    problems = {
        "some": {"request": REQUEST, "filters": {"court": "łódź"}},
        "none": {"request": REQUEST, "filters": {"court": "Kraków"}},
        "typo": {"request": REQUEST, "filters": {"curt": "Łódź"}},
        "broken": {"reqest": REQUEST},
    }
    corpora = {"default": {"path": "corpus.jsonl"}, "gone": {"path": "missing"}}
    code, found = check(make_study(tmp_path, endpoint, problems, documents, corpora=corpora))
    corpus = found["corpus default"]
    assert code == 1 and "row 9" in corpus["skipped"]
    assert corpus["filters: some"] == "passed: They select 8 document(s)."
    assert "Widen" in corpus["filters: none"] and "curt" in corpus["filters: typo"]
    assert "missing" in found["corpus gone"]["documents"]
    assert found["problem broken"]["file"].startswith("failed")
    assert "failed" not in str(found["backbone default"])


def test_a_new_study_points_to_the_check_which_downloads_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("SCHEMATIZE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(weights, "_default", lambda _: pytest.fail("It began a download."))
    assert "schematize check" in schematize("init", tmp_path / "new").stdout
    code, found = check(tmp_path / "new")
    assert found["backbone default"]["connection"].startswith("skipped")
    assert code == 1 and "empty" in found["corpus default"]["documents"]


def test_the_embedded_model_gets_one_call(tmp_path, endpoint, monkeypatch):
    monkeypatch.setenv("OMP_THREAD_LIMIT", "1")
    make_study(tmp_path, endpoint, backbones={"default": {"model": SMALLEST_REAL_MODEL}})
    code, found = check(tmp_path, "--download", "--wait", "1500")
    assert code == 0 and found["backbone default"]["price"] == "passed: It is free."
    asked = [stage for stage in STAGES if stage not in ("outlooks", "shortlist")]
    assert list(formats(found["backbone default"])) == asked
    assert call_store(Study(tmp_path)).ledger.totals().calls == 1
