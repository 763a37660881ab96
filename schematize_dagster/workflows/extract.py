"""Filling a cell's table, by ordinary calls or in batches, unless it is up to date."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from schematize_dagster.errors import InputError
from schematize_dagster.llm.batches.providers import service_type
from schematize_dagster.results.chosen_schema import choose_schema, schema_source
from schematize_dagster.results.stamps import TABLE, Stamp
from schematize_dagster.results.store import Results, file_hash
from schematize_dagster.settings import release
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.folder import Study
from schematize_dagster.workflows import batches
from schematize_dagster.workflows.accuracy import needs_scoring, score_table
from schematize_dagster.workflows.assignment import Assignment, assign
from schematize_dagster.workflows.correcting import lacks_only_corrections, recorrect_table
from schematize_dagster.workflows.gold_warnings import gold_warnings
from schematize_dagster.workflows.session import Session, run_config
from schematize_dagster.workflows.table import read_table, save_table
from schematize_dagster.workflows.work import Work


def fill_tables(
    session: Session,
    cells: Sequence[Cell],
    schema_file: str | None = None,
    limit: int | None = None,
    *,
    refresh: bool = False,
    batch: bool | None = None,
    wait: bool = True,
) -> list[Cell]:
    """Returns the cells whose table was up to date, or has been written now, whole or in part.

    Without `wait`, a batch that has been sent is left open.
    """
    study = session.study
    config: dict[str, Any] = {"schema_file": schema_file, "limit": limit}
    results = Results(study)
    # Asked here too, since a run takes seconds to start.
    done = session.where(lambda c: not refresh and is_built(results, c, schema_file, limit), cells)
    if done:
        session.note(f"{len(done)} of {len(cells)} table(s) already up to date.")
    session.run("score_table", unscored := [cell for cell in done if needs_scoring(study, cell)])
    # Scoring gives the other cells' warnings.
    warnings = gold_warnings(study, [cell for cell in done if cell not in unscored], schema_file)
    pending = [cell for cell in cells if cell not in done and not session.has_failed(cell)]
    batched = session.where(lambda cell: is_batched(study, cell, batch), pending)
    ordinary = [cell for cell in pending if cell not in batched and not session.has_failed(cell)]
    if batch is not None:
        config["batch"] = batch

    def run(some: Sequence[Cell]) -> list[Cell]:
        return written_by(session, "extract", TABLE, some, config, refresh)

    done += run(ordinary)
    if batched:
        done += batches.see_through(session, batched, run) if wait else run(batched)
    for warning in warnings:
        session.note(f"warning: {warning}")
    return [cell for cell in cells if cell in done]


def is_batched(study: Study, cell: Cell, batch: bool | None) -> bool:
    """None leaves the choice to the problem's file. Raises for a provider without batches."""
    if batch is None:
        batch = study.problem(cell.problem).extraction.batch
    return batch and bool(service_type(study.backbone(cell.backbone)))


def is_built(results: Results, cell: Cell, schema_file: str | None, limit: int | None) -> bool:
    """Whether building the table again would give the same files. A server's corpus can't tell."""
    study = results.study
    standing, folder = results.standing(cell, TABLE), study.results_folder(cell)
    return bool(
        standing.is_fresh
        and (stamp := _stamp_as_asked(results, cell, schema_file, limit))
        and all(
            (folder / n).is_file() and file_hash(folder / n) == was
            for n, was in stamp.files.items()
        )
    )


def _stamp_as_asked(
    results: Results, cell: Cell, schema_file: str | None, limit: int | None
) -> Stamp | None:
    """The table's, where it is whole and a new reading would have the same settings and files."""
    study, stamp = results.study, results.standing(cell, TABLE).stamp
    asked = {"schema_file": schema_file and schema_source(study, cell, schema_file), "limit": limit}
    is_as_asked = (
        stamp
        and not stamp.unfinished
        and stamp.options == {name: value for name, value in asked.items() if value}
        # Another release may write other files from the same values.
        and stamp.made_at is not None
        and stamp.release == release()
        and study.corpus(study.problem(cell.problem).corpus).path is not None
    )
    return stamp if is_as_asked else None


def written_by(
    session: Session,
    job: str,
    table: str,
    cells: Sequence[Cell],
    config: dict[str, Any],
    refresh: bool,
) -> list[Cell]:
    study = session.study
    ready = session.where(lambda cell: choose_schema(study, cell, config["schema_file"]), cells)
    before = {cell: _made_at(study, cell, table) for cell in ready}
    session.run(job, ready, run_config(refresh=refresh, **{table: config}))
    return [cell for cell in ready if _made_at(study, cell, table) not in (None, before[cell])]


def build_table(
    work: Work,
    cell: Cell,
    schema_file: str | None,
    limit: int | None,
    batch: bool | None = None,
    share_out: Callable[[Assignment], None] | None = None,
) -> bool:
    """Reads what is not stored yet. An unfinished table is kept and scored, and then raises.

    False where a batch is open: the table is left for a later call. `share_out` may have others
    make the ordinary calls first.
    """
    study, results, progress = work.study, Results(work.study), work.progress_of(cell)
    is_open = batches.open_batches(study, cell)
    if not (work.refresh or is_open):
        if is_built(results, cell, schema_file, limit):
            return True
        if lacks_only_corrections(results, cell) and _stamp_as_asked(
            results, cell, schema_file, limit
        ):
            recorrect_table(work, cell)
            return True
    source, model = schema_file and schema_source(study, cell, schema_file), work.backbone(cell)
    if in_batches := is_batched(study, cell, batch):
        sent = assign(work, cell, model, source, limit)
        options = {"schema_file": source, "limit": limit, "refresh": work.refresh}
        if batches.send_batches(model, cell, sent.reader, sent.documents, options, progress):
            return False
    else:
        batches.collect_before_ordinary_calls(study, cell, progress)
    with work.new_result(cell, TABLE, schema_file=source, limit=limit) as result:
        # Only now, so that the stamp is no newer than what is read.
        assignment = assign(work, cell, model, source, limit)
        if share_out and not in_batches:
            share_out(assignment)
        summary, error = read_table(assignment, results, result, progress)
        batches.start_afresh(study, cell)
        save_table(work, cell, result, summary, error)
    # People may have gone on correcting during the reading.
    if lacks_only_corrections(Results(study), cell):
        recorrect_table(work, cell)
    if error:
        # A faulty gold file must not hide what stopped the reading.
        with suppress(InputError):
            score_table(work, cell)
        raise error
    return True


def read_share(
    work: Work,
    cell: Cell,
    schema_file: str | None,
    limit: int | None,
    shard: int,
    shards: int,
    batch: bool | None = None,
) -> None:
    """Fills the value store from every `shards`-th document, for the table to be built from."""
    if is_batched(work.study, cell, batch) or batches.open_batches(work.study, cell):
        return
    assignment = assign(work, cell, work.backbone(cell), schema_file, limit)
    for _ in assignment.read_share(shard, shards, work.progress):
        pass
    if error := assignment.reader.stopped_by:
        raise error


def _made_at(study: Study, cell: Cell, table: str) -> object:
    with suppress(InputError):
        stamp = Results(study).stamp(cell, table)
        return stamp and stamp.made_at
    return None
