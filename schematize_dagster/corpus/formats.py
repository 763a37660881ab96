"""The text of one document file, or the reason why there is none."""

import logging
import re
import warnings
from collections.abc import Callable
from pathlib import Path

from schematize_dagster.corpus.markup import html_text, xml_text
from schematize_dagster.errors import InputError
from schematize_dagster.files.limits import (
    MAX_FILE_BYTES,
    MAX_TEXT_BYTES,
    UnreadableFile,
    check_file,
    check_office_file,
    too_large,
)
from schematize_dagster.files.text import read_text, tidy

_OCR = "Add a text layer with OCR, for example with `ocrmypdf`."
_CONVERT = "Save it as .docx, for example with `soffice --convert-to docx`."
_UNSUPPORTED = {
    **dict.fromkeys([".doc", ".dot"], ("it is a legacy Word file", _CONVERT)),
    **dict.fromkeys([".rtf", ".odt", ".wpd", ".pages"], ("its format is not read", _CONVERT)),
    **dict.fromkeys([".png", ".jpg", ".jpeg", ".tif", ".tiff"], ("it is an image", _OCR)),
    **dict.fromkeys(
        [".zip", ".gz", ".tgz", ".tar", ".7z", ".rar"], ("it is an archive", "Unpack it.")
    ),
}
_UNKNOWN = ("its format is not read", "Save it as PDF, DOCX, HTML, XML, Markdown or text.")
# A scan may still carry a stamp or a page number as text.
MIN_CHARACTERS_ON_A_PAGE = 100
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_COMPOUND = re.compile(r"\b\w+-\w+")
_BROKEN_WORD = re.compile(r"\b([^\W\d]+)[-\xad]\n([^\W\d]+)")
_WORD_NOTE = re.compile(r"----(?:foot|end)note(-?\d+)----|^(?:foot|end)note(-?\d+)\)[\t ]*", re.M)
_WORD_IMAGE = re.compile(r"----(?:media/|Image alt text---->)[^\n]*?(?:----|<)")
_WORD_LINK = re.compile(r'<a href="[^"]*">(.*?)</a>', re.S)


def read_document(path: Path) -> str:
    """Raises UnreadableFile, with the reason and the cure."""
    if not check_file(path):
        raise UnreadableFile(path, "it is empty", "Download it again, or remove it.")
    reader = _reader(path)
    try:
        text = tidy(reader(path)).strip()
    except InputError:
        raise
    except Exception as error:  # Parsers raise all kinds on a broken file; the rest must go on.
        reason = f"it is broken ({str(error)[:200] or type(error).__name__})"
        raise UnreadableFile(path, reason, "Download or save it again.") from None
    if not text:
        raise UnreadableFile(path, "it holds no text", "Download it again, or remove it.")
    return text


def _reader(path: Path) -> Callable[[Path], str]:
    """Court portals misname their downloads, so a file's first bytes outrank its name."""
    with path.open("rb") as file:
        start = file.read(100).lstrip(b"\xef\xbb\xbf \t\r\n").lower()
    suffix = path.suffix.lower()
    if start.startswith(b"%pdf-"):
        return _pdf_text
    if start.startswith((b"<!doctype html", b"<html")) and suffix not in (".pdf", ".docx"):
        return html_text
    if start.startswith(b"pk\x03\x04") and suffix == ".doc":
        return _word_text
    if start.startswith(b"{\\rtf"):
        suffix = ".rtf"
    # In `I ACa 12.2014`, what follows the point is no extension.
    if not re.fullmatch(r"\.\d?[a-z][a-z\d]*", suffix):
        suffix = ".txt"
    if suffix not in _READERS:
        raise UnreadableFile(path, *_UNSUPPORTED.get(suffix, _UNKNOWN))
    return _READERS[suffix]


def _pdf_text(path: Path) -> str:
    from pypdf import PdfReader

    check_file(path, MAX_FILE_BYTES)
    # It warns of each flaw that it works around, naming no file.
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    with PdfReader(path) as pdf:
        if pdf.is_encrypted and not pdf.decrypt(""):
            raise UnreadableFile(path, "it is encrypted", "Save a copy without the password.")
        pages, size, scanned = [], 0, 0
        for page in pdf.pages:
            pages.append(page.extract_text().strip())
            scanned += len(pages[-1]) < MIN_CHARACTERS_ON_A_PAGE and len(page.images) > 0
            if (size := size + len(pages[-1])) > MAX_TEXT_BYTES:
                raise too_large(path, "its text comes to", MAX_TEXT_BYTES)
    if not size:
        raise UnreadableFile(path, "it is a scan with no text layer", _OCR)
    if scanned * 2 > len(pages):
        reason = f"it is a scan with no text layer on {scanned} of its {len(pages)} pages"
        raise UnreadableFile(path, reason, _OCR)
    lines = (line.rstrip() for line in "\n\n".join(pages).split("\n"))
    return _rejoined("\n".join(lines).translate(_LIGATURES))


def _rejoined(text: str) -> str:
    """Mends words broken at a line's end. A hyphen stays where the text has it elsewhere too."""
    compounds = {word.lower() for word in _COMPOUND.findall(text)}

    def mend(broken: re.Match[str]) -> str:
        head, tail = broken.groups()
        keeps_hyphen = f"{head}-{tail}".lower() in compounds or not tail[0].islower()
        return f"{head}-{tail}" if keeps_hyphen else head + tail

    return _BROKEN_WORD.sub(mend, text)


def _word_text(path: Path) -> str:
    """The body, then footnotes and endnotes, each marked as [1] in both places."""
    from docx2python import docx2python
    from docx2python.iterators import iter_at_depth

    check_office_file(path, ".docx", MAX_TEXT_BYTES)
    with (
        warnings.catch_warnings(action="ignore"),
        docx2python(path, duplicate_merged_cells=False) as word,
    ):
        parts = (word.body, word.footnotes, word.endnotes)
        paragraphs = [line.strip() for part in parts for line in iter_at_depth(part, 4)]
    text = _WORD_LINK.sub(r"\1", _WORD_IMAGE.sub("", "\n".join(filter(None, paragraphs))))
    return _WORD_NOTE.sub(lambda note: f"[{note[1]}]" if note[1] else f"[{note[2]}] ", text)


_READERS: dict[str, Callable[[Path], str]] = {
    ".pdf": _pdf_text,
    ".docx": _word_text,
    **dict.fromkeys([".html", ".htm", ".xhtml"], html_text),
    **dict.fromkeys([".xml", ".akn"], xml_text),
    **dict.fromkeys([".txt", ".text", ".md", ".markdown"], read_text),
}
