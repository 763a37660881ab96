"""How slow work tells its caller what it is doing."""

import logging
import time
from collections.abc import Callable

Progress = Callable[[str], None]

CHECKPOINT_SECONDS = 5.0

# What a run reports goes to Dagster's log, and here for a command line to show.
PROGRESS_LOGGER = logging.getLogger("schematize.progress")
PROGRESS_LOGGER.setLevel(logging.INFO)
PROGRESS_LOGGER.propagate = False


def silent(message: str) -> None:
    """The default: report nothing."""


class Pace:
    """Tells long work when to save and report."""

    def __init__(self) -> None:
        self._last = time.monotonic()

    def is_due(self) -> bool:
        now = time.monotonic()
        if now - self._last < CHECKPOINT_SECONDS:
            return False
        self._last = now
        return True
