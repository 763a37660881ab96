"""Tuning a schema's descriptions against the caller's own examples."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, get_args

from schematize_dagster.api.models import open_llm, plain_errors
from schematize_dagster.errors import InputError
from schematize_dagster.files.yaml_records import unknown_name
from schematize_dagster.progress import Progress, silent
from schematize_dagster.prompts.library import DomainName, Prompts
from schematize_dagster.schema.loading import load_schema, parse_schema
from schematize_dagster.schema.model import Schema
from schematize_dagster.tuning.accuracy import model_field_accuracy
from schematize_dagster.tuning.examples import Example, InputsT, MetadataT, OutputT
from schematize_dagster.tuning.results import TuningResult
from schematize_dagster.tuning.scoring import Scorer, Scorers
from schematize_dagster.tuning.settings import TuningSettings
from schematize_dagster.tuning.splits import DataSplit
from schematize_dagster.tuning.tuner import Models, tune_descriptions

_DEFAULTS = TuningSettings()


def tune_schema(
    schema: Schema | Mapping[str, Any] | Path | str,
    llm: Any,
    split: DataSplit[InputsT, OutputT, MetadataT] | None = None,
    *,
    train: Iterable[Example[InputsT, OutputT, MetadataT]] | None = None,
    validation: Iterable[Example[InputsT, OutputT, MetadataT]] | None = None,
    test: Iterable[Example[InputsT, OutputT, MetadataT]] | None = None,
    scorer: Scorer[InputsT, OutputT, MetadataT] = model_field_accuracy,
    evaluators: Sequence[Scorer[InputsT, OutputT, MetadataT]]
    | Mapping[str, Scorer[InputsT, OutputT, MetadataT]] = (),
    reflection_llm: Any = None,
    max_calls: int = _DEFAULTS.max_calls,
    minibatch: int = _DEFAULTS.minibatch,
    patience: int = _DEFAULTS.patience,
    seed: int = _DEFAULTS.seed,
    domain: DomainName = "law",
    cache_folder: Path | str | None = None,
    progress: Progress = silent,
) -> TuningResult:
    """Better descriptions for the schema's fields, and their scores before and after.

    Give a `split`, or `train` and `validation` and perhaps `test`. The search climbs `scorer`;
    `evaluators` are reported beside it. `llm` reads the documents, and rewrites the descriptions
    unless there is a `reflection_llm`. With a `cache_folder`, a killed search resumes.
    """
    with plain_errors():
        settings = TuningSettings(
            max_calls=max_calls, minibatch=minibatch, patience=patience, seed=seed
        )
    if domain not in get_args(DomainName):
        raise InputError(unknown_name("domain", domain, get_args(DomainName)))
    sets, given = _one_split(split, train, validation, test), _as_schema(schema)
    prompts, scorers = Prompts.load(None, domain), Scorers(scorer, evaluators)
    with ExitStack() as stack:
        reader = reflector = stack.enter_context(open_llm(llm, cache_folder=cache_folder))
        if reflection_llm is not None:
            reflector = stack.enter_context(open_llm(reflection_llm, cache_folder=cache_folder))
        models = Models(reader, reflector)
        return tune_descriptions(models, prompts, given, sets, settings, scorers, progress)


def _one_split(
    split: object,
    train: Iterable[Any] | None,
    validation: Iterable[Any] | None,
    test: Iterable[Any] | None,
) -> DataSplit[Any, Any, Any]:
    if split is None and train is not None and validation is not None:
        return DataSplit(tuple(train), tuple(validation), tuple(test or ()))
    if isinstance(split, DataSplit) and train is None and validation is None and test is None:
        return split
    raise InputError(
        "Give either a `split`, such as `DataSplit.partition(examples)`, or both `train` and "
        "`validation`."
    )


def _as_schema(schema: Schema | Mapping[str, Any] | Path | str) -> Schema:
    if isinstance(schema, Schema):
        return schema
    return load_schema(Path(schema)) if isinstance(schema, Path | str) else parse_schema(schema)
