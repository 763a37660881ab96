"""Stamps for the results of the first release, which had none.

It kept a fingerprint in steps and scores, computed here as it was then. A table, its accuracy and a
tuning had no record of their inputs, so they are held against the study itself.
"""

from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from schematize_dagster.coding.accuracy import measure_accuracy
from schematize_dagster.coding.figures import Accuracy
from schematize_dagster.coding.gold import find_gold, read_gold
from schematize_dagster.errors import InputError, SchematizeError
from schematize_dagster.evaluation.prompts import JudgePrompts
from schematize_dagster.exports.evidence import read_evidence
from schematize_dagster.exports.summary import TableSummary
from schematize_dagster.extraction.selection import choose_ids, fetch
from schematize_dagster.llm.client import model_identity, model_name
from schematize_dagster.method.design import Design
from schematize_dagster.progress import PROGRESS_LOGGER
from schematize_dagster.prompts.library import FIRST_RELEASE
from schematize_dagster.records import digest
from schematize_dagster.results import inputs
from schematize_dagster.results.chosen_schema import SCHEMA_FILE, choose_schema, schema_source
from schematize_dagster.results.kinds import kind_of
from schematize_dagster.results.saving import version_of
from schematize_dagster.results.stamps import Options, Stamp
from schematize_dagster.results.store import UNRECORDED, Results, Step, file_hash, read_result
from schematize_dagster.results.tuning import TUNED_SCHEMA_FILE, CellTuning
from schematize_dagster.schema.loading import load_schema
from schematize_dagster.study.cells import Cell, Owner
from schematize_dagster.study.folder import Study
from schematize_dagster.study.services import call_store, open_retriever

RELEASE = "0.1.0"
# The keys that these records had then.
_METHOD = {
    "cbr_rounds", "dgr_rounds", "documents_per_round", "max_fields", "pdh", "drafter", "repeat",
}  # fmt: skip
_FIELD = {"name", "type_", "description", "enum_values", "multiple", "group", "locked"}
_SCHEMA: Any = {
    "format": True,
    "unit_of_analysis": True,
    "groups": True,
    "fields": {"__all__": _FIELD},
}
_EVALUATION = {"votes", "questions_per_call"}
# That release made none of these.
_LATER_RESULTS = {
    "reliability", "review_list", "findings", "proposed_analyses", "archive", "schema_fit",
}  # fmt: skip


def stamp_unstamped(results: Results, owner: Any, name: str) -> tuple[Stamp, bool]:
    """Also says whether to store it: a step whose input is changed back is fresh again."""
    study, kind = results.study, kind_of(name)
    folder = study.results_folder(owner)
    value = results.find(owner, name, kind.value_type) if kind.value_type else None
    files = _files(folder, name, value)
    options, holds, cause = {}, None, UNRECORDED
    # An input that can't be read now may yet turn out to be the same.
    with suppress(SchematizeError):
        options = _options(study, owner, value)
        is_same = value is not None and _holds(results, owner, name, value, options)
        if is_same and isinstance(value, TableSummary):
            is_same = _has_same_texts(study, owner, value)
            is_reread = study.reader_version(study.problem(owner.problem).corpus)
            cause = inputs.READER if is_reread else "the corpus"
        holds = is_same
    also = (
        {inputs.SCHEMA: digest(inputs.as_read(value.tuned_schema))}
        if isinstance(value, CellTuning)
        else {}
    )
    stamp = Stamp(
        inputs=results.inputs(owner, name, options) if holds else {cause: ""},
        also=also,
        options=options,
        version=version_of(value, files),
        files=files,
        unfinished=getattr(value, "unfinished", None),
        release=RELEASE,
        prompts={"all": (FIRST_RELEASE,)},
    )
    # A table is slow to check, and is rebuilt from stored values at no cost.
    return stamp, holds is not None and (holds or isinstance(value, TableSummary))


