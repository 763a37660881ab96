"""The files of a local corpus, and how to tell that they changed."""

# Unlike pathlib's, the tests in os.path don't raise on a forbidden folder or an overlong name.
# ruff: noqa: PTH110, PTH111, PTH112, PTH113, PTH116

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from stat import S_ISREG
from threading import Event

from schematize_dagster.corpus.archives import (
    Member,
    Unpacker,
    is_clutter,
    list_members,
    may_be_archive,
)
from schematize_dagster.corpus.columns import Entry, expected_names, row_name, table_entries
from schematize_dagster.corpus.formats.choosing import (
    PRINTED_SUFFIXES,
    SCANNED_SUFFIXES,
    is_archive,
    read_document,
)
from schematize_dagster.corpus.formats.printed import Circumstances
from schematize_dagster.corpus.retriever import Document, Skipped
from schematize_dagster.corpus.settings import CorpusSettings
from schematize_dagster.errors import InputError
from schematize_dagster.files.binary_tables import other_table_sheets
from schematize_dagster.files.limits import MAX_ARCHIVE_DEPTH, MEGABYTE, UnreadableFile, check_file
from schematize_dagster.files.tables import is_table, read_records
from schematize_dagster.files.text import tidy
from schematize_dagster.records import digest

# A study kept among its documents must not read these. Commands write nowhere else by default.
STUDY_FILES = {
    "schematize.yaml", "problems", "questions", "prompts", "codebooks", "revisions",
    "samples", "coding", "gold", "corrections", "tuned", "results",
}  # fmt: skip
# Up to here a fingerprint reads the files, so that it outlives a copy or a fresh clone.
MAX_HASHED_BYTES = 32 * MEGABYTE
MAX_HASHED_FILES = 2000
# Raise it when a reader gives another text or other marks. Indexes then read their files again.
READER_VERSION = 2


@dataclass(frozen=True)
class Source:
    """Something that is read as a whole: a file or a dataset. It is read again on a new `stamp`."""

    name: str
    stamp: str
    # An archive within an archive yields its members as sources in turn.
    read: Callable[[], Iterator["Entry | Source"]]
    # The stamp of the archive that holds it. A new download may mend a member that was skipped.
    archive_stamp: str = ""
    # Given for a file that may be a scan. Another thread may read it, until this is set.
    stop: Event | None = None


def locate(path: str, root: Path) -> Path:
    """Also finds a path that was typed on Windows."""
    typed = root / os.path.expanduser(path.strip())
    with_slashes = root / path.strip().replace("\\", "/")
    return with_slashes if not os.path.exists(typed) and "\\" in path else typed


def file_sources(location: Path, settings: CorpusSettings, given: Circumstances) -> list[Source]:
    files = list_files(location)
    if not files and not os.path.isdir(location):
        raise InputError(
            f"The corpus {location} does not exist. Put the documents there, or correct `path` "
            "in schematize.yaml; a relative path starts at the study folder."
        )
    reading = _Reading(settings, given, location)
    return [source for name, path in files.items() for source in reading.sources(name, path)]


def reader_version(location: Path, listed: Iterable[str] | None = None) -> int | None:
    """None where, going by names alone, every text is as the first release read it."""
    names = file_paths(location) if listed is None else listed
    suffixes = (*PRINTED_SUFFIXES, ".zip")
    return READER_VERSION if any(name.lower().endswith(suffixes) for name in names) else None


def list_files(location: Path) -> dict[str, Path]:
    """Every file by its id, without hidden files and those that programs leave behind."""
    return {name: Path(path) for name, path in sorted(file_paths(location).items())}


def file_paths(location: Path) -> dict[str, str]:
    """The same as text, since a page lists a whole corpus and a `Path` is slow to make."""
    if os.path.isfile(location):
        return {_printable(location.name): str(location)}
    files: dict[str, str] = {}
    for within, path in _walk(location):
        name = within if within.isascii() and "\r" not in within else _printable(within)
        while name in files:  # Two spellings of one accented name.
            name += "~"
        files[name] = path
    return files


def _walk(top: Path) -> Iterator[tuple[str, str]]:
    """Each file's path from the top, and its whole path. Follows links, each folder once.

    A folder that can't be listed is yielded, to be reported.
    """
    seen, folders = set(), [("", top)]
    while folders:
        within, folder = folders.pop()
        if (real := os.path.realpath(folder)) in seen:
            continue
        seen.add(real)
        try:
            entries = {entry.name: entry for entry in os.scandir(folder)}
        except OSError:
            yield from [(within.removesuffix("/"), str(folder))] if within else []
            continue
        is_study, may_be_rulings = "schematize.yaml" in entries, folder.name == "rulings"
        for name in sorted(entries):
            entry = entries[name]
            if (
                is_clutter(name)
                or (is_study and name.lower() in STUDY_FILES)
                or (may_be_rulings and _is_rulings(folder, entry))
            ):
                continue
            if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():
                folders.append((f"{within}{name}/", Path(entry)))
            else:
                yield within + name, entry.path


def _is_rulings(folder: Path, entry: os.DirEntry[str]) -> bool:
    """Those on coders' disputes. The rest of a folder of that name may well be a court's."""
    if not is_table(path := Path(entry)):
        return False
    coders, settings = folder.parent / "gold" / path.stem, folder.parent / "schematize.yaml"
    return os.path.isdir(coders) and os.path.isfile(settings)


