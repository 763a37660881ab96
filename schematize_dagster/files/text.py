"""Decoding text files in the encodings that people use."""

import codecs
import gzip
import io
import re
import unicodedata
import zlib
from collections.abc import Iterator
from pathlib import Path

from schematize_dagster.files.code_pages import guess_code_page
from schematize_dagster.files.limits import (
    MAX_PACKING_RATIO,
    MAX_TEXT_BYTES,
    MAX_UNPACKED_BYTES,
    UnreadableFile,
    check_file,
    too_large,
)

SAMPLE_BYTES = 1 << 16
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_BINARY_STARTS = (b"%PDF-", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"\x89PNG")
_CONTROL_BYTES = re.compile(rb"[\x01-\x08\x0e-\x19]")
_HIGH_BYTE = re.compile(rb"[\x80-\xff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_MEND = "schematize-mend"


def read_text(path: Path) -> str:
    """The file's text, with `\\n` line ends. Raises InputError where it can't be read."""
    check_file(path, MAX_TEXT_BYTES)
    return decode(path.read_bytes(), source=path)


def decode(data: bytes, *, source: Path | str, declared: str | None = None) -> str:
    """`declared`, the encoding that the file itself names, counts only where it isn't Unicode."""
    encoding = _wide_encoding(data[:SAMPLE_BYTES], source) or _narrow_encoding(data, declared)
    return tidy(data.decode(encoding, _error_handler(encoding)))


def tidy(text: str) -> str:
    """One spelling of line ends and accents, and nothing that UTF-8 can't hold."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").replace("\ufeff", "")
    try:
        text.encode()
    except UnicodeEncodeError:
        text = _SURROGATE.sub("\ufffd", text)
    return unicodedata.normalize("NFC", text)


def read_lines(path: Path) -> Iterator[str]:
    """Streams a text file of any length, gzipped or not. Lines keep their `\\n`."""
    limit = max(MAX_UNPACKED_BYTES, check_file(path) * MAX_PACKING_RATIO)
    try:
        encoding = _stream_encoding(path, limit)
        with io.TextIOWrapper(_open(path), encoding, _error_handler(encoding)) as stream:
            total = 0
            while line := stream.readline(MAX_TEXT_BYTES + 1):
                total += len(line)
                if len(line) > MAX_TEXT_BYTES:
                    raise too_large(path, "one of its lines holds", MAX_TEXT_BYTES)
                if total > limit:
                    raise too_large(path, "it unpacks to", limit)
                yield line.lstrip("\ufeff").replace("\0", "")
    except (OSError, EOFError, zlib.error) as error:
        reason = f"it is damaged or cut short ({error})"
        raise UnreadableFile(path, reason, "Download or export it again.") from None


def _open(path: Path) -> io.BufferedReader | gzip.GzipFile:
    with path.open("rb") as file:
        is_packed = file.read(2) == b"\x1f\x8b"
    return gzip.GzipFile(path) if is_packed else path.open("rb")


def _stream_encoding(path: Path, limit: int) -> str:
    with _open(path) as stream:
        if isinstance(stream, gzip.GzipFile) and _declared_size(path) > limit:
            raise too_large(path, "it unpacks to", limit)
        chunk = stream.read(SAMPLE_BYTES)
        if wide := _wide_encoding(chunk, path):
            return wide
        while chunk and chunk.isascii() and stream.tell() < MAX_TEXT_BYTES:
            chunk = stream.read(SAMPLE_BYTES)
        return _narrow_encoding(chunk + stream.read(SAMPLE_BYTES), None)


def _declared_size(path: Path) -> int:
    """What a gzip file's last bytes say that it holds. In a cut file they are noise."""
    with path.open("rb") as file:
        packed = file.seek(-min(4, path.stat().st_size), io.SEEK_END)
        declared = int.from_bytes(file.read(), "little")
    # Deflate can't pack tighter than this.
    return declared if declared <= packed * 1032 else 0


def _wide_encoding(start: bytes, source: Path | str) -> str | None:
    """The encoding that a byte order mark or the pattern of zero bytes gives away."""
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if start.startswith(mark):
            return encoding
    even, odd = start[0::2].count(0), start[1::2].count(0)
    if max(even, odd) * 20 > len(start) and max(even, odd) > max(1, 8 * min(even, odd)):
        return "utf-16-be" if even > odd else "utf-16-le"
    controls = len(_CONTROL_BYTES.findall(start))
    is_noise = controls * 50 > len(start) or (even + odd) * 4 > len(start)
    if is_noise or start.startswith(_BINARY_STARTS):
        raise UnreadableFile(source, "it is a binary file, not text", "Save it as UTF-8 text.")
    return None


def _narrow_encoding(data: bytes, declared: str | None) -> str:
    first = _HIGH_BYTE.search(data)
    if first is None:
        return "utf-8"
    sample = data[max(0, first.start() - 500) : first.start() + SAMPLE_BYTES]
    text = sample.decode("utf-8", "replace")
    invalid = text.count("\ufffd") - sample.count("\ufffd".encode())
    valid = len(text) - len(text.encode("ascii", "ignore")) - invalid
    # Text in a code page forms a valid UTF-8 sequence only by chance.
    if valid >= invalid:
        return "utf-8"
    return _trusted(declared) or guess_code_page(sample)


def _trusted(declared: str | None) -> str | None:
    """Unicode is ruled out by now, and editors declare Latin-1 whatever they write."""
    try:
        name = codecs.lookup(declared or "ascii").name
        b"\xe9 ".decode(name, "replace")
    except (LookupError, ValueError):
        return None
    return None if name.startswith("utf") or name in ("ascii", "iso8859-1") else name


def _error_handler(encoding: str) -> str:
    return _MEND if encoding.startswith("utf-8") else "replace"


def _mend(error: UnicodeError) -> tuple[str, int]:
    """Reads stray bytes in UTF-8, as pasted or appended lines leave them, in their code page."""
    assert isinstance(error, UnicodeDecodeError)
    data, start, end = error.object, error.start, error.end
    before = data[max(0, start - 60) : start].rpartition(b"\n")[2]
    after = data[start : end + 60].partition(b"\n")[0]
    return data[start:end].decode(guess_code_page(before + after), "replace"), end


codecs.register_error(_MEND, _mend)
