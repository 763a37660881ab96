import json

import pytest
from dagster import AssetKey

from schematize_dagster.coding.reliability import shared_fields
from schematize_dagster.coding.table_answers import TableAnswers
from schematize_dagster.schema.loading import load_schema
from schematize_dagster.study.folder import STUDY_VARIABLE, Study
from schematize_dagster.workflows.reliability import comparable_tables
from tests.support.checked_study import RESULTS, WITNESS_FIELDS, WitnessScript, checked_study
from tests.support.deployment import Deployment
from tests.support.reading_script import FIELDS, cite, schema_of, shown_text
from tests.support.studies import backbone, read_json, schematize, update_yaml, write_yaml

FILE = "results/drugs/reliability.json"


def code(study, **files):
    (study / "gold" / "drugs").mkdir(parents=True, exist_ok=True)
    for coder, text in files.items():
        (study / "gold" / "drugs" / f"{coder}.csv").write_text(text)


def status(study):
    return json.loads(schematize("status", "--json", study=study).stdout)[0]


def set_field(study, name, **keys):
    fields = [f | keys if f["name"] == name else f for f in (*FIELDS, *WITNESS_FIELDS)]
    update_yaml(study / "mine.yaml", fields=fields)


def test_coders_need_no_table_and_their_figures_follow_the_files(tmp_path, endpoint):
    keyless = {"default": {"model": "openai/gpt-4o", "api_base": endpoint.url}}
    study = checked_study(tmp_path, endpoint, backbones=keyless)
    nothing = schematize("reliability", study=study)
    assert nothing.code == 2 and "gold/drugs/" in nothing.stderr and "repeats" in nothing.stderr
    assert status(study)["reliability"] == "missing"

    code(
        study,
        ann="id,age,drug,months\n1,1,heroin,3\n2,2,heroin,\n3,3,,\n4,4,,\n",
        bob="id,age,drug\n1,1,heroin\n2,2,heroin\n3,3,-\n4,5,\n",
    )
    ending = schematize("reliability", study=study)

    assert ending.code == 0 and not endpoint.requests
    assert "0.937" in ending.stdout and "schematize disputes" in ending.stdout
    stored = read_json(study / FILE)
    age, drug, months = stored["fields"].values()
    # By hand: the squared distances sum to 2 within documents, and to 222 over all 56 pairs.
    assert age["alpha"] == pytest.approx(1 - (2 / 8) / (222 / 56)) and age["raw"] == 0.75
    assert (drug["documents"], drug["alpha"], months["alpha"]) == (2, None, None)
    assert drug["reason"] in ending.stdout and months["reason"] in ending.stdout
    assert stored["disputes"] == {"open": 1, "settled": 0} and stored["models"] is None
    assert json.loads(schematize("reliability", "--json", study=study).stdout) == {"drugs": stored}
    assert status(study)["reliability"] == "fresh"

    set_field(study, "age", level="nominal")
    assert "change in the schema" in status(study)["remarks"][0]
    set_field(study, "age")
    code(study, bob="id,age\n1,old\n")
    assert status(study)["reliability"] == "stale"
    assert status(study)["next_step"] == "schematize reliability"
    faulty = schematize("reliability", study=study)
    assert faulty.code == 2 and "bob.csv" in faulty.stderr and not (study / FILE).exists()


class Differing(WitnessScript):
    """The model `other` misreads an age, and a repeat misses a witness."""

    def values(self, request):
        reply = super().values(request)
        if "Case 1." in shown_text(request):
            if request.body["model"] == "other" and "age" in reply:
                reply["age"] = [cite("Case 1", "1")]
            if request.body.get("seed") and "witnesses" in reply:
                reply["witnesses"].pop()
        return reply


