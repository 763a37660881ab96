"""`coverage.json` and `agreement.json`."""

from schematize_dagster.evaluation.coverage import Agreement, Score
from schematize_dagster.llm.totals import Totals
from schematize_dagster.records import FormatOne, Record

SMALL_JUDGE = "a small model's opinion"


class JudgeInfo(Record):
    model: str
    votes: int
    is_small: bool

    def __str__(self) -> str:
        votes = f", {self.votes} votes" if self.votes > 1 else ""
        return f"{self.model}{votes}" + (f" ({SMALL_JUDGE})" if self.is_small else "")


class Cost(Record):
    """What the work would cost on its own: a cached reply counts at what it first cost."""

    calls: int
    input_tokens: int
    output_tokens: int
    # None where the model has no known price.
    dollars: float | None

    @classmethod
    def of(cls, totals: Totals) -> "Cost":
        return cls(**{name: getattr(totals, name) for name in cls.model_fields})


class RoundScore(Score):
    # `draft`, `cbr_1`, `dgr_2` and so on.
    round: str


class Judged(Record):
    format: FormatOne = 1
    # A hash of what was judged, and by whom. The result is current while it matches.
    fingerprint: str
    judge: JudgeInfo


class CoverageResult(Score, Judged):
    # None where the ledger no longer holds the calls.
    generating_cost: Cost | None
    judging_cost: Cost | None
    rounds: tuple[RoundScore, ...] = ()

    @property
    def dollars(self) -> float | None:
        """What the schema cost to generate, where that is known."""
        return self.generating_cost.dollars if self.generating_cost else None


class AgreementResult(Agreement, Judged):
    pass
