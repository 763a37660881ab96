"""A table's review list, and the corrections that come back from it. No call is made."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from schematize_dagster.coding.cells import some
from schematize_dagster.coding.corrections.corrector import by_document
from schematize_dagster.coding.journal import Decision
from schematize_dagster.coding.reliability import shared_fields
from schematize_dagster.coding.review.items import (
    LIST_FILE,
    SHEET_FILE,
    Item,
    ReviewSummary,
    read_list,
    write_list,
)
from schematize_dagster.coding.review.listing import DocumentReview, ListedTable
from schematize_dagster.coding.review.rivals import InStep, OtherTable
from schematize_dagster.coding.review.sheet import write_sheet
from schematize_dagster.coding.review.verdicts import FilledSheet
from schematize_dagster.corpus.retriever import Retriever
from schematize_dagster.errors import InputError
from schematize_dagster.exports.evidence import own_readings, row_ids, stored_outcomes
from schematize_dagster.exports.summary import TableSummary
from schematize_dagster.files.tables import column_key
from schematize_dagster.results.compared import Compared
from schematize_dagster.results.stamps import TABLE, Options
from schematize_dagster.results.store import Results
from schematize_dagster.schema.model import Schema
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.corrections import Corrections
from schematize_dagster.study.folder import Study
from schematize_dagster.study.gold import load_coding
from schematize_dagster.study.samples import load_sample, sample_path
from schematize_dagster.study.services import open_retriever
from schematize_dagster.workflows import correcting
from schematize_dagster.workflows.reliability import comparable_tables
from schematize_dagster.workflows.session import Session, run_config
from schematize_dagster.workflows.work import Work

REVIEW = "review_list"
# Of a sheet, unless more are asked for. The stored list has them all.
USUAL_ROWS = 10_000
MAX_ROWS = 1_000_000


@dataclass(frozen=True)
class ReviewSheet:
    cell: Cell
    path: Path
    rows: int
    summary: ReviewSummary
    warnings: list[str]


@dataclass(frozen=True)
class Imported:
    cell: Cell
    # The corrections that the sheet holds, and those of them that were not there yet.
    proposed: int
    saved: list[Decision]
    remarks: list[str]


def review_sheets(
    session: Session,
    cells: Sequence[Cell],
    limit: int | None = None,
    fields: Sequence[str] = (),
    output: Path | None = None,
) -> list[ReviewSheet]:
    """`limit` and `fields` cut the sheet: review.xlsx, or else `output`."""
    study, results = session.study, Results(session.study)
    if output:
        _check_output(output)
        cells = [correcting.table_in_view(session, cells)]
    # A model that has no table is no fault, as long as some model has one.
    cells = [c for c in cells if results.standing(c, TABLE).state != "missing"] or cells[:1]
    compared = study.with_started_variants(study.cells(sorted({cell.problem for cell in cells})))
    due = [cell for cell in compared if correcting.lacks_only_corrections(results, cell)]
    correcting.apply_corrections(session, due)
    results = Results(study)
    cells = session.where(lambda c: chosen_fields(_table(results, c).schema_used, fields), cells)
    options: Options = {} if output else _options(limit, fields)
    pending = [cell for cell in cells if not _is_listed(results, cell, None if output else options)]
    config = {"limit": options.get("limit"), "fields": [] if output else list(fields)}
    session.run("review", pending, run_config(review_list=config))
    cells = [cell for cell in cells if not session.has_failed(cell)]
    return [_sheet(session, cell, limit, fields, output) for cell in cells]


def build_review(work: Work, cell: Cell, limit: int | None, fields: Sequence[str]) -> None:
    """Raises where the table is missing or outdated."""
    study = work.study
    with work.new_result(cell, REVIEW, **_options(limit, fields)) as result:
        results = Results(study)
        schema = _table(results, cell).schema_used
        names = chosen_fields(schema, fields) if fields else ()
        others = Compared.of(study, cell.problem).others(cell)
        tables = {
            other: OtherTable(other.backbone_key, summary.schema_used, shared)
            for other, summary in comparable_tables(study, cell.problem).items()
            if other in others and (shared := shared_fields(schema, summary.schema_used))
        }
        corpus, path = work.retriever(cell.problem), result.folder / LIST_FILE
        reasons = write_list(path, list_items(study, cell, schema, corpus, tables))
        cut = partial(read_list, path, names, limit or USUAL_ROWS)
        warnings = sheet_warnings(study, cell, corpus, cut())
        summary = ReviewSummary(
            reasons=reasons,
            compared=tuple(table.name for table in tables.values()),
            rows_in_sheet=write_sheet(
                result.folder / SHEET_FILE, schema, cut(), _about(cell, warnings)
            ),
            warnings=tuple(warnings),
            made_from=result.fingerprint,
        )
        result.save(summary)


def list_items(
    study: Study, cell: Cell, schema: Schema, corpus: Retriever, others: Mapping[Cell, OtherTable]
) -> Iterator[Item]:
    """In the table's order, a document at a time."""
    file, folder = Corrections(study, cell.problem), study.results_folder(cell)
    decisions = file.decisions()
    made = by_document(decisions, corpus.ids() if decisions else ())
    table = ListedTable(cell.problem, cell.backbone_key, schema, file.sightings())
    ours, streams = row_ids(folder), []
    for other, defined in others.items():
        theirs = study.results_folder(other)
        readings = own_readings(theirs, defined.schema)
        streams.append((defined, InStep(readings, ours & row_ids(theirs))))
    for outcome in stored_outcomes(folder, schema, corpus):
        if own := outcome.reading:
            name = own.document_id
            read = [(defined, found) for defined, stream in streams if (found := stream.take(name))]
            yield from DocumentReview(
                table, outcome.document, own, made.get(name, ()), read
            ).items()
    known = {decision: name for name, rows in made.items() for decision in rows}
    strays: dict[str, dict[Decision, str]] = {}
    for decision in decisions:
        if (name := known.get(decision, decision.document_id)) not in ours:
            why = "has no row in this table" if decision in known else "is not in the corpus"
            strays.setdefault(name, {})[decision] = f"its document {why}"
    for name, faults in strays.items():
        yield from table.stray_items(name, faults)


