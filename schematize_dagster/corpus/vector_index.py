"""Search by meaning: one embedding for each document, compared exactly."""

import sqlite3
from collections.abc import Collection
from contextlib import closing
from pathlib import Path

import numpy

from schematize_dagster.corpus.catalog import Catalog
from schematize_dagster.corpus.embeddings import embed
from schematize_dagster.corpus.passages import split_passages
from schematize_dagster.progress import Pace, Progress
from schematize_dagster.records import digest

# The model reads about a page at a time, so a document is the mean of some evenly spread passages.
PASSAGES_PER_DOCUMENT = 8


class VectorIndex:
    def __init__(self, folder: Path, model: str) -> None:
        self._path = folder / f"vectors-{digest(model)[:12]}.sqlite"
        self._model = model
        self._keys = numpy.zeros(0, numpy.int64)
        self._vectors = numpy.zeros((0, 0), numpy.float32)

    def update(self, catalog: Catalog, progress: Progress) -> None:
        """Embeds what is new, and loads all the vectors. Needs the lock."""
        keys, pace = catalog.keys(), Pace()
        with closing(sqlite3.connect(self._path)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS vectors (key INTEGER PRIMARY KEY, vector)")
            held = dict(database.execute("SELECT key, vector FROM vectors"))
            surplus = [(key,) for key in held.keys() - set(keys)]
            database.executemany("DELETE FROM vectors WHERE key = ?", surplus)
            missing = [key for key in keys if key not in held]
            if missing:
                progress(f"Embedding {len(missing):,} documents with {self._model}")
            for done, (key, text) in enumerate(catalog.texts(missing), 1):
                held[key] = self._embed(text)
                database.execute("INSERT INTO vectors VALUES (?, ?)", [key, held[key]])
                if pace.is_due():
                    database.commit()
                    progress(f"Embedded {done:,} of {len(missing):,} documents")
            database.commit()
        self._keys = numpy.array(keys, numpy.int64)
        joined = b"".join(held[key] for key in keys)
        self._vectors = numpy.frombuffer(joined, numpy.float32).reshape(len(keys), -1)

    def search(self, query: str, top: int, among: Collection[int] | None) -> list[int]:
        closeness = self._vectors @ embed([query], self._model)[0]
        ranked = self._keys[numpy.argsort(-closeness, kind="stable")]
        if among is not None:
            ranked = ranked[numpy.isin(ranked, list(among))]
        return [int(key) for key in ranked[:top]]

    def _embed(self, text: str) -> bytes:
        spans = split_passages(text)
        step = -(-len(spans) // PASSAGES_PER_DOCUMENT)
        mean = embed([text[start:end] for start, end in spans[::step]], self._model).mean(axis=0)
        return bytes((mean / numpy.linalg.norm(mean)).astype(numpy.float32).tobytes())
