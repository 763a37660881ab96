"""Running jobs in the study's instance, for callers that wait for the result."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from typing import Any

import dagster as dg
from dagster._core.definitions.job_base import InMemoryJob
from dagster._core.execution.execute_in_process import core_execute_in_process
from dagster._core.storage.tags import REPOSITORY_LABEL_TAG

from schematize_dagster import errors
from schematize_dagster.automation.liveness import sign_of_life
from schematize_dagster.automation.providers import PROVIDER_TAG, provider_of
from schematize_dagster.errors import SchematizeError
from schematize_dagster.resources.partitions import partition_key, register_partitions
from schematize_dagster.study.folder import Study
from schematize_dagster.study.steps import Owner

# The run's log is in the UI; a terminal shows only progress.
_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
# The code location of workspace.yaml. A job's page lists only the runs that name it.
_IN_THE_UI = {REPOSITORY_LABEL_TAG: "__repository__@schematize"}


@dataclass(frozen=True)
class Outcome:
    # None for a job without partitions.
    owner: Owner | None
    error: SchematizeError | None = None


def quiet_config(job: dg.JobDefinition, run_config: Mapping[str, Any] | None) -> dict[str, Any]:
    return {**_QUIET, **(run_config or job.run_config or {})}


def run_tags(study: Study, job: dg.JobDefinition, owner: Owner | None) -> dict[str, str]:
    partition = job.get_tags_for_partition_key(partition_key(owner), None) if owner else {}
    return {**_IN_THE_UI, **partition, PROVIDER_TAG: provider_of(study, owner, job.name)}


def run_job(
    study: Study,
    instance: dg.DagsterInstance,
    job: dg.JobDefinition,
    owners: Sequence[Owner | None],
    run_config: Mapping[str, Any] | None = None,
) -> Iterator[Outcome]:
    """One run per owner, side by side within each provider's limit. Yields each as it ends."""
    register_partitions(instance, filter(None, owners))

    def run(owner: Owner | None, life_tags: dict[str, str]) -> Outcome:
        # `job.execute_in_process` would build and snapshot the job anew for each run.
        result = core_execute_in_process(
            quiet_config(job, run_config),
            InMemoryJob(job),
            instance,
            output_capturing_enabled=False,
            raise_on_error=False,
            run_tags=run_tags(study, job, owner) | life_tags,
        )
        return Outcome(owner, None if result.success else log_cause(instance, result.dagster_run))

    # Threads, since runs mostly wait for a model, and a process each costs seconds of imports.
    providers = {owner: provider_of(study, owner, job.name) for owner in owners}
    limit = study.settings.runs_per_provider
    pools = {name: ThreadPoolExecutor(limit) for name in set(providers.values())}
    try:
        with sign_of_life(instance) as tags:
            futures = [pools[providers[owner]].submit(run, owner, tags) for owner in owners]
            for future in as_completed(futures):
                yield future.result()
    finally:
        for pool in pools.values():
            pool.shutdown(wait=False, cancel_futures=True)


def log_cause(instance: dg.DagsterInstance, run: dg.DagsterRun) -> SchematizeError:
    """Ends a failed run's log with the plain message, which Dagster buries under stack traces."""
    error = failure_of(instance, run.run_id)
    instance.report_engine_event(str(error), run)
    return error


def failure_of(instance: dg.DagsterInstance, run_id: str) -> SchematizeError:
    """The error that ended a run, rebuilt from its event log."""
    failures = {dg.DagsterEventType.STEP_FAILURE, dg.DagsterEventType.RUN_FAILURE}
    entries = instance.all_logs(run_id, of_type=failures)
    event = entries[0].get_dagster_event() if entries else None
    info = getattr(event and event.event_specific_data, "error", None)
    cause = (event.message if event else None) or "it did not finish"
    while info:
        cause = info.message.strip()
        error_type = getattr(errors, info.cls_name or "", None)
        if error_type:
            known: SchematizeError = error_type(cause.partition(": ")[2])
            return known
        info = info.cause
    return SchematizeError(f"The run failed: {cause} (`schematize ui` has the log of {run_id}).")