def _files(folder: Path, name: str, value: Any) -> dict[str, str | None]:
    ours = [kind_of(name).file, *(["summary.txt"] if name == "final_schema" else [])]
    if name == "leaderboard":
        ours += [path.name for path in folder.glob("leaderboard*.csv")]
    with suppress(InputError):
        if name == "revised_schema" and load_schema(folder / SCHEMA_FILE) == value.result:
            ours.append(SCHEMA_FILE)
        if name == "tuned_schema" and load_schema(folder / TUNED_SCHEMA_FILE) == value.tuned_schema:
            ours.append(TUNED_SCHEMA_FILE)
    # Whether the user has edited the table's spreadsheets can no longer be told.
    listed = value.files if isinstance(value, TableSummary) else ()
    ours += [file for file in listed if not file.endswith((".xlsx", ".csv", ".dta"))]
    return dict.fromkeys(listed) | {
        n: file_hash(folder / n) for n in ours if (folder / n).is_file()
    }


def _options(study: Study, cell: Any, value: Any) -> Options:
    """What differs from the problem's own settings was given on the command line."""
    if not isinstance(value, TableSummary | CellTuning):
        return {}
    source = (value.origin if isinstance(value, TableSummary) else value).schema_source
    options: Options = {} if source == schema_source(study, cell) else {"schema_file": source}
    limit = value.origin.settings.limit if isinstance(value, TableSummary) else None
    if limit and limit != study.problem(cell.problem).extraction.limit:
        options["limit"] = limit
    return options


def _holds(results: Results, owner: Any, name: str, value: Any, options: Options) -> bool:
    study = results.study
    if isinstance(value, TableSummary):
        return _table_holds(study, owner, value, options)
    if isinstance(value, Accuracy):
        return _accuracy_holds(results, owner, value)
    if isinstance(value, CellTuning):
        return _tuning_holds(study, owner, value, options)
    if name in _LATER_RESULTS:
        return False
    if not kind_of(name).is_step:
        design = results.find(owner, "final_schema", Design) if isinstance(owner, Cell) else None
        return bool(value.fingerprint == _judging_fingerprint(study, owner, design))
    step = read_result(results.path(owner, name), Step[Any])
    stamps = (results.standing(owner, earlier).stamp for earlier in kind_of(name).made_from)
    if any(stamp is None or stamp.made_at for stamp in stamps):
        return False
    return step is not None and step.fingerprint == _step_fingerprint(study, owner, name)


def _step_fingerprint(study: Study, owner: Owner, name: str) -> str:
    if not isinstance(owner, Cell):
        problem = study.problem(owner)
        if problem.exchange:
            return digest(problem.exchange)
        interviewer = model_identity(study.backbone(study.settings.interviewer_name))
        return digest(problem.request_text, interviewer, study.prompts(owner).identity("pdh"))
    problem, method = study.problem(owner.problem), study.method(owner)
    backbone = study.backbone(owner.backbone)
    prompts = [
        *inputs.DRAFTING_PROMPTS[method.drafter],
        *(["cbr"] if method.cbr_rounds[1] else []),
        *(["extract", "dgr"] if method.uses_dgr else []),
    ]
    generation = digest(
        problem.request_text,
        problem.exchange if method.pdh else None,
        model_identity(backbone),
        backbone.context_tokens,
        method.model_dump(include=_METHOD),
        study.prompts(owner.problem).identity(*prompts),
        (study.corpus_fingerprint(problem.corpus), problem.filters) if method.uses_corpus else None,
    )
    if name != "revised_schema":
        return generation
    revisions = study.revisions_path(owner)
    return digest(generation, revisions.read_bytes().hex() if revisions.exists() else None)


def _judging_fingerprint(study: Study, owner: Owner, design: Design | None) -> str:
    return digest(
        design and {n: s.model_dump(include=_SCHEMA) for n, s in design.schemas_by_round.items()},
        study.questions(owner.problem if isinstance(owner, Cell) else owner),
        model_identity(study.backbone(study.settings.judge_name)),
        JudgePrompts.load(study.root / "prompts").identity(),
        study.settings.evaluation.model_dump(include=_EVALUATION),
    )


