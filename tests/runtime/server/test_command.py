import importlib
import os
from pathlib import Path

import dagster as dg
import pytest
from dagster._core.instance.ref import InstanceRef
from dagster._core.workspace.load_target import WorkspaceFileTarget
from starlette.responses import PlainTextResponse
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from schematize_dagster.cli import ui as ui_command
from schematize_dagster.runtime.queue import ProviderQueue
from schematize_dagster.runtime.server.guard import guarded
from schematize_dagster.runtime.server.result_files import ResultFiles
from schematize_dagster.study.folder import STUDY_VARIABLE
from tests.support.studies import make_study, schematize, update_yaml

CHECKOUT = Path(__file__).parents[3]


@pytest.fixture
def client():
    """Calls the application in this process: no socket is opened."""
    return TestClient(guarded(PlainTextResponse("ok")), base_url="http://127.0.0.1:3000")


def test_an_empty_folder_becomes_a_study(tmp_path, monkeypatch):
    served = []
    monkeypatch.setattr(ui_command, "serve", lambda study, _: served.append(study.settings))
    assert schematize("ui", study=tmp_path / "mistyped").code == 2
    assert "a new study has been made" in schematize("ui", study=tmp_path).stderr
    assert [list(settings.backbones) for settings in served] == [["default"]]


def test_a_folder_that_is_no_study_is_refused(tmp_path):
    (tmp_path / "notes.txt").touch()
    ending = schematize("ui", study=tmp_path)
    assert (ending.code, "is not a study" in ending.stderr) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_bad_cron_line_is_named(tmp_path, endpoint):
    ending = schematize("ui", study=make_study(tmp_path, endpoint, schedule="nightly"))
    assert (ending.code, "`schedule: nightly` is not a cron line" in ending.stderr) == (2, True)


def test_a_port_in_use_is_named(tmp_path, endpoint):
    ending = schematize("ui", "--port", endpoint.server_port, study=make_study(tmp_path, endpoint))
    assert (ending.code, "Choose another with --port" in ending.stderr) == (2, True)


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/graphql", {}, 200),
        ("/graphql", {"Origin": "http://127.0.0.1:3000"}, 200),
        ("/graphql", {"Host": "localhost:8080", "Origin": "http://localhost:8080"}, 200),
        ("/jobs", {"Host": "[::1]"}, 200),
        ("/jobs", {"Sec-Fetch-Site": "cross-site"}, 200),
        ("/graphql", {"Sec-Fetch-Site": "cross-site"}, 403),
        ("/graphql", {"Origin": "http://127.0.0.1:8080"}, 403),
        ("/graphql", {"Origin": "null"}, 403),
        ("/jobs", {"Host": "example.org:3000"}, 403),
    ],
)
def test_only_the_uis_own_pages_get_in(client, path, headers, status):
    assert client.get(path, headers=headers).status_code == status


def test_a_foreign_websocket_is_closed(client):
    address, foreign = "ws://127.0.0.1:3000/graphql", {"Origin": "https://example.org"}
    with pytest.raises(WebSocketDisconnect), client.websocket_connect(address, headers=foreign):
        pass


def test_result_files_run_no_script(client):
    assert "sandbox" in client.get("/results/a/report.html").headers["Content-Security-Policy"]
    assert "sandbox" not in client.get("/jobs").headers["Content-Security-Policy"]


def test_the_checkouts_files_load_the_study_with_telemetry_off(tmp_path, endpoint, monkeypatch):
    """What `dagster dev -w workspace.yaml` reads, without its five processes."""
    monkeypatch.setenv(STUDY_VARIABLE, str(make_study(tmp_path / "study", endpoint)))
    reference = InstanceRef.from_dir(str(tmp_path), config_dir=str(CHECKOUT))
    with dg.DagsterInstance.from_ref(reference) as instance:
        assert not instance.telemetry_enabled
        assert isinstance(instance.run_coordinator, ProviderQueue)
    (origin,) = WorkspaceFileTarget(paths=[str(CHECKOUT / "workspace.yaml")]).create_origins()
    target = origin.loadable_target_origin
    definitions = getattr(importlib.import_module(target.module_name), target.attribute)()
    assert definitions.resolve_job_def("answer_questions").partitioned_config


def test_the_queue_takes_its_limit_from_the_study(tmp_path, endpoint, monkeypatch):
    study = make_study(tmp_path / "study", endpoint, runs_per_provider=3)
    monkeypatch.setenv(STUDY_VARIABLE, str(study))
    reference = InstanceRef.from_dir(str(tmp_path), config_dir=str(CHECKOUT))
    with dg.DagsterInstance.from_ref(reference) as instance:
        for limit in (3, 5):
            update_yaml(study / "schematize.yaml", runs_per_provider=limit)
            queue = instance.get_concurrency_config().run_queue_config
            assert [each["limit"] for each in queue.tag_concurrency_limits] == [limit]


def test_a_file_replaced_by_one_of_the_same_size_and_time_is_sent_again(tmp_path):
    table, client = tmp_path / "table.csv", TestClient(ResultFiles(directory=tmp_path))
    table.write_text("old")
    first, written = client.get("/table.csv"), table.stat().st_mtime_ns
    table.write_text("new")
    os.utime(table, ns=(written, written))
    assert first.headers["Cache-Control"] == "no-store"
    for asked, given in (("If-None-Match", "ETag"), ("If-Modified-Since", "Last-Modified")):
        assert client.get("/table.csv", headers={asked: first.headers[given]}).text == "new"
