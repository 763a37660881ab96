import dagster as dg

from schematize_dagster.study.cells import Cell
from tests.support.method_script import MethodScript, edit
from tests.support.studies import ONE_ROUND

CELL = Cell("drugs", "one")


class Troubled(MethodScript):
    def review(self, request):
        return {"findings": [], "edits": [edit("remove", ["penalty"], reason="Too vague.")]}

    def trial_values(self, request):
        return super().trial_values(request) | {"relevant": False}


def checks_of_last_run(site):
    (run,) = site.instance.get_runs(limit=1)
    entries = site.instance.all_logs(run.run_id, of_type=dg.DagsterEventType.ASSET_CHECK_EVALUATION)
    results = [entry.dagster_event.event_specific_data for entry in entries]
    assert {result.partition for result in results} == {run.tags["dagster/partition"]}
    return {result.check_name: result for result in results}


def test_a_sound_schema_passes_with_dgr_or_without(deploy):
    site = deploy()
    for cell in (CELL, Cell("drugs", "one", "no-dgr")):
        site.run("generate", cell)
        assert [check.passed for check in checks_of_last_run(site).values()] == [True] * 3


def test_lost_fields_and_off_topic_documents_are_flagged(deploy, endpoint):
    site = deploy()
    endpoint.script = Troubled()
    assert site.run("generate", CELL) is None
    checks = checks_of_last_run(site)
    assert not checks["grounded_in_documents"].passed
    assert not checks["no_field_lost"].passed
    (row,) = checks["no_field_lost"].metadata["edits"].records
    assert row.data == {"edit": "remove penalty", "reason": "Too vague."}


def test_a_revision_past_the_field_budget_is_flagged(deploy):
    site = deploy(method=ONE_ROUND | {"max_fields": 2})
    site.run("generate", CELL)
    for name in ("court", "judge"):
        added = {"add": name, "field": {"type_": "string", "description": "Its name."}}
        assert site.run("revise", CELL, revised_schema=added) is None
    assert not checks_of_last_run(site)["within_field_budget"].passed
