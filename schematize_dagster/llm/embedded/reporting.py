"""Telling the user that slow work goes on, without flooding the terminal."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from schematize_dagster.progress import Progress

HEARTBEAT_S = 30.0


def in_fifths(progress: Progress, label: str) -> Callable[[float], None]:
    """Takes the share of the work that is done, and reports each fifth once."""
    reported = -1

    def report(share: float) -> None:
        nonlocal reported
        if (fifths := int(min(share, 1) * 5)) > reported:
            reported = fifths
            progress(f"{label}: {fifths / 5:.0%}")

    return report


@contextmanager
def heartbeat(progress: Progress, message: str) -> Iterator[None]:
    """Repeats `message`, with the time so far, for as long as the block runs."""
    started, finished = time.monotonic(), threading.Event()

    def beat() -> None:
        while not finished.wait(HEARTBEAT_S):
            progress(f"{message} ({time.monotonic() - started:.0f} s)")

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