def import_review(session: Session, cells: Sequence[Cell], path: Path, by: str | None) -> Imported:
    """All or none. The sheet names its own table, and is left as it is."""
    sheet = FilledSheet(path)
    cell = Cell.from_keys(*sheet.table) if sheet.table else correcting.table_in_view(session, cells)
    if cell.problem not in {each.problem for each in cells}:
        raise InputError(f"{path} is for the problem `{cell.problem}`, which is not chosen here.")
    if (summary := Results(session.study).find(cell, TABLE, TableSummary)) is None:
        raise InputError(f"{path} is for the table of {cell}, which this study does not have.")
    with _corpus(session, cell) as corpus:
        verdicts = sheet.verdicts(summary.schema_used, corpus.ids(), by)
    if not (verdicts.proposals or verdicts.faults):
        return Imported(cell, 0, [], verdicts.remarks)
    saved, _ = correcting.correct(session, cell, verdicts.proposals, verdicts.faults)
    return Imported(cell, len(verdicts.proposals), saved, verdicts.remarks)


def chosen_fields(schema: Schema, names: Sequence[str]) -> list[str]:
    """A group's name stands for its fields, and no name for all."""
    chosen = [] if names else schema.names
    for name in names:
        own = [f.name for f in schema.fields if column_key(f.name) == column_key(name)]
        group = [f for f in schema.fields if f.group and column_key(f.group) == column_key(name)]
        if not (own or group):
            raise InputError(f"The table has no field `{name[:60]}`. It has {some(schema.names)}.")
        chosen += own or [str(group[0].group), *(field.name for field in group)]
    return chosen


