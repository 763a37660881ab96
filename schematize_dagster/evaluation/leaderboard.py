"""All of a study's scores, and their means over its problems."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from schematize_dagster.evaluation.results import AgreementResult, CoverageResult


@dataclass(frozen=True)
class Entry:
    problem: str
    backbone: str
    variant: str
    status: str
    # Given only while it is current.
    result: CoverageResult | None = None

    @property
    def keys(self) -> dict[str, str]:
        return {"problem": self.problem, "backbone": self.backbone, "variant": self.variant}


@dataclass(frozen=True)
class Mean:
    """A coverage, which is never shown without the size of its schemas. None: missing."""

    coverage: float | None = None
    field_count: float | None = None

    @classmethod
    def of(cls, results: Sequence[CoverageResult]) -> "Mean":
        if not results:
            return cls()
        return cls(fmean(r.coverage for r in results), fmean(r.field_count for r in results))


@dataclass(frozen=True)
class Leaderboard:
    # Those that have experts' questions.
    problems: Sequence[str]
    backbones: Sequence[str]
    # The full method's cells, and those of the variants that have been started.
    entries: Sequence[Entry]
    agreements: Mapping[str, AgreementResult | None]

    @property
    def scored(self) -> list[tuple[Entry, CoverageResult]]:
        return [(entry, entry.result) for entry in self.entries if entry.result]

    def results(
        self, backbone: str, variant: str, problem: str | None = None
    ) -> list[CoverageResult]:
        """One for each problem, or none at all: means over different problems can't be compared."""
        problems = [problem] if problem else self.problems
        found = [self._results.get((name, backbone, variant)) for name in problems]
        return [result for result in found if result] if all(found) else []

    def mean(self, backbone: str, variant: str, problem: str | None = None) -> Mean:
        return Mean.of(self.results(backbone, variant, problem))

    def variants_of(self, backbone: str) -> list[str]:
        return list(dict.fromkeys(e.variant for e in self.entries if e.backbone == backbone))

    def by_round(self, backbone: str, variant: str) -> dict[str, float]:
        """Mean coverage after each round. A loop that has stopped keeps its last score."""
        results = self.results(backbone, variant)
        if not results or not all(result.rounds for result in results):
            return {}
        scores = [{score.round: score.coverage for score in result.rounds} for result in results]
        latest, means = [0.0] * len(scores), {}
        for name in sorted({name for score in scores for name in score}, key=round_order):
            latest = [score.get(name, last) for score, last in zip(scores, latest, strict=True)]
            means[name] = fmean(latest)
        return means

    @cached_property
    def _results(self) -> dict[tuple[str, str, str], CoverageResult]:
        return {(e.problem, e.backbone, e.variant): result for e, result in self.scored}


def round_order(name: str) -> tuple[int, int]:
    stage, _, number = name.partition("_")
    return ("draft", "cbr", "dgr").index(stage), int(number or 0)
