"""The sections in their order, under a heading that counts the gaps."""

from collections.abc import Callable, Iterable

from schematize_dagster.reports.methods import (
    analyses,
    codebook,
    documents,
    models,
    people,
    prompts,
    statements,
)
from schematize_dagster.reports.methods.markdown import Gap, code, counted, plain
from schematize_dagster.reports.methods.sources import Sources

_SECTIONS: dict[str, Callable[[Sources], Iterable[str]]] = {
    "The question, and the use of language models": models.scope,
    "Documents": documents.corpus,
    "The codebook's history": codebook.history,
    "Models": models.models,
    "From replies to values": models.processing,
    "The sample for coding": people.sampling,
    "Coders and their agreement": people.coders,
    "The model's accuracy": people.accuracy,
    "Corrections": people.corrections,
    "Analyses": analyses.analyses,
    "Cost": models.cost,
    "Software and materials": statements.software,
    "Data protection, ethics and interests": statements.declarations,
    "The codebook in full": codebook.in_full,
    "Prompts": prompts.prompts,
}


def appendix(sources: Sources) -> str:
    blocks, headings, gaps = [], {}, 0
    for number, (title, section) in enumerate(_SECTIONS.items(), 1):
        headings[section.__name__] = f"{number} ({title})"
        blocks.append(f"## {number}. {title}")
        for block in filter(None, section(sources)):
            gaps += isinstance(block, Gap)
            blocks.append(f"**[GAP {gaps}]** *{block}*" if isinstance(block, Gap) else block)
    blocks += [f"## {len(headings) + 1}. The GUIDE-LLM checklist", *statements.checklist(headings)]
    top = (
        f"> schematize-dagster built this file by rule from the records of {code(sources.cell)}."
        " No model wrote any of it, except what is marked as quoted.\n>\n"
        f"> It has **{counted(gaps, 'gap')}**, each marked with GAP and its number in square "
        "brackets: what only the authors know, or what was not recorded. Fill them in a copy. "
        "When this file is rebuilt, an edited version of it is moved to `earlier/`."
    )
    notice = [f"**{plain(said)}**"] if (said := sources.study.settings.notice) else []
    return "\n\n".join(["# Methods", *notice, top, *blocks]) + "\n"
