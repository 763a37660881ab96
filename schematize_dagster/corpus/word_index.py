"""BM25 search with tantivy, over the catalog's documents, each stemmed for its own language."""

import math
from collections.abc import Collection
from functools import cache
from pathlib import Path

import tantivy
from tantivy import Occur, Query

from schematize_dagster.corpus.catalog import Catalog
from schematize_dagster.corpus.terms import terms, words
from schematize_dagster.language import detect_language
from schematize_dagster.progress import Pace, Progress

WRITER_BYTES = 64_000_000
MAX_QUERY_WORDS = 1000
FILTER_LOOK_AHEAD = 100
LANGUAGE_SAMPLE_CHARACTERS = 400


class WordIndex:
    def __init__(self, folder: Path) -> None:
        builder = tantivy.SchemaBuilder()
        builder.add_integer_field("key", indexed=True, fast=True)
        builder.add_text_field("language", tokenizer_name="raw", index_option="basic")
        builder.add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
        self._schema = builder.build()
        folder.mkdir(exist_ok=True)
        self._index = tantivy.Index(self._schema, str(folder))
        self._index.config_reader("manual")

    def update(self, catalog: Catalog, language: str | None, progress: Progress) -> None:
        """Compares the two sets of keys, so it mends whatever a kill left. Needs the lock."""
        wanted, held = catalog.keys(), self._keys()
        missing, surplus = [key for key in wanted if key not in held], held.difference(wanted)
        if not missing and not surplus:
            return
        progress(f"Updating the search index: {len(missing):,} to add, {len(surplus):,} to remove")
        usual_language = cache(lambda: _usual_language(catalog, wanted))
        pace = Pace()
        with self._index.writer(WRITER_BYTES, num_threads=1) as writer:
            if surplus:
                writer.delete_documents_by_query(self._among(surplus))
            for done, (key, text) in enumerate(catalog.texts(missing), 1):
                chosen = language or _language(text) or usual_language()
                entry = tantivy.Document(language=chosen, terms=terms(text, chosen))
                entry.add_integer("key", key)
                writer.add_document(entry)
                if pace.is_due():
                    writer.commit()
                    progress(f"Indexed {done:,} of {len(missing):,} documents")
        self._index.reload()

    def search(
        self, query: str, top: int, among: Collection[int] | None
    ) -> list[tuple[int, float]]:
        """Keys and scores. The query is only words: no character in it has a meaning."""
        searcher = self._index.searcher()
        languages = [language for language, _ in searcher.terms_with_prefix("language", "")]
        distinct = list(dict.fromkeys(words(query)))[:MAX_QUERY_WORDS]
        readings = {tuple(sorted({terms(word, code) for code in languages})) for word in distinct}
        if not readings or not searcher.num_docs:
            return []
        wanted = Query.boolean_query(
            [(Occur.Should, self._any_stem(searcher, stems)) for stems in sorted(readings)]
        )
        top = min(top, searcher.num_docs)
        if among is None:
            return _ranked(searcher, wanted, top)
        # A query that lists many keys is slow, but then the best hits mostly pass anyway.
        best = _ranked(searcher, wanted, min(top * FILTER_LOOK_AHEAD, searcher.num_docs))
        if len(passed := [hit for hit in best if hit[0] in among]) >= top:
            return passed[:top]
        allowed = Query.const_score_query(self._among(among), 0.0)
        both = Query.boolean_query([(Occur.Must, wanted), (Occur.Must, allowed)])
        return _ranked(searcher, both, top)

    def _any_stem(self, searcher: tantivy.Searcher, stems: tuple[str, ...]) -> Query:
        """One word's stems share a rarity, or a lone foreign document would top every search."""
        queries = [Query.term_query(self._schema, "terms", stem, "freq") for stem in stems]
        if len(queries) == 1:
            return queries[0]
        rarities = [_rarity(searcher, stem) for stem in stems]
        return Query.disjunction_max_query(
            [
                Query.boost_query(query, min(rarities) / rarity)
                for query, rarity in zip(queries, rarities, strict=True)
            ]
        )

    def _among(self, keys: Collection[int]) -> Query:
        return Query.term_set_query(self._schema, "key", list(keys))

    def _keys(self) -> set[int]:
        searcher = self._index.searcher()
        return {key for key, _ in _ranked(searcher, Query.all_query(), searcher.num_docs + 1)}


def _ranked(searcher: tantivy.Searcher, query: Query, top: int) -> list[tuple[int, float]]:
    hits = searcher.search(query, top, count=False).hits
    keys = searcher.fast_field_values("key", [address for _, address in hits])
    return [(int(key or 0), score) for key, (score, _) in zip(keys, hits, strict=True)]


def _rarity(searcher: tantivy.Searcher, term: str) -> float:
    """BM25's inverse document frequency."""
    holders = min(searcher.doc_freq("terms", term), searcher.num_docs)
    return math.log(1 + (searcher.num_docs - holders + 0.5) / (holders + 0.5))


def _language(text: str) -> str | None:
    """Told from the middle, since a judgment opens with names and numbers."""
    start = max(0, (len(text) - LANGUAGE_SAMPLE_CHARACTERS) // 2)
    return detect_language(text[start : start + LANGUAGE_SAMPLE_CHARACTERS])


def _usual_language(catalog: Catalog, keys: list[int]) -> str:
    """For a document too short to tell."""
    return detect_language(" ".join(text[-150:] for _, text in catalog.texts(keys[:20]))) or "en"
