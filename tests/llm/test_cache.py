import json
import os
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import pytest
from pydantic import create_model, field_validator

from schematize_dagster.errors import BudgetReached, InputError, SchematizeError
from schematize_dagster.llm.client import model_identity
from schematize_dagster.llm.settings import BackboneSettings
from schematize_dagster.llm.store import CallStore
from tests.support.calls import PRICED, VALID, Verdict, ask, in_turn, prompt
from tests.support.scripted import Reply

ANOTHER_PROCESS = """
import json, pathlib, sys, types
from tests.support.calls import Verdict, ask, prompt
from tests.support.clients import scripted_client

url, folder, settings, *texts = sys.argv[1:]
endpoint = types.SimpleNamespace(url=url)
client = scripted_client(endpoint, pathlib.Path(folder), **json.loads(settings))
assert client.room(prompt(), Verdict, client.limits.output_tokens) > 0
for text in texts:
    ask(client, text)
print("litellm" in sys.modules)
"""


def start_asking(endpoint, folder, settings, *texts, **variables):
    arguments = [endpoint.url, str(folder), json.dumps(settings), *texts]
    return subprocess.Popen(
        [sys.executable, "-c", ANOTHER_PROCESS, *arguments],
        cwd=Path(__file__).parents[2],
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | variables,
    )


def test_transport_and_labels_are_not_in_the_key(make_client, endpoint):
    ask(make_client())
    again = make_client(
        timeout_s=5, max_concurrency=2, api_key_env="NOT_SET", cell="b", api_base=endpoint.url + "/"
    )
    ask(again, output_tokens=999, stage="other")
    assert len(endpoint.requests) == 1
    assert (again.spent.calls, again.spent.cache_hits, again.spent.dollars) == (0, 1, 0)


def test_all_that_decides_a_reply_is_in_the_key(make_client, endpoint):
    endpoint.script = in_turn(VALID | {"a": 1, "b": 2})
    ask(make_client())
    ask(make_client(), "Another question")
    ask(make_client(), sample=1)
    ask(make_client(repeat=1))
    ask(make_client(model="openai/other"))
    ask(make_client(api_base=endpoint.url + "/other"))
    ask(make_client(), reply_type=create_model("Pair", a=int, b=int))
    ask(make_client(), reply_type=create_model("Pair", b=int, a=int))
    assert len(endpoint.requests) == 8


def test_identity_is_the_model_and_its_endpoint(client, make_client, tmp_path, monkeypatch):
    assert client.identity == model_identity(client.settings) != make_client(repeat=1).identity
    monkeypatch.setenv("SCHEMATIZE_CACHE", str(tmp_path / "empty"))
    assert model_identity(BackboneSettings(model="embedded")) == "embedded"


def test_a_stored_reply_that_is_no_longer_valid_is_asked_again(client, endpoint):
    def is_short(value):
        assert len(value) < 5
        return value

    validators = {"is_short": field_validator("outcome")(is_short)}
    stricter = create_model("Verdict", __base__=Verdict, __validators__=validators)
    endpoint.script = in_turn(VALID, {"outcome": "won"})
    ask(client)
    assert ask(client, reply_type=stricter).outcome == "won"
    assert client.cached(prompt(), stricter).outcome == "won"


def test_identical_calls_in_flight_are_made_once(make_client, endpoint, tmp_path):
    endpoint.script = in_turn(Reply(VALID, delay_s=0.2))
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda _: ask(make_client()), range(8)))
    assert {reply.outcome for reply in replies} == {"dismissed"}
    assert len(endpoint.requests) == 1
    assert list(tmp_path.rglob("*.lock")) == []


def test_concurrency_is_shared_by_the_clients_of_a_backbone(make_client, endpoint):
    pairs, in_flight, seen = threading.Barrier(2, timeout=60), [], []

    def script(request):
        in_flight.append(request)
        seen.append(len(in_flight))
        pairs.wait()
        threading.Event().wait(0.05)
        in_flight.pop()
        return VALID

    endpoint.script = script
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: ask(make_client(max_concurrency=2), str(number)), range(8)))
    assert max(seen) == 2


