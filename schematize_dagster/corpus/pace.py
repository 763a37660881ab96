"""When long work should save and report."""

import time

CHECKPOINT_SECONDS = 5.0


class Pace:
    def __init__(self) -> None:
        self._last = time.monotonic()

    def is_due(self) -> bool:
        now = time.monotonic()
        if now - self._last < CHECKPOINT_SECONDS:
            return False
        self._last = now
        return True
