"""Reading the dates and numbers in metadata, without guessing."""

import re
import unicodedata
from datetime import date, datetime

_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ].*)?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})(?:[T ].*)?")
_WITH_MONTH_NAME = ("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y")
_GROUPED_BY_COMMAS = re.compile(r"-?\d{1,3}(,\d{3})+(\.\d+)?")
_GROUPED_BY_POINTS = re.compile(r"-?\d{1,3}(\.\d{3})+,\d+|-?\d{1,3}(\.\d{3}){2,}")
# A point is taken as decimal except in the likes of 4.000, where it more often groups.
_EITHER_WAY = re.compile(r"-?[1-9]\d{0,2}(,\d{3}|\.\d\d0)")
_PLAIN_NUMBER = re.compile(r"[-+]?\d*\.?\d+([eE][-+]?\d+)?")


class Ambiguous(ValueError):
    """The value has two readings. The message says how to write it."""


def as_date(text: str) -> str | None:
    """The date as YYYY-MM-DD, or None where the text is no date."""
    if match := _YEAR_FIRST.fullmatch(text):
        return _iso(*map(int, match.groups()))
    if match := _YEAR_LAST.fullmatch(text):
        first, second, year = int(match[1]), int(match[3]), int(match[4])
        day_first, month_first = _iso(year, second, first), _iso(year, first, second)
        if match[2] != "." and day_first and month_first and day_first != month_first:
            raise Ambiguous("may have the day or the month first. Write dates as 2024-01-31")
        return day_first or month_first
    for layout in _WITH_MONTH_NAME if len(text) < 20 and text[-4:].isdigit() else ():
        try:
            return datetime.strptime(text, layout).date().isoformat()
        except ValueError:
            continue
    return None


def _iso(year: int, month: int, day: int) -> str | None:
    try:
        return date(year, month, day).isoformat()
    except ValueError:
        return None


def as_number(text: str) -> float | None:
    text = unicodedata.normalize("NFKC", text).replace(" ", "").replace("−", "-")
    if _EITHER_WAY.fullmatch(text):
        raise Ambiguous("may hold a decimal or a thousands mark. Write numbers as 1234.5")
    if _GROUPED_BY_COMMAS.fullmatch(text) and not text.startswith("0"):
        text = text.replace(",", "")
    elif _GROUPED_BY_POINTS.fullmatch(text):
        text = text.replace(".", "")
    text = text.replace(",", ".")
    return float(text) if _PLAIN_NUMBER.fullmatch(text) else None
