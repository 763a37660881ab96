"""The retriever over files and datasets, which keeps an index of its own."""

import shutil
import sqlite3
import threading
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from schematize_dagster.corpus.catalog import Catalog
from schematize_dagster.corpus.filters import Condition, matches, parse_filters, require_columns
from schematize_dagster.corpus.ranking import fuse
from schematize_dagster.corpus.retriever import Document, Filters, Hit, Retriever, Skipped
from schematize_dagster.corpus.settings import CorpusSettings
from schematize_dagster.corpus.sources import Source, reading_stamp
from schematize_dagster.errors import InputError, SchematizeError
from schematize_dagster.progress import Progress
from schematize_dagster.records import digest

if TYPE_CHECKING:
    from schematize_dagster.corpus.vector_index import VectorIndex
    from schematize_dagster.corpus.word_index import WordIndex

# Part of the folder's name. Raise it when the stored form or the terms change beyond migration.
INDEX_FORMAT = 1
HYBRID_DEPTH = 100
SKIPPED_IN_AN_ERROR = 5
_CATALOG = "catalog.sqlite"
_DAMAGED = "The index is damaged; building it again"


class LocalRetriever(Retriever):
    """Opening it brings its texts up to date, and its first search what a search needs.

    One process at a time does either.
    """

    _words: "WordIndex"
    _vectors: "VectorIndex | None" = None

    def __init__(
        self,
        sources: Sequence[Source],
        settings: CorpusSettings,
        index_root: Path,
        progress: Progress,
    ) -> None:
        self._folder = _index_folder(settings, index_root)
        self._sources, self._settings, self._progress = sources, settings, progress
        self._catalog = Catalog(self._folder / _CATALOG)
        self._selections: dict[tuple[Condition, ...], dict[int, str]] = {}
        self._preparing, self._can_search = threading.Lock(), False
        self._update_or_rebuild(self._update_texts)

    def prepare_search(self) -> None:
        with self._preparing:
            if not self._can_search:
                self._update_or_rebuild(self._update_search)
                self._can_search = True

    def search(self, query: str, top: int = 10, filters: Filters | None = None) -> list[Hit]:
        among = self._selection(filters)
        if top < 1 or not query.strip():
            return []
        self.prepare_search()
        if self._vectors is None:
            ranked = self._words.search(query, top, among)
        else:
            depth = max(top, HYBRID_DEPTH)
            by_words = [key for key, _ in self._words.search(query, depth, among)]
            ranked = fuse([by_words, self._vectors.search(query, depth, among)])[:top]
        found = ((self._catalog.by_key(key), score) for key, score in ranked)
        hits = [Hit(document, score) for document, score in found if document]
        return sorted(hits, key=lambda hit: (-hit.score, hit.document.id))

    def documents(self, filters: Filters | None = None) -> Iterator[Document]:
        # Another process may have removed a document since it was listed.
        return filter(None, map(self._catalog.by_id, self.ids(filters)))

    def ids(self, filters: Filters | None = None) -> list[str]:
        selection = self._selection(filters)
        return self._catalog.ids() if selection is None else list(selection.values())

    def get(self, document_id: str) -> Document | None:
        return self._catalog.by_id(document_id)

    def _selection(self, filters: Filters | None) -> dict[int, str] | None:
        """The key and id of each document that the filters let through; None without filters."""
        conditions = parse_filters(filters)
        if not conditions:
            return None
        if tuple(conditions) not in self._selections:
            require_columns(conditions, self._catalog.columns())
            self._selections[tuple(conditions)] = {
                key: document_id
                for document_id, key, metadata in self._catalog.listing()
                if matches(conditions, document_id, metadata)
            }
        return self._selections[tuple(conditions)]

    def _update_or_rebuild(self, update: Callable[[], None]) -> None:
        try:
            self._folder.parent.mkdir(parents=True, exist_ok=True)
            with _acquire(FileLock(f"{self._folder}.lock"), self._progress):
                try:
                    update()
                except sqlite3.OperationalError:
                    raise  # A full or read-only disk: the index itself is sound.
                except (sqlite3.DatabaseError, zlib.error, ValueError):
                    self._progress(_DAMAGED)
                    shutil.rmtree(self._folder)
                    self._update_texts()
                    update()
        except (OSError, sqlite3.Error) as error:
            raise SchematizeError(
                f"The index in {self._folder} can't be written: {error}. "
                "Check the free space and the folder's permissions."
            ) from None

    def _update_texts(self) -> None:
        self._folder.mkdir(exist_ok=True)
        self._catalog.update(self._sources, self._progress)
        self.skipped = self._catalog.skipped()
        if self._catalog.is_empty():
            raise _no_documents(self._settings.path or self._settings.dataset, self.skipped)

    def _update_search(self) -> None:
        """Follows the catalog as it is now, which another process may have brought further."""
        from schematize_dagster.corpus.word_index import WordIndex

        folder, language = self._folder / "words", self._settings.language
        try:
            self._words = WordIndex(folder)
            self._words.update(self._catalog, language, self._progress)
        except ValueError:  # All that tantivy raises. The texts stay: a run may be reading them.
            self._progress(_DAMAGED)
            shutil.rmtree(folder)
            self._words = WordIndex(folder)
            self._words.update(self._catalog, language, self._progress)
        if self._settings.hybrid:
            from schematize_dagster.corpus.vector_index import VectorIndex

            self._vectors = VectorIndex(self._folder, self._settings.embedding_model)
            self._vectors.update(self._catalog, self._progress)


def unchanged_document(
    settings: CorpusSettings, index_root: Path, name: str, path: Path
) -> Document | None:
    """From the index as it stands. None unless that has the whole file as it now is."""
    catalog = Catalog(_index_folder(settings, index_root) / _CATALOG)
    # An index that is missing, old or damaged is mended by opening the corpus.
    with suppress(sqlite3.Error, zlib.error, ValueError):
        return catalog.by_file(name, reading_stamp(path))
    return None


def _index_folder(settings: CorpusSettings, index_root: Path) -> Path:
    reading = settings.model_dump(exclude_defaults=True, exclude={"hybrid", "embedding_model"})
    return index_root / f"v{INDEX_FORMAT}-{digest(reading)[:16]}"


def _acquire(lock: FileLock, progress: Progress) -> AbstractContextManager[Any]:
    try:
        return lock.acquire(timeout=2)
    except Timeout:
        progress("Waiting for another run to finish indexing the corpus")
        return lock.acquire()


def _no_documents(name: str | None, skipped: Sequence[Skipped]) -> InputError:
    if not skipped:
        return InputError(
            f"The corpus `{name}` is empty: it has no documents. Put some there, or correct "
            "its entry under `corpora` in schematize.yaml."
        )
    reasons = [str(item) for item in skipped[:SKIPPED_IN_AN_ERROR]]
    if len(skipped) > len(reasons):
        reasons.append(f"And {len(skipped) - len(reasons):,} more.")
    return InputError(f"The corpus `{name}` has no documents that can be read. {' '.join(reasons)}")
