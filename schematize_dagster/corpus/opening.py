"""From a corpus's settings to its retriever."""

from pathlib import Path

from schematize_dagster.corpus.retriever import Retriever
from schematize_dagster.corpus.settings import CorpusSettings
from schematize_dagster.corpus.sources import file_sources, files_fingerprint, list_files, locate
from schematize_dagster.progress import Progress, silent
from schematize_dagster.records import digest


def open_corpus(
    settings: CorpusSettings, root: Path, index_root: Path, progress: Progress = silent
) -> Retriever:
    """`root` is the study folder. Any number of corpora may share `index_root`."""
    from schematize_dagster.corpus.local import LocalRetriever

    sources = file_sources(locate(settings.path or "", root), settings)
    return LocalRetriever(sources, settings, index_root, progress)


def corpus_fingerprint(settings: CorpusSettings, root: Path) -> str:
    """Changes when the settings or the local files do. A server's contents can't be seen."""
    files = list_files(locate(settings.path, root)) if settings.path else {}
    return digest(settings.model_dump(exclude_defaults=True), files_fingerprint(files))
