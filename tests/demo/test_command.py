import os
import subprocess

from schematize_dagster.demo.copying import BACKBONE, PROBLEM, set_up_demo
from schematize_dagster.llm.embedded.weights import known_weights
from schematize_dagster.study.folder import Study
from schematize_dagster.study.services import call_store
from tests.support.hub import SMALLEST_REAL_MODEL
from tests.support.method_script import field
from tests.support.reading_script import ReadingScript, cite
from tests.support.studies import COMMAND, ONE_ROUND, backbone, read_json, schematize, update_yaml


def test_the_demo_runs_on_a_real_model_and_a_rerun_is_free(tmp_path):
    """The smallest model gives valid structure and no sense, so only structure is checked."""
    root = tmp_path / "demo-study"
    # Every stage runs, on fewer fields and documents.
    set_up_demo(root)
    update_yaml(root / "schematize.yaml", method=ONE_ROUND | {"max_fields": 4})
    update_yaml(root / "problems" / f"{PROBLEM}.yaml", extraction={"limit": 1})
    # Two threads wait for each other while other tests take the cores.
    variables = {"SCHEMATIZE_DEMO_MODEL": SMALLEST_REAL_MODEL, "OMP_THREAD_LIMIT": "1"}
    ending = subprocess.run(
        [*COMMAND, "demo"],
        cwd=tmp_path,
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert ending.returncode == 0, ending.stderr
    assert "for trying the tool" in ending.stderr
    assert "a small model's opinion" in ending.stdout

    study, results = Study(root), root / "results" / PROBLEM / BACKBONE
    assert study.problem(PROBLEM).dialogue
    names = [field["name"] for field in read_json(results / "schema.json")["fields"]]
    assert names and all(name in ending.stdout for name in names)
    coverage, table = read_json(results / "coverage.json"), read_json(results / "extraction.json")
    assert 0 <= coverage["coverage"] <= 1
    assert table["documents"] == {"read": 1}
    assert table["origin"]["model"] == known_weights(SMALLEST_REAL_MODEL).identity
    assert coverage["judge"]["model"] == known_weights(SMALLEST_REAL_MODEL).identity

    calls = call_store(study).ledger.totals().calls
    assert schematize("demo", root).code == 0
    assert call_store(study).ledger.totals().calls == calls


class OneQuoteInvented(ReadingScript):
    def citations(self, name, text):
        return [cite("Okafor v Brindle", "Okafor")] if name == "party" else []

    def draft(self, request):
        return {"groups": [], "fields": [field("party"), field("unstated")]}


def test_the_table_marks_a_value_whose_quote_is_not_in_the_text(tmp_path, endpoint):
    endpoint.script = OneQuoteInvented()
    set_up_demo(tmp_path)
    update_yaml(tmp_path / "schematize.yaml", backbones={BACKBONE: backbone(endpoint)})
    ending = schematize("demo", tmp_path)
    assert ending.code == 0, ending.stderr
    rows = [" ".join(line.split()) for line in ending.stdout.splitlines()]
    assert "party Okafor Okafor (?) Okafor (?)" in rows
    assert "unstated" in rows


def test_weights_that_do_not_exist_give_one_plain_message(tmp_path):
    ending = schematize("demo", tmp_path, "--model", "embedded/missing.gguf")
    assert ending.code == 2
    assert ending.stderr.count("There is no model at") == 1
    assert "Traceback" not in ending.stderr
