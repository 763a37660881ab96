"""Bringing tables up to date with their corrections, from their own files. No call is made."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

from schematize_dagster.coding.corrections.proposing import Proposal
from schematize_dagster.coding.journal import Decision
from schematize_dagster.errors import InputError
from schematize_dagster.exports.evidence import SOURCE_FILES, stored_outcomes
from schematize_dagster.exports.summary import TableSummary
from schematize_dagster.exports.writing import summarize
from schematize_dagster.results.inputs import CORRECTIONS
from schematize_dagster.results.stamps import TABLE
from schematize_dagster.results.store import Results, file_hash
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.services import open_retriever
from schematize_dagster.workflows.accuracy import score_tables
from schematize_dagster.workflows.corrections import save_corrections
from schematize_dagster.workflows.session import Session
from schematize_dagster.workflows.table import write_corrected
from schematize_dagster.workflows.work import Work


def correct(
    session: Session, cell: Cell, proposals: Sequence[Proposal], faults: Sequence[str] = ()
) -> tuple[list[Decision], list[Cell]]:
    """Saves those made on this cell's table. Also gives the tables that have been renewed."""
    study = session.study
    with closing(open_retriever(study, study.problem(cell.problem).corpus, session.note)) as corpus:
        saved = save_corrections(study, cell, corpus, proposals, faults)
    session.chosen = cells = study.with_started_variants(study.cells([cell.problem]))
    return saved, apply_corrections(session, cells)


def apply_corrections(session: Session, cells: Iterable[Cell]) -> list[Cell]:
    """A table that is outdated in other ways too gets them with its next reading."""
    results, due = Results(session.study), []
    for cell in cells:
        if lacks_only_corrections(results, cell):
            due.append(cell)
        elif (standing := results.standing(cell, TABLE)).state == "stale":
            session.note(f"{cell}: {standing.remark('table')} That also applies the corrections.")
    return session.run("apply_corrections", due)


def catch_up(session: Session, problem: str) -> None:
    """Applies the saved corrections to all its tables, with those that are saved meanwhile."""
    study = session.study
    session.chosen = cells = study.with_started_variants(study.cells([problem]))
    while apply_corrections(session, cells) and not session.failures:
        results = Results(study)
        cells = [cell for cell in cells if lacks_only_corrections(results, cell)]


def score_with_decisions(session: Session, cell: Cell) -> None:
    """Corrections change no figure, but an accuracy is outdated for as long as its table is."""
    catch_up(session, cell.problem)
    if not session.failures:
        score_tables(session, [cell])


def table_in_view(session: Session, cells: Sequence[Cell]) -> Cell:
    """The one table that a correction is made on."""
    results = Results(session.study)
    if not (made := [cell for cell in cells if results.standing(cell, TABLE).state != "missing"]):
        raise InputError("There is no table yet. Run `schematize extract`.")
    if len(made) > 1:
        raise InputError(
            f"There are several tables, such as {made[0]} and {made[1]}. Name the one that you "
            "looked at with --problem and --backbone. Its corrections apply to every model's."
        )
    return made[0]


def lacks_only_corrections(results: Results, cell: Cell) -> bool:
    standing, folder = results.standing(cell, TABLE), results.study.results_folder(cell)
    return bool(
        standing.changed == (CORRECTIONS,)
        and (stamp := standing.stamp)
        and all(_is_intact(folder / n, was) for n, was in stamp.files.items() if n in SOURCE_FILES)
    )


def recorrect_table(work: Work, cell: Cell) -> None:
    """Raises where the table is missing, or outdated in another way."""
    study, before = work.study, Results(work.study)
    if (standing := before.standing(cell, TABLE)).state in ("fresh", "unfinished"):
        return
    options = standing.stamp.options if standing.stamp else {}
    with work.new_result(cell, TABLE, **options) as result:
        # Another run may have held the table until now.
        results = Results(study)
        stamp = results.standing(cell, TABLE).stamp
        if not (stamp and stamp.options == options and lacks_only_corrections(results, cell)):
            results.require_fresh(cell, TABLE)
            return
        old, corpus = results.load(cell, TABLE, TableSummary), work.retriever(cell.problem)
        schema = old.schema_used
        outcomes = stored_outcomes(result.earlier, schema, corpus)
        tally, counts = write_corrected(
            study, cell, corpus, result, schema, outcomes, work.progress_of(cell)
        )
        summary = summarize(result.beside, schema, tally, old.origin, old.unfinished)
        # The values are still those that the earlier release and its prompts gave.
        kept = {name: getattr(stamp, name) for name in ("unfinished", "release", "prompts")}
        result.save(summary.model_copy(update={"corrections": counts}), **kept)


def _is_intact(path: Path, written: str | None) -> bool:
    return path.is_file() and written in (None, file_hash(path))
