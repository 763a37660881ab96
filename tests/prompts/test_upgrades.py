"""No change to a bundled prompt may reach a stored key, or break a study's own prompt."""

import hashlib
import json

import pytest

from schematize_dagster.corpus.retriever import Document
from schematize_dagster.evaluation.prompts import JudgePrompts
from schematize_dagster.extraction.extractor import Extractor
from schematize_dagster.extraction.screening import Screener
from schematize_dagster.llm.profile import SMALL
from schematize_dagster.prompts import library
from schematize_dagster.prompts.first_release import first_release
from schematize_dagster.prompts.library import FIRST_RELEASE, Prompt, Prompts
from schematize_dagster.records import digest
from schematize_dagster.settings import PROMPTS_PATH
from tests.support.clients import scripted_client
from tests.support.every_prompt import ask_everything
from tests.support.prompts import SENTENCE, change_bundled_prompts
from tests.support.reading_script import FIELDS, ReadingScript, schema_of

OWN_FILES = {
    "parts.yaml": """{edit_rules: '{% include "inner" %}', inner: Be brief., """
    "name: Matches a word.}",
    "pdh.yaml": """{system: '{% include "field_rules" %}', user: '{{ request }}'}""",
    "domains.yaml": "tax: {research: a, documents: b, framework: c, experts: [d], "
    "routine_facts: e}",
    "eval/schema_evaluator.yaml": "schema_evaluator_prompt: '{schema} and {questions}'",
}
DOCUMENT = Document("1", "The defendant, aged 19, was convicted of an offence involving heroin.")


def write(folder, files):
    (folder / "eval").mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


def bundle(monkeypatch, **prompts):
    later = library._bundled_prompts(False) | prompts
    monkeypatch.setattr(library, "_bundled_prompts", lambda is_small: later)


def test_the_first_releases_texts_never_change():
    text = (PROMPTS_PATH / "first_release.json").read_text(encoding="utf-8")
    assert hashlib.sha256(text.encode()).hexdigest().startswith("cdc3172e2e81e28ff1beae9eeb7afbfa")


@pytest.mark.parametrize("is_upgraded", [False, True])
@pytest.mark.parametrize(
    ("files", "domain", "language", "of_prompts", "of_judge"),
    # As the first release computed them.
    [
        ({}, "law", None, "c2c678a0ef8bcc90", "e290ca5c6126424d"),
        ({}, "tax", "pl", "7aff86e1561f53e8", "e290ca5c6126424d"),
        (OWN_FILES, "law", None, "388c2ecafd96eea9", "c414f4a1e11d04aa"),
        (OWN_FILES, "tax", "pl", "02f635310a7a7b03", "c414f4a1e11d04aa"),
    ],
)
def test_identities_are_the_first_releases_keys(
    tmp_path, monkeypatch, is_upgraded, files, domain, language, of_prompts, of_judge
):
    if is_upgraded:
        change_bundled_prompts(monkeypatch)
    prompts = Prompts.load(write(tmp_path, files), domain, language)
    names = sorted(first_release().prompts)
    assert digest(list(map(prompts.identity, names)), prompts.identity(*names))[:16] == of_prompts
    assert digest(JudgePrompts.load(tmp_path).identity())[:16] == of_judge


@pytest.mark.parametrize("is_small", [False, True])
def test_the_wording_is_todays(monkeypatch, is_small):
    def wordings():
        own = [Prompts.load().wording(name, is_small=is_small) for name in first_release().prompts]
        return [*own, JudgePrompts.load().wording(is_small=is_small)]

    assert SENTENCE not in str(wordings())
    change_bundled_prompts(monkeypatch)
    assert all(SENTENCE in str(wording) for wording in wordings())


def test_the_wording_holds_the_parts_included_at_any_depth(tmp_path):
    wording = Prompts.load(write(tmp_path, OWN_FILES)).wording("dgr", is_small=False)
    assert set(wording["parts"]) == {"field_rules", "edit_rules", "inner"}


