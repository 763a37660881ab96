"""What each result takes from the study. A key is how a user is told that it has changed.

Nothing here may change with a release alone. So prompts count by their identity, records without
their defaults, and a new key is None for every study that does not use it.
"""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from schematize_dagster.corpus.formats.ocr import ocr_state
from schematize_dagster.evaluation.prompts import JudgePrompts
from schematize_dagster.exports.summary import SUMMARY_FILE, TableSummary
from schematize_dagster.extraction.settings import ExtractionSettings
from schematize_dagster.llm.client import model_identity
from schematize_dagster.method.settings import MethodSettings
from schematize_dagster.records import Record
from schematize_dagster.results.chosen_schema import choose_schema
from schematize_dagster.results.stamps import Options
from schematize_dagster.results.tuned_on import TuningHistory
from schematize_dagster.schema.model import Schema
from schematize_dagster.study.cells import Cell, Owner
from schematize_dagster.study.corrections import Corrections
from schematize_dagster.study.folder import Study
from schematize_dagster.study.gold import coder_files, rulings_path, single_gold
from schematize_dagster.study.revisions import read_revisions
from schematize_dagster.study.samples import sample_path

Inputs = dict[str, Any]
SCHEMA = "the schema"
CORRECTIONS = "the corrections"
READER = (
    "the text of some files, which this release reads better, so those documents will be asked "
    "for again"
)
# It counts only for a result that was made without, so a colleague needs no Tesseract.
NO_OCR = "whether scans can be read, since Tesseract is now installed"
DRAFTING_PROMPTS = {
    "questions-first": ("brief", "draft"),
    "vanilla": ("vanilla",),
    "schematiq": ("schematiq_unit", "schematiq"),
}


def of_problem(study: Study, name: str, _: Options) -> Inputs:
    problem = study.problem(name)
    if problem.exchange:
        return {"the request": problem.request_text, "the answers": problem.exchange.turns}
    return {
        "the request": problem.request_text,
        "the model": model_identity(study.backbone(study.settings.interviewer_name)),
        "the prompts, domain or language": study.prompts(name).identity("pdh"),
    }


def of_brief(study: Study, cell: Cell, _: Options) -> Inputs:
    problem, method = study.problem(cell.problem), study.method(cell)
    return {
        "the request": problem.request_text,
        "the answers": problem.exchange.turns if method.pdh and problem.exchange else None,
        **_asking(study, cell, ["brief"] if method.drafter == "questions-first" else []),
        **_method(method, "drafter", "pdh"),
    }


def of_sample(study: Study, cell: Cell, _: Options) -> Inputs:
    method = study.method(cell)
    corpus = _corpus(study, cell) if method.uses_dgr else {}
    own = study.prompts(cell.problem).own_templates.get("shortlist") if method.uses_dgr else None
    choosing = {"the prompt that chooses documents": own}
    return corpus | choosing | _method(method, "dgr_rounds", "documents_per_round")


def of_draft(study: Study, cell: Cell, _: Options) -> Inputs:
    method = study.method(cell)
    corpus = _corpus(study, cell) if method.drafter == "schematiq" else {}
    asking = _asking(study, cell, list(DRAFTING_PROMPTS[method.drafter]))
    return corpus | asking | _method(method, "drafter", "max_fields")


def of_cbr(study: Study, cell: Cell, _: Options) -> Inputs:
    method = study.method(cell)
    asking = _asking(study, cell, ["cbr", "outlooks"] if method.cbr_rounds[1] else [])
    return asking | _method(method, "cbr_rounds", "max_fields")


def of_dgr(study: Study, cell: Cell, _: Options) -> Inputs:
    method = study.method(cell)
    asking = _asking(study, cell, ["extract", "dgr"] if method.uses_dgr else [])
    return asking | _method(method, "dgr_rounds", "documents_per_round", "max_fields")


def of_revised(study: Study, cell: Cell, _: Options) -> Inputs:
    return {"the revisions": [_given(revision) for revision in read_revisions(study, cell)]}


def of_fit(study: Study, cell: Cell, _: Options) -> Inputs:
    return _asking(study, cell, ["extract", "shortlist"]) | _corpus(study, cell)


def of_judging(study: Study, owner: Owner, _: Options) -> Inputs:
    judge = model_identity(study.backbone(study.settings.judge_name))
    return {
        "the experts' questions": study.questions(getattr(owner, "problem", str(owner))),
        "the judge": (judge, _given(study.settings.evaluation)),
        "the judge's prompts": JudgePrompts.load(study.root / "prompts").identity(),
    }


def of_table(study: Study, cell: Cell, options: Options) -> Inputs:
    corrections = Corrections(study, cell.problem).path
    return of_pilot(study, cell, options) | {CORRECTIONS: content_of(corrections)}


