import shutil

import pytest

from schematize_dagster.schema.loading import load_schema
from tests.support.method_script import MethodScript, edit, field
from tests.support.studies import make_study, schematize, update_yaml

NO_ROUNDS = {"cbr_rounds": [0, 0], "dgr_rounds": [0, 0]}


class Splitter(MethodScript):
    def review(self, request):
        parts = [field("penalty_kind"), field("penalty_months", "integer")]
        return {"findings": [], "edits": [edit("split", ["penalty"], parts)]}


@pytest.fixture
def study(tmp_path, endpoint):
    endpoint.script = Splitter()
    root = make_study(tmp_path, endpoint, method=NO_ROUNDS)
    assert schematize("run", study=root).code == 0
    endpoint.requests.clear()
    return root


def revise(study, *arguments):
    ending = schematize("revise", *arguments, study=study)
    assert ending.code == 0, ending.stderr
    return schema_of(study)


def schema_of(study):
    return load_schema(study / "results/drugs/default/schema.json")


def test_a_revision_in_words_costs_one_call_survives_a_rebuild_and_can_be_undone(study, endpoint):
    before = schema_of(study)
    after = revise(study, "split the penalty into kind and length")
    assert after.names[3:5] == ["penalty_kind", "penalty_months"]
    assert "already up to date" in schematize("run", study=study).stderr
    shutil.rmtree(study / "results")
    assert schematize("run", study=study).code == 0
    assert (schema_of(study), len(endpoint.requests)) == (after, 1)
    assert revise(study, "--undo") == before
    assert "no revision to undo" in schematize("revise", "--undo", study=study).stderr


def test_a_lock_outlives_regeneration_and_a_lapsed_edit_is_reported(study, endpoint):
    revise(study, "--edit", "penalty", "--name", "sanction", "--description", "Żadna: no")
    locked = revise(study, "--lock", "outcome", "--lock", "sanction")
    refused = schematize("revise", "--remove", "outcome", study=study)
    assert (refused.code, endpoint.requests) == (2, [])
    assert "`outcome` is locked" in refused.stderr

    endpoint.script = MethodScript(fields=[field("court"), field("outcome", "boolean")])
    update_yaml(study / "problems/drugs.yaml", request="Who goes to prison for drug offences?")
    ending = schematize("run", study=study)
    assert schema_of(study).fields[1:] == (locked.find("outcome"), locked.find("sanction"))
    assert "Revision 1 (edit penalty) no longer applies" in ending.stderr
    assert "no longer applies" in (study / "results/drugs/default/report.html").read_text("utf-8")
    assert not revise(study, "--unlock", "outcome").find("outcome").locked


def test_a_mistaken_revision_saves_nothing(study):
    for arguments, cause in [
        ([], "Say what to change"),
        (["--lock", "outcom"], "Did you mean `outcome`"),
        (["--add", "plea", "--type", "enum"], "needs `enum_values`"),
        (["--undo", "--remove", "penalty"], "one change at a time"),
    ]:
        ending = schematize("revise", *arguments, study=study)
        assert (ending.code, cause in ending.stderr) == (2, True), ending.stderr
    assert not (study / "revisions").exists()
