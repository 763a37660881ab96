"""The task that is tuned: the extractor reads an example, and the scorers mark it."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from schematize_dagster.corpus.retriever import Document
from schematize_dagster.extraction.extractor import Extractor
from schematize_dagster.extraction.values import Reading
from schematize_dagster.llm.model import Model
from schematize_dagster.parallel import map_in_threads
from schematize_dagster.prompts.library import Prompts
from schematize_dagster.records import digest
from schematize_dagster.schema.model import Schema
from schematize_dagster.tuning.content import text_of
from schematize_dagster.tuning.fields import Descriptions, described
from schematize_dagster.tuning.outputs import as_output
from schematize_dagster.tuning.scoring import AnyContext, EvaluationContext, Marks, Scorers
from schematize_dagster.tuning.splits import AnyExample

# In the ledger, so that a search's readings do not pass for the cost of the table.
STAGE = "tune"


@dataclass(frozen=True, eq=False)
class Case:
    example: AnyExample
    document: Document

    @classmethod
    def of(cls, example: AnyExample) -> "Case":
        return cls(example, Document(str(example.id), text_of(example.inputs)))


@dataclass(frozen=True)
class Scored:
    document: Document
    context: AnyContext
    marks: Marks
    # Why the document could not be read.
    error: str | None


class _OwnValues:
    """Starts empty with each search. The study's store would hide requests from the count, and a
    replay would then take another path than the search that it resumes."""

    def __init__(self) -> None:
        self._scopes: dict[str, dict[str, Any]] = {}

    def get(self, scope: str) -> dict[str, Any]:
        return dict(self._scopes.get(scope, {}))

    def put(self, scope: str, items: Mapping[str, Any]) -> None:
        self._scopes.setdefault(scope, {}).update(items)


class Task:
    """Scores each case once for each set of descriptions, and asks only for changed fields."""

    def __init__(self, model: Model, prompts: Prompts, schema: Schema, scorers: Scorers) -> None:
        self.schema = schema
        # Requests so far, whether the model or the cache answered them.
        self.calls = 0
        self._scorers = scorers
        self._extractor = Extractor(model, prompts, _OwnValues(), stage=STAGE)
        self._scored: dict[tuple[str, Case], Scored] = {}

    def cost(self, descriptions: Descriptions, cases: Sequence[Case]) -> int:
        """How many requests `score` would make. Nothing is sent."""
        schema = described(self.schema, descriptions)
        documents = (case.document for case in self._unscored(descriptions, cases))
        return sum(1 for text in documents for _ in self._extractor.pending_calls(text, schema))

    def score(self, descriptions: Descriptions, cases: Sequence[Case]) -> list[Scored]:
        key, schema = digest(descriptions), described(self.schema, descriptions)
        unscored = self._unscored(descriptions, cases)
        self.calls += self.cost(descriptions, unscored)

        def read(case: Case) -> tuple[Reading, float]:
            started = time.monotonic()
            return self._extractor.read(case.document, schema), time.monotonic() - started

        readings = list(map_in_threads(read, unscored, self._extractor.model.limits.concurrency))
        for case, (reading, seconds) in zip(unscored, readings, strict=True):
            self._scored[key, case] = self._marked(case, reading, seconds)
        return [self._scored[key, case] for case in cases]

    def _unscored(self, descriptions: Descriptions, cases: Sequence[Case]) -> list[Case]:
        key = digest(descriptions)
        return [case for case in dict.fromkeys(cases) if (key, case) not in self._scored]

    def _marked(self, case: Case, reading: Reading, seconds: float) -> Scored:
        example = case.example
        context: AnyContext = EvaluationContext(
            name=example.name or example.id,
            inputs=example.inputs,
            output=as_output(reading, self.schema, example.expected_output),
            expected_output=example.expected_output,
            metadata=example.metadata,
            duration=seconds,
            reading=reading,
        )
        return Scored(case.document, context, self._scorers.mark(context), reading.error)