def blindness_warning(
    study: Study, problem: str, schema: Schema, corpus_ids: Collection[str], listed: Iterable[str]
) -> str | None:
    """Whoever has seen the model's values of a document can no longer code it blind."""
    if (sample := load_sample(study, problem, corpus_ids)) is None:
        return None
    coding = load_coding(study, problem, schema, corpus_ids)
    coders = {name.casefold(): rows for name, rows in coding.coders.items()}

    def is_coded(name: str) -> bool:
        if dealt := sample.rows[name].coders:
            return all(coders.get(coder.casefold(), {}).get(name) for coder in dealt)
        in_gold = coding.gold and name in coding.gold.rows
        return bool(in_gold or any(rows.get(name) for rows in coders.values()))

    if not (waiting := [n for n in sorted(sample.rows.keys() & set(listed)) if not is_coded(n)]):
        return None
    return (
        f"{len(waiting):,} listed document(s) are in the coding sample and not yet coded: "
        f"{some(waiting)}. Whoever reviews them sees the model's values, and can no longer code "
        "them blind. Have them coded first, or reviewed by someone else."
    )


def sheet_warnings(study: Study, cell: Cell, corpus: Retriever, items: Iterable[Item]) -> list[str]:
    results = Results(study)
    warnings = list(filter(None, [results.standing(cell, TABLE).remark("table")]))
    blind = warning_for_coders(results, cell, corpus, (item.document_id for item in items))
    return [*warnings, blind] if blind else warnings


def warning_for_coders(
    results: Results, cell: Cell, corpus: Retriever, listed: Iterable[str]
) -> str | None:
    if not sample_path(results.study, cell.problem).exists():
        return None
    schema = results.load(cell, TABLE, TableSummary).schema_used
    try:
        return blindness_warning(results.study, cell.problem, schema, corpus.ids(), listed)
    except InputError as fault:
        return f"It is not known whether listed documents still wait to be coded. {fault}"


def _sheet(
    session: Session, cell: Cell, limit: int | None, fields: Sequence[str], output: Path | None
) -> ReviewSheet:
    study, results = session.study, Results(session.study)
    summary, folder = results.load(cell, REVIEW, ReviewSummary), study.results_folder(cell)
    schema = results.load(cell, TABLE, TableSummary).schema_used
    names = chosen_fields(schema, fields) if fields else ()
    cut, rows = (
        partial(read_list, folder / LIST_FILE, names, limit or USUAL_ROWS),
        summary.rows_in_sheet,
    )
    # The sample may have been drawn, or coded, since the list was written.
    with _corpus(session, cell) as corpus:
        warnings = sheet_warnings(study, cell, corpus, cut())
    if output:
        rows = write_sheet(output, schema, cut(), _about(cell, warnings))
    return ReviewSheet(cell, output or folder / SHEET_FILE, rows, summary, warnings)


def _corpus(session: Session, cell: Cell) -> closing[Retriever]:
    study = session.study
    return closing(open_retriever(study, study.problem(cell.problem).corpus, session.note))


def _table(results: Results, cell: Cell) -> TableSummary:
    """One that is not whole has failed values, which are what a review is for."""
    if results.standing(cell, TABLE).state != "unfinished":
        results.require_fresh(cell, TABLE)
    return results.load(cell, TABLE, TableSummary)


def _about(cell: Cell, warnings: Sequence[str]) -> list[str]:
    return [f"This is the review list of {cell}.", *(f"Warning: {each}" for each in warnings)]


def _options(limit: int | None, fields: Sequence[str]) -> Options:
    given = {"limit": limit, "review_fields": " --field ".join(fields)}
    return {name: value for name, value in given.items() if value}


def _is_listed(results: Results, cell: Cell, options: Options | None) -> bool:
    """With these options, or for None with any. A sheet that is being filled in stays."""
    standing = results.standing(cell, REVIEW)
    return bool(
        standing.state in ("fresh", "unfinished")
        and standing.stamp
        and options in (None, standing.stamp.options)
        and (results.study.results_folder(cell) / SHEET_FILE).exists()
    )


def _check_output(path: Path) -> None:
    if path.suffix.lower() not in (".xlsx", ".csv"):
        raise InputError(f"{path}: a sheet is .xlsx or .csv. Change --output.")
    if path.exists():
        raise InputError(f"{path} exists, and may hold someone's work. Choose another --output.")
