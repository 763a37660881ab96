"""Where each page is. Every view is an address, with its choices in the query."""

from typing import Any
from urllib.parse import quote, urlencode

from schematize_dagster.study.cells import Cell, Owner

ROOT = "/study"
ANSWERS_LAUNCHPAD = "/locations/schematize/jobs/answer_questions/playground"
# The start of the route of each page that is about one question and one model.
OF_QUESTION = "/questions/{problem}/{model}"
# A question's pages, in the order of the work.
STEPS = {
    "clarify": "Clarify",
    "codebook": "Codebook",
    "table": "Table",
    "review": "Review",
    "coding": "Blind coding",
    "findings": "Findings",
}


def address(page: str = "", cell: Cell | None = None, /, **query: Any) -> str:
    """A choice that is None or empty is left out, and a list repeats its name."""
    within = (
        OF_QUESTION.format(problem=quote(cell.problem), model=quote(cell.backbone_key))
        if cell
        else ""
    )
    return with_query(f"{ROOT}{within}/{page}".removesuffix("/"), **query)


def with_query(path: str, /, **query: Any) -> str:
    given = {name: value for name, value in query.items() if value not in (None, "", [], ())}
    return f"{path}?{urlencode(given, doseq=True)}" if given else path


def result_address(owner: Owner | None, file: str) -> str:
    return quote("/".join(filter(None, ("/results", str(owner or ""), file))))


def run_address(run_id: str) -> str:
    return f"/runs/{run_id}"
