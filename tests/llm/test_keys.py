import pytest

from schematize_dagster.errors import InputError, SchematizeError
from schematize_dagster.files.yaml_records import parse_yaml
from schematize_dagster.llm.settings import BackboneSettings
from tests.support.calls import ask, in_turn
from tests.support.scripted import Reply

KEY = "Zq81madeUpForThisTest77xPw"


def test_the_named_key_is_sent_without_its_line_break(make_client, endpoint, monkeypatch):
    monkeypatch.setenv("MY_KEY", f"{KEY}\n")
    ask(make_client(api_key_env="MY_KEY"))
    assert f"Bearer {KEY}" in endpoint.requests[0].headers.values()


def test_ones_own_server_needs_no_key_and_never_gets_the_providers(client, endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    ask(client)
    assert KEY not in str(endpoint.requests[0].headers)


@pytest.mark.parametrize("value", [None, " "])
@pytest.mark.parametrize(
    ("settings", "variable"),
    [
        ({"api_key_env": "MY_KEY"}, "MY_KEY"),
        ({"api_base": None}, "OPENAI_API_KEY"),
        ({"api_base": None, "model": "anthropic/claude-sonnet-4-5"}, "ANTHROPIC_API_KEY"),
    ],
)
def test_a_missing_key_is_named(make_client, monkeypatch, settings, variable, value):
    monkeypatch.setattr("schematize_dagster.llm.client.complete", lambda *_: pytest.fail("sent"))
    monkeypatch.delenv("ANTHROPIC_AUTH_TOKEN", raising=False)
    monkeypatch.delenv(variable, raising=False)
    if value:
        monkeypatch.setenv(variable, value)
    client = make_client(**settings)
    with pytest.raises(InputError, match=f"{variable} is not set"):
        ask(client)
    assert client.store.ledger.totals().calls == 0


@pytest.mark.parametrize("status", [400, 401, 503])
def test_an_echoed_key_reaches_no_message_or_file(
    make_client, endpoint, monkeypatch, tmp_path, capfd, status
):
    monkeypatch.setenv("MINE", KEY)
    endpoint.script = in_turn(Reply(f"No luck with {KEY} \x1b[2J", status=status))
    with pytest.raises(SchematizeError) as raised:
        ask(make_client(api_key_env="MINE"))
    assert "No luck with [key]" in str(raised.value) and "\x1b" not in str(raised.value)
    assert KEY not in "".join(capfd.readouterr())
    assert not any(KEY.encode() in path.read_bytes() for path in tmp_path.rglob("*.*"))


@pytest.mark.parametrize(
    "line",
    [
        f"api_key_env: sk-{KEY}",
        f"api_key_env: {KEY}",
        f"api_key_env: gsk_{KEY}",
        f"api_key: {KEY}",
        f"api_base: https://me:{KEY}@example.org/v1",
        f"api_base: https://example.org/v1?key={KEY}",
        f"api_base: {KEY}",
    ],
)
def test_a_pasted_key_is_refused_without_being_repeated(line):
    with pytest.raises(InputError, match="line 2") as raised:
        parse_yaml(f"model: openai/x\n{line}", BackboneSettings, source="schematize.yaml")
    assert KEY not in str(raised.value)


@pytest.mark.parametrize("name", ["OPENAI_API_KEY", "my_key2", "AZURE_GPT4_WESTEUROPE_API_KEY_2"])
def test_ordinary_variable_names_are_taken(name):
    assert BackboneSettings(model="x", api_key_env=name).api_key_env == name


def test_an_unknown_provider_is_explained(make_client):
    with pytest.raises(InputError, match="provider/name"):
        ask(make_client(model="opnai/gpt-4o"))
