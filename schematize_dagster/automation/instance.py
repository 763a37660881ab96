"""The study's own Dagster instance, shared by the commands and the UI."""

from pathlib import Path
from typing import Any

import dagster as dg
from filelock import FileLock

from schematize_dagster.files.atomic import write_text
from schematize_dagster.files.yaml_records import as_yaml
from schematize_dagster.study.folder import Study

PROVIDER_TAG = "schematize/provider"
HEADER = "# Written from schematize.yaml at every start: changes made here are lost.\n"


def dagster_home(study: Study) -> Path:
    return study.state_folder / "dagster"


def instance_settings(study: Study) -> dict[str, Any]:
    per_provider = {
        "key": PROVIDER_TAG,
        "value": {"applyLimitPerUniqueValue": True},
        "limit": study.settings.runs_per_provider,
    }
    return {
        "telemetry": {"enabled": False},
        "nux": {"enabled": False},
        "concurrency": {"runs": {"tag_concurrency_limits": [per_provider]}},
        # Capturing output redirects the whole process's streams, and runs share a process.
        "compute_logs": {
            "module": "dagster._core.storage.noop_compute_log_manager",
            "class": "NoOpComputeLogManager",
        },
    }


def open_instance(study: Study) -> dg.DagsterInstance:
    settings, home = instance_settings(study), dagster_home(study)
    write_text(study.state_folder / ".gitignore", "*\n")
    write_text(home / "dagster.yaml", HEADER + as_yaml(settings))
    # Two first starts at once would both create the tables.
    with FileLock(home / "opening.lock"):
        return dg.DagsterInstance.from_config(str(home))
