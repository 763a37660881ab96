"""A backbone: one configured model."""

import re
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, field_validator, model_validator

from schematize_dagster.llm.options import checked_options
from schematize_dagster.records import Record, added_later

_VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
# Some keys would pass for a name, but a name has no long run of mixed or random characters.
_KEY_LIKE = re.compile(r"^AIza|^AKIA|(?=[^_]*\d)[^_]{20,}|[^_]{32,}")
_KEY_IN_PATH = re.compile(r"/sk-[\w-]{8,}")


def variable_name(value: str) -> str:
    """Checks a setting that names an environment variable, without repeating a pasted secret."""
    name = value.strip()
    if not _VARIABLE_NAME.fullmatch(name) or _KEY_LIKE.search(name):
        raise ValueError(
            "give the name of an environment variable, such as MY_KEY, and put the secret itself "
            "in that variable"
        )
    return name


def holds_a_secret(address: str) -> bool:
    return "@" in address or "?" in address or bool(_KEY_IN_PATH.search(address))


class BackboneSettings(Record):
    model_config = ConfigDict(str_strip_whitespace=True, hide_input_in_errors=True)

    model: str = Field(min_length=1)
    api_base: str | None = None
    api_key_env: str | None = None
    context_tokens: int | None = Field(default=None, ge=1024)
    max_output_tokens: int | None = Field(default=None, ge=256)
    max_concurrency: int = Field(default=8, ge=1, le=256)
    timeout_s: float = Field(default=600, gt=0, le=86_400)
    input_usd_per_million: float | None = Field(default=None, ge=0)
    output_usd_per_million: float | None = Field(default=None, ge=0)
    base_model: str | None = added_later(None)
    options: dict[str, Any] = added_later({})
    requests_per_minute: Annotated[float, Field(gt=0)] | None = added_later(None)
    tokens_per_minute: Annotated[int, Field(ge=1024)] | None = added_later(None)

    def __hash__(self) -> int:
        return hash((self.model, self.api_base))

    @field_validator("options", mode="before")
    @classmethod
    def _holds_no_secret(cls, value: Any) -> Any:
        return checked_options(value)

    @field_validator("api_key_env")
    @classmethod
    def _names_a_variable(cls, value: str | None) -> str | None:
        return variable_name(value) if value else None

    @field_validator("api_base")
    @classmethod
    def _is_a_plain_url(cls, value: str | None) -> str | None:
        if not value:
            return None
        if holds_a_secret(value):
            raise ValueError(
                "the address may hold no key, password or `?` part. Put the key in an environment "
                "variable, and name that in `api_key_env`"
            )
        if not _is_http(value):
            raise ValueError("expected an address such as http://localhost:8000/v1")
        return value.rstrip("/").removesuffix("/chat/completions")

    @model_validator(mode="after")
    def _has_both_prices_or_none(self) -> Self:
        if (self.input_usd_per_million is None) != (self.output_usd_per_million is None):
            raise ValueError("give both `input_usd_per_million` and `output_usd_per_million`")
        return self

    def is_a(self, word: str) -> bool:
        """Whether the model's name, or that of the model behind a deployment, has this word."""
        return word in f"{self.model} {self.base_model or ''}".lower()

    @property
    def is_embedded(self) -> bool:
        return self.provider == "embedded"

    @property
    def is_ollama(self) -> bool:
        return self.provider in ("ollama", "ollama_chat")

    @property
    def provider(self) -> str:
        """What limits on concurrent runs go by."""
        return self.model.partition("/")[0]


def _is_http(address: str) -> bool:
    try:
        url = urlsplit(address)
        is_complete = bool(url.hostname) and url.port != 0
    except ValueError:
        return False
    return is_complete and url.scheme in ("http", "https") and not re.search(r"\s", address)
