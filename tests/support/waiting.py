"""Waiting for what another thread or process does."""

import time

PATIENCE_S = 240


def eventually(condition, patience_s=PATIENCE_S, every_s=0.5):
    """The condition's first true value."""
    deadline = time.monotonic() + patience_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(every_s)
    return value