def test_models_and_repeats_are_compared_on_their_own_values(tmp_path, endpoint):
    backbones = {name: backbone(endpoint) for name in ("default", "twin")}
    backbones["other"] = backbone(endpoint, "other")
    study = checked_study(tmp_path, endpoint, backbones=backbones)
    endpoint.script = Differing()
    assert schematize("extract", study=study).code == 0
    calls = len(endpoint.requests)
    again = ("extract", "--backbone", "default", "--variant", "repeat-1")
    assert schematize(*again, study=study).code == 0
    assert len(endpoint.requests) == calls * 1.5
    assert (
        schematize(
            "correct", "1", "age=50", "--by", "Ann", "--backbone", "default", study=study
        ).code
        == 0
    )
    set_field(study, "age", level="ordinal")
    assert status(study)["table"] == "fresh"

    assert schematize("reliability", study=study).code == 0

    stored = read_json(study / FILE)
    models, repeats = stored["models"], stored["repeats"]["default"]
    assert models["tables"] == ["default", "other"] and list(stored["left_out"]) == ["twin"]
    assert repeats["tables"] == ["default", "default--repeat-1"] and not stored["fields"]
    for found, differing in ((models, {"age"}), (repeats, {"witness", "hours"})):
        raw = {name: figures["raw"] for name, figures in found["fields"].items()}
        assert raw == {f["name"]: 1 for f in FIELDS + WITNESS_FIELDS} | dict.fromkeys(
            differing, 0.75
        )
    assert models["fields"]["age"]["level"] == "ordinal"
    report = study / RESULTS / "report.html"
    assert "Among repeats of default" in report.read_text("utf-8")
    answers = TableAnswers(study / RESULTS).of(load_schema(study / "mine.yaml").find("age"))
    assert answers == {"0001": (19,), "0002": (20,), "0003": (21,), "0004": (22,)}

    backbones["other"] = backbone(endpoint, "third")
    update_yaml(study / "schematize.yaml", backbones=backbones)
    assert "change in the compared tables" in status(study)["remarks"][-1]
    page = report.read_text("utf-8")
    assert "The reliability is outdated" in page and "Among models" not in page
    assert "other" not in [cell.backbone for cell in comparable_tables(Study(study), "drugs")]
    assert (
        "`other` is left out. The table is outdated"
        in schematize("reliability", study=study).stderr
    )
    assert read_json(study / FILE)["models"] is None and len(endpoint.requests) == calls * 1.5

    (study / "results/drugs/stamps/reliability.json").unlink()
    assert status(study)["reliability"] == "stale"


def test_repeats_read_a_fixed_codebook_again(tmp_path, endpoint):
    study = checked_study(tmp_path, endpoint, count=2)
    assert schematize("codebook", "--fix", study=study).code == 0
    assert schematize("extract", "--variant", "repeats", study=study).code == 0
    assert len({request.body["seed"] for request in endpoint.requests}) == 4
    assert schematize("revise", "--edit", "age", "--level", "ratio", study=study).code == 0

    repeats = json.loads(schematize("reliability", "--json", study=study).stdout)["drugs"][
        "repeats"
    ]

    age = repeats["default"]["fields"]["age"]
    assert (len(age["raters"]), age["level"], age["kappa_kind"]) == (4, "ratio", "Fleiss")
    assert "table-codebook" not in (study / f"{RESULTS}--repeat-1/report.html").read_text("utf-8")


def test_dagster_follows_the_coders_whichever_cells_schema_they_used(
    tmp_path, endpoint, monkeypatch
):
    monkeypatch.setenv(STUDY_VARIABLE, str(tmp_path))
    backbones = {name: backbone(endpoint, name) for name in ("one", "two")}
    study = checked_study(tmp_path, endpoint, backbones=backbones)
    write_yaml(study / "problems/drugs.yaml", {"request": "Who is sentenced?"})
    for name, fields in (("one", FIELDS[1:]), ("two", FIELDS)):
        (folder := study / "results/drugs" / name).mkdir(parents=True)
        (folder / "schema.json").write_text(schema_of(*fields).model_dump_json())
    site = Deployment(study)

    def is_fresh():
        site.sense("watch_folder")
        return site.is_fresh("reliability", "drugs")

    assert site.run("measure_reliability", "drugs") is None and is_fresh()
    event = site.instance.get_latest_materialization_event(AssetKey("reliability"))
    link = event.asset_materialization.metadata["workbench"]
    assert link.url == "/study/questions/drugs/one/coding/results"
    code(study, ann="id,age,months\n1,19,3\n2,20,4\n", bob="id,age\n1,19\n2,20\n")
    assert not is_fresh()
    assert site.run("measure_reliability", "drugs") is None and is_fresh()
    stored = read_json(study / FILE)
    assert stored["schema_source"] == "results/drugs/two/schema.json"
    assert stored["fields"]["age"]["alpha"] == 1
    (study / "gold/drugs/bob.csv").unlink()
    assert not is_fresh()
    assert schematize("reliability", study=study).code == 2 and not (study / FILE).exists()


def test_a_failed_value_is_missing_and_silence_is_an_answer(tmp_path):
    import pandas

    rows = [("a", "found", "2"), ("a", "found", "5"), ("b", "not_stated", None)]
    rows += [("c", "found", "1"), ("c", "failed", None), ("d", "unverified", "7")]
    evidence = pandas.DataFrame(rows, columns=["document_id", "status", "value"])
    evidence.assign(field="hours").to_parquet(tmp_path / "evidence.parquet")
    [hours] = schema_of({"name": "hours", "type_": "integer", "multiple": True}).fields
    assert TableAnswers(tmp_path).of(hours) == {"a": (2, 5), "b": (), "d": (7,)}


def test_fields_are_shared_where_they_are_asked_for_alike():
    age, drug, months = FIELDS
    other = schema_of(age | {"level": "ratio", "locked": True}, drug, months | {"description": "?"})
    assert [field.name for field in shared_fields(schema_of(), other)] == ["age", "drug"]
    assert not shared_fields(schema_of(), schema_of(instructions="Count only convictions."))
