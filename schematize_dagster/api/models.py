"""From whatever a caller gives as `llm` to a model."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from pydantic import ValidationError

from schematize_dagster.errors import InputError
from schematize_dagster.files.yaml_records import explain
from schematize_dagster.llm.client import Client
from schematize_dagster.llm.langchain import LangChainModel
from schematize_dagster.llm.model import Model
from schematize_dagster.llm.settings import BackboneSettings
from schematize_dagster.llm.store import CallStore

DEFAULT_RETRIES = 3


@contextmanager
def open_llm(
    llm: Any,
    *,
    role: Literal["backbone", "judge"] = "backbone",
    max_retries: int = DEFAULT_RETRIES,
    cache_folder: Path | str | None = None,
    repeat: int = 0,
) -> Iterator[Model]:
    """Takes a LiteLLM name, BackboneSettings, an LLMResource, a LangChain chat model or a Model.

    A resource gives its study's judge or first backbone, with that study's cache and retries.
    Replies to a name or to settings are kept in `cache_folder`, or else only until the end.
    """
    if isinstance(llm, Model):
        yield llm
    elif isinstance(llm, str | BackboneSettings):
        with ExitStack() as stack:
            folder = Path(cache_folder or stack.enter_context(TemporaryDirectory())).expanduser()
            store = stack.enter_context(closing(CallStore.in_folder(folder)))
            yield Client(_as_settings(llm), store, repeat=repeat, max_attempts=max_retries + 1)
    elif hasattr(llm, "invoke") or hasattr(llm, "with_structured_output"):
        yield LangChainModel(llm, max_retries + 1)
    else:
        yield _from_resource(llm, role, repeat)


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turns Pydantic's complaint about an argument into ours."""
    try:
        yield
    except ValidationError as error:
        raise InputError(explain(error)) from None


def _as_settings(llm: str | BackboneSettings) -> BackboneSettings:
    with plain_errors():
        return BackboneSettings(model=llm) if isinstance(llm, str) else llm


def _from_resource(llm: object, role: str, repeat: int) -> Model:
    from schematize_dagster.resources.llm import LLMResource

    if not isinstance(llm, LLMResource):
        raise InputError(
            f"`llm` can't be a {type(llm).__name__}. Give a LiteLLM model name, BackboneSettings, "
            "an LLMResource or a LangChain chat model."
        )
    settings = llm.open().settings
    name = settings.judge_name if role == "judge" else next(iter(settings.backbones))
    return llm.model(name, repeat=repeat)
