"""What people have yet to do in the review and in blind coding. The corpus is not opened."""

from dataclasses import dataclass

from schematize_dagster.errors import InputError
from schematize_dagster.exports.evidence import document_statuses
from schematize_dagster.results.chosen_schema import choose_schema
from schematize_dagster.results.stamps import TABLE
from schematize_dagster.results.store import Results
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.gold import load_coding, single_gold
from schematize_dagster.study.samples import load_sample, sample_path
from schematize_dagster.workflows.blind_coding import coders_of, open_caseload
from schematize_dagster.workflows.judgment import lacks_corrections
from schematize_dagster.workflows.review_queue import Queue


@dataclass(frozen=True)
class CodingLeft:
    # Judgments of the sample that lack a coder's values.
    uncoded: int
    disputes: int


def values_to_review(results: Results, cell: Cell) -> int:
    """Of a list that is up to date."""
    queue = Queue(results, cell)
    return len(queue) - len(queue.decided)


def coding_left(results: Results, cell: Cell) -> CodingLeft | None:
    """None unless there are a sample within the table, and coders' files alone to count in."""
    study, table = results.study, results.standing(cell, TABLE)
    has_sample = sample_path(study, cell.problem).exists()
    if not (has_sample and (table.is_fresh or lacks_corrections(table))):
        return None
    ids = list(document_statuses(study.results_folder(cell)))
    try:
        sample = load_sample(study, cell.problem, ids)
        if not sample or single_gold(study, cell.problem) or set(sample.rows).difference(ids):
            return None
        coders = coders_of(study, cell.problem, sample)
        caseloads = [open_caseload(study, cell, ids, coder) for coder in coders]
        waiting = {name for own in caseloads for name in own.unfinished}
        coded = {name for own in caseloads for name in set(own.ids).difference(own.unfinished)}
        coding = load_coding(study, cell.problem, choose_schema(study, cell).schema, ids)
    except InputError:
        return None
    # One that is dealt to nobody needs any one coder.
    uncoded = [
        n for n, row in sample.rows.items() if n not in coded or (row.coders and n in waiting)
    ]
    return CodingLeft(len(uncoded), len(coding.unsettled))
