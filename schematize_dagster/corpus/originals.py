"""The file that a document was read from. An id is looked up, and never made into a path."""

from contextlib import closing
from pathlib import Path

from schematize_dagster.corpus.archives import Unpacker, list_members
from schematize_dagster.corpus.frozen import frozen_file
from schematize_dagster.corpus.retriever import Document
from schematize_dagster.corpus.settings import CorpusSettings
from schematize_dagster.corpus.sources import file_metadata, file_paths, locate
from schematize_dagster.files.limits import MAX_FILE_BYTES, check_file
from schematize_dagster.files.tables import is_table


def has_original(settings: CorpusSettings, root: Path, document: Document) -> bool:
    """A table's row has none, nor has a text from a server or a replication archive."""
    is_local = settings.path and not (settings.retriever or frozen_file(settings, root))
    return bool(is_local) and document.metadata == file_metadata(document.id)


def read_original(settings: CorpusSettings, root: Path, document: Document) -> bytes | None:
    if not has_original(settings, root, document):
        return None
    files = file_paths(locate(str(settings.path), root))
    name = _holder(document.id, list(files))
    return _read(Path(files[name]), document.id.removeprefix(name)) if name else None


def _read(path: Path, within: str) -> bytes | None:
    """`within` is what is left of the id: nothing, or `/` and a member of this archive."""
    if is_table(path):
        return None
    if not within:
        check_file(path, MAX_FILE_BYTES)
        return path.read_bytes()
    members = {f"/{member.name}": member for member in list_members(path)}
    if not (name := _holder(within, list(members))):
        return None
    with closing(Unpacker()) as unpacker, unpacker.unpacked(path, members[name]) as copy:
        return _read(copy, within.removeprefix(name))


def _holder(wanted: str, names: list[str]) -> str:
    """The file of that name, or else the archive that it lies in."""
    return max((name for name in names if f"{wanted}/".startswith(f"{name}/")), key=len, default="")
