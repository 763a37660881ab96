"""Coverage as the paper defines it: each expert's share of covered questions, then their mean."""

from collections.abc import Mapping, Sequence
from statistics import fmean, stdev

from schematize_dagster.evaluation.judge import Judge
from schematize_dagster.evaluation.verdicts import CoverageAssessment
from schematize_dagster.intervals import Interval, stratified_bootstrap_interval, wilson_interval
from schematize_dagster.records import Record
from schematize_dagster.schema.model import Schema

# Each expert's questions, under their name. No list is empty.
QuestionsByExpert = Mapping[str, Sequence[str]]


class ExpertScore(Record):
    expert: str
    coverage: float
    covered: int
    total: int
    verdicts: tuple[CoverageAssessment, ...]

    @classmethod
    def of(cls, expert: str, verdicts: Sequence[CoverageAssessment]) -> "ExpertScore":
        covered, total = sum(verdict.is_covered for verdict in verdicts), len(verdicts)
        return cls(
            expert=expert,
            coverage=covered / total,
            covered=covered,
            total=total,
            verdicts=tuple(verdicts),
        )


class Score(Record):
    """One schema against one problem's experts."""

    coverage: float
    # 95%, from resampling each expert's questions. It leaves out the models' own noise.
    interval: Interval
    field_count: int
    # The share of questions on which the votes split. None with a single vote.
    disagreement: float | None
    experts: tuple[ExpertScore, ...]

    @property
    def uncovered(self) -> list[tuple[str, CoverageAssessment]]:
        """Each question that is not covered, after its expert's name."""
        return [
            (score.expert, verdict)
            for score in self.experts
            for verdict in score.verdicts
            if not verdict.is_covered
        ]


def score_schema(judge: Judge, schema: Schema, questions: QuestionsByExpert) -> Score:
    lists = judge.against_schema(schema, list(questions.values()))
    experts = tuple(map(ExpertScore.of, questions, lists))
    disputed = [verdict.is_disputed for verdicts in lists for verdict in verdicts]
    return Score(
        coverage=fmean(expert.coverage for expert in experts),
        interval=coverage_interval(experts),
        field_count=len(schema.fields),
        disagreement=fmean(disputed) if judge.settings.votes > 1 else None,
        experts=experts,
    )


def coverage_interval(experts: Sequence[ExpertScore]) -> Interval:
    covered, total = sum(one.covered for one in experts), sum(one.total for one in experts)
    if covered in (0, total):
        # Every resample would be the same, and the interval would claim certainty.
        return wilson_interval(covered, total)
    return stratified_bootstrap_interval(
        [[float(verdict.is_covered) for verdict in expert.verdicts] for expert in experts]
    )


class PairScore(ExpertScore):
    """How many of `expert`'s questions those of `covered_by` answer."""

    covered_by: str


class Agreement(Record):
    """Inter-expert coverage over all ordered pairs. A lone expert has no pair, and no figure."""

    coverage: float | None
    standard_deviation: float | None
    pairs: tuple[PairScore, ...]


def score_agreement(judge: Judge, questions: QuestionsByExpert) -> Agreement:
    pairs = []
    for covered_by, asked in questions.items():
        others = [expert for expert in questions if expert != covered_by]
        lists = judge.against_questions(asked, [questions[expert] for expert in others])
        for score in map(ExpertScore.of, others, lists):
            pairs.append(PairScore(**dict(score), covered_by=covered_by))
    shares = [pair.coverage for pair in pairs]
    return Agreement(
        coverage=fmean(shares) if pairs else None,
        standard_deviation=stdev(shares) if pairs else None,
        pairs=tuple(pairs),
    )
