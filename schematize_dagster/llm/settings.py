"""A backbone: one configured model."""

from pydantic import Field

from schematize_dagster.records import Record


class BackboneSettings(Record):
    model: str = Field(min_length=1)
    api_base: str | None = None
    api_key_env: str | None = None
    context_tokens: int | None = Field(default=None, ge=1024)
    max_concurrency: int = Field(default=8, ge=1, le=256)
    timeout_s: float = Field(default=600, gt=0)

    @property
    def is_embedded(self) -> bool:
        return self.model.partition("/")[0] == "embedded"

    @property
    def provider(self) -> str:
        """What limits on concurrent runs go by."""
        return self.model.partition("/")[0]