def test_a_later_prompt_counts_only_where_the_study_replaces_it_or_its_part(tmp_path, monkeypatch):
    write(tmp_path, {"parts.yaml": "tone: Be brief."})
    before = Prompts.load(tmp_path).identity("pdh")
    later = Prompt(system='{% include "tone" %}', user="Check it.")
    bundle(monkeypatch, verify=later, pdh=later)
    assert Prompts.load().identity("pdh", "verify") == before
    assert Prompts.load(tmp_path).identity("pdh") != before
    with_part = Prompts.load(tmp_path).identity("verify")
    assert with_part != Prompts.load().identity("verify")
    write(tmp_path, {"verify.yaml": "{system: a, user: b}"})
    assert Prompts.load(tmp_path).identity("verify") != with_part


def test_an_own_prompt_may_use_what_the_bundled_one_has_dropped(tmp_path, monkeypatch):
    bundle(monkeypatch, pdh=Prompt(system="Ask.", user="{{ request }}"))
    write(tmp_path, {"pdh.yaml": "{system: '{{ most }} {{ small }}', user: b}"})
    messages = Prompts.load(tmp_path).messages("pdh", SMALL, request="", most=9)
    assert messages[0]["content"] == "9 True"


@pytest.mark.parametrize("is_small", [False, True])
def test_copies_of_the_first_releases_prompts_are_still_filled(tmp_path, is_small):
    first = first_release()
    files = {"parts.yaml": json.dumps(first.parts)}
    for name, (system, user) in first.prompts.items():
        files[f"{name}.yaml"] = json.dumps({"system": f"<{name}>\n{system}", "user": user})
    calls = ask_everything(Prompts.load(write(tmp_path, files)), is_small)
    # These prompts came later.
    earlier = [call for call in calls[:-1] if "documents" not in call["shape"]["properties"]]
    marks = {call["messages"][0]["content"].partition("\n")[0] for call in earlier}
    assert marks == {f"<{name}>" for name in first.prompts}


def test_a_copy_of_the_first_judges_prompt_does_not_reach_a_small_judge(monkeypatch):
    change_bundled_prompts(monkeypatch)
    copied = {"schema_evaluator_prompt": first_release().judge["schema_evaluator_prompt"]}
    prompts = JudgePrompts.load().replace(copied, source="")
    assert prompts.small_prompt == JudgePrompts.load().small_prompt
    assert prompts.identity() == first_release().judge


def test_stored_answers_outlive_a_bundled_prompt_and_name_theirs(endpoint, tmp_path, monkeypatch):
    endpoint.script = ReadingScript()
    client = scripted_client(endpoint, tmp_path)
    store = client.store.values

    def read(schema):
        Screener(client, Prompts.load(), "Drugs", store).screen(DOCUMENT)
        extractor = Extractor(client, Prompts.load(), store)
        return extractor.read(DOCUMENT, schema), extractor.prompts_used

    def wording():
        return digest(Prompts.load().wording("extract", is_small=False))

    first, old = read(schema_of(*FIELDS[:2])), wording()
    change_bundled_prompts(monkeypatch)
    assert read(schema_of(*FIELDS[:2])) == first == (first[0], {old})
    assert len(endpoint.requests) == 2
    assert read(schema_of(*FIELDS))[1] == {old, wording()} != {old}


def test_an_answer_with_no_wording_is_the_first_releases(endpoint, tmp_path):
    endpoint.script = ReadingScript()
    client = scripted_client(endpoint, tmp_path)

    class FirstStore(dict):
        def get(self, scope):
            return self

        def put(self, scope, items):
            for key, answer in items.items():
                self[key] = {"values": answer["values"], "read_as": answer["read_as"]}

    store = FirstStore(unrelated=None)
    reading = Extractor(client, Prompts.load(), store).read(DOCUMENT, schema_of())
    extractor = Extractor(client, Prompts.load(), store)
    assert extractor.recall(DOCUMENT, schema_of(), "") == reading
    assert extractor.prompts_used == {FIRST_RELEASE}
