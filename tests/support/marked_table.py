"""A fresh table with every type, status and fate, written with no model. It is fictional."""

from schematize_dagster.corpus.retriever import Document
from schematize_dagster.exports.summary import Origin
from schematize_dagster.exports.writing import summarize, write_tables
from schematize_dagster.extraction.reading import DocumentOutcome
from schematize_dagster.extraction.settings import ExtractionSettings
from schematize_dagster.extraction.values import Reading, Value
from schematize_dagster.progress import silent
from schematize_dagster.results.saving import new_result
from schematize_dagster.results.stamps import TABLE
from schematize_dagster.schema.loading import parse_schema
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.folder import Study
from tests.support.studies import DIALOGUE, REQUEST, write_corpus, write_yaml

CELL = Cell("drugs", "default")
SCRIPT = "<script>alert(1)</script>"
SCHEMA = {
    "groups": [{"name": "witnesses"}],
    "fields": [
        {"name": "months", "type_": "float", "description": f'"{SCRIPT}'},
        {"name": "harm", "type_": "enum", "enum_values": ["low", "medium", "high", f"'{SCRIPT}"]},
        {"name": "heard", "type_": "date"},
        {"name": "fined", "type_": "boolean"},
        {"name": "town", "type_": "string"},
        {"name": "drugs", "type_": "string", "multiple": True},
        {"name": "adjourned", "type_": "date", "multiple": True},
        {"name": "witness", "type_": "string", "group": "witnesses"},
    ],
}
# A value that was found, or else what `Value` is given.
ROWS = {
    "a": {
        **{"months": 10.0, "harm": "high", "heard": "2019-03-17", "fined": True, "town": "Łódź"},
        **{"drugs": ["khat", "opium"], "adjourned": ["2018", "2020-02-03"]},
    },
    "b": {
        "months": {"value": 9.5, "status": "unverified"},
        **{"harm": "low", "heard": "2019", "town": "zabrze"},
        "fined": {"value": False, "status": "absent"},
        "drugs": ["heroin", {"value": "khat", "status": "unverified"}],
    },
    "c": {
        "months": {"value": 100.0, "doubt": "Two terms."},
        "harm": {"value": "medium", "status": "assessed"},
        "heard": {"value": "2019-03", "conflict": True},
        **{"town": "Lublin", "adjourned": ["2021-05"]},
        "witness": [{"value": "Abel", "record": 1}, {"value": "Bo", "record": 2, "conflict": True}],
    },
    "d": {"months": {"status": "failed"}},
    f"e &#{SCRIPT}": {"town": SCRIPT},
}
LEFT_OUT = {"r": ("refused", f"Violence. {SCRIPT}"), "s": ("off_topic", "About a lease.")}


def _outcome(number, name, row):
    values = []
    for field in (field["name"] for field in SCHEMA["fields"]):
        given = row.get(field, {"status": "not_stated"})
        for item in given if isinstance(given, list) else [given]:
            told = item if isinstance(item, dict) else {"value": item}
            values.append(Value(**{"field": field, "status": "found", **told}))
    metadata = {
        "judge": "Nowak",
        "date": "2001-02-03" if number else "1999-05",
        "court": "District Court",
        "title": f"State v Person {number}",
    }
    document, reading = Document(name, "Text.", metadata), Reading(document_id=name, values=values)
    if name == "d":
        return DocumentOutcome(document, "incomplete", reading, "The reply was cut.")
    return DocumentOutcome(document, "read", reading)


def write_table(root, rows):
    outcomes = [_outcome(number, *row) for number, row in enumerate(rows.items())]
    outcomes += [
        DocumentOutcome(Document(name, "Text."), fate, None, why)
        for name, (fate, why) in LEFT_OUT.items()
    ]
    write_corpus(root, [{"id": each.document.id, "text": "Text."} for each in outcomes])
    schema = parse_schema(SCHEMA)
    origin = Origin(model="none", schema_source="fields.yaml", settings=ExtractionSettings())
    with new_result(Study(root), CELL, TABLE, silent) as result:
        tally = write_tables(result.beside, schema, outcomes)
        result.save(summarize(result.beside, schema, tally, origin, None))


def marked_study(root):
    model = {"model": "openai/none", "api_base": "http://127.0.0.1:9/v1"}
    settings = {"backbones": {"default": model}, "corpora": {"default": {"path": "corpus.jsonl"}}}
    write_yaml(root / "schematize.yaml", settings)
    problem = {"request": REQUEST, "dialogue": DIALOGUE, "schema": "fields.yaml"}
    write_yaml(root / "problems/drugs.yaml", problem)
    write_yaml(root / "fields.yaml", SCHEMA)
    write_table(root, ROWS)
    return root
