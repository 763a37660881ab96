"""What a scorer is given, and what it may return."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, Generic

from schematize_dagster.errors import InputError
from schematize_dagster.extraction.values import Reading
from schematize_dagster.tuning.examples import InputsT, MetadataT, OutputT

PERFECT = 1.0


@dataclass(frozen=True, kw_only=True)
class EvaluationContext(Generic[InputsT, OutputT, MetadataT]):
    """One example, and what was read out of it."""

    name: str | None = None
    inputs: InputsT
    # Of the same type as `expected_output`; a dict where there is none.
    output: OutputT
    expected_output: OutputT | None = None
    metadata: MetadataT | None = None
    # Seconds.
    duration: float = 0.0
    # Each value of the output, with its quote and status.
    reading: Reading | None = None


@dataclass(frozen=True)
class MetricResult:
    """Higher is better, and 1 is perfect. The reflecting model reads the other two."""

    score: float
    feedback: str | None = None
    side_info: Mapping[str, Any] = field(default_factory=dict)


Scorer = Callable[
    [EvaluationContext[InputsT, OutputT, MetadataT]],
    float | Mapping[str, float | MetricResult] | MetricResult,
]
AnyContext = EvaluationContext[Any, Any, Any]
AnyScorer = Scorer[Any, Any, Any]


@dataclass(frozen=True)
class Marks:
    # What the search climbs.
    score: float
    metrics: Mapping[str, MetricResult]


class Scorers:
    """The scorer, which decides, and further evaluators, which report and give feedback."""

    def __init__(
        self, scorer: AnyScorer, evaluators: Sequence[AnyScorer] | Mapping[str, AnyScorer] = ()
    ) -> None:
        further = (
            evaluators.items()
            if isinstance(evaluators, Mapping)
            else ((_name_of(evaluator), evaluator) for evaluator in evaluators)
        )
        self.scorer = scorer
        self._named = [(_name_of(scorer), scorer), *further]
        for name, given in self._named:
            if not callable(given):
                raise InputError(f"`{name}` is no scorer. Give a function of an EvaluationContext.")

    def mark(self, context: AnyContext) -> Marks:
        results = [_as_metrics(name, scorer(context)) for name, scorer in self._named]
        if not (own := results[0]):
            raise InputError(
                f"The scorer `{self._named[0][0]}` gave no metric. Return one or more."
            )
        score = own["score"].score if "score" in own else fmean(m.score for m in own.values())
        metrics: dict[str, MetricResult] = {}
        for position, result in enumerate(results):
            for name, metric in result.items():
                metrics[f"{name}_{position}" if name in metrics else name] = metric
        return Marks(score, metrics)


def _name_of(scorer: object) -> str:
    return str(getattr(scorer, "__name__", type(scorer).__name__)).strip("<>")


def _as_metrics(scorer: str, returned: object) -> dict[str, MetricResult]:
    named = returned if isinstance(returned, Mapping) else {scorer: returned}
    return {str(name): _as_result(scorer, value) for name, value in named.items()}


def _as_result(scorer: str, returned: Any) -> MetricResult:
    result = returned if isinstance(returned, MetricResult) else MetricResult(returned)
    if not hasattr(result.score, "__float__") or not math.isfinite(result.score):
        raise InputError(
            f"The scorer `{scorer}` returned {result.score!r:.60}. Return a finite number, a "
            "mapping of names to numbers, or a MetricResult."
        )
    return MetricResult(float(result.score), result.feedback, result.side_info)
