"""What calls have cost."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Totals:
    """`calls` counts attempts, so it includes the failed and the lost."""

    calls: int = 0
    failed: int = 0
    lost: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    known_dollars: float = 0.0
    unpriced_calls: int = 0
    # The most that calls which were never answered may have cost.
    unconfirmed_dollars: float = 0.0
    seconds: float = 0.0
    # Known to a client, and not to the ledger: a hit is no attempt.
    cache_hits: int = 0

    @property
    def dollars(self) -> float | None:
        """None where any call had no known price."""
        return None if self.unpriced_calls else self.known_dollars

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(**{name: value + vars(other)[name] for name, value in vars(self).items()})
