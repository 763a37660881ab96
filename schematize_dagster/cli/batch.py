"""One command's work on a study: its runs, and the failures that decide its exit status."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self, TypeVar

import typer

from schematize_dagster.cli.output import note
from schematize_dagster.errors import BudgetReached, InputError, SchematizeError, WaitingForAnswers
from schematize_dagster.progress import PROGRESS_LOGGER
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.folder import Study
from schematize_dagster.study.steps import Owner

if TYPE_CHECKING:
    import dagster as dg

    from schematize_dagster.automation.launching import Outcome

OwnerT = TypeVar("OwnerT", bound=Owner | None)

# Where cells end differently, the first of these decides the exit status.
_GRAVEST_FIRST = [
    error.exit_code for error in (InputError, BudgetReached, SchematizeError, WaitingForAnswers)
]
NAMED_OWNERS = 5


class Batch:
    """A context in which one failed cell does not stop the others. Each cause is told once, at
    the end. Dagster is loaded only if there is something to run."""

    def __init__(self, root: Path) -> None:
        self.study = Study(root)
        self._failures: dict[tuple[int, str], list[Owner | None]] = {}
        self._handler = _NoteHandler()

    def __enter__(self) -> Self:
        PROGRESS_LOGGER.addHandler(self._handler)
        return self

    def __exit__(
        self,
        error_type: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        PROGRESS_LOGGER.removeHandler(self._handler)
        for (_, message), owners in self._failures.items():
            note(f"{named_owners(owners)}{message}")
        if self._failures and error is None:
            raise typer.Exit(min((code for code, _ in self._failures), key=_GRAVEST_FIRST.index))

    def cells(
        self, problems: list[str] | None, backbones: list[str] | None, variants: list[str] | None
    ) -> list[Cell]:
        cells = self.study.cells(problems or (), backbones or (), variants or ())
        for fault in () if problems else self.study.misnamed_problems:
            self.fail(None, fault)
        if not cells:
            raise InputError(
                "The study has no problem yet. Write problems/NAME.yaml with a line "
                "`request: what you want to find out`, or add one in `schematize ui`."
            )
        return cells

    def reload(self) -> None:
        """Sees what this command has changed in the study's inputs."""
        self.study = Study(self.study.root)

    def fail(self, owner: Owner | None, error: SchematizeError) -> None:
        owners = self._failures.setdefault((error.exit_code, str(error)), [])
        if owner not in owners:
            owners.append(owner)

    def where(self, test: Callable[[OwnerT], object], owners: Iterable[OwnerT]) -> list[OwnerT]:
        """Those that pass the test. One whose inputs make the test raise has failed."""
        passed = []
        for owner in owners:
            try:
                if test(owner):
                    passed.append(owner)
            except SchematizeError as error:
                self.fail(owner, error)
        return passed

    def run(
        self, job: str, owners: Sequence[OwnerT], run_config: Mapping[str, Any] | None = None
    ) -> list[OwnerT]:
        """Runs the job once per owner ([None] if it has no partitions); returns who succeeded."""
        if not owners:
            return []
        failed = set()
        for outcome in self._launch(job, owners, run_config):
            if outcome.error:
                self.fail(outcome.owner, outcome.error)
                failed.add(outcome.owner)
        return [owner for owner in owners if owner not in failed]

    def _launch(
        self, job: str, owners: Sequence[Owner | None], run_config: Mapping[str, Any] | None
    ) -> Iterable["Outcome"]:
        # Opened first: it says plainly if a cluster's extra packages are missing.
        instance = self._instance
        if self.study.settings.cluster:
            from schematize_dagster.cluster.submitting import run_on_cluster

            return run_on_cluster(self.study, instance, self._definitions, job, owners, run_config)
        from schematize_dagster.automation.launching import run_job

        definition = self._definitions.resolve_job_def(job)
        return run_job(self.study, instance, definition, owners, run_config)

    @cached_property
    def _definitions(self) -> "dg.Definitions":
        from schematize_dagster.definitions import build_definitions

        return build_definitions(self.study)

    @cached_property
    def _instance(self) -> "dg.DagsterInstance":
        from schematize_dagster.automation.instance import open_instance

        return open_instance(self.study)


class _NoteHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


def named_owners(owners: Iterable[Owner | None]) -> str:
    """The start of a message that concerns these cells or problems."""
    names = [str(owner) for owner in owners if owner]
    if len(names) > NAMED_OWNERS:
        names[NAMED_OWNERS:] = [f"and {len(names) - NAMED_OWNERS} more"]
    return f"{', '.join(names)}: " if names else ""
