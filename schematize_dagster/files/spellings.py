"""Numbers and dates as people write them, in English and Polish.

`1.234` and `01/02/2024` mean different things in different places, so each function returns
what the text means under every convention that can read it. The caller settles which holds.
"""

import contextlib
import re
from datetime import date
from decimal import Decimal

_CURRENCY = re.compile(r"^(?:[$€£]|(?:usd|eur|gbp|pln)\b)|(?:[$€£%]|usd|eur|gbp|pln|zł\.?|,-)$")
_NUMBER_CONVENTIONS = {"decimal point": (".", ","), "decimal comma": (",", ".")}

_MONTHS = (
    "january jan styczeń stycznia sty i",
    "february feb luty lutego lut ii",
    "march mar marzec marca iii",
    "april apr kwiecień kwietnia kwi iv",
    "may maj maja v",
    "june jun czerwiec czerwca cze vi",
    "july jul lipiec lipca lip vii",
    "august aug sierpień sierpnia sie viii",
    "september sep sept wrzesień września wrzesnia wrz ix",
    "october oct październik października pazdziernika paź x",
    "november nov listopad listopada lis xi",
    "december dec grudzień grudnia gru xii",
)
_MONTH_NUMBERS = {name: n for n, names in enumerate(_MONTHS, 1) for name in names.split()}
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday mon tue wed thu fri sat sun"
_FILLERS = frozenset(f"st nd rd th of the day r rok roku dnia dniu z w {_WEEKDAYS}".split())
_TIME_OF_DAY = re.compile(r"[t ]\d{1,2}:\d\d.*$")


def number_readings(text: str) -> dict[str, Decimal]:
    bare = _CURRENCY.sub("", text.strip().casefold().replace("−", "-")).strip()
    bare = re.sub(r"^-\s*[$€£]", "-", bare)
    readings = {}
    for convention, (point, thousands) in _NUMBER_CONVENTIONS.items():
        separator = rf"[{thousands}\s'’]"
        whole = rf"[1-9]\d{{0,2}}(?:{separator}\d{{3}})+|\d+|(?=[{point}]\d)"
        if re.fullmatch(rf"[-+]?(?:{whole})(?:[{point}]\d+)?(?:e[-+]?\d{{1,2}})?", bare):
            readings[convention] = Decimal(re.sub(separator, "", bare).replace(point, "."))
    return readings


def date_readings(text: str) -> dict[str, date]:
    """A year needs its four digits: court records span more than a century."""
    bare = _TIME_OF_DAY.sub("", text.strip().casefold())
    words = [word for word in re.findall(r"\d+|[^\W\d]+", bare) if word not in _FILLERS]
    if len(words) == 1 and len(words[0]) == 8:
        words = [words[0][:4], words[0][4:6], words[0][6:]]
    if len(words) != 3:
        return {}
    first, second, third = words
    if len(first) == 4 and first.isdecimal():
        day_first = month_first = (first, second, third)
    elif first in _MONTH_NUMBERS:
        day_first = month_first = (third, first, second)
    elif second in _MONTH_NUMBERS or "." in bare:
        day_first = month_first = (third, second, first)
    else:
        day_first, month_first = (third, second, first), (third, first, second)
    readings = {}
    for convention, (year, month, day) in (("day first", day_first), ("month first", month_first)):
        with contextlib.suppress(ValueError, OverflowError):
            if len(year) == 4:
                readings[convention] = date(
                    int(year), _MONTH_NUMBERS.get(month) or int(month), int(day)
                )
    return readings
