"""From several queries to one ranking, and from a ranking to a varied sample."""

import random
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import islice
from typing import TypeVar

from schematize_dagster.corpus.retriever import Document, Filters, Hit, Retriever

KeyT = TypeVar("KeyT", bound=Hashable)

# The usual constant of reciprocal rank fusion.
FUSION_OFFSET = 60
MAX_DEPTH = 10_000
# In a sample's order: how much likeness to an earlier document, and chance, weigh against rank.
VARIETY_WEIGHT = 1.5
CHANCE_WEIGHT = 0.2
RANK_AT_HALF_RELEVANCE = 15
TRAIT_LIKENESS = 0.15


def fuse(rankings: Iterable[Sequence[KeyT]]) -> list[tuple[KeyT, float]]:
    """Reciprocal rank fusion, which needs no common scale of scores. Best first."""
    scores: dict[KeyT, float] = defaultdict(float)
    for ranking in rankings:
        for rank, key in enumerate(dict.fromkeys(ranking), 1):
            scores[key] += 1 / (FUSION_OFFSET + rank)
    return sorted(scores.items(), key=lambda pair: -pair[1])


def search_until_enough(
    search: Callable[[int], list[Hit]], accept: Callable[[Hit], bool], top: int
) -> list[Hit]:
    """For filters that a backend can't apply: asks it for more until `top` hits pass."""
    depth = top
    while depth > 0:
        hits = search(depth)
        accepted = [hit for hit in hits if accept(hit)]
        if len(accepted) >= top or len(hits) < depth or depth >= MAX_DEPTH:
            return accepted[:top]
        depth = min(4 * depth, MAX_DEPTH)
    return []


def fused_search(
    retriever: Retriever,
    queries: Sequence[str],
    top: int,
    filters: Filters | None = None,
    *,
    leaders: bool = False,
) -> list[Hit]:
    """One ranking for all the queries, in which a text stands once, whatever its ids.

    With `leaders`, each query's best hit comes first, so that no query's angle is lost.
    """
    found: dict[str, Document] = {}
    rankings = []
    for query in dict.fromkeys(query.strip() for query in queries if query.strip()):
        # Deeper than `top`, to leave enough once the duplicates are gone.
        hits = retriever.search(query, max(2 * top, 20), filters)
        found.update((hit.document.id, hit.document) for hit in hits)
        rankings.append([hit.document.id for hit in hits])
    first = {ranking[0] for ranking in rankings if ranking and leaders}
    ranked = sorted(fuse(rankings), key=lambda pair: pair[0] not in first)
    fused = (Hit(found[document_id], score) for document_id, score in ranked)
    return list(islice(_without_duplicates(fused), top))


def _without_duplicates(hits: Iterable[Hit]) -> Iterable[Hit]:
    """Near copies stay: in mass litigation they are different cases."""
    seen = set()
    for hit in hits:
        if (text := "".join(hit.document.text.casefold().split())) not in seen:
            seen.add(text)
            yield hit


def _overlap(first: set[str], second: set[str]) -> float:
    shared = len(first & second)
    return shared / max(1, len(first) + len(second) - shared)


def varied_sample(
    hits: Sequence[Hit],
    seed: int | str,
    traits: Callable[[Document], Sequence[object]] | None = None,
) -> list[Document]:
    """All the hits, ordered so that any number taken from the front are relevant and unalike.

    This is maximal marginal relevance, with a little seeded chance added to each rank. `traits`
    gives what else should vary, such as the year and the court.
    """
    chance = random.Random(seed)
    merit = [1 / (1 + rank / RANK_AT_HALF_RELEVANCE) for rank in range(len(hits))]
    merit = [relevance + CHANCE_WEIGHT * chance.random() for relevance in merit]
    vocabularies = [set(hit.document.text.lower().split()) for hit in hits]
    given = [traits(hit.document) if traits else () for hit in hits]
    likeness = dict.fromkeys(range(len(hits)), 0.0)
    order = []
    while likeness:
        best = max(likeness, key=lambda place: merit[place] - VARIETY_WEIGHT * likeness[place])
        order.append(hits[best].document)
        del likeness[best]
        for place, known in likeness.items():
            shared = sum(bool(a) and a == b for a, b in zip(given[best], given[place], strict=True))
            alike = _overlap(vocabularies[best], vocabularies[place]) + TRAIT_LIKENESS * shared
            likeness[place] = max(known, alike)
    return order
