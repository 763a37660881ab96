"""What `methods.md` tells, beside the table that it is made from."""

from schematize_dagster.llm.history import calls_so_far
from schematize_dagster.results.chosen_schema import uses_generated_schema
from schematize_dagster.results.inputs import Inputs, content_of, of_findings
from schematize_dagster.results.stamps import TABLE, Options
from schematize_dagster.study.cells import Cell, Owner
from schematize_dagster.study.folder import Study
from schematize_dagster.study.services import call_store

CALLS = "the record of calls"


def of_methods(study: Study, cell: Cell, _: Options) -> Inputs:
    # The store takes its kinds' inputs from here.
    from schematize_dagster.results.store import Results

    results, problem = Results(study), study.problem(cell.problem)

    def state(owner: Owner, name: str) -> object:
        found = results.standing(owner, name)
        return (found.state, found.stamp.version, found.stamp.prompts) if found.stamp else None

    calls = calls_so_far(call_store(study).database, [str(cell), cell.problem])
    backbone, table = study.backbone(cell.backbone), results.standing(cell, TABLE).stamp
    is_generated = uses_generated_schema(
        study, cell, table.options.get("schema_file") if table else None
    )
    # Any of them may have proposed the analyses, or generated the problem's own codebook.
    siblings = study.with_started_variants(study.cells([cell.problem]))
    schemas = {
        str(each): found
        for each in ([cell] if is_generated else siblings)
        if (found := state(each, "revised_schema"))
    }
    return {
        **of_findings(study, cell, {}),
        "the table's prompts": table and table.prompts,
        "the findings": state(cell, "findings"),
        "the accuracy": state(cell, "extraction_accuracy"),
        "the reliability": state(cell.problem, "reliability"),
        "the proposed analyses": list(
            filter(None, (state(c, "proposed_analyses") for c in siblings))
        ),
        "the tuning": state(cell, "tuned_schema"),
        "the codebook's history": (schemas, content_of(study.revisions_path(cell.problem))),
        "the request or the answers": (problem.request_text, problem.dialogue),
        "the model's settings": (backbone.options, backbone.base_model, backbone.max_output_tokens),
        "the study's notice": study.settings.notice,
        CALLS: calls if any(calls) else None,
    }
