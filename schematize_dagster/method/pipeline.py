"""The whole method in one call, for use without Dagster. The assets take the same steps."""

from collections.abc import Callable

from schematize_dagster.corpus.retriever import Filters, Retriever
from schematize_dagster.llm.model import Model
from schematize_dagster.method.brief import write_brief
from schematize_dagster.method.cbr import refine_by_criteria
from schematize_dagster.method.design import Design
from schematize_dagster.method.dgr import finish_dgr
from schematize_dagster.method.draft import write_draft
from schematize_dagster.method.pdh import Exchange
from schematize_dagster.method.sampling import sample_documents
from schematize_dagster.method.settings import MethodSettings
from schematize_dagster.prompts.library import Prompts


def design_schema(
    model: Model,
    prompts: Prompts,
    method: MethodSettings,
    exchange: Exchange,
    open_retriever: Callable[[], Retriever],
    filters: Filters | None = None,
) -> Design:
    if not method.pdh:
        exchange = Exchange(request=exchange.request)
    brief = write_brief(model, prompts, method, exchange)
    sample = sample_documents(model, prompts, method, brief, open_retriever, filters)
    design = write_draft(model, prompts, method, brief, open_retriever, filters)
    design = refine_by_criteria(model, prompts, method, design)
    return finish_dgr(model, prompts, method, design, sample)
