"""Reading several files of a result, which a run may replace at any moment."""

from collections.abc import Callable
from typing import TypeVar

from schematize_dagster.corpus.sources import stamp
from schematize_dagster.results.store import Results
from schematize_dagster.study.cells import Owner

ReadT = TypeVar("ReadT")


def read_steadily(results: Results, owner: Owner, name: str, read: Callable[[], ReadT]) -> ReadT:
    """Reads again if they were replaced meanwhile, so that all are of one version."""
    replacement, path = results.replacement(owner, name), results.path(owner, name)

    def has_changed(since: str) -> bool:
        replacement.settle()
        return stamp(path) != since

    while True:
        before = stamp(path)
        replacement.settle()
        try:
            found = read()
        except Exception:
            if not has_changed(before):
                raise
        else:
            if not has_changed(before):
                return found
