"""A problem's analyses, answered from a cell's table and people's coding. No call is made."""

from collections.abc import Iterator, Sequence

from schematize_dagster.coding.cells import some
from schematize_dagster.coding.corrections.corrector import by_document
from schematize_dagster.corpus.retriever import Retriever
from schematize_dagster.errors import InputError
from schematize_dagster.exports.evidence import row_ids
from schematize_dagster.exports.summary import TableSummary
from schematize_dagster.extraction.reading import DocumentStatus
from schematize_dagster.findings.eligibility import CodedSample
from schematize_dagster.findings.results import FINDINGS_FOLDER, Findings
from schematize_dagster.reports.findings_figure import write_figures
from schematize_dagster.results.stamps import TABLE
from schematize_dagster.results.store import Results
from schematize_dagster.results.tuned_on import tuned_on
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.corrections import Corrections
from schematize_dagster.study.folder import Study
from schematize_dagster.study.gold import load_coding
from schematize_dagster.study.samples import load_sample
from schematize_dagster.workflows.correcting import apply_corrections, lacks_only_corrections
from schematize_dagster.workflows.methods import renew_methods
from schematize_dagster.workflows.population import misfit
from schematize_dagster.workflows.session import Session
from schematize_dagster.workflows.work import Work

FINDINGS = "findings"
_WITHOUT_A_ROW: dict[DocumentStatus, str] = {
    "refused": "refused by the provider",
    "not_read": "not read",
}
_EXAMPLE = "analyses:\n  - {name: reversals, outcome: outcome, equals: reverse, by: year}"


def analyze_cells(session: Session, cells: Sequence[Cell]) -> dict[Cell, Findings]:
    """Where some of the cells have analyses and a table, the others are passed over."""
    study, results = session.study, Results(session.study)
    cells = [
        cell
        for cell in cells
        if study.problem(cell.problem).analyses and results.standing(cell, TABLE).state != "missing"
    ] or cells
    session.run("apply_corrections", [c for c in cells if lacks_only_corrections(results, c)])
    ready = session.where(lambda cell: table_to_analyze(study, cell), cells)
    results = Results(study)
    session.run("analyze", [cell for cell in ready if not results.is_fresh(cell, FINDINGS)])
    renew_methods(session, cells)
    done = (cell for cell in ready if not session.has_failed(cell))
    return {cell: Results(study).load(cell, FINDINGS, Findings) for cell in done}


def write_up(session: Session, cell: Cell) -> None:
    """Renews the methods, and before them the findings where there are analyses."""
    session.chosen = [cell]
    if session.study.problem(cell.problem).analyses:
        analyze_cells(session, [cell])
    else:
        apply_corrections(session, [cell])
        renew_methods(session, [cell])


def can_write_up(results: Results, cell: Cell) -> bool:
    """Whether the table is up to date, or becomes so without a call."""
    is_current = results.standing(cell, TABLE).state in ("fresh", "unfinished")
    return is_current or lacks_only_corrections(results, cell)


def table_to_analyze(study: Study, cell: Cell) -> TableSummary:
    """Raises where there is nothing to ask, or no table that may be asked."""
    if not study.problem(cell.problem).analyses:
        raise InputError(
            f"`{cell.problem}` has no analyses. `schematize analyze --propose` suggests some, or "
            f"write your own in problems/{study.problem_paths[cell.problem].name}:\n{_EXAMPLE}"
        )
    results = Results(study)
    if results.standing(cell, TABLE).state != "unfinished":
        results.require_fresh(cell, TABLE)
    return results.load(cell, TABLE, TableSummary)


def build_findings(work: Work, cell: Cell) -> None:
    from schematize_dagster.findings.finding import Analyst, write_estimates

    study = work.study
    if Results(study).is_fresh(cell, FINDINGS):
        return
    with work.new_result(cell, FINDINGS) as result:
        table, analyses = table_to_analyze(study, cell), study.problem(cell.problem).analyses
        people = coded_sample(study, cell, table, work.retriever(cell.problem))
        analyst = Analyst(study.results_folder(cell), table.schema_used, people)
        found = tuple(map(analyst.finding, analyses))
        analyst.write_joined(result.folder, analyses)
        for finding in found:
            write_estimates(result.folder / FINDINGS_FOLDER, finding)
            write_figures(result.folder / FINDINGS_FOLDER, finding)
        notes = (*_table_notes(table), *people.coding.mismatches, *_not_blind(study, cell, people))
        result.save(Findings(findings=found, notes=notes))


def coded_sample(study: Study, cell: Cell, table: TableSummary, corpus: Retriever) -> CodedSample:
    schema, ids = table.schema_used, corpus.ids()
    sample = load_sample(study, cell.problem, ids)
    return CodedSample(
        load_coding(study, cell.problem, schema, ids),
        sample,
        row_ids(study.results_folder(cell)),
        tuned_on(study, cell.problem, schema),
        misfit(study, cell, corpus, sample) if sample else None,
    )


def _table_notes(table: TableSummary) -> Iterator[str]:
    chosen = sum(table.documents.values())
    for status, what in _WITHOUT_A_ROW.items():
        if count := table.documents.get(status):
            yield (
                f"{count:,} of the {chosen:,} chosen documents were {what}, and have no row. The "
                "findings describe only the others, and no correction makes up for that."
            )
    if count := table.documents.get("off_topic"):
        yield (
            f"The model screened out {count:,} of the {chosen:,} chosen documents. Its errors in "
            "that step are not corrected."
        )
    if count := table.documents.get("incomplete"):
        yield f"Calls failed for {count:,} document(s), whose values count as missing."
    if limit := table.origin.settings.limit:
        yield f"The table has only the first {limit:,} documents, which are not a random sample."


def _not_blind(study: Study, cell: Cell, people: CodedSample) -> Iterator[str]:
    made = by_document(Corrections(study, cell.problem).decisions(), people.ids)
    for coder, rows in people.coding.coders.items():
        if both := [n for n in rows if any(d.person == coder.casefold() for d in made.get(n, ()))]:
            yield (
                f"{coder} has both coded and corrected {some(both)}. The findings hold only if the "
                "coding came first, without sight of the model's values."
            )
