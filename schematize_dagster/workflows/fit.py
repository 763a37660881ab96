"""Reading a few unseen documents with a cell's draft and with its schema, on request."""

from collections.abc import Sequence

from schematize_dagster.errors import InputError
from schematize_dagster.method.design import Design
from schematize_dagster.method.fit import USUAL_DOCUMENTS, Fit, measure_fit, unseen_documents
from schematize_dagster.results.chosen_schema import uses_generated_schema
from schematize_dagster.results.stamps import Options
from schematize_dagster.results.store import Results
from schematize_dagster.schema.revisions import Revised
from schematize_dagster.study.cells import Cell
from schematize_dagster.workflows.session import Session, run_config
from schematize_dagster.workflows.work import Work

FIT = "schema_fit"


def fit_of(session: Session, cells: Sequence[Cell], count: int) -> dict[Cell, Fit]:
    results = Results(session.study)
    due = session.where(lambda cell: _is_due(results, cell, count), cells)
    session.run("measure_fit", due, run_config(schema_fit={"documents": count}))
    measured = (cell for cell in cells if not session.has_failed(cell))
    return {cell: Results(session.study).load(cell, FIT, Fit) for cell in measured}


def build_fit(work: Work, cell: Cell, count: int) -> None:
    study, results = work.study, Results(work.study)
    if not (_is_due(results, cell, count) or work.refresh):
        return
    model, prompts = work.backbone(cell), study.prompts(cell.problem)
    with work.new_result(cell, FIT, **_options(count)) as result:
        design = results.load(cell, "final_schema", Design)
        final = results.load(cell, "revised_schema", Revised).result
        work.progress(f"{cell}: choosing unseen documents")
        documents = unseen_documents(
            model,
            prompts,
            design.brief,
            lambda: work.retriever(cell.problem),
            study.problem(cell.problem).filters,
            [trial.reading.document_id for trial in design.trials],
            count,
        )
        work.progress(f"{cell}: reading them with the draft and with the final schema")
        result.used_prompt(
            "extract", prompts.wording("extract", is_small=model.settings.is_embedded)
        )
        result.save(measure_fit(model, prompts, design, final, documents, count))


def _is_due(results: Results, cell: Cell, count: int) -> bool:
    """Raises where there is nothing to compare."""
    if not uses_generated_schema(results.study, cell):
        raise InputError(
            "The problem has a schema of its own, which has no draft to compare it with. "
            "A pilot shows how it fits."
        )
    results.require_fresh(cell, "revised_schema")
    standing = results.standing(cell, FIT)
    return not (standing.is_fresh and standing.stamp and standing.stamp.options == _options(count))


def _options(count: int) -> Options:
    return {} if count == USUAL_DOCUMENTS else {"documents": count}