def of_pilot(study: Study, cell: Cell, options: Options) -> Inputs:
    problem = study.problem(cell.problem)
    settings = extraction_settings(study, cell, options.get("limit"))
    is_searched = settings.top and not settings.query
    return {
        **_reading(study, cell, options, ["extract", *(["screen"] if settings.screen else [])]),
        "the choice of documents": _given(settings),
        "the request": problem.request_text if settings.screen or is_searched else None,
        "the answers": problem.exchange.turns if settings.screen and problem.exchange else None,
    }


def of_gold(study: Study, problem: str) -> Inputs:
    coders = {name: content_of(path) for name, path in coder_files(study, problem).items()}
    return {
        "the gold file": content_of(single_gold(study, problem)),
        "the coders' files": coders or None,
        "the rulings": content_of(rulings_path(study, problem)) if coders else None,
    }


def of_accuracy(study: Study, cell: Cell, _: Options) -> Inputs:
    by = study.problem(cell.problem).accuracy.by
    return _coded(study, cell) | {"the column to split the accuracy by": by}


def of_findings(study: Study, cell: Cell, _: Options) -> Inputs:
    analyses = study.problem(cell.problem).analyses
    return _coded(study, cell) | {"the analyses": list(map(_given, analyses))}


def of_proposals(study: Study, cell: Cell, _: Options) -> Inputs:
    """Not the problem's own analyses, or accepting one would outdate the rest."""
    problem = study.problem(cell.problem)
    return {
        SCHEMA: as_read(choose_schema(study, cell).schema),
        "the request": problem.request_text,
        "the answers": problem.exchange.turns if problem.exchange else None,
        "the choice of documents": _given(problem.extraction),
        **_asking(study, cell, ["analyses"]),
        **_corpus(study, cell),
    }


def of_tuning(study: Study, cell: Cell, options: Options) -> Inputs:
    settings = study.settings.tuning
    reflector = model_identity(study.backbone(settings.reflector or cell.backbone))
    return {
        **_reading(study, cell, options, ["extract", "tune"]),
        **of_gold(study, cell.problem),
        "the settings for tuning": (_given(settings), reflector),
    }


def content_of(path: Path | None) -> str | None:
    """Git may change line ends, which changes no value."""
    if not (path and path.is_file()):
        return None
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()


def extraction_settings(study: Study, cell: Cell, limit: int | None) -> ExtractionSettings:
    settings = study.problem(cell.problem).extraction
    return settings.model_copy(update={"limit": limit}) if limit else settings


def as_read(schema: Schema) -> dict[str, Any]:
    """Neither a lock nor a level of measurement changes a value."""
    unread = {"fields": {"__all__": {"locked", "level"}}}
    return schema.model_dump(exclude_defaults=True, exclude=unread)


def _coded(study: Study, cell: Cell) -> Inputs:
    return {
        **of_gold(study, cell.problem),
        "the sample for coding": content_of(sample_path(study, cell.problem)),
        "the documents that tuned a description": _tuned(study, cell) or None,
    }


def _tuned(study: Study, cell: Cell) -> dict[str, list[str]]:
    """Of the schema that the table was read with. A search that is not taken up changes nothing."""
    history = TuningHistory(study)
    with suppress(OSError, ValidationError):
        if history.records:
            stored = (study.results_folder(cell) / SUMMARY_FILE).read_bytes()
            schema = TableSummary.model_validate_json(stored).schema_used
            tuned = history.tuned_on(cell.problem, schema)
            names = [*tuned, *history.uncertain(schema)]
            return {name: sorted(tuned.get(name, ())) for name in names}
    return {}


def _reading(study: Study, cell: Cell, options: Options, prompts: list[str]) -> Inputs:
    schema = choose_schema(study, cell, options.get("schema_file")).schema
    # Stored values outlive a new `context_tokens`, and so does what is made of them.
    asking = _asking(study, cell, prompts) | {"the model's context": None}
    reader = study.reader_version(study.problem(cell.problem).corpus)
    texts = {READER: reader, NO_OCR: True if reader and not ocr_state() else None}
    return {SCHEMA: as_read(schema), **asking, **_corpus(study, cell), **texts}


def _asking(study: Study, cell: Cell, prompts: list[str]) -> Inputs:
    backbone = study.backbone(cell.backbone)
    return {
        "the model": (model_identity(backbone), study.method(cell).repeat),
        "the model's context": backbone.context_tokens,
        "the prompts, domain or language": study.prompts(cell.problem).identity(*prompts),
    }


def _corpus(study: Study, cell: Cell) -> Inputs:
    problem = study.problem(cell.problem)
    return {
        "the corpus": study.corpus_fingerprint(problem.corpus),
        "the filters": problem.filters or None,
    }


def _method(method: MethodSettings, *keys: str) -> Inputs:
    return {"the method's settings": method.model_dump(include=set(keys), exclude_defaults=True)}


def _given(record: Record) -> dict[str, Any]:
    return record.model_dump(exclude_defaults=True)
