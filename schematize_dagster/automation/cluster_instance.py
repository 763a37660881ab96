"""Dagster's settings for a study that has a cluster."""

import os
from typing import Any

from schematize_dagster.errors import SchematizeError
from schematize_dagster.study.cluster_settings import ClusterSettings
from schematize_dagster.study.folder import Study
from schematize_dagster.study.services import call_store

# The addresses hold passwords, so dagster.yaml has only the names of these variables.
POSTGRES_VARIABLE = "SCHEMATIZE_POSTGRES_URL"
REDIS_VARIABLE = "SCHEMATIZE_REDIS_URL"
REDIS_TIMEOUT_S = 10
# Redis hands a task to a second worker after this long. Ours are watched, so it need not.
REDELIVERY_S = 7 * 24 * 3600

_ONE_MACHINE = ("run_storage", "event_log_storage", "schedule_storage", "run_monitoring")


def on_cluster(study: Study, settings: dict[str, Any]) -> dict[str, Any]:
    """`settings` as they must be for the study's cluster, if it has one. Checks that it answers."""
    if (cluster := study.settings.cluster) is None:
        return settings
    call_store(study)
    _check_redis(cluster)
    os.environ[POSTGRES_VARIABLE] = cluster.postgres_url()
    os.environ[REDIS_VARIABLE] = cluster.redis_url()
    launcher = {
        "broker": {"env": REDIS_VARIABLE},
        "backend": {"env": REDIS_VARIABLE},
        "default_queue": cluster.queue,
        "config_source": {
            "broker_transport_options": {"max_retries": 3, "visibility_timeout": REDELIVERY_S},
            "task_ignore_result": True,
        },
    }
    return {key: value for key, value in settings.items() if key not in _ONE_MACHINE} | {
        "storage": {"postgres": {"postgres_url": {"env": POSTGRES_VARIABLE}}},
        "run_launcher": {
            "module": "dagster_celery.launcher",
            "class": "CeleryRunLauncher",
            "config": launcher,
        },
    }


def _check_redis(cluster: ClusterSettings) -> None:
    import redis

    try:
        with redis.Redis.from_url(cluster.redis_url(), socket_timeout=REDIS_TIMEOUT_S) as broker:
            broker.ping()
    except (redis.RedisError, ValueError) as error:
        raise SchematizeError(
            f"{cluster.redis} can't be used: {str(error).rstrip('.')}. Check that Redis is "
            "running, and the address and password."
        ) from None
