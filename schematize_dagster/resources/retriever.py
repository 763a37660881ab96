"""The study's corpora, as a resource."""

from collections.abc import Sequence

import dagster as dg
from pydantic import PrivateAttr

from schematize_dagster.corpus.retriever import Retriever, Skipped
from schematize_dagster.resources.study import StudyResource
from schematize_dagster.study.services import open_retriever

SKIPPED_SHOWN = 10


class RetrieverResource(StudyResource):
    """The study's corpora. Each is opened on first use, and closed when the run ends."""

    _opened: dict[str | None, Retriever] = PrivateAttr(default_factory=dict)

    def for_problem(self, problem: str) -> Retriever:
        study = self.open()
        corpus = study.problem(problem).corpus
        if corpus not in self._opened:
            self._opened[corpus] = open_retriever(study, corpus, self.progress)
            self._report(self._opened[corpus].skipped)
        return self._opened[corpus]

    def _report(self, skipped: Sequence[Skipped]) -> None:
        for entry in skipped[:SKIPPED_SHOWN]:
            self.progress(f"Skipped {entry}")
        if len(skipped) > SKIPPED_SHOWN:
            self.progress(f"{len(skipped)} were skipped in all; `schematize search` names each.")

    def teardown_after_execution(self, context: dg.InitResourceContext) -> None:
        while self._opened:
            self._opened.popitem()[1].close()
