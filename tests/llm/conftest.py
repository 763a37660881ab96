from functools import partial

import pytest

from tests.support.calls import VALID
from tests.support.clients import scripted_client, skip_backoff


@pytest.fixture
def make_client(endpoint, tmp_path, monkeypatch):
    skip_backoff(monkeypatch)
    endpoint.script = lambda request: VALID
    return partial(scripted_client, endpoint, tmp_path)


@pytest.fixture
def client(make_client):
    return make_client()
