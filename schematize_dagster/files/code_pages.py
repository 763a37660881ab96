"""Telling the encodings from before Unicode apart.

Statistical detectors confuse Windows-1250 with Windows-1252 on short texts, so the Latin code
pages are tried against the alphabets they were made for, and a detector gets the rest.
"""

import re

from schematize_dagster.language import detect_language

_WESTERN = {
    "fr": "àâæçéèêëîïôœùûü", "de": "äöüßé", "es": "áéíñóúü", "pt": "áâãàçéêíóôõú",
    "it": "àèéìòù", "da": "æøåé", "sv": "åäöé", "nl": "éèëïöü", "is": "áðéíóúýþæö",
}  # fmt: skip
_CENTRAL = {
    "pl": "ąćęłńóśźż", "cs": "áčďéěíňóřšťúůýž", "sk": "áäčďéíĺľňóôŕšťúýž",
    "hu": "áéíóöőúüű", "ro": "ăâîşţ", "hr": "čćđšž", "sl": "čšž",
}  # fmt: skip
# Where two fit equally and the language does not decide, the earlier one wins.
_ALPHABETS = {
    "cp1252": _WESTERN,
    "cp1250": _CENTRAL,
    "iso8859-2": _CENTRAL,
    "cp1254": {"tr": "çğıİöşüâ"},
    "cp1257": {"lt": "ąčęėįšųūž", "lv": "āčēģīķļņšūž"},
}
_OTHER_SCRIPTS = [
    "cp1251", "koi8_r", "cp1253", "cp1255", "cp1256", "cp874",
    "gb18030", "big5", "cp932", "euc_jp", "cp949",
]  # fmt: skip
_PUNCTUATION = "\xa0\xad–—‘’‚“”„…•·´"
_SIGNS = "§¶°±×€£¥©®™«»¿¡²³¹¼½¾ºªµ†‡‰"
_UNUSUAL = re.compile(r"[^\x00-\x7f]")
_RUN_OF_HIGH_BYTES = re.compile(rb"[\x80-\xff]{4,}")
MAX_EVIDENCE = 2000


def guess_code_page(sample: bytes) -> str:
    if _is_another_script(sample):
        from charset_normalizer import from_bytes

        if match := from_bytes(sample, cp_isolation=_OTHER_SCRIPTS).best():
            return match.encoding
    fits = {
        (page, language): _fit(marks, alphabet + alphabet.upper())
        for page, alphabets in _ALPHABETS.items()
        for marks in [_marks(sample.decode(page, "replace"))]
        for language, alphabet in alphabets.items()
    }
    best = [reading for reading, fit in fits.items() if fit == max(fits.values())]
    if len({sample.decode(page, "replace") for page, _ in best}) > 1:
        best = [
            (page, language)
            for page, language in best
            if detect_language(sample.decode(page, "replace")) == language
        ] or best
    return best[0][0]


def _is_another_script(sample: bytes) -> bool:
    """Latin scripts sprinkle accents among plain letters; the others fill whole words."""
    high = len(sample) - len(sample.decode("ascii", "ignore"))
    in_runs = sum(len(run) for run in _RUN_OF_HIGH_BYTES.findall(sample))
    return high >= 12 and in_runs * 2 > high


def _marks(text: str) -> list[str]:
    """Each character outside ASCII, between its two neighbours."""
    padded = f" {text} "
    found = zip(range(MAX_EVIDENCE), _UNUSUAL.finditer(padded), strict=False)
    return [padded[match.start() - 1 : match.end() + 1] for _, match in found]


def _fit(marks: list[str], alphabet: str) -> int:
    return sum(_plausibility(mark[0], mark[1], mark[2], alphabet) for mark in marks)


def _plausibility(before: str, character: str, after: str, alphabet: str) -> int:
    if character in _PUNCTUATION:
        return 2
    if character in _SIGNS:
        touches = before.isalpha() + after.isalpha()
        return (2, 1, -1)[touches]
    if not character.isalpha() or (character.isupper() and before.islower()):
        return -1
    if character in alphabet:
        return 2 if before.isalpha() or after.isalpha() else 1
    return 0
