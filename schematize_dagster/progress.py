"""How slow work tells its caller what it is doing."""

from collections.abc import Callable

Progress = Callable[[str], None]


def silent(message: str) -> None:
    """The default: report nothing."""
