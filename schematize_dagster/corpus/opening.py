"""From a corpus's settings to its retriever."""

import os
from collections.abc import Mapping
from pathlib import Path

from schematize_dagster.corpus.formats.printed import Circumstances
from schematize_dagster.corpus.frozen import FrozenRetriever, frozen_file, frozen_fingerprint
from schematize_dagster.corpus.hub_dataset import dataset_files, dataset_source
from schematize_dagster.corpus.local import LocalRetriever
from schematize_dagster.corpus.own_retriever import OwnRetriever, module_file
from schematize_dagster.corpus.retriever import Retriever
from schematize_dagster.corpus.settings import CorpusSettings
from schematize_dagster.corpus.sources import file_paths, file_sources, files_fingerprint, locate
from schematize_dagster.progress import Progress, silent
from schematize_dagster.records import digest


def open_corpus(
    settings: CorpusSettings, root: Path, index_root: Path, progress: Progress = silent
) -> Retriever:
    """`root` is the study folder. Any number of corpora may share `index_root`."""
    if settings.retriever:
        return OwnRetriever(settings, root)
    if settings.weaviate:
        from schematize_dagster.corpus.weaviate_retriever import WeaviateRetriever

        return WeaviateRetriever(settings, progress)
    if frozen := frozen_file(settings, root):
        return FrozenRetriever(frozen, settings, index_root, progress)
    if settings.path:
        given = Circumstances(
            encoding=settings.encoding,
            language=settings.language,
            cache=index_root / "pages",
            progress=progress,
        )
        sources = file_sources(locate(settings.path, root), settings, given)
    else:
        sources = [dataset_source(settings, root, progress)]
    return LocalRetriever(sources, settings, index_root, progress)


def corpus_fingerprint(
    settings: CorpusSettings, root: Path, listed: Mapping[str, str] | None = None
) -> str:
    """Changes when the settings or the local files do. What a server holds can't be seen.

    `listed` are the files under its `path`, where the caller has them already.
    """
    if frozen := frozen_file(settings, root):
        return frozen_fingerprint(frozen)
    server = os.environ.get("WV_URL") if settings.weaviate and not settings.url else None
    files = files_fingerprint(listed or _local_files(settings, root))
    return digest(settings.model_dump(exclude_defaults=True), server, files)


def _local_files(settings: CorpusSettings, root: Path) -> Mapping[str, Path | str]:
    if settings.path:
        return file_paths(locate(settings.path, root))
    if settings.dataset:
        return dataset_files(settings, root)
    module = module_file(settings.retriever, root) if settings.retriever else None
    return {module.name: module} if module else {}
