"""Telling how far a long reading has come, what it has cost and how long it has left."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from time import monotonic
from typing import TypeVar

from schematize_dagster.progress import Progress

ItemT = TypeVar("ItemT")

SECONDS_BETWEEN_REPORTS = 5
# The pace is that of the latest reports: a resumed run passes its stored documents at once.
REPORTS_IN_THE_PACE = 12


def with_progress(
    items: Iterable[ItemT], total: int, dollars: Callable[[], float | None], progress: Progress
) -> Iterator[ItemT]:
    marks = deque([(monotonic(), 0)], maxlen=REPORTS_IN_THE_PACE)
    for done, item in enumerate(items, 1):
        yield item
        now = monotonic()
        if done < total and (done == 1 or now - marks[-1][0] >= SECONDS_BETWEEN_REPORTS):
            if done == 1:
                # One document says little of the pace of many, and its wait holds the start-up.
                outlook = "time left not known yet"
                marks.clear()
            else:
                since, done_then = marks[0]
                left = _duration((total - done) * (now - since) / (done - done_then))
                outlook = f"about {left} left"
            progress(f"{done:,} of {total:,} documents, {_cost(dollars())}, {outlook}")
            marks.append((now, done))


def _cost(dollars: float | None) -> str:
    return "cost unknown" if dollars is None else f"${dollars:,.4f} so far"


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
