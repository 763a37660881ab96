"""Criteria-based refinement: each round tries the schema on questions that it has not met."""

from schematize_dagster.llm.model import Model
from schematize_dagster.method.design import Design
from schematize_dagster.method.outlooks import ask_other_outlooks, share_for
from schematize_dagster.method.review import review
from schematize_dagster.method.settings import MethodSettings
from schematize_dagster.prompts.library import Prompts


def refine_by_criteria(
    model: Model, prompts: Prompts, method: MethodSettings, design: Design
) -> Design:
    # A tenth of the budget is kept for what real documents will show.
    max_fields = method.max_fields - method.max_fields // 10
    # A small model's prompt has no place for them, and a study's own may have none.
    if method.cbr_rounds[1] and prompts.uses("cbr", model.profile, "fresh_questions"):
        held_back = ask_other_outlooks(model, prompts, design.brief.exchange)
        design = design.model_copy(update={"held_back": held_back})
    while design.wants_round("cbr", method.cbr_rounds):
        number = len(design.rounds_of("cbr")) + 1
        design = review(
            model,
            prompts,
            design,
            "cbr",
            max_fields,
            is_last=number == method.cbr_rounds[1],
            questions=share_for(design.held_back, number),
        )
    return design
