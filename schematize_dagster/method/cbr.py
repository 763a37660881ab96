"""Criteria-based refinement: one review a round."""

from schematize_dagster.llm.model import Model
from schematize_dagster.method.design import Design
from schematize_dagster.method.review import review
from schematize_dagster.method.settings import MethodSettings
from schematize_dagster.prompts.library import Prompts


def refine_by_criteria(
    model: Model, prompts: Prompts, method: MethodSettings, design: Design
) -> Design:
    # A tenth of the budget is kept for what real documents will show.
    max_fields = method.max_fields - method.max_fields // 10
    while design.wants_round("cbr", method.cbr_rounds):
        design = review(model, prompts, design, "cbr", max_fields)
    return design
