"""What a search found, and how far the test set bears it out."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import Literal, Self

from pydantic import ConfigDict, computed_field

from schematize_dagster.intervals import TAIL, Interval, bootstrap_interval
from schematize_dagster.records import FormatOne, Record
from schematize_dagster.schema.model import Schema
from schematize_dagster.tuning.task import Scored

Ending = Literal["perfect", "no_mistakes", "stalled", "max_calls", "no_room"]
Verdict = Literal["gain", "unproven", "no_gain", "unchanged", "untested"]

ENDINGS: dict[Ending, str] = {
    "perfect": "every validation document was read right",
    "no_mistakes": "the train documents showed no mistake to learn from",
    "stalled": "further rewrites did no better",
    "max_calls": "it reached its limit of calls",
    "no_room": "its limit of calls left no room to start",
}


class Metric(Record):
    before: float
    after: float


class Scores(Record):
    """The mean score on one set, under the old descriptions and the new."""

    before: float
    after: float
    documents: int
    improved: int
    worsened: int
    # Of the gain, paired by document. It means something on the test set alone.
    interval: Interval
    metrics: dict[str, Metric]

    @classmethod
    def of(cls, pairs: Sequence[tuple[Scored, Scored]]) -> Self:
        marks = [(old.marks, new.marks) for old, new in pairs]
        gains = [new.score - old.score for old, new in marks]
        metrics = {}
        for name in dict.fromkeys(name for old, _ in marks for name in old.metrics):
            both = [(o.metrics, n.metrics) for o, n in marks if name in {*o.metrics} & {*n.metrics}]
            if both:
                before, after = (
                    fmean(m[name].score for m in side) for side in zip(*both, strict=True)
                )
                metrics[name] = Metric(before=before, after=after)
        return cls(
            before=fmean(old.score for old, _ in marks),
            after=fmean(new.score for _, new in marks),
            documents=len(pairs),
            improved=sum(gain > 0 for gain in gains),
            worsened=sum(gain < 0 for gain in gains),
            interval=bootstrap_interval(gains),
            metrics=metrics,
        )

    @property
    def gain(self) -> float:
        return round(self.after - self.before, 9)

    @property
    def change(self) -> str:
        gain, low, high = (f"{100 * share:+.1f}" for share in (self.gain, *self.interval))
        return f"{gain} points, 95% interval {low} to {high}"

    @property
    def is_beyond_chance(self) -> bool:
        """The interval alone is too bold on a few documents, so a sign test must agree."""
        changed = self.improved + self.worsened
        as_lopsided = sum(math.comb(changed, worse) for worse in range(self.worsened + 1))
        return self.interval.low > 0 and as_lopsided / (1 << changed) < TAIL


class NewDescription(Record):
    field: str
    before: str
    after: str


class TuningResult(Record):
    # `verdict` is written out, and worked out again on reading.
    model_config = ConfigDict(extra="ignore")

    format: FormatOne = 1
    tuned_schema: Schema
    changes: tuple[NewDescription, ...] = ()
    # None for a set that was not scored.
    train: Scores | None = None
    validation: Scores | None = None
    test: Scores | None = None
    ending: Ending
    rewrites: int = 0
    calls: int = 0
    max_calls: int
    warnings: tuple[str, ...] = ()

    @property
    def scores(self) -> dict[str, Scores]:
        sets = {"train": self.train, "validation": self.validation, "test": self.test}
        return {name: scores for name, scores in sets.items() if scores}

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdict(self) -> Verdict:
        if not self.changes:
            return "unchanged"
        if self.test is None:
            return "untested"
        if self.test.gain <= 0:
            return "no_gain"
        return "gain" if self.test.is_beyond_chance else "unproven"

    @property
    def summary(self) -> str:
        """The verdict, in plain words."""
        if not self.changes:
            return "No gain: no better description was found, so the schema stays as it was."
        if (test := self.test) is None:
            return "Untested: with no test score, the gain on validation may be chance."
        figures = (
            f"on {test.documents} test documents that the search never saw, the score went from "
            f"{test.before:.1%} to {test.after:.1%} ({test.change}; {test.improved} read better, "
            f"{test.worsened} worse)."
        )
        if self.verdict == "no_gain":
            return f"No gain: {figures} Keep the old descriptions."
        if self.verdict == "unproven":
            return f"No proven gain: {figures} That may be chance; more documents would tell."
        return f"A gain: {figures}"

    @property
    def course(self) -> str:
        """How the search went, in plain words."""
        return (
            f"The search tried {self.rewrites} rewrite(s) and ended because {ENDINGS[self.ending]}."
            f" With the final scoring it took {self.calls} of at most {self.max_calls} calls."
        )
