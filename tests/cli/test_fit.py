"""`schematize fit`: the draft and the final schema on documents that no trial has read."""

import lxml.html

from schematize_dagster.method.design import Design
from schematize_dagster.results.store import Results
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.folder import Study
from tests.support.method_script import MethodScript, edit, field
from tests.support.studies import judgments, make_study, read_json, schematize

DRAFT = [field("drug", "enum", enum_values=["cannabis", "other"]), field("appeal", "boolean")]
MISFIT = "No field holds the <b>sentence</b>."


class Improving(MethodScript):
    def review(self, request):
        if "- months " in request.text:
            return super().review(request)
        return {"findings": ["A gap."], "edits": [edit("add", fields=[field("months", "integer")])]}

    def trial_values(self, request):
        reply = super().trial_values(request)
        reply["drug"] = [{"quote": "a drug offence", "value": "other"}]
        if "months" in reply:
            return reply | {"months": [{"quote": "months in prison", "value": 3}]}
        return reply | {"misfits": [MISFIT]}


def test_the_fit_is_measured_on_unseen_documents_shown_and_outdated_by_a_revision(
    tmp_path, endpoint
):
    endpoint.script = Improving(fields=DRAFT)
    study = make_study(tmp_path, endpoint)
    folder = study / "results" / "drugs" / "default"
    assert "schematize run" in schematize("fit", study=study).stderr
    schematize("run", "--accept-suggestions", study=study)
    endpoint.requests.clear()

    ending = schematize("fit", study=study)
    assert (ending.code, len(endpoint.requests)) == (0, 7)
    fit = read_json(folder / "fit.json")
    design = Results(Study(study)).load(Cell("drugs", "default"), "final_schema", Design)
    tried = {trial.reading.document_id for trial in design.trials}
    assert len(tried) == 2
    assert fit["draft"]["misfits"].keys() == fit["final"]["misfits"].keys()
    assert not tried & fit["final"]["misfits"].keys()
    assert (fit["final"]["others"], fit["final"]["never_filled"]) == ({"drug": 3}, ["appeal"])
    assert "Misfits for each judgment 1 0" in " ".join(ending.stdout.split())
    report = lxml.html.parse(folder / "report.html").getroot()
    assert MISFIT in report.text_content()
    assert report.xpath("//*[@id='unexercised']/code/text()") == ["appeal"]

    assert schematize("fit", study=study).stdout == ending.stdout
    assert len(endpoint.requests) == 7
    assert "Only 6 unseen" in schematize("fit", "--documents", "9", study=study).stderr

    assert schematize("revise", "--remove", "appeal", study=study).code == 0
    report = lxml.html.parse(folder / "report.html").getroot().text_content()
    assert "measure of fit is outdated" in report
    assert MISFIT not in report


def test_a_corpus_that_the_trials_have_used_up_is_named_as_the_cause(tmp_path, endpoint):
    endpoint.script = MethodScript()
    study = make_study(tmp_path, endpoint, documents=judgments(2))
    schematize("run", "--accept-suggestions", study=study)
    ending = schematize("fit", study=study)
    assert ending.code == 2
    assert "that the trials have not read already" in ending.stderr
