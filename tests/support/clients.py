"""The real client, pointed at a scripted endpoint."""

from schematize_dagster.llm import retries
from schematize_dagster.llm.client import Client
from schematize_dagster.llm.settings import BackboneSettings
from schematize_dagster.llm.store import CallStore

CLIENT_OPTIONS = ("cell", "run_id", "repeat", "budget_usd", "progress", "max_attempts")


def scripted_client(endpoint, tmp_path, **settings):
    """Takes a backbone's settings and the client's own options. One folder is one call store."""
    options = {name: settings.pop(name) for name in CLIENT_OPTIONS if name in settings}
    backbone = {"model": "openai/scripted", "api_base": endpoint.url} | settings
    return Client(BackboneSettings(**backbone), CallStore.in_folder(tmp_path / "calls"), **options)


def skip_backoff(monkeypatch):
    """Retries follow one another at once, unless the endpoint sends Retry-After."""
    monkeypatch.setattr(retries, "FIRST_WAIT_S", 0)
