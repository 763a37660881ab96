"""The whole method as one function, for other tools to embed."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from schematize_dagster.api.models import open_llm, plain_errors
from schematize_dagster.corpus.opening import open_corpus
from schematize_dagster.corpus.retriever import Filters, Retriever
from schematize_dagster.corpus.settings import CorpusSettings
from schematize_dagster.errors import InputError
from schematize_dagster.files.yaml_records import unknown_name
from schematize_dagster.llm.model import Model
from schematize_dagster.method.pdh import Exchange, Turn, ask_clarifying_questions
from schematize_dagster.method.pipeline import design_schema
from schematize_dagster.method.settings import MethodSettings
from schematize_dagster.progress import silent
from schematize_dagster.prompts.library import DomainName, Prompts
from schematize_dagster.schema.model import Schema
from schematize_dagster.study.problems import Problem

# Is given a clarifying question and its suggested answer. A blank result accepts the suggestion.
Answerer = Callable[[str, str], str]


def generate_schema(
    request: str,
    llm: Any,
    retriever: Retriever | Path | str | None = None,
    *,
    dialogue: Iterable[tuple[str, str]] | None = None,
    answer: Answerer | None = None,
    language: str | None = None,
    domain: DomainName = "law",
    filters: Filters | None = None,
    cache_folder: Path | str | None = None,
    **method: Any,
) -> Schema:
    """A schema for a research request.

    `retriever` may be the path of a corpus; without one, DGR is off. `dialogue` is a finished
    exchange of (question, answer) pairs. Without it the model asks, and `answer` replies or the
    suggestions stand. Other keywords are the keys of `method:` in schematize.yaml.
    """
    settings = _method_settings(method, has_corpus=retriever is not None)
    with plain_errors():
        turns = None if dialogue is None else tuple(Turn(question=q, answer=a) for q, a in dialogue)
        problem = Problem(request=request, language=language, domain=domain, dialogue=turns)
    prompts = Prompts.load(None, problem.domain, problem.prompt_language)
    with (
        _opened(retriever, cache_folder) as corpus,
        open_llm(llm, cache_folder=cache_folder, repeat=settings.repeat) as model,
    ):
        exchange = problem.exchange or Exchange(request=problem.request_text)
        if settings.pdh and dialogue is None:
            exchange = _interview(model, prompts, exchange.request, answer)
        design = design_schema(model, prompts, settings, exchange, lambda: corpus, filters)
    for warning in design.warnings:
        warnings.warn(warning, stacklevel=2)
    return design.current


def _method_settings(given: dict[str, Any], *, has_corpus: bool) -> MethodSettings:
    if unknown := sorted(given.keys() - MethodSettings.model_fields.keys()):
        raise InputError(unknown_name("argument", unknown[0], MethodSettings.model_fields))
    with plain_errors():
        settings = MethodSettings(**({} if has_corpus else {"dgr_rounds": (0, 0)}) | given)
    if settings.uses_corpus and not has_corpus:
        raise InputError("DGR and the ScheMatiQ drafter read documents. Give a `retriever`.")
    return settings


def _interview(model: Model, prompts: Prompts, request: str, answer: Answerer | None) -> Exchange:
    questionnaire = ask_clarifying_questions(model, prompts, request)
    asked = questionnaire.questions
    answers = [answer(one.question, one.suggested_answer) or "" for one in asked] if answer else []
    return questionnaire.answered(answers)


@contextmanager
def _opened(source: Retriever | Path | str | None, cache: Path | str | None) -> Iterator[Any]:
    """Opens a path as a corpus. The caller's own retriever stays theirs to close."""
    if not isinstance(source, Path | str):
        yield source
        return
    with TemporaryDirectory() as scratch:
        indexes = Path(cache or scratch).expanduser() / "indexes"
        settings = CorpusSettings(path=str(source))
        with closing(open_corpus(settings, Path.cwd(), indexes, silent)) as corpus:
            yield corpus
