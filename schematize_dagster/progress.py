"""How slow work tells its caller what it is doing."""

import logging
from collections.abc import Callable

Progress = Callable[[str], None]

# What a run reports goes to Dagster's log, and here for a command line to show.
PROGRESS_LOGGER = logging.getLogger("schematize.progress")
PROGRESS_LOGGER.setLevel(logging.INFO)
PROGRESS_LOGGER.propagate = False


def silent(message: str) -> None:
    """The default: report nothing."""
