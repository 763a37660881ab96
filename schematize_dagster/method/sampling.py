"""Choosing the documents on which a schema is tried."""

from collections.abc import Callable, Collection, Sequence

from schematize_dagster.corpus.retriever import Document, Filters, Retriever
from schematize_dagster.corpus.terms import terms
from schematize_dagster.errors import PromptTooLong, Refused
from schematize_dagster.language import detect_language
from schematize_dagster.llm.model import Model
from schematize_dagster.method.brief import Brief
from schematize_dagster.method.candidates import PROMPT, Verdict, find_candidates, judge_candidates
from schematize_dagster.method.settings import MethodSettings
from schematize_dagster.prompts.library import Prompts
from schematize_dagster.records import Record, added_later

# Calls to spare, in rounds' worth: for shortlists, and to replace documents that are off the topic.
SPARE_ROUNDS = 2
# What a document gains by each merit, at most. One that shows the whole matter gains 1.
UNTESTED_WEIGHT = 1.0
YEAR_WEIGHT = 0.6
COURT_WEIGHT = 0.3


class Sample(Record):
    """The documents that may be tried, best first."""

    documents: tuple[Document, ...] = ()
    # On all that were judged, those off the topic too. None are where there was no shortlist.
    verdicts: tuple[Verdict, ...] = added_later(())

    @property
    def spare_rounds(self) -> int:
        return max(0, SPARE_ROUNDS - len({verdict.call for verdict in self.verdicts}))

    def choose(self, count: int, tried: Sequence[str], look_for: Sequence[str]) -> list[Document]:
        """Those with the most to add to the ones tried. `look_for` shows untested fields."""
        fresh = [document for document in self.documents if document.id not in tried]
        if not (self.verdicts and count):
            return fresh[:count]
        verdicts = {verdict.document_id: verdict for verdict in self.verdicts}
        years = [year for each in self.verdicts if not each.call and (year := each.year)] or [0]
        untested = {each.id: _share_found(look_for, each.text) for each in fresh}
        seen, chosen = [verdicts[name] for name in tried if name in verdicts], list[Document]()

        def merit(document: Document) -> tuple[int, float]:
            verdict = verdicts[document.id]
            gain = (verdict.use == "full") + UNTESTED_WEIGHT * untested[document.id]
            # The first shortlist comes first, so that variants share their first trials.
            return -verdict.call, gain + _novelty(verdict, seen, max(years) - min(years))

        while fresh and len(chosen) < count:
            chosen.append(best := max(fresh, key=merit))
            fresh.remove(best)
            seen.append(verdicts[best.id])
        return chosen


def sample_documents(
    model: Model,
    prompts: Prompts,
    method: MethodSettings,
    brief: Brief,
    open_retriever: Callable[[], Retriever],
    filters: Filters | None = None,
    without: Collection[str] = (),
    stage: str = PROMPT,
) -> Sample:
    if not method.uses_dgr:
        return Sample()
    found = candidates_for(method, brief, open_retriever(), filters, without)
    verdicts: list[Verdict] = []
    wanted, size = method.dgr_rounds[1] * method.documents_per_round, model.profile.shortlist
    for call in range(SPARE_ROUNDS * method.documents_per_round if size else 0):
        batch = found[call * size : (call + 1) * size]
        if not batch or sum(verdict.use != "none" for verdict in verdicts) >= wanted:
            break
        try:
            verdicts += judge_candidates(model, prompts, brief, batch, call, stage)
        except (Refused, PromptTooLong):
            # One excerpt can spoil the call. The trials then tell which are on the topic.
            break
    on_topic = {verdict.document_id for verdict in verdicts if verdict.use != "none"}
    kept = [each for each in found if each.id in on_topic] if verdicts else found[: _most(method)]
    documents = tuple(Document(each.id, each.text, marks=each.marks) for each in kept)
    return Sample(documents=documents, verdicts=tuple(verdicts))


def candidates_for(
    method: MethodSettings,
    brief: Brief,
    retriever: Retriever,
    filters: Filters | None,
    without: Collection[str] = (),
) -> list[Document]:
    return find_candidates(brief, retriever, filters, _most(method), method.repeat, without)


def _most(method: MethodSettings) -> int:
    return (method.dgr_rounds[1] + SPARE_ROUNDS) * method.documents_per_round


def _share_found(phrases: Sequence[str], text: str) -> float:
    if not phrases:
        return 0.0
    language = detect_language(text)
    stems, *sought = (f" {' '.join(terms(each, language).split())} " for each in (text, *phrases))
    return sum(phrase in stems for phrase in sought) / len(sought)


def _novelty(verdict: Verdict, seen: Sequence[Verdict], years_spanned: int) -> float:
    gaps = [abs(verdict.year - each.year) for each in seen if verdict.year and each.year]
    courts = {each.court.casefold() for each in seen}
    is_new_court = bool(seen and verdict.court) and verdict.court.casefold() not in courts
    # Half the span away is as far as can be hoped for.
    distance = min(1, 2 * min(gaps, default=0) / max(1, years_spanned))
    return YEAR_WEIGHT * distance + COURT_WEIGHT * is_new_court
