"""The jobs that try a study's models and read its corpora, ahead of any work."""

import dagster as dg
from pydantic import Field

from schematize_dagster.errors import SchematizeError
from schematize_dagster.resources.study import StudyResource
from schematize_dagster.runtime.queue import CALLS_NO_MODEL
from schematize_dagster.workflows import corpora
from schematize_dagster.workflows.check import check_study
from schematize_dagster.workflows.check_backbone import WAIT_S


class CheckChoice(dg.Config):
    backbones: list[str] = Field(default=[], description="Default: all.")
    with_corpora: bool = Field(default=True, description="Try the corpora and problems too.")
    wait: int = Field(default=WAIT_S, description="The seconds that a backbone is given.")


@dg.op
def try_study(context: dg.OpExecutionContext, config: CheckChoice, study: StudyResource) -> None:
    """Logs each outcome, and fails if any does."""
    failures = []
    for report in check_study(
        study.open(),
        config.backbones,
        with_corpora=config.with_corpora,
        wait_s=config.wait,
        progress=study.progress,
    ):
        for outcome in report.outcomes:
            context.log.info(f"{report.name}, {outcome.check} ({outcome.state}): {outcome.detail}")
            if outcome.state == "failed":
                failures.append(f"The {report.kind} `{report.name}`: {outcome.detail}")
    if failures:
        raise SchematizeError("\n".join(dict.fromkeys(failures)))


@dg.job(config={"ops": {"try_study": {"config": CheckChoice().model_dump()}}})
def check() -> None:
    """Tries each backbone with a few small calls, and each corpus."""
    try_study()


class CorpusChoice(dg.Config):
    names: list[str] = Field(default=[], description="Default: all.")


@dg.op
def index_corpora(
    context: dg.OpExecutionContext, config: CorpusChoice, study: StudyResource
) -> None:
    """Logs how many documents each has."""
    folder = study.open()
    for name in config.names or folder.settings.corpora:
        found = corpora.read_corpus(folder, name, study.progress)
        context.log.info(f"{name}: {found.documents:,} read, {len(found.skipped):,} skipped.")


@dg.job(config={"ops": {"index_corpora": {"config": {"names": []}}}}, tags=CALLS_NO_MODEL)
def read_corpus() -> None:
    """Reads the files of a corpus and builds its search index. Makes no call."""
    index_corpora()
