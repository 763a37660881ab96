"""A local corpus's texts and metadata, in SQLite, kept in step with its sources.

A source's rows replace its old ones in one transaction, so a reader or a kill never meets half
of a file. The journal is SQLite's default, which unlike WAL works on shared storage.
"""

import hashlib
import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from schematize_dagster.corpus.columns import row_name
from schematize_dagster.corpus.formats.ocr import ocr_state
from schematize_dagster.corpus.reading_ahead import read_ahead
from schematize_dagster.corpus.retriever import Document, Marks, Skipped
from schematize_dagster.corpus.sources import Source
from schematize_dagster.files.limits import UnreadableFile
from schematize_dagster.progress import Pace, Progress

# `key` is a hash of a document's id and text. `documents` holds the first row of each id.
# An index of the first release has no `marks`, and gains the table when it is next opened.
_TABLES = """
CREATE TABLE IF NOT EXISTS sources (name TEXT PRIMARY KEY, stamp TEXT, skipped TEXT, columns TEXT);
CREATE TABLE IF NOT EXISTS texts (key INTEGER PRIMARY KEY, packed BLOB);
CREATE TABLE IF NOT EXISTS entries (source TEXT, row INTEGER, id TEXT, key INTEGER, metadata TEXT);
CREATE TABLE IF NOT EXISTS marks (key INTEGER PRIMARY KEY, marks TEXT);
CREATE INDEX IF NOT EXISTS entries_by_source ON entries (source);
CREATE INDEX IF NOT EXISTS entries_by_id ON entries (id, source, row, key);
CREATE INDEX IF NOT EXISTS entries_by_key ON entries (key);
CREATE VIEW IF NOT EXISTS documents AS SELECT * FROM entries AS entry WHERE NOT EXISTS (
    SELECT 1 FROM entries WHERE id = entry.id AND (source, row) < (entry.source, entry.row));
CREATE TEMP TABLE staged (source TEXT, row INTEGER, id TEXT, key INTEGER, metadata TEXT);
"""
_DUPLICATES = """
SELECT later.source, later.row, later.id, first.source, first.row
FROM (SELECT id FROM entries GROUP BY id HAVING count(*) > 1)
JOIN documents AS first USING (id) JOIN entries AS later USING (id)
WHERE (later.source, later.row) > (first.source, first.row) ORDER BY 1, 2
"""
_TEXT = "SELECT packed FROM texts WHERE key = ?"
PAGE_ROWS = 500
BUSY_SECONDS = 600


class Catalog:
    """Each read has a connection of its own, so threads can share one catalog."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def update(self, sources: Sequence[Source], progress: Progress) -> None:
        """The caller holds the index's lock."""
        with closing(self._connect()) as database:
            database.executescript(_TABLES)
            rows = database.execute("SELECT name, stamp, skipped FROM sources")
            known = {name: (stamp, reports) for name, stamp, reports in rows}
            changed = [
                source
                for source in sources
                if (last := known.get(source.name)) is None or last[0] != _stamp(source, last[1])
            ]
            gone = known.keys() - {source.name for source in sources}
            for name in gone:
                _forget(database, name)
            update = _Update(database, progress, len(changed))
            with closing(read_ahead(changed)) as ahead:
                for source in ahead:
                    update.read(source)
            if changed or gone:
                database.execute("DELETE FROM texts WHERE key NOT IN (SELECT key FROM entries)")
                database.execute("DELETE FROM marks WHERE key NOT IN (SELECT key FROM entries)")
            database.commit()

    def keys(self) -> list[int]:
        """In id order."""
        return [key for (key,) in self._query("SELECT key FROM documents ORDER BY id")]

    def ids(self) -> list[str]:
        return [found for (found,) in self._query("SELECT id FROM documents ORDER BY id")]

    def is_empty(self) -> bool:
        return not self._query("SELECT 1 FROM entries LIMIT 1")

    def columns(self) -> set[str]:
        lists = self._query("SELECT DISTINCT columns FROM sources")
        return {column for (names,) in lists for column in json.loads(names)}

    def listing(self) -> Iterator[tuple[str, int, dict[str, Any]]]:
        """Each document's id, key and metadata, in id order. No lock is held between pages."""
        last = ""
        select = (
            f"SELECT id, key, metadata FROM documents WHERE id > ? ORDER BY id LIMIT {PAGE_ROWS}"
        )
        while page := self._query(select, last):
            for last, key, metadata in page:
                yield last, key, json.loads(metadata)

    def by_id(self, document_id: str) -> Document | None:
        return self._document("id = ?", document_id)

    def by_file(self, name: str, stamp: str) -> Document | None:
        """A file's own document, if all of it was read when the file had this stamp."""
        is_current = "(SELECT stamp FROM sources WHERE name = ?1 AND skipped = '[]') = ?2"
        return self._document(f"id = ?1 AND source = ?1 AND {is_current}", name, stamp)

    def by_key(self, key: int) -> Document | None:
        return self._document("key = ?", key)

    def texts(self, keys: Iterable[int]) -> Iterator[tuple[int, str]]:
        """For indexing, which holds the lock and so can count on every key."""
        with closing(self._connect()) as database:
            for key in keys:
                for (packed,) in database.execute(_TEXT, [key]).fetchall():
                    yield key, zlib.decompress(packed).decode()

    def skipped(self) -> list[Skipped]:
        lists = self._query("SELECT skipped FROM sources WHERE skipped != '[]' ORDER BY name")
        unread = [Skipped(*item) for (items,) in lists for item in json.loads(items)]
        return unread + [
            Skipped(
                row_name(source, row),
                f"duplicate id `{document_id}`, first used in {row_name(*first)}",
                "Give each document its own id, or set `id_column`.",
            )
            for source, row, document_id, *first in self._query(_DUPLICATES)
        ]

    def _document(self, condition: str, *values: str | int) -> Document | None:
        select = (
            "SELECT id, packed, metadata, marks FROM documents JOIN texts USING (key) "
            f"LEFT JOIN marks USING (key) WHERE {condition}"
        )
        for document_id, packed, metadata, marks in self._query(select, *values):
            text = zlib.decompress(packed).decode()
            return Document(document_id, text, json.loads(metadata), _loaded(marks))
        return None

    def _query(self, sql: str, *parameters: str | int) -> list[Any]:
        with closing(self._connect()) as database:
            return database.execute(sql, parameters).fetchall()

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self._path, timeout=BUSY_SECONDS)


