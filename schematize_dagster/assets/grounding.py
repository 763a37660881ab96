"""From a schema refined by criteria to one that has been tried on real documents."""

from itertools import pairwise

import dagster as dg

from schematize_dagster.assets.metadata import (
    cost_metadata,
    prompt_version,
    rounds_metadata,
    schema_metadata,
    shown,
    table,
    trials_metadata,
)
from schematize_dagster.files.atomic import write_text
from schematize_dagster.method.brief import Brief
from schematize_dagster.method.design import Design
from schematize_dagster.method.dgr import finish_dgr, run_dgr_round, wants_dgr_round
from schematize_dagster.method.sampling import Sample, sample_documents
from schematize_dagster.method.summary import summarize
from schematize_dagster.resources.io_manager import MADE_FROM
from schematize_dagster.resources.llm import LLMResource
from schematize_dagster.resources.partitions import CELLS, cell_of
from schematize_dagster.resources.retriever import RetrieverResource
from schematize_dagster.resources.study import StudyResource

OPENING_CHARACTERS = 200


@dg.asset(
    partitions_def=CELLS,
    group_name="refinement",
    metadata={MADE_FROM: ["research_brief"]},
    code_version="1",
)
def sampled_documents(
    context: dg.AssetExecutionContext,
    study: StudyResource,
    retriever: RetrieverResource,
    research_brief: Brief,
) -> dg.Output[Sample]:
    """Relevant and varied documents, in the order in which the DGR rounds will use them."""
    cell, folder = cell_of(context.partition_key), study.open()
    sample = sample_documents(
        folder.method(cell),
        research_brief,
        lambda: retriever.for_problem(cell.problem),
        folder.problem(cell.problem).filters,
    )
    documents = table(
        {
            "id": document.id,
            "characters": len(document.text),
            "opening": document.text[:OPENING_CHARACTERS],
        }
        for document in sample.documents
    )
    return shown(sample, {"document_count": len(sample.documents), "documents": documents})


def grounding_assets(round_count: int) -> list[dg.AssetsDefinition]:
    """One asset per DGR round, and `final_schema` after the last."""
    names = ["cbr_schema", *(f"dgr_schema_round_{n}" for n in range(1, round_count + 1))]
    rounds = [_dgr_round(name, previous) for previous, name in pairwise(names)]
    return [*rounds, _final_schema(names[-1])]


def _dgr_round(name: str, previous: str) -> dg.AssetsDefinition:
    @dg.asset(
        name=name,
        partitions_def=CELLS,
        group_name="refinement",
        ins={"before": dg.AssetIn(previous)},
        metadata={MADE_FROM: [previous, "sampled_documents"]},
        code_version=prompt_version("extract", "dgr"),
    )
    def dgr_round(
        context: dg.AssetExecutionContext,
        study: StudyResource,
        llm: LLMResource,
        before: Design,
        sampled_documents: Sample,
    ) -> dg.Output[Design]:
        """The schema after a trial on fresh documents. Once DGR has stopped, it is passed on."""
        cell, folder = cell_of(context.partition_key), study.open()
        model, method = llm.backbone(cell), folder.method(cell)
        if not wants_dgr_round(method, before, sampled_documents):
            return shown(before, {"status": "Passed on: DGR has stopped, or is off."})
        number = len(before.rounds_of("dgr")) + 1
        study.progress(f"{cell}: trying the schema on documents, round {number}")
        prompts = folder.prompts(cell.problem)
        design = run_dgr_round(model, prompts, method, before, sampled_documents)
        latest = [design.rounds[-1]]
        metadata = trials_metadata(latest) | rounds_metadata(latest)
        return shown(design, metadata | schema_metadata(design.current) | cost_metadata(model))

    return dgr_round


def _final_schema(previous: str) -> dg.AssetsDefinition:
    @dg.asset(
        partitions_def=CELLS,
        group_name="schema",
        ins={"before": dg.AssetIn(previous)},
        metadata={MADE_FROM: [previous, "sampled_documents"]},
        code_version="1",
    )
    def final_schema(
        context: dg.AssetExecutionContext,
        study: StudyResource,
        llm: LLMResource,
        before: Design,
        sampled_documents: Sample,
    ) -> dg.Output[Design]:
        """The method's own result, with the log of the edits that made it."""
        cell, folder = cell_of(context.partition_key), study.open()
        model, prompts = llm.backbone(cell), folder.prompts(cell.problem)
        # Rounds are left only if the study has raised its maximum since these assets were loaded.
        design = finish_dgr(model, prompts, folder.method(cell), before, sampled_documents)
        write_text(folder.results_folder(cell) / "summary.txt", summarize(design))
        for warning in design.warnings:
            study.progress(f"{cell}: warning: {warning}")
        warnings = {"warnings": table({"warning": warning} for warning in design.warnings)}
        return shown(design, schema_metadata(design.current) | warnings | cost_metadata(model))

    return final_schema
