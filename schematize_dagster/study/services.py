"""The study's call store, models and corpora, opened for use."""

from functools import cache
from pathlib import Path

from schematize_dagster.corpus.opening import open_corpus
from schematize_dagster.corpus.retriever import Retriever
from schematize_dagster.llm.client import Client
from schematize_dagster.llm.store import CallStore
from schematize_dagster.progress import Progress, silent
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.folder import Study


def call_store(study: Study) -> CallStore:
    return _store_in(study.state_folder)


@cache
def _store_in(folder: Path) -> CallStore:
    return CallStore.in_folder(folder)


def open_model(
    study: Study,
    backbone: str,
    owner: Cell | str = "",
    *,
    repeat: int = 0,
    run_id: str = "",
    progress: Progress = silent,
) -> Client:
    """A backbone, with its calls booked to `owner`: a cell, or a problem's name."""
    return Client(
        study.backbone(backbone),
        call_store(study),
        cell=str(owner),
        run_id=run_id,
        repeat=repeat,
        budget_usd=study.settings.budget_usd,
        progress=progress,
    )


def open_retriever(study: Study, corpus: str | None, progress: Progress = silent) -> Retriever:
    return open_corpus(study.corpus(corpus), study.root, study.state_folder / "indexes", progress)
