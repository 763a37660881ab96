"""The schedule, cancelling and killing, with the real daemon."""

import threading
import urllib.error
from collections import Counter

import psutil
import pytest

from schematize_dagster.runtime.queue import PROVIDER_TAG
from tests.support.method_script import MethodScript
from tests.support.scripted import Reply
from tests.support.studies import (
    DIALOGUE,
    ONE_ROUND,
    REQUEST,
    backbone,
    make_study,
    schematize,
    update_yaml,
    write_yaml,
)
from tests.support.ui import REPOSITORY, Ui
from tests.support.waiting import PATIENCE_S, eventually

EVERY_MINUTE = "* * * * *"
SCHEDULE = REPOSITORY | {"scheduleName": "fill_on_schedule"}
START = "mutation($s: ScheduleSelector!) { startSchedule(scheduleSelector: $s) { __typename } }"
STATE = """query($s: ScheduleSelector!) { scheduleOrError(scheduleSelector: $s) {
    ... on Schedule { cronSchedule scheduleState { id status ticks { status runIds } } } } }"""
STOP = "mutation($id: String!) { stopRunningSchedule(id: $id) { __typename } }"
CANCEL = "mutation($id: String!) { terminateRun(runId: $id) { __typename } }"
LOG = """query($id: ID!) { logsForRun(runId: $id) {
    ... on EventConnection { events { ... on MessageEvent { message } } } } }"""
TIMES = "{ runsOrError { ... on Runs { results { startTime endTime } } } }"


def problem(topic):
    return {"request": f"{REQUEST} And for {topic}?", "dialogue": DIALOGUE}


def schemas(study):
    paths = (study / "results").glob("*/*/schema.json")
    return sorted(path.parent.relative_to(study / "results").as_posix() for path in paths)


def test_the_schedule_fills_cells_once_and_a_backbone_may_be_down(tmp_path, endpoint):
    script, down = MethodScript(), set()
    endpoint.script = lambda request: (
        Reply("Out of order.", 500) if request.body["model"] in down else script(request)
    )
    study = make_study(
        tmp_path,
        endpoint,
        problems={name: problem(name) for name in "abc"},
        backbones={name: backbone(endpoint, name) for name in ("one", "two")},
        method=ONE_ROUND,
        runs_per_provider=2,
    )
    with Ui(study) as ui:

        def state():
            return ui.query(STATE, s=SCHEDULE)["scheduleState"]

        assert state()["status"] == "STOPPED"
        update_yaml(study / "schematize.yaml", schedule=EVERY_MINUTE)
        eventually(lambda: ui.query(STATE, s=SCHEDULE).get("cronSchedule") == EVERY_MINUTE)
        ui.query(START, s=SCHEDULE)
        eventually(lambda: len(ui.runs()) == 6)
        assert {ui.ending(run["id"]) for run in ui.runs()} == {"SUCCESS"}
        assert schemas(study) == [f"{name}/{model}" for name in "abc" for model in ("one", "two")]

        earlier = len(state()["ticks"])
        eventually(lambda: "SKIPPED" in [t["status"] for t in state()["ticks"][:-earlier]])
        ui.query(STOP, id=state()["id"])
        assert [len(tick["runIds"]) for tick in state()["ticks"] if tick["runIds"]] == [6]
        assert {run["tags"][PROVIDER_TAG] for run in ui.runs()} == {"openai"}
        spans = [(run["startTime"], run["endTime"]) for run in ui.query(TIMES)["results"]]
        assert max(sum(start <= at < end for start, end in spans) for at, _ in spans) <= 2

        down.add("two")
        write_yaml(study / "problems/d.yaml", problem("d"))
        assert ui.ending(ui.launch("fill_cells")) == "SUCCESS"
        eventually(lambda: len(ui.runs("generate")) == 8)
        runs = {run["tags"]["dagster/partition"]: run["id"] for run in ui.runs("generate")}
        assert ui.ending(runs["one|d"]) == "SUCCESS"
        assert ui.ending(runs["two|d"]) == "FAILURE"

        def last_line():
            return ui.query(LOG, id=runs["two|d"])["events"][-1]["message"]

        eventually(lambda: "openai/two" in last_line())
        assert "Out of order" in last_line()


class Stalling(MethodScript):
    """Holds back its reply to one type of request, and counts the replies that it gives."""

    def __init__(self):
        super().__init__()
        self.answered = Counter()
        self.stall_at(None)

    def stall_at(self, reply_type):
        self.reply_type = reply_type
        self.reached, self.released = threading.Event(), threading.Event()

    def __call__(self, request):
        if request.reply_type == self.reply_type:
            released = self.released
            self.reached.set()
            released.wait(2 * PATIENCE_S)
        else:
            self.answered[request.text] += 1
        return super().__call__(request)


def test_cancelled_and_killed_runs_resume(tmp_path, endpoint):
    script = endpoint.script = Stalling()
    method = ONE_ROUND | {"cbr_rounds": [0, 0]}
    study = make_study(tmp_path, endpoint, method=method, runs_per_provider=1)

    with Ui(study) as ui:
        # A trial runs in a thread of its own, which must not keep the process alive.
        script.stall_at("TrialValues")
        cancelled = ui.launch("generate", "default|drugs")
        assert script.reached.wait(PATIENCE_S)
        with_run = len(ui.processes())
        ui.query(CANCEL, id=cancelled)
        assert ui.ending(cancelled) == "CANCELED"
        eventually(lambda: len(ui.processes()) < with_run)

        script.stall_at("Review")
        killed = ui.launch("generate", "default|drugs")
        assert script.reached.wait(PATIENCE_S)
        ui.process.kill()
        eventually(lambda: not ui.processes())

    script.stall_at(None)
    with Ui(study) as ui:
        assert ui.ending(killed) == "FAILURE"
        assert ui.ending(ui.launch("generate", "default|drugs")) == "SUCCESS"
        check_who_gets_in(ui)

    assert schemas(study) == ["drugs/default"]
    assert list(script.answered.values()) == [1] * 5


def check_who_gets_in(ui):
    """Here, to spare another start."""
    connections = (link for process in ui.processes() for link in process.net_connections())
    listening = {link.laddr.ip for link in connections if link.status == psutil.CONN_LISTEN}
    assert listening == {"127.0.0.1"}
    with pytest.raises(urllib.error.HTTPError, match="403"):
        ui.query("{ version }", headers={"Origin": "https://example.org"})
    second = schematize("ui", study=ui.study)
    assert (second.code, "already running" in second.stderr) == (2, True)