def _stamp(source: Source, reports: str) -> str:
    """What was skipped is tried again once its archive, or the Tesseract that it lacked, is new."""
    archive = source.archive_stamp if reports != "[]" else ""
    tesseract = ocr_state() if "tesseract" in reports.lower() else ""
    return "|".join(filter(None, [source.stamp, archive, tesseract]))


def _loaded(stored: str | None) -> Marks:
    if stored is None:
        return Marks()
    *lists, is_ocr = json.loads(stored)
    pages, paragraphs, asides = (tuple(map(tuple, pairs)) for pairs in lists)
    return Marks(pages, paragraphs, asides, is_ocr)


def _forget(database: sqlite3.Connection, name: str) -> None:
    database.execute("DELETE FROM entries WHERE source = ?", [name])
    # The members of an archive that was read as one source. `0` follows `/`.
    within = [f"{name}/", f"{name}0"]
    database.execute("DELETE FROM entries WHERE source > ? AND source < ?", within)
    database.execute("DELETE FROM sources WHERE name = ?", [name])


class _Update:
    """Reads sources, and commits now and then so that a kill loses little."""

    def __init__(self, database: sqlite3.Connection, progress: Progress, total: int) -> None:
        self._database, self._progress, self._total = database, progress, total
        self._pace = Pace()
        self._files = self._documents = 0

    def read(self, source: Source) -> None:
        self._files += 1
        self._publish(source, *self._gather(source))
        self._checkpoint()

    def _gather(self, source: Source) -> tuple[list[Skipped], set[str]]:
        """Stages all of its documents, or none. Returns what was skipped, and the columns."""
        skipped: list[Skipped] = []
        columns: set[str] = set()
        (before,) = self._database.execute("SELECT ifnull(max(rowid), 0) FROM staged").fetchone()
        try:
            for entry in source.read():
                if isinstance(entry, Source):
                    more_skipped, more_columns = self._gather(entry)
                    skipped += more_skipped
                    columns |= more_columns
                elif isinstance(entry, Skipped):
                    skipped.append(entry)
                else:
                    columns.update(entry[1].metadata)
                    self._stage(source.name, *entry)
        except UnreadableFile as error:
            self._database.execute("DELETE FROM staged WHERE rowid > ?", [before])
            return [Skipped(source.name, error.reason, error.cure)], set()
        return skipped, columns

    def _stage(self, name: str, row: int, document: Document) -> None:
        execute, text = self._database.execute, document.text.encode()
        hashed = hashlib.sha256(document.id.encode() + b"\0" + text).digest()
        key = int.from_bytes(hashed[:8]) >> 1
        if not execute("SELECT 1 FROM texts WHERE key = ?", [key]).fetchone():
            execute("INSERT INTO texts VALUES (?, ?)", [key, zlib.compress(text, 1)])
        if (marks := document.marks) == Marks():
            execute("DELETE FROM marks WHERE key = ?", [key])
        else:
            stored = json.dumps([marks.pages, marks.paragraphs, marks.asides, marks.is_ocr])
            execute("INSERT OR REPLACE INTO marks VALUES (?, ?)", [key, stored])
        metadata = json.dumps(document.metadata)
        execute(
            "INSERT INTO staged VALUES (?, ?, ?, ?, ?)", [name, row, document.id, key, metadata]
        )
        self._documents += 1
        self._checkpoint()

    def _publish(self, source: Source, skipped: list[Skipped], columns: set[str]) -> None:
        execute = self._database.execute
        _forget(self._database, source.name)
        execute("INSERT INTO entries SELECT * FROM staged")
        execute("DELETE FROM staged")
        reports = json.dumps([(item.name, item.reason, item.cure) for item in skipped])
        row = [source.name, _stamp(source, reports), reports, json.dumps(sorted(columns))]
        execute("INSERT INTO sources VALUES (?, ?, ?, ?)", row)

    def _checkpoint(self) -> None:
        if self._pace.is_due():
            self._database.commit()
            place = f", file {self._files:,} of {self._total:,}" if self._total > 1 else ""
            self._progress(f"Reading the corpus{place}: {self._documents:,} documents so far")
