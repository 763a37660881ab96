import json
from pathlib import Path

import pandas as pd
import pytest
from lxml import html

from schematize_dagster import analyze
from schematize_dagster.coding.disputes import Coding, Dispute
from schematize_dagster.coding.gold import Gold
from schematize_dagster.coding.samples import CodingSample, SampleRow
from schematize_dagster.errors import InputError
from schematize_dagster.files.yaml_records import read_yaml
from schematize_dagster.findings.columns import sources_of
from schematize_dagster.findings.eligibility import CodedSample
from schematize_dagster.findings.sentences import subject_of
from schematize_dagster.findings.specification import Analysis
from schematize_dagster.reports.cell import cell_report
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.folder import Study
from schematize_dagster.study.problems import Problem
from tests.support.analyzed_study import coded_study, drawn_ids
from tests.support.checked_study import RESULTS, WITNESS_FIELDS
from tests.support.reading_script import FIELDS, schema_of
from tests.support.studies import read_json, schematize, update_yaml


def status(study):
    return json.loads(schematize("status", "--json", study=study).stdout)[0]


def test_from_a_coded_sample_to_findings_that_stay_true_to_their_inputs(tmp_path, endpoint):
    truth, folder = pd.DataFrame(coded_study(tmp_path, endpoint)).T, tmp_path / RESULTS
    calls = len(endpoint.requests)

    ending = schematize("analyze", "--width", "0.22", study=tmp_path)

    assert (ending.code, len(endpoint.requests)) == (0, calls), ending.stderr
    found = {f["analysis"]["name"]: f for f in read_json(folder / "findings.json")["findings"]}
    corrected, model_only, coded_only = found["heroin"]["estimates"]["rows"]
    assert corrected["term"] == "drug=heroin"
    assert model_only["estimate"] == pytest.approx((truth["said"] == "heroin").mean())
    in_sample = truth.loc[drawn_ids(tmp_path), "drug"] == "heroin"
    assert coded_only["estimate"] == pytest.approx(in_sample.mean())
    assert corrected["low"] < (truth["drug"] == "heroin").mean() < corrected["high"]
    assert found["heroin"]["sentence"] == (
        "Corrected for the model's errors, `drug` is `heroin` in an estimated {estimate:.1%} of "
        "documents (95% interval {low:.1%} to {high:.1%}). The correction rests on 45 coded "
        "documents, of the table's 90.".format(**corrected)
    )
    assert " in 2019, and " in found["heroin_by_year"]["sentence"]
    sentence = found["what_goes_with_months"]["sentence"]
    assert "`months` is higher with each further unit of `age`" in sentence
    assert sentence.endswith("These are associations, which need not be causes.")
    assert "Model only, uncorrected" in ending.stdout and "code about" in ending.stdout
    assert len(pd.read_csv(folder / "findings" / "months_by_court.csv")) == 6
    report = html.parse(folder / "report.html")
    assert len(report.xpath("//article/img")) == 5
    links = report.xpath("//article//a/@href")
    assert len(links) == 15 and all((folder / link).is_file() for link in links)

    joined = pd.read_csv(folder / "joined.csv", dtype={"document_id": str})
    table = joined.rename(columns={"drug_heroin_model": "won"})
    coded = joined.rename(
        columns={"drug_heroin_coded": "won", "drug_heroin_probability": "probability"}
    )
    again = analyze(
        table, coded.dropna(subset="probability")[["document_id", "won", "probability"]]
    )
    assert again["estimate"][0] == pytest.approx(corrected["estimate"])

    # A correction mends the table, and must not reach the estimates.
    before, misread = (folder / "findings.json").read_text(), truth.query("drug != said").index[0]
    schematize("correct", misread, "drug=heroin", "--by", "Ben", study=tmp_path)
    assert status(tmp_path)["findings"] == "stale"
    assert schematize("analyze", study=tmp_path).code == 0
    assert (folder / "findings.json").read_text() == before
    assert status(tmp_path)["findings"] == "fresh"

    (tmp_path / "samples" / "drugs.csv").unlink()
    analyses = [{"name": "hours", "outcome": "hours"}, {"name": "typo", "outcome": "mnths"}]
    update_yaml(tmp_path / "problems" / "drugs.yaml", analyses=analyses)
    ending = schematize("analyze", study=tmp_path)
    assert ending.code == 2 and "`mnths` is neither a field" in ending.stderr
    assert (
        "uncorrected for its errors, the mean of each document's average `hours`" in ending.stdout
    )
    assert "not known to be a random sample" in ending.stdout and "Corrected" not in ending.stdout
    assert not list((folder / "findings").glob("heroin*"))
    assert "UNCORRECTED" in (folder / "findings" / "hours.svg").read_text("utf-8")

    update_yaml(tmp_path / "problems" / "drugs.yaml", extraction={"limit": 5})
    assert "The table is outdated" in schematize("analyze", study=tmp_path).stderr
    page = cell_report(Study(tmp_path), Cell("drugs", "default"))
    assert "The set of findings is outdated" in page and "<article" not in page


