"""The corpora of an archive. A local one is held whole, a remote one as far as it was used."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain

from schematize_dagster.archiving.belongings import all_cells
from schematize_dagster.archiving.freezing import MAX_METADATA_CHARACTERS, Freezer, copy_originals
from schematize_dagster.archiving.manifest import CORPUS_FOLDER, ORIGINALS_FOLDER, ArchivedCorpus
from schematize_dagster.archiving.staging import Stage
from schematize_dagster.corpus.frozen import SUFFIX, Heading, Recorder, frozen_file, write_frozen
from schematize_dagster.corpus.retriever import Retriever
from schematize_dagster.corpus.sources import locate
from schematize_dagster.errors import InputError
from schematize_dagster.exports.evidence import own_readings, shown_readings
from schematize_dagster.exports.summary import TableSummary
from schematize_dagster.extraction.selection import GoneDocument, fetch
from schematize_dagster.method.brief import Brief
from schematize_dagster.method.sampling import candidates_for
from schematize_dagster.method.schematiq import DOCUMENTS_PER_BATCH, MAX_BATCHES
from schematize_dagster.results.stamps import TABLE
from schematize_dagster.results.store import Results
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.folder import Study
from schematize_dagster.study.gold import load_coding
from schematize_dagster.study.input_files import input_files
from schematize_dagster.study.samples import load_sample
from schematize_dagster.study.services import lacks_text
from schematize_dagster.workflows.assignment import choose_documents
from schematize_dagster.workflows.work import Work

_SOURCES = {"path", "dataset", "weaviate", "retriever"}


@dataclass
class Frozen:
    corpora: dict[str, ArchivedCorpus] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    quotes: dict[str, int] = field(default_factory=dict)
    has_changed_metadata: bool = False


def freeze_corpora(work: Work, stage: Stage, tables: Sequence[Cell], with_text: bool) -> Frozen:
    """Only those that a result was made from."""
    study, frozen, freezer = work.study, Frozen(), Freezer(stage.scrubber, with_text)
    if lacks_text(study):
        raise InputError("This study is from an archive without text. Pass on that archive itself.")
    started = {result.owner for result in stage.results}
    for name, settings in study.settings.corpora.items():
        cells = [
            cell
            for cell in all_cells(study)
            if {cell, cell.problem} & started
            and study.corpus(study.problem(cell.problem).corpus) is settings
        ]
        path = stage.root / CORPUS_FOLDER / f"{name}{SUFFIX}"
        if not cells:
            write_frozen(path, Heading(), ())
            frozen.notes.append(
                f"The corpus `{name}` is left empty, since no result is made from it."
            )
            continue
        corpus, read = work.retriever(cells[0].problem), _summaries(study, cells, tables)
        is_whole = not (settings.weaviate or settings.retriever)
        recorder, used = _used(study, corpus, cells, read)
        selections = {k: [n for n in ids if n in used] for k, ids in recorder.selections.items()}
        heading = Heading(
            has_text=with_text,
            searches=recorder.searches,
            selections={} if is_whole else selections,
        )
        fetched = corpus.documents() if is_whole else fetch(corpus, sorted(used))
        readings = chain.from_iterable(
            of(study.results_folder(cell), table.schema_used)
            for cell, table in read.items()
            for of in (own_readings, shown_readings)
        )
        documents = freezer.documents((d for d in fetched if type(d) is not GoneDocument), readings)
        count = write_frozen(path, heading, documents)
        copied = withheld = 0
        if with_text and settings.path:
            is_frozen = frozen_file(settings, study.root)
            location = locate(
                f"{ORIGINALS_FOLDER}/{name}" if is_frozen else settings.path, study.root
            )
            unread = {each.name for each in corpus.skipped}
            folder = stage.root / ORIGINALS_FOLDER / name
            copied, withheld = copy_originals(location, folder, unread, stage.scrubber)
        if withheld:
            frozen.notes.append(
                f"{withheld:,} file(s) of the corpus `{name}` are not in {ORIGINALS_FOLDER}/, for "
                "a key or a path in them, or a name that not every system takes. Their text is "
                "held."
            )
        if not is_whole:
            frozen.notes.append(
                f"The corpus `{name}` is on a server, or behind the author's own code. The archive "
                f"holds only the {count:,} document(s) that the study used."
            )
        (source,) = settings.model_dump(include=_SOURCES, exclude_none=True)
        frozen.corpora[name] = ArchivedCorpus.model_validate(
            {"source": source, "documents": count, "is_whole": is_whole, "original_files": copied}
        )
    for file in () if with_text else input_files(study):
        if freezer.has_text_in(file):
            raise InputError(
                f"{file.relative_to(study.root).as_posix()} holds a document's text in a cell. "
                "Take that column out, to make an archive without text."
            )
    if changed := ", ".join(f"`{key}`" for key in sorted(freezer.changed_columns)):
        long = "" if with_text else f", and cells of over {MAX_METADATA_CHARACTERS} characters"
        frozen.notes.append(f"Paths and keys{long} are taken out of the metadata: {changed}.")
    frozen.has_changed_metadata = bool(changed)
    frozen.quotes = {
        "in_tables": freezer.quotes,
        "characters": freezer.quoted_characters,
        "corpus_characters": freezer.characters,
    }
    return frozen


def _summaries(
    study: Study, cells: Sequence[Cell], tables: Sequence[Cell]
) -> dict[Cell, TableSummary]:
    return {
        cell: Results(study).load(cell, TABLE, TableSummary) for cell in cells if cell in tables
    }


def _used(
    study: Study, corpus: Retriever, cells: Sequence[Cell], tables: dict[Cell, TableSummary]
) -> tuple[Recorder, set[str]]:
    """Asks the corpus what the study has asked it. Also gives the documents that took part."""
    recorder, results, used = Recorder(corpus), Results(study), set()
    for cell in cells:
        problem, method = study.problem(cell.problem), study.method(cell)
        with suppress(InputError):
            if brief := results.if_fresh(cell, "research_brief", Brief):
                if method.uses_dgr:
                    candidates_for(method, brief, recorder, problem.filters)
                if method.drafter == "schematiq":
                    top = DOCUMENTS_PER_BATCH * MAX_BATCHES
                    recorder.search(brief.exchange.as_text(), top, problem.filters)
        if table := tables.get(cell):
            used.update(choose_documents(study, cell, recorder, table.origin.settings))
            ids = corpus.ids()
            coding = load_coding(study, cell.problem, table.schema_used, ids)
            used.update(*coding.coders.values(), coding.gold.rows if coding.gold else ())
            if sample := load_sample(study, cell.problem, ids):
                used.update(
                    sample.rows, choose_documents(study, cell, recorder, problem.extraction)
                )
    used.update(name for hits in recorder.searches.values() for name, _ in hits)
    return recorder, used