def _table_holds(study: Study, cell: Cell, summary: TableSummary, options: Options) -> bool:
    schema = choose_schema(study, cell, options.get("schema_file")).schema
    return (
        inputs.as_read(summary.schema_used) == inputs.as_read(schema)
        and summary.origin.model == model_name(study.backbone(cell.backbone))
        and summary.origin.settings == inputs.extraction_settings(study, cell, options.get("limit"))
        and (study.results_folder(cell) / "documents.parquet").exists()
    )


def _has_same_texts(study: Study, cell: Cell, summary: TableSummary) -> bool:
    import pyarrow.parquet as pq

    problem, backbone = study.problem(cell.problem), study.backbone(cell.backbone)
    settings, listing = summary.origin.settings, study.results_folder(cell) / "documents.parquet"
    rows = {row["document_id"]: row for row in pq.read_table(listing).to_pylist()}
    store, repeat = call_store(study), study.method(cell).repeat
    model = model_identity(backbone) + (f", repeat {repeat}" if repeat else "")
    prompts = study.prompts(cell.problem).identity("extract")
    # A stored value's key holds the model, the prompts and the text. A clone has lengths alone.
    has_values = store.ledger.totals(stage="extract").calls > 0

    def is_as_read(text: str, row: dict[str, Any]) -> bool:
        is_stored = has_values and row["status"] == "read" and text.strip()
        return len(text) == row["characters"] and (
            not is_stored or bool(store.values.get(digest(1, model, prompts, text)))
        )

    with closing(open_retriever(study, problem.corpus, PROGRESS_LOGGER.info)) as corpus:
        ids = choose_ids(corpus, settings, problem.request_text, problem.filters)
        return set(ids) == rows.keys() and all(
            is_as_read(document.text, rows[document.id]) for document in fetch(corpus, ids)
        )


def _accuracy_holds(results: Results, cell: Cell, accuracy: Accuracy) -> bool:
    """The gold must give the same documents, and for each field the same disagreements."""
    study, summary = results.study, results.find(cell, "extraction_table", TableSummary)
    path = find_gold(study.root / "gold", cell.problem)
    if not (summary and path and results.standing(cell, "extraction_table").stamp):
        return False
    # That release knew one gold file alone, and counted the documents that had tuned a field.
    taken = inputs.of_accuracy(study, cell, {})
    if any(value is not None for key, value in taken.items() if key != "the gold file"):
        return False
    with closing(open_retriever(study, study.problem(cell.problem).corpus)) as corpus:
        gold = read_gold(path, summary.schema_used, corpus.ids())
    readings = read_evidence(study.results_folder(cell), summary.schema_used, gold.rows)
    return bool(readings) and _figures(measure_accuracy(gold, readings, "")) == _figures(accuracy)


def _figures(accuracy: Accuracy) -> Any:
    return {
        name: (field.compared, [(one.document_id, one.coded) for one in field.disagreements])
        for name, field in accuracy.fields.items()
    }


def _tuning_holds(study: Study, cell: Cell, tuning: CellTuning, options: Options) -> bool:
    schema = choose_schema(study, cell, options.get("schema_file")).schema
    path = find_gold(study.root / "gold", cell.problem)
    if not path or tuning.reader != model_name(study.backbone(cell.backbone)):
        return False
    with closing(open_retriever(study, study.problem(cell.problem).corpus)) as corpus:
        coded = read_gold(path, schema, corpus.ids()).rows.keys()
    tuned_on = {document_id for ids in tuning.split.values() for document_id in ids}
    schemas = (inputs.as_read(tuning.untuned_schema), inputs.as_read(tuning.tuned_schema))
    return coded == tuned_on and inputs.as_read(schema) in schemas
