"""The study's call store, models and corpora, opened for use."""

import threading
from functools import cache, partial
from pathlib import Path

from schematize_dagster.corpus.frozen import frozen_file, read_heading
from schematize_dagster.corpus.local import unchanged_document
from schematize_dagster.corpus.on_demand import OnDemandRetriever
from schematize_dagster.corpus.opening import open_corpus
from schematize_dagster.corpus.retriever import Document, Retriever
from schematize_dagster.errors import InputError
from schematize_dagster.llm.client import Client
from schematize_dagster.llm.moving import adopt_local_calls
from schematize_dagster.llm.store import CallStore
from schematize_dagster.progress import Progress, silent
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.folder import Study

_opening = threading.Lock()


def call_store(study: Study) -> CallStore:
    cluster = study.settings.cluster
    with _opening:
        return _store_in(study.state_folder, cluster.postgres_url() if cluster else None)


@cache
def _store_in(folder: Path, postgres_url: str | None) -> CallStore:
    if postgres_url is None:
        return CallStore.in_folder(folder)
    store = CallStore(postgres_url, folder)
    adopt_local_calls(folder, store)
    return store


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
    if lacks_text(study):
        raise InputError(
            "This study was archived without its documents' text, so no model can read them. "
            "Get the documents, and name them under `corpora` in schematize.yaml."
        )
    return Client(
        study.backbone(backbone),
        call_store(study),
        cell=str(owner),
        run_id=run_id,
        repeat=repeat,
        budget_usd=study.settings.budget_usd,
        progress=progress,
    )


def lacks_text(study: Study) -> bool:
    files = (frozen_file(corpus, study.root) for corpus in study.settings.corpora.values())
    return any(not read_heading(path).has_text for path in files if path)


def open_retriever(study: Study, corpus: str | None, progress: Progress = silent) -> Retriever:
    return open_corpus(study.corpus(corpus), study.root, _indexes(study), progress)


def open_on_demand(study: Study, corpus: str | None) -> Retriever:
    """For a page, which mostly wants one document of many thousands."""
    unchanged = partial(indexed_document, study, corpus)
    return OnDemandRetriever(unchanged, partial(open_retriever, study, corpus))


def indexed_document(study: Study, corpus: str | None, document_id: str) -> Document | None:
    """Checks its own file alone. None where only opening the corpus can tell."""
    if (path := study.corpus_files(corpus).get(document_id)) is None:
        return None
    return unchanged_document(study.corpus(corpus), _indexes(study), document_id, Path(path))


def _indexes(study: Study) -> Path:
    return study.state_folder / "indexes"
