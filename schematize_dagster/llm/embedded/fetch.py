"""Getting one GGUF file out of a repository, a folder or a file."""

import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import gguf

from schematize_dagster.errors import InputError
from schematize_dagster.files.atomic import replacing
from schematize_dagster.llm.embedded.convert import SMALL_FILES, Checkpoint, convert
from schematize_dagster.llm.embedded.hub import Repository
from schematize_dagster.progress import Progress

PREFERRED_QUANTISATIONS = ("q4_k_m", "q4_0", "q8_0")
# Pieces of a split model, and the image encoders that come with some.
NOT_A_WHOLE_MODEL = re.compile(r"-\d{5}-of-\d{5}|mmproj")
UNREADABLE = (ValueError, KeyError, IndexError, TypeError, AttributeError, FileNotFoundError)


class Fetched(NamedTuple):
    path: Path
    context_tokens: int


def from_disk(source: Path, target: Path, progress: Progress) -> Fetched:
    """A GGUF file is used where it lies; safetensors are converted into `target`."""
    if not source.is_dir():
        return _inspect(source)
    if chosen := _choose_gguf([path.name for path in source.iterdir()], str(source)):
        return _inspect(source / chosen)
    return _convert(source, target, str(source), progress)


def from_hub(name: str, target: Path, progress: Progress) -> Fetched:
    """`name` is `owner/repository`, or `owner/repository/file.gguf`."""
    parts = name.split("/")
    repository = Repository.look_up("/".join(parts[:2]))
    downloads = target.with_name("downloads")
    if file := "/".join(parts[2:]) or _choose_gguf(repository.files, name):
        if file not in repository.files:
            raise InputError(f"{repository.name} has no file `{file}`. Check the name.")
        repository.download(file, downloads, progress).replace(target)
        fetched = _inspect(target)
    else:
        _download_checkpoint(repository, downloads, progress)
        fetched = _convert(downloads, target, name, progress)
    shutil.rmtree(downloads)
    return fetched


def _choose_gguf(files: Sequence[str], name: str) -> str | None:
    whole = sorted(f for f in files if f.endswith(".gguf") and not NOT_A_WHOLE_MODEL.search(f))
    preferred = [f for kind in PREFERRED_QUANTISATIONS for f in whole if kind in f.lower()]
    if len(whole) > 1 and not preferred:
        raise InputError(f"{name} holds several models. Name one: `embedded/{name}/{whole[0]}`.")
    return next(iter(preferred or whole), None)


def _download_checkpoint(repository: Repository, folder: Path, progress: Progress) -> None:
    if not set(SMALL_FILES) <= set(repository.files):
        raise _no_model(repository.name)
    for file in SMALL_FILES:
        repository.download(file, folder, progress)
    # Refuse a model that can't be converted before its gigabytes come down.
    with _readable(repository.name):
        Checkpoint.read(folder, repository.name)
    for file in repository.files:
        if file.endswith(".safetensors") and "/" not in file:
            repository.download(file, folder, progress)


def _convert(folder: Path, target: Path, name: str, progress: Progress) -> Fetched:
    with _readable(name), replacing(target) as partial:
        return Fetched(target, convert(folder, partial, name, progress))


@contextmanager
def _readable(name: str) -> Iterator[None]:
    try:
        yield
    except UNREADABLE:
        raise _no_model(name) from None


def _inspect(path: Path) -> Fetched:
    try:
        fields = gguf.GGUFReader(path).fields
        architecture = fields["general.architecture"].contents()
        return Fetched(path, int(fields[f"{architecture}.context_length"].contents()))
    except UNREADABLE:
        raise InputError(
            f"{path} is not a whole GGUF model. Download it again, or name another file."
        ) from None


def _no_model(name: str) -> InputError:
    return InputError(
        f"{name} holds no usable model. It needs a .gguf file in one piece, or SmolLM2's "
        f"whole .safetensors with {', '.join(SMALL_FILES)}."
    )
