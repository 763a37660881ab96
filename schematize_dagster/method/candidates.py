"""Finding documents to try a schema on, and judging them from excerpts before any is read."""

import re
from collections.abc import Collection, Sequence

from schematize_dagster.corpus.ranking import fused_search, varied_sample
from schematize_dagster.corpus.retriever import Document, Filters, Retriever
from schematize_dagster.errors import InputError
from schematize_dagster.extraction.parts import choose_passages, excerpt
from schematize_dagster.llm.model import Message, Model
from schematize_dagster.method.brief import Brief
from schematize_dagster.method.replies import Use, shortlist_reply
from schematize_dagster.prompts.library import Prompts
from schematize_dagster.records import Record

PROMPT = "shortlist"
RETRIEVED = 50
EXCERPT_CHARACTERS = 1800
TOKENS_PER_VERDICT = 80
_DATE_KEY = re.compile(r"(?:.*[_ ])?(?:date|year|data|rok|datum)(?:[_ ].*)?", re.IGNORECASE)
_COURT_KEY = re.compile(r"(?:court|tribunal|s[aą]d|gericht)(?:[_ ]?name)?", re.IGNORECASE)
_YEAR = re.compile(r"(?<!\d)(?:1[6-9]|20)\d\d(?!\d)")


class Verdict(Record):
    """A year or a court is the corpus's own where it has one, and else the model's reading."""

    document_id: str
    use: Use
    year: int | None = None
    court: str = ""
    # Which call gave it, from 0.
    call: int = 0


def find_candidates(
    brief: Brief,
    retriever: Retriever,
    filters: Filters | None,
    needed: int,
    seed: int,
    without: Collection[str] = (),
) -> list[Document]:
    """Ordered so that those at the front are relevant, and unalike in words, year and court."""
    hits = fused_search(retriever, brief.queries, max(RETRIEVED, needed), filters, leaders=True)
    if not hits:
        raise InputError(
            f"No document in the corpus matches the problem (searched for: {brief.queries[0]}). "
            "Check the problem's `corpus`, `filters` and `language`, or switch DGR off with "
            "`dgr_rounds: [0, 0]`."
        )
    unseen = [hit for hit in hits if hit.document.id not in without]
    return varied_sample(unseen, seed, lambda document: (_year(document), _court(document)))


def judge_candidates(
    model: Model,
    prompts: Prompts,
    brief: Brief,
    documents: Sequence[Document],
    call: int,
    stage: str,
) -> list[Verdict]:
    """One call for them all. One that the reply passes over is kept."""
    reply_type, output_tokens = shortlist_reply(len(documents)), len(documents) * TOKENS_PER_VERDICT

    def messages(excerpts: Sequence[str]) -> list[Message]:
        return prompts.messages(PROMPT, model.profile, brief=brief, excerpts=excerpts)

    room = model.room(messages([" "] * len(documents)), reply_type, output_tokens)
    room = room // len(documents) - 16
    excerpts = [
        excerpt(
            each.text,
            choose_passages(each.text, brief.queries, EXCERPT_CHARACTERS, room, model.count_tokens),
        )
        for each in documents
    ]
    reply = model.ask(messages(excerpts), reply_type, stage=stage, output_tokens=output_tokens)
    by_number = {given.number: given for given in reply.documents}
    return [
        Verdict(
            document_id=document.id,
            use=given.use if (given := by_number.get(number)) else "part",
            year=_year(document) or (_year_in(str(given.year)) if given else None),
            court=_court(document) or (given.court.strip() if given else ""),
            call=call,
        )
        for number, document in enumerate(documents, 1)
    ]


def _year(document: Document) -> int | None:
    dates = (str(value) for key, value in document.metadata.items() if _DATE_KEY.fullmatch(key))
    return next(filter(None, map(_year_in, dates)), None)


def _year_in(text: str) -> int | None:
    return int(found[0]) if (found := _YEAR.search(text)) else None


def _court(document: Document) -> str:
    named = document.metadata.items()
    return next((str(value) for key, value in named if value and _COURT_KEY.fullmatch(key)), "")
