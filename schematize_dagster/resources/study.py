"""The study folder as a resource, and as the base of the others."""

import logging
from functools import lru_cache

import dagster as dg
from pydantic import Field, PrivateAttr

from schematize_dagster.progress import PROGRESS_LOGGER
from schematize_dagster.study.folder import Study


class StudyResource(dg.ConfigurableResource):  # type: ignore[type-arg]
    """The study folder: settings, problems and results."""

    study: str = Field(default=".", description="The folder that holds schematize.yaml.")

    _run_id: str = PrivateAttr(default="")
    _log: logging.Logger | None = PrivateAttr(default=None)

    def setup_for_execution(self, context: dg.InitResourceContext) -> None:
        self._run_id = context.run.run_id if context.run else ""
        self._log = context.log

    def open(self) -> Study:
        return open_study(self.study, self._run_id)

    def progress(self, message: str) -> None:
        if self._log:
            self._log.info(message)
        PROGRESS_LOGGER.info(message)


def open_study(root: str, run_id: str) -> Study:
    """The folder as the run first saw it, so that its results and their stamps agree."""
    return _seen_by_run(root, run_id) if run_id else Study(root)


@lru_cache(maxsize=128)
def _seen_by_run(root: str, run_id: str) -> Study:
    return Study(root)
