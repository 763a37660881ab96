"""Pointing the study to a corpus, reading it ahead of any search, and what that reading found."""

import os
from contextlib import closing, suppress
from pathlib import Path

from schematize_dagster.corpus.archives import is_clutter
from schematize_dagster.corpus.formats.choosing import SCANNED_SUFFIXES
from schematize_dagster.corpus.formats.ocr import ocr_state
from schematize_dagster.corpus.retriever import Skipped
from schematize_dagster.corpus.sources import list_files, locate
from schematize_dagster.errors import InputError
from schematize_dagster.files.atomic import write_json
from schematize_dagster.files.limits import MEGABYTE
from schematize_dagster.progress import Progress
from schematize_dagster.records import FormatOne, Record, digest
from schematize_dagster.results.store import read_result
from schematize_dagster.study.folder import Study
from schematize_dagster.study.services import open_retriever

# Up to here a corpus is read while the user waits.
QUICK_FILES, QUICK_BYTES = 200, 2 * MEGABYTE
FIRST_IDS = 12


class Contents(Record):
    """Kept beside the indexes, and no result: it is made anew at no cost."""

    format: FormatOne = 1
    made_from: str
    documents: int
    first_ids: tuple[str, ...]
    skipped: tuple[Skipped, ...]


def has_documents(study: Study, name: str | None) -> bool:
    """At a glance, which reads no file and asks no server."""
    if not study.settings.corpora:
        return False
    if (path := study.corpus(name).path) is None:
        return True
    with suppress(OSError):
        location = locate(path, study.root)
        return location.is_file() or not all(is_clutter(each.name) for each in location.iterdir())
    return False


def read_corpus(study: Study, name: str, progress: Progress) -> Contents:
    made_from = _made_from(study, name)
    with closing(open_retriever(study, name, progress)) as corpus:
        corpus.prepare_search()
        ids, skipped = corpus.ids(), tuple(corpus.skipped)
    contents = Contents(
        made_from=made_from, documents=len(ids), first_ids=tuple(ids[:FIRST_IDS]), skipped=skipped
    )
    write_json(_kept_at(study, name), contents)
    return contents


def known_contents(study: Study, name: str) -> Contents | None:
    """None where the corpus has not been read as it now is."""
    kept = read_result(_kept_at(study, name), Contents)
    return kept if kept and kept.made_from == _made_from(study, name) else None


def is_quick_to_read(study: Study, name: str) -> bool:
    settings = study.corpus(name)
    if not settings.path or settings.hybrid:
        return False
    files = list_files(locate(settings.path, study.root))
    slow = (*SCANNED_SUFFIXES, ".zip", ".gz")
    if len(files) > QUICK_FILES or any(each.lower().endswith(slow) for each in files):
        return False
    return sum(path.stat().st_size for path in files.values() if path.is_file()) <= QUICK_BYTES


def checked_path(typed: str, root: Path) -> str:
    """Without the quotes that a file manager puts around a copied path."""
    path = typed.strip().strip("\"'")
    if not path:
        raise InputError("Give the folder or the file that holds the documents.")
    location = locate(path, root)
    if not os.path.exists(location):  # noqa: PTH110
        raise InputError(f"There is no folder or file at `{location}`. Check the spelling.")
    if Path.home().resolve().is_relative_to(location.resolve()):
        raise InputError(
            f"`{location}` holds all your files, and the model would be sent each of them. "
            "Give a folder that holds the documents alone."
        )
    return path


def _made_from(study: Study, name: str) -> str:
    reader = study.reader_version(name)
    return digest(study.corpus_fingerprint(name), reader, reader and ocr_state())


def _kept_at(study: Study, name: str) -> Path:
    return study.state_folder / "indexes" / "contents" / f"{digest(name)[:16]}.json"
