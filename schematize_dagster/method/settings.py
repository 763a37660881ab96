"""The method's settings."""

from typing import Literal

from pydantic import Field, field_validator

from schematize_dagster.records import Record

MAX_ROUNDS = 20


class MethodSettings(Record):
    cbr_rounds: tuple[int, int] = (2, 3)
    dgr_rounds: tuple[int, int] = (2, 4)
    documents_per_round: int = Field(default=1, ge=1, le=20)
    max_fields: int = Field(default=80, ge=2, le=500)
    pdh: bool = True
    drafter: Literal["questions-first", "vanilla", "schematiq"] = "questions-first"
    repeat: int = Field(default=0, ge=0)

    @field_validator("cbr_rounds", "dgr_rounds", mode="before")
    @classmethod
    def _is_a_pair(cls, rounds: object) -> object:
        if not isinstance(rounds, list | tuple) or len(rounds) != 2:
            raise ValueError("write the minimum and the maximum, such as [2, 3]; [0, 0] is off")
        return rounds

    @field_validator("cbr_rounds", "dgr_rounds")
    @classmethod
    def _is_ordered(cls, rounds: tuple[int, int]) -> tuple[int, int]:
        if not 0 <= rounds[0] <= rounds[1] <= MAX_ROUNDS:
            raise ValueError(f"write [minimum, maximum], in that order, from 0 to {MAX_ROUNDS}")
        return rounds

    @property
    def uses_dgr(self) -> bool:
        return self.dgr_rounds[1] > 0

    @property
    def uses_corpus(self) -> bool:
        return self.uses_dgr or self.drafter == "schematiq"
