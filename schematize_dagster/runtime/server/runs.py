"""The workbench's runs. They join the same queue as those from a Launchpad."""

from collections.abc import Mapping
from typing import Any

import dagster as dg
import httpx

from schematize_dagster.errors import SchematizeError
from schematize_dagster.resources.partitions import partition_key, register_partitions
from schematize_dagster.runtime.causes import failure_of
from schematize_dagster.runtime.liveness import UNFINISHED
from schematize_dagster.runtime.queue import owner_of_run
from schematize_dagster.study.cells import Cell, Owner
from schematize_dagster.workbench.runs import Places, Run, RunState

# Dagster's pages hide `.dagster/` tags.
PLACE_TAG, ORIGIN_TAG = "schematize/page", ".dagster/schematize_origin"
PUT_AWAY_TAG = ".dagster/schematize_put_away"
LAUNCH_TIMEOUT_S = 300
# Enough to get past a step's own events, to the last thing that its workflow said.
LATEST_EVENTS = 30
_STATES: dict[dg.DagsterRunStatus, RunState] = {
    dg.DagsterRunStatus.STARTING: "running",
    dg.DagsterRunStatus.STARTED: "running",
    dg.DagsterRunStatus.CANCELING: "stopping",
    dg.DagsterRunStatus.SUCCESS: "done",
    dg.DagsterRunStatus.FAILURE: "failed",
    dg.DagsterRunStatus.CANCELED: "stopped",
}
_LAUNCH = """mutation($run: ExecutionParams!) { launchRun(executionParams: $run) {
    __typename
    ... on LaunchRunSuccess { run { id } }
    ... on RunConfigValidationInvalid { errors { message } }
    ... on Error { message }
} }"""


class QueuedRuns:
    def __init__(self, instance: dg.DagsterInstance, address: str) -> None:
        """`address` is that of Dagster's webserver."""
        self._instance = instance
        self._address = address

    def submit(
        self, job: str, owner: Owner | None, config: Mapping[str, Any], places: Places
    ) -> str:
        register_partitions(self._instance, filter(None, [owner]))
        tags = place_tags(places) | _partition_tags(owner)
        location = {"repositoryLocationName": "schematize", "repositoryName": "__repository__"}
        run = {
            "selector": location | {"jobName": job},
            "runConfigData": config,
            "executionMetadata": {"tags": [{"key": k, "value": v} for k, v in tags.items()]},
        }
        reply = httpx.post(
            f"{self._address}/graphql",
            json={"query": _LAUNCH, "variables": {"run": run}},
            timeout=LAUNCH_TIMEOUT_S,
            # A proxy must not get it.
            trust_env=False,
        ).json()
        launched = (reply.get("data") or {}).get("launchRun") or reply
        if "run" not in launched:
            causes = (error.get("message", "") for error in launched.get("errors", [launched]))
            raise SchematizeError(f"Dagster did not launch {job}: {' '.join(causes)}")
        return str(launched["run"]["id"])

    def look_at(self, run_id: str) -> Run | None:
        run = self._instance.get_run_by_id(run_id)
        return self._seen(run) if run else None

    def said_by(self, run_id: str) -> list[str]:
        said = (e.user_message for e in self._instance.all_logs(run_id) if not e.dagster_event)
        return [message for message in said if "warning: " in message]

    def stop(self, run_id: str) -> None:
        if (run := self._instance.get_run_by_id(run_id)) and not run.is_finished:
            self._instance.run_coordinator.cancel_run(run_id)

    def unfinished(self) -> list[Run]:
        runs = self._instance.get_runs(dg.RunsFilter(statuses=UNFINISHED))
        return [self._seen(run) for run in runs if run.job_name != "extract_shard"]

    def latest_for(self, place: str) -> Run | None:
        return self._latest({PLACE_TAG: place})

    def latest_from(self, origin: str) -> Run | None:
        return self._latest({ORIGIN_TAG: origin})

    def put_away(self, run_id: str) -> None:
        # The tag names its run, since a re-execution inherits it.
        if self._instance.has_run(run_id):
            self._instance.add_run_tags(run_id, {PUT_AWAY_TAG: run_id})

    def _latest(self, tags: dict[str, str]) -> Run | None:
        runs = self._instance.get_runs(dg.RunsFilter(tags=tags), limit=1)
        return self._seen(runs[0]) if runs else None

    def _seen(self, run: dg.DagsterRun) -> Run:
        state, place = _STATES.get(run.status, "waiting"), run.tags.get(PLACE_TAG)
        return Run(
            run.run_id,
            run.job_name,
            owner_of_run(run),
            state,
            self._last_said(run.run_id) if state == "running" else "",
            failure_of(self._instance, run.run_id) if state == "failed" else None,
            Places(place, run.tags.get(ORIGIN_TAG, place)) if place else None,
            is_put_away=run.tags.get(PUT_AWAY_TAG) == run.run_id,
            can_be_stopped=run.remote_job_origin is not None,
        )

    def _last_said(self, run_id: str) -> str:
        log = self._instance.get_records_for_run(run_id, limit=LATEST_EVENTS, ascending=False)
        entries = (record.event_log_entry for record in log.records)
        return next((entry.user_message for entry in entries if not entry.dagster_event), "")


def place_tags(places: Places) -> dict[str, str]:
    return {PLACE_TAG: places.place, ORIGIN_TAG: places.origin}


def _partition_tags(owner: Owner | None) -> dict[str, str]:
    if not isinstance(owner, Cell):
        return {"dagster/partition": owner} if owner else {}
    return {
        "dagster/partition": str(partition_key(owner)),
        "dagster/partition/problem": owner.problem,
        "dagster/partition/backbone": owner.backbone_key,
    }