def test_the_next_call_is_reserved_but_not_sent_until_a_reply_is_stored(
    make_client, endpoint, monkeypatch
):
    client = make_client(max_concurrency=1)
    writing, reserve = client.store.database.writing, client.store.ledger.reserve
    reserved, sent_before_storing = threading.Semaphore(0), []

    def noted_reserve(*arguments):
        reserve(*arguments)
        reserved.release()

    def slow_to_store():
        if threading.current_thread() is threading.main_thread() and endpoint.requests:
            monkeypatch.setattr(client.store.database, "writing", writing)
            monkeypatch.setattr(client.store.ledger, "reserve", noted_reserve)
            pool.submit(ask, client, "two")
            assert reserved.acquire(timeout=60)
            threading.Event().wait(0.2)
            sent_before_storing.append(len(endpoint.requests))
        return writing()

    monkeypatch.setattr(client.store.database, "writing", slow_to_store)
    with ThreadPoolExecutor() as pool:
        ask(client, "one")
    assert (sent_before_storing, len(endpoint.requests)) == ([1], 2)


def test_a_reply_is_stored_with_its_cost_or_not_at_all(make_client, monkeypatch):
    client = make_client(**PRICED)
    monkeypatch.setattr(client.store.ledger, "settle", mock.Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        ask(client)
    assert client.cached(prompt(), Verdict) is None
    assert client.store.ledger.totals().lost == 1


def test_a_cached_run_needs_no_key_and_never_imports_litellm(client, endpoint, tmp_path):
    ask(client, "one")
    process = start_asking(endpoint, tmp_path, {"api_key_env": "NOT_SET"}, "one")
    assert process.communicate()[0].strip() == "False"


def test_a_kill_loses_only_the_call_in_flight(make_client, endpoint, tmp_path):
    hanging = threading.Event()

    def script(request):
        if "two" in request.text and not hanging.is_set():
            hanging.set()
            return Reply(VALID, delay_s=120)
        return VALID

    endpoint.script = script
    client = make_client(**PRICED)
    with start_asking(endpoint, tmp_path, PRICED, "one", "two", http_proxy=endpoint.url) as process:
        assert hanging.wait(120)
        assert client.store.ledger.totals().lost == 0
        with ThreadPoolExecutor() as pool:
            waiting = pool.submit(ask, client, "two")
            threading.Event().wait(0.2)
            assert len(endpoint.requests) == 2
            process.kill()
            assert waiting.result().outcome == "dismissed"
    ask(client, "one")
    totals = client.store.ledger.totals()
    assert (len(endpoint.requests), totals.calls, totals.lost) == (3, 3, 1)
    # A request that goes by a proxy has the whole address for its path.
    assert endpoint.requests[0].path == "/v1/chat/completions"
    with pytest.raises(BudgetReached):
        ask(make_client(budget_usd=totals.unconfirmed_dollars * 1.5, **PRICED), "three")


def test_values_are_added_and_replaced_within_their_scope(tmp_path):
    values = CallStore.in_folder(tmp_path / "odd ?name%20").values
    values.put("doc", {"a": [1, None], "b": "żółć\0\ud800"})
    values.put("doc", {"a": {"x": 2}})
    values.put("doc", {})
    assert values.get("doc") == {"a": {"x": 2}, "b": "żółć\0\ud800"}
    assert values.get("other") == {}
    assert (tmp_path / "odd ?name%20" / "calls.sqlite").exists()


def test_a_store_from_a_newer_version_is_refused(tmp_path):
    CallStore.in_folder(tmp_path).close()
    with sqlite3.connect(tmp_path / "calls.sqlite") as connection:
        connection.execute("INSERT INTO schematize_migrations VALUES ('999_future')")
    with pytest.raises(InputError, match="newer version"):
        CallStore.in_folder(tmp_path)


def test_a_damaged_store_is_named_and_left_alone(tmp_path):
    (tmp_path / "calls.sqlite").write_text("not a database " * 100)
    with pytest.raises(SchematizeError, match=r"calls\.sqlite can't be used"):
        CallStore.in_folder(tmp_path)
    assert (tmp_path / "calls.sqlite").read_text().startswith("not a database")
