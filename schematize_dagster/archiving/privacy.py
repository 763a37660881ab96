"""Keeping the author's keys, and the paths of their machine, out of an archive."""

import html
import json
import re
import shutil
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

from schematize_dagster.files.limits import MEGABYTE
from schematize_dagster.llm.keys import held_keys

_KEY_SHAPED = (
    r"\b(?:sk|gsk|xai|hf)[-_](?=[\w-]*\d)(?=[\w-]*[A-Z])[\w-]{24,}"
    r"|(?<![\w+/])AIza[\w-]{35}(?![\w+/])"
)
_OVERLAP = 4096
# Excel notes in a workbook the folder that it was saved in.
_SAVED_IN = re.compile(rb'(?<=absPath url=")[^"]+')
_TEXT_SUFFIXES = (".json", ".jsonl", ".yaml", ".yml", ".csv", ".tsv", ".txt", ".md", ".html", ".py")
_BOOK_SUFFIXES = (".xlsx", ".xlsm", ".docx")


class Scrubber:
    def __init__(self, places: Mapping[str, str], key_variables: Iterable[str | None]) -> None:
        """`places` gives, for each path, what is to stand in its stead."""
        keys = held_keys(key_variables)
        self._instead = {
            spelling: instead
            for text, instead in {**dict.fromkeys(keys, "$KEY"), **places}.items()
            for spelling in _spellings(text)
        }
        # A path counts only whole: /root is not in /roots, nor in example.org/root.
        whole = (
            re.escape(text) if instead == "$KEY" else rf"{re.escape(text)}(?![\w-])" + _after(text)
            for text, instead in sorted(self._instead.items(), key=lambda pair: -len(pair[0]))
        )
        self._pattern = re.compile("|".join([*whole, _KEY_SHAPED]).encode())
        self._hints = [*(text.encode() for text in self._instead), b"AIza"]
        self._hints += [start + end for start in (b"sk", b"xai", b"hf") for end in (b"-", b"_")]

    def clean(self, value: Any) -> Any:
        """Every text within a JSON-like value."""
        if isinstance(value, str):
            return self._clean(value.encode(errors="surrogatepass")).decode(errors="surrogatepass")
        if isinstance(value, Mapping):
            return {key: self.clean(part) for key, part in value.items()}
        return list(map(self.clean, value)) if isinstance(value, list) else value

    def copy(self, source: Path, target: Path) -> None:
        """A file with nothing to take out is copied as it is, and so is one of unknown make."""
        target.parent.mkdir(parents=True, exist_ok=True)
        suffix = source.suffix.lower()
        if suffix in _TEXT_SUFFIXES and self.is_in(source):
            with source.open("rb") as old, target.open("wb") as new:
                new.writelines(map(self._clean, old))
        elif suffix in _BOOK_SUFFIXES and zipfile.is_zipfile(source) and self.is_in(source):
            with zipfile.ZipFile(source) as book, zipfile.ZipFile(target, "w") as cleaned:
                for part in book.infolist():
                    cleaned.writestr(part, _SAVED_IN.sub(b"", self._clean(book.read(part))))
        else:
            shutil.copyfile(source, target)

    def is_in(self, path: Path) -> bool:
        """Whether the file holds a key or a path. Workbooks and Parquet files are looked into."""
        return any(
            self._finds(b) or (b"absPath" in b and _SAVED_IN.search(b)) for b in _blocks(path)
        )

    def _finds(self, data: bytes) -> bool:
        return any(hint in data for hint in self._hints) and bool(self._pattern.search(data))

    def _clean(self, data: bytes) -> bytes:
        if not self._finds(data):
            return data
        return self._pattern.sub(lambda m: self._instead.get(m[0].decode(), "$KEY").encode(), data)


def _spellings(text: str) -> set[str]:
    """As Python, JSON, an address, a page and a workbook write it."""
    escaped = html.escape(text)
    in_xml = escaped.encode("ascii", "xmlcharrefreplace").decode()
    in_address = quote(text, errors="surrogateescape")
    return {text, text.replace("\\", "\\\\"), json.dumps(text)[1:-1], in_address, escaped, in_xml}


def _after(text: str) -> str:
    """Checked behind the match, since a pattern that starts with a literal is much quicker."""
    return rf"(?:(?<![\w.]{re.escape(text)})|(?<=\\[nt]{re.escape(text)}))"


def _blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from _overlapping(file)
    if path.suffix.lower() == ".parquet":
        import pyarrow as pa
        import pyarrow.parquet as pq

        try:
            with pq.ParquetFile(path) as table:
                for rows in table.iter_batches(1000):
                    yield json.dumps(rows.to_pydict(), default=str).encode()
        except pa.ArrowException:
            return
    elif zipfile.is_zipfile(path):
        try:
            with zipfile.ZipFile(path) as book:
                for part in book.infolist():
                    with book.open(part) as member:
                        yield from _overlapping(member)
        except (zipfile.BadZipFile, RuntimeError):
            return


def _overlapping(file: IO[bytes]) -> Iterator[bytes]:
    tail = b""
    while block := file.read(MEGABYTE):
        yield tail + block
        tail = block[-_OVERLAP:]
