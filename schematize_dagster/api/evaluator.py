"""The evaluator, with the interface that the paper's tool documents."""

import asyncio
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from schematize_dagster.api.models import DEFAULT_RETRIES, open_llm, plain_errors
from schematize_dagster.errors import InputError
from schematize_dagster.evaluation.ballots import question_key
from schematize_dagster.evaluation.foreign_schemas import as_judged
from schematize_dagster.evaluation.judge import Judge
from schematize_dagster.evaluation.prompts import JudgePrompts
from schematize_dagster.evaluation.settings import EvaluationSettings
from schematize_dagster.evaluation.verdicts import CoverageAssessment, SchemaEvaluation
from schematize_dagster.schema.model import Schema

AnySchema = Schema | Mapping[str, Any]
_DEFAULTS = EvaluationSettings()


class SchemaEvaluator:
    """Asks a model which of a list of questions a schema can answer.

    `llm` is a LiteLLM model name, BackboneSettings, an LLMResource or a LangChain chat model.
    `evaluation_prompt` holds `{schema}` and `{questions}`; the default is the bundled one.
    The plain methods start no event loop, so they also work inside a running one.
    """

    def __init__(
        self,
        llm: Any,
        evaluation_prompt: str | None = None,
        max_retries: int = DEFAULT_RETRIES,
        *,
        votes: int = _DEFAULTS.votes,
        questions_per_call: int = _DEFAULTS.questions_per_call,
        cache_folder: Path | str | None = None,
    ) -> None:
        if max_retries < 0:
            raise InputError("`max_retries` can't be negative. 0 means one attempt.")
        own = {} if evaluation_prompt is None else {"schema_evaluator_prompt": evaluation_prompt}
        self.llm = llm
        self.max_retries = max_retries
        self._prompts = JudgePrompts.load().replace(own, source="`evaluation_prompt`")
        self._cache_folder = cache_folder
        with plain_errors():
            self._settings = EvaluationSettings(votes=votes, questions_per_call=questions_per_call)

    def evaluate_schema(self, schema: AnySchema, questions: Iterable[str]) -> SchemaEvaluation:
        """How many of the questions are covered, and how confidently."""
        return SchemaEvaluation.of(list(self.evaluate_all(questions, schema).values()))

    def evaluate_all(
        self, questions: Iterable[str], schema: AnySchema
    ) -> dict[str, CoverageAssessment]:
        """Each question's verdict, in order, under `question_1`, `question_2` and so on."""
        asked, judged = _as_list(questions), as_judged(schema)
        if not asked:
            return {}
        with open_llm(
            self.llm, role="judge", max_retries=self.max_retries, cache_folder=self._cache_folder
        ) as model:
            [verdicts] = Judge(model, self._prompts, self._settings).against_schema(judged, [asked])
        return {question_key(index): verdict for index, verdict in enumerate(verdicts)}

    async def aevaluate_schema(
        self, schema: AnySchema, questions: Iterable[str]
    ) -> SchemaEvaluation:
        return await asyncio.to_thread(self.evaluate_schema, schema, questions)

    async def aevaluate_all(
        self, questions: Iterable[str], schema: AnySchema
    ) -> dict[str, CoverageAssessment]:
        return await asyncio.to_thread(self.evaluate_all, questions, schema)


def _as_list(questions: Iterable[str]) -> list[str]:
    if isinstance(questions, str | Mapping) or not isinstance(questions, Iterable):
        raise InputError(
            f"`questions` must be a list of strings, not a {type(questions).__name__}."
        )
    asked = list(questions)
    for number, question in enumerate(asked, 1):
        if not isinstance(question, str) or not question.strip():
            raise InputError(f"Question {number} is blank, or is not a string. Leave it out.")
    return asked
