"""What the judge says of a question, and how several votes become one verdict."""

from collections.abc import Sequence
from statistics import median_low
from typing import Literal, get_args

from schematize_dagster.records import Record

Confidence = Literal["low", "medium", "high"]
CONFIDENCES: tuple[Confidence, ...] = get_args(Confidence)


class CoverageAssessment(Record):
    """The verdict on one question."""

    is_covered: bool
    confidence: Confidence
    question: str = ""
    # The schema's own fields that the judge named, and what it found lacking.
    fields: tuple[str, ...] = ()
    missing: str = ""
    votes: int = 1
    votes_covered: int = 0

    @property
    def is_disputed(self) -> bool:
        return 0 < self.votes_covered < self.votes


class SchemaEvaluation(Record):
    """Counts over a list of questions. The three confidence counts split the covered ones."""

    total_questions: int
    covered_questions: int
    high_confidence_coverage: int
    medium_confidence_coverage: int
    low_confidence_coverage: int

    @classmethod
    def of(cls, verdicts: Sequence[CoverageAssessment]) -> "SchemaEvaluation":
        covered = [verdict.confidence for verdict in verdicts if verdict.is_covered]
        return cls(
            total_questions=len(verdicts),
            covered_questions=len(covered),
            high_confidence_coverage=covered.count("high"),
            medium_confidence_coverage=covered.count("medium"),
            low_confidence_coverage=covered.count("low"),
        )


def majority(votes: Sequence[CoverageAssessment]) -> CoverageAssessment:
    """Covered where more than half of the votes say so, with the winners' median confidence."""
    votes_covered = sum(vote.is_covered for vote in votes)
    is_covered = 2 * votes_covered > len(votes)
    winners = [vote for vote in votes if vote.is_covered == is_covered]
    return CoverageAssessment(
        is_covered=is_covered,
        confidence=CONFIDENCES[median_low(CONFIDENCES.index(vote.confidence) for vote in winners)],
        question=votes[0].question,
        fields=tuple(dict.fromkeys(name for vote in winners for name in vote.fields)),
        missing=next((vote.missing for vote in winners if vote.missing), ""),
        votes=len(votes),
        votes_covered=votes_covered,
    )