IDS = [f"{number:03}" for number in range(200)]


def people(coded=IDS[:40], drawn=IDS[:40], disputed=(), **more):
    rows = {name: {"age": (1,)} for name in coded if name not in disputed}
    disputes = tuple(Dispute(name, "age", {}, {}) for name in disputed)
    strata = {name: SampleRow(0.2, "first" if name < "020" else "second") for name in drawn}
    coding = Coding({}, Gold(Path(), (), rows, 0, ()), disputes, ())
    given = {"tuned": {}} | more
    return CodedSample(coding, CodingSample(Path(), strata) if drawn else None, set(IDS), **given)


@pytest.mark.parametrize(
    ("sample", "count", "note"),
    [
        (people(), 40, None),
        (people(coded=IDS, drawn=()), 200, None),
        (people(coded=()), 0, "no document of the table is coded for `age`"),
        (people(drawn=()), 0, "not known to be a random sample"),
        (people(misfit="the corpus has grown"), 0, "because the corpus has grown"),
        (
            people(coded=IDS[:50]),
            40,
            "10 coded document(s) are left out, since they were not drawn",
        ),
        (people(coded=IDS[50:60]), 0, "are not those of the sample"),
        (people(coded=IDS[:20]), 0, "1 of the sample's strata have no coded document"),
        (people(coded=IDS[10:30]), 20, "20 of the 40 drawn documents are not coded"),
        (people(tuned={"age": IDS[:5]}), 35, "5 coded document(s) are left out, since they tuned"),
        (people(tuned={"other": IDS[:5]}), 40, None),
        (people(tuned={"age": IDS}), 0, "all tuned a description"),
        (people(disputed=IDS[:2]), 38, "have an open dispute"),
        (people(disputed=IDS[:3]), 0, "disputes are open in 3 of 40 documents"),
    ],
)
def test_which_coded_documents_may_correct(sample, count, note):
    eligible = sample.eligible(["age"])
    assert len(eligible.probabilities) == count
    assert [note in each for each in eligible.notes] == ([True] if note else [])
    if count:
        assert sum(1 / each for each in eligible.probabilities.values()) == pytest.approx(200)


def test_documents_that_tuned_a_field_leave_the_table_too_whether_drawn_or_not():
    eligible = people(tuned={"age": ["000", "150", "gone"]}).eligible(["age"])
    assert eligible.tuned == {"000", "150"} and "000" not in eligible.probabilities


SCHEMA = schema_of(
    *FIELDS,
    *WITNESS_FIELDS,
    {"name": "appeal", "type_": "enum", "categories": [{"value": "no", "code": 2}, "partly"]},
    {"name": "heard", "type_": "date"},
    groups=[{"name": "witnesses"}],
)
METADATA = {"court": "string", "date": "date", "tags": None}


def sources(**asked):
    return sources_of(Analysis(name="some", **asked), SCHEMA, METADATA)


def test_a_field_of_a_group_has_one_value_for_each_document():
    mean, named = sources(outcome="hours", predictors=["witness=abel"])
    assert [mean.cell(stated) for stated in ([2, 5], [], None)] == [3.5, None, None]
    assert [named.cell(stated) for stated in (["Brook", "Abel"], [], None)] == [True, False, None]


def test_any_of_several_values_counts_and_a_date_is_within_its_year(tmp_path):
    (path := tmp_path / "drugs.yaml").write_text(
        "request: Why?\nanalyses:\n  - {name: hard, outcome: drug, equals: [Heroin, cocaine]}\n"
    )
    [hard] = sources_of(read_yaml(path, Problem).analyses[0], SCHEMA, METADATA)
    assert [hard.cell([drug]) for drug in ("heroin", "cocaine", "cannabis")] == [True, True, False]
    assert subject_of(hard) == "`drug` is `heroin` or `cocaine`"
    [dated] = sources(outcome="heard", equals=2020)
    assert [dated.cell([day]) for day in ("2020-03-01", "2020", "2021-01")] == [True, True, False]


def test_names_and_values_are_read_as_people_write_them():
    assert [sources(outcome="Appeal", equals=given)[0].equals[0] for given in (False, 2, "No")] == [
        "no"
    ] * 3
    assert sources(outcome="age", by="year")[1].column == "date"


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"outcome": "drug"}, "Name the one to count with `equals`"),
        ({"outcome": "drug", "equals": "tea"}, "never `tea`"),
        ({"outcome": "age", "by": "witness"}, "as in `witness=VALUE`"),
        ({"outcome": "age", "by": "tags"}, "holds lists"),
        ({"outcome": "court", "equals": "North"}, "names no field"),
        ({"outcome": "age", "predictors": ["year", "date"]}, "one column twice"),
        ({"outcome": "age + months"}, "neither a field"),
    ],
)
def test_an_analysis_that_cannot_be_made_says_why(asked, cause):
    with pytest.raises(InputError) as fault:
        sources(**asked)
    assert cause in str(fault.value)
