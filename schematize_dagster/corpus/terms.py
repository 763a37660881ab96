"""Turning text into the terms that are searched: lower-case stems without accents."""

import re
import threading
import unicodedata
from functools import cache

import Stemmer

_STEMMERS = {
    "ar": "arabic", "ca": "catalan", "cs": "czech", "da": "danish", "de": "german",
    "el": "greek", "en": "english", "es": "spanish", "et": "estonian", "fi": "finnish",
    "fr": "french", "hi": "hindi", "hu": "hungarian", "id": "indonesian", "it": "italian",
    "lt": "lithuanian", "nl": "dutch", "no": "norwegian", "pl": "polish", "pt": "portuguese",
    "ro": "romanian", "ru": "russian", "sr": "serbian", "sv": "swedish", "tr": "turkish",
}  # fmt: skip
# Chinese and Japanese have no spaces, so each character is a term.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[\u0900-\u0963])+")
_ACCENT = re.compile("[\u0300-\u036f]")
_STROKES = str.maketrans("łđø", "ldo")
MAX_TERM_CHARACTERS = 60
MAX_REMEMBERED = 600_000


def words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).lower().replace("\xad", ""))


def terms(text: str, language: str | None) -> str:
    """The text's terms, with spaces between. A language with no stemmer keeps whole words."""
    memory = _memory(_STEMMERS.get(language or ""))
    # Bytes split and hash faster than text does.
    return b" ".join(map(memory.__getitem__, text.encode(errors="replace").split())).decode()


class _TermMemory(dict[bytes, bytes]):
    """Most of a text is words seen before, and a look-up is far cheaper than a stemmer."""

    def __init__(self, algorithm: str | None) -> None:
        has_stemmer = algorithm in Stemmer.algorithms()
        self._stem = Stemmer.Stemmer(algorithm, 0).stemWords if has_stemmer else list
        self._stemming = threading.Lock()

    def __missing__(self, chunk: bytes) -> bytes:
        with self._stemming:
            stems = self._stem([word[:MAX_TERM_CHARACTERS] for word in words(chunk.decode())])
        found = _fold(" ".join(stems)).encode()
        if len(self) >= MAX_REMEMBERED:
            self.clear()
        if len(chunk) <= MAX_TERM_CHARACTERS:
            self[chunk] = found
        return found


@cache
def _memory(algorithm: str | None) -> _TermMemory:
    return _TermMemory(algorithm)


def _fold(text: str) -> str:
    if text.isascii():
        return text
    return _ACCENT.sub("", unicodedata.normalize("NFD", text)).translate(_STROKES)