def _printable(name: str) -> str:
    """Archives from Windows unpack to names that are not UTF-8."""
    return tidy(os.fsencode(name).decode("utf-8", "backslashreplace"))


def stamp(path: Path) -> str:
    """The change time catches an edit that keeps the size and the date."""
    try:
        status = path.stat()
    except OSError:
        return "missing"
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def reading_stamp(path: Path) -> str:
    """A new reader changes no table's text."""
    return stamp(path) + ("" if is_table(path) else f":{READER_VERSION}")


def files_fingerprint(files: Mapping[str, Path | str]) -> str:
    found = []
    for name, path in files.items():
        try:
            status = os.stat(path)
        except OSError:
            continue
        if S_ISREG(status.st_mode):
            found.append((name, status.st_size, status.st_mtime_ns))
    if len(found) <= MAX_HASHED_FILES and sum(n for _, n, _ in found) <= MAX_HASHED_BYTES:
        return digest({name: _content_hash(Path(files[name])) for name, _, _ in found})
    return _digest_of_statuses(tuple(found))


@lru_cache(maxsize=2)
def _digest_of_statuses(found: tuple[tuple[str, int, int], ...]) -> str:
    return digest({name: (size, changed_at) for name, size, changed_at in found})


def _content_hash(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


class _Reading:
    """Turns files into sources. Each member of an archive is one, and so is kept on its own."""

    def __init__(self, settings: CorpusSettings, given: Circumstances, location: Path) -> None:
        self._settings, self._given, self._location = settings, given, location
        self._unpacker = Unpacker()

    def sources(self, name: str, path: Path) -> list[Source]:
        # An archive that can't be listed is read as one file, which reports the reason.
        with suppress(UnreadableFile):
            if name.lower().endswith(".zip") and check_file(path) and is_archive(path):
                file_stamp = stamp(path)
                return [
                    Source(
                        f"{name}/{member.name}",
                        f"{member.entry.file_size}:{member.entry.CRC}:{READER_VERSION}",
                        partial(self._read_member, name, path, member, self._unpacker, 1),
                        file_stamp,
                    )
                    for member in list_members(path)
                ]
        stop = self._given.stop if path.suffix.lower() in SCANNED_SUFFIXES else None
        return [Source(name, reading_stamp(path), partial(self._read, name, path), stop=stop)]

    def _read(
        self, name: str, path: Path, depth: int = 0, allowance: int | None = None
    ) -> Iterator[Entry | Source]:
        check_file(path)
        if is_table(path):
            return _read_table(name, path, self._settings, path == self._location)
        if may_be_archive(name) and is_archive(path):
            return self._read_archive(name, path, depth + 1, allowance)
        return _read_file(name, path, self._given)

    def _read_member(
        self, archive: str, path: Path, member: Member, unpacker: Unpacker, depth: int
    ) -> Iterator[Entry | Source]:
        with unpacker.unpacked(path, member) as copy:
            yield from self._read(f"{archive}/{member.name}", copy, depth, member.allowance)

    def _read_archive(
        self, name: str, path: Path, depth: int, allowance: int | None
    ) -> Iterator[Entry | Source]:
        """As one source, since it must be unpacked before it can be listed."""
        if depth > MAX_ARCHIVE_DEPTH:
            reason = f"archives are nested more than {MAX_ARCHIVE_DEPTH} deep"
            raise UnreadableFile(name, reason, "Unpack the outer ones.")
        with closing(Unpacker()) as unpacker:
            for member in list_members(path, allowance):
                read = partial(self._read_member, name, path, member, unpacker, depth)
                yield Source(f"{name}/{member.name}", "", read)


def file_metadata(name: str) -> dict[str, str]:
    return {"folder": name.rpartition("/")[0], "format": Path(name).suffix[1:].lower()}


def _read_file(name: str, path: Path, given: Circumstances) -> Iterator[Entry]:
    gaps: list[Skipped] = []
    printed = read_document(path, replace(given, on_gap=gaps.append))
    yield 0, Document(name, printed.text, file_metadata(name), printed.marks)
    yield from (replace(gap, name=f"{name}, {gap.name}") for gap in gaps)


def _read_table(name: str, path: Path, settings: CorpusSettings, is_alone: bool) -> Iterator[Entry]:
    faults: list[Skipped] = []

    def note(number: int, reason: str, cure: str) -> None:
        faults.append(Skipped(row_name(name, number), reason, cure))

    rows = read_records(
        path,
        expected_names(settings),
        sheet=settings.sheet,
        encoding=settings.encoding,
        on_fault=note,
    )
    if (first := next(rows, None)) is not None:
        id_prefix = "" if is_alone else f"{name}#"
        yield from table_entries(chain([first], rows), settings, name, id_prefix)
    elif not faults:
        yield Skipped(name, "it has no rows of data", "Export it again.")
    yield from faults
    for sheet in [] if settings.sheet else other_table_sheets(path):
        cure = "Name it with `sheet`, or save each sheet as a file in one folder."
        yield Skipped(f"{name}, sheet {sheet}", "only a workbook's first table is read", cure)
