"""The `cluster` key of `schematize.yaml`."""

import importlib.util
import os
from urllib.parse import parse_qs, quote, urlsplit

from pydantic import ConfigDict, Field, ValidationInfo, field_validator

from schematize_dagster.errors import InputError
from schematize_dagster.llm.settings import variable_name
from schematize_dagster.records import Record, digest

_SCHEMES = {
    "postgres": ("postgresql", "postgres", "postgresql+psycopg2"),
    "redis": ("redis", "rediss"),
}
_EXAMPLES = {"postgres": "postgresql://user@host:5432/database", "redis": "redis://host:6379/0"}
_EXTRA_MODULES = ("dagster_celery", "dagster_postgres", "psycopg2", "redis")


class ClusterSettings(Record):
    model_config = ConfigDict(str_strip_whitespace=True, hide_input_in_errors=True)

    postgres: str
    postgres_password_env: str | None = None
    redis: str
    redis_password_env: str | None = None
    shard_documents: int = Field(default=200, ge=1)

    @field_validator("postgres", "redis")
    @classmethod
    def _is_an_address(cls, address: str, info: ValidationInfo) -> str:
        key = str(info.field_name)
        try:
            url = urlsplit(address)
            is_valid = url.scheme in _SCHEMES[key] and url.hostname and url.port != 0
        except ValueError:
            is_valid = False
        if not is_valid or (key == "postgres" and not url.path.strip("/")):
            raise ValueError(f"expected an address such as {_EXAMPLES[key]}")
        if url.password is not None or "password" in parse_qs(url.query):
            raise ValueError(
                "the address may hold no password. Put that in an environment variable, and name "
                f"the variable in `{key}_password_env`"
            )
        return address

    @field_validator("postgres_password_env", "redis_password_env")
    @classmethod
    def _names_a_variable(cls, value: str | None) -> str | None:
        return variable_name(value) if value else None

    @property
    def queue(self) -> str:
        """A database holds one study, so studies that share a Redis keep their runs apart."""
        return f"schematize-{digest(self.postgres)[:12]}"

    def postgres_url(self) -> str:
        """With its password: never write it down."""
        if not all(map(importlib.util.find_spec, _EXTRA_MODULES)):
            raise InputError(
                "The study has a `cluster`, which needs an optional extra. Install it with "
                "`pip install 'schematize-dagster[cluster]'`."
            )
        address = "postgresql+psycopg2://" + self.postgres.partition("://")[2]
        return _with_password(address, self.postgres_password_env, "postgres_password_env")

    def redis_url(self) -> str:
        """With its password: never write it down."""
        return _with_password(self.redis, self.redis_password_env, "redis_password_env")


def _with_password(address: str, variable: str | None, setting: str) -> str:
    if variable is None:
        return address
    if not (password := os.environ.get(variable, "").strip("\r\n")):
        raise InputError(
            f"The environment variable {variable} is not set. Set it to the password, or correct "
            f"`{setting}` in schematize.yaml."
        )
    url = urlsplit(address)
    user, _, host = url.netloc.rpartition("@")
    return url._replace(netloc=f"{user}:{quote(password, safe='')}@{host}").geturl()
