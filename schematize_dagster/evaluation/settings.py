"""The `evaluation:` key of schematize.yaml."""

from pydantic import Field

from schematize_dagster.records import Record


class EvaluationSettings(Record):
    # Independent verdicts on each question. More than half must say "covered".
    votes: int = Field(default=1, ge=1, le=15)
    # The most questions in one call. A call gets fewer where the judge's context demands it.
    questions_per_call: int = Field(default=20, ge=1, le=100)
