"""Packing a study into one file that others can check and go on with. No call is made."""

import json
import platform
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from importlib import metadata
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from schematize_dagster.archiving import manifest as layout
from schematize_dagster.archiving.belongings import StoredResult, all_cells, stored_results
from schematize_dagster.archiving.confining import belongs
from schematize_dagster.archiving.manifest import ArchivedTable, Manifest, Quotes, trace_file
from schematize_dagster.archiving.packing import files_in, pack
from schematize_dagster.archiving.readme import readme
from schematize_dagster.archiving.staging import Stage
from schematize_dagster.archiving.tracing import Trace, Tracer, quotes_in, source_of
from schematize_dagster.corpus.sources import locate
from schematize_dagster.errors import InputError
from schematize_dagster.exports.preview import PREVIEW_FILE, Preview
from schematize_dagster.exports.summary import TableSummary
from schematize_dagster.extraction.reading import DocumentOutcome
from schematize_dagster.extraction.units import units_of
from schematize_dagster.files.atomic import replacing, write_json, write_text
from schematize_dagster.llm.client import model_identity
from schematize_dagster.llm.moving import stored_replies
from schematize_dagster.progress import Progress, silent
from schematize_dagster.results.archived import ARCHIVE, ZIP_FILE, ArchiveSummary
from schematize_dagster.results.chosen_schema import uses_generated_schema
from schematize_dagster.results.saving import new_result, remove_result
from schematize_dagster.results.stamps import TABLE
from schematize_dagster.results.store import Results, file_hash, read_result
from schematize_dagster.settings import release
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.folder import Study
from schematize_dagster.study.services import call_store
from schematize_dagster.workflows.accuracy import ACCURACY, needs_scoring, score_table
from schematize_dagster.workflows.analyze import FINDINGS, build_findings
from schematize_dagster.workflows.archived_corpora import Frozen, freeze_corpora
from schematize_dagster.workflows.batches import batch_remark, open_batches
from schematize_dagster.workflows.correcting import lacks_only_corrections, recorrect_table
from schematize_dagster.workflows.methods import build_methods
from schematize_dagster.workflows.pages import renew_pages
from schematize_dagster.workflows.reliability import RELIABILITY, measure_reliability
from schematize_dagster.workflows.stored_table import (
    NotStored,
    recalled,
    recorded_outcomes,
    rewrite_table,
    stored_reader,
)
from schematize_dagster.workflows.verify import verify_archive
from schematize_dagster.workflows.work import Work, plain_work

DEFAULT_FILE = f"results/{ZIP_FILE}"
_COST_CALLS = (TABLE, "coverage_scores", "expert_agreement")
_SAMPLE = "sampled_documents"
# No other result is made from these. The first three show more of a text than its quotes.
_SHOW_TEXT = ("pilot_table", "review_list", "schema_fit")
_DISPENSABLE = (*_SHOW_TEXT, "proposed_analyses")


@dataclass(frozen=True)
class Archived:
    path: Path
    manifest: Manifest

    @property
    def notes(self) -> tuple[str, ...]:
        manifest = self.manifest
        untraced = [
            f"{cell}: for {table.untraced_rows:,} row(s), no stored reply was found to give all "
            "the values. `verify` takes those as they are stored, and says so."
            for cell, table in manifest.tables.items()
            if table.untraced_rows
        ]
        return tuple(filter(None, (*manifest.notes, *untraced, manifest.text_remark)))

    @property
    def lines(self) -> list[str]:
        size = self.path.stat().st_size / 1e6
        has_text = "The archive holds the documents' text. `--without-text` leaves it out."
        return [
            *self.notes,
            *([] if self.manifest.quotes else [has_text]),
            f"Wrote and verified {self.path} ({size:,.1f} MB).",
        ]


def archive_study(
    root: Path, output: Path | None = None, *, with_text: bool = True, tell: Progress = silent
) -> Archived:
    """The file takes its place only once it has been verified."""
    study = Study(root)
    target = _target(study, output)
    with plain_work(study, tell) as work:
        tables = _renew(work)
        # One that is written elsewhere is a copy to give away, and no result of the study.
        if target != (study.root / DEFAULT_FILE).resolve():
            return Archived(target, _write(work, tables, target, with_text))
        with new_result(study, None, ARCHIVE, tell) as result:
            made = Archived(target, _write(work, tables, result.folder / ZIP_FILE, with_text))
            result.save(ArchiveSummary(has_text=with_text, notes=made.notes))
    return made


def _write(work: Work, tables: Sequence[Cell], target: Path, with_text: bool) -> Manifest:
    scratch = work.study.state_folder
    with TemporaryDirectory(prefix=".archive-", dir=scratch) as folder:
        manifest = _stage(work, tables, Path(folder), with_text)
        with replacing(target) as partial:
            pack(Path(folder), list(filter(belongs, files_in(Path(folder)))), partial)
            work.progress("Verifying the archive")
            if faults := verify_archive(partial, scratch=scratch).faults:
                raise InputError(
                    f"No archive was made, since it would not verify. {faults[0]} Move that "
                    "result's file away, and run its command again."
                )
    return manifest


def _target(study: Study, output: Path | None) -> Path:
    target = (output or study.root / DEFAULT_FILE).expanduser().resolve()
    if target.suffix.lower() != ".zip" or target.is_dir():
        raise InputError(f"{target} can't be the archive. Name a file that ends in .zip.")
    for corpus in study.settings.corpora.values():
        is_read = corpus.path and target.is_relative_to(locate(corpus.path, study.root).resolve())
        if is_read and not target.is_relative_to(study.results_folder(None)):
            raise InputError(f"{target} would be read as part of the corpus. Name another place.")
    return target


def _renew(work: Work) -> list[Cell]:
    """Renews what costs no call, and raises for what would. Gives the cells that have a table."""
    study = work.study
    for cell in all_cells(study):
        if waiting := open_batches(study, cell):
            raise InputError(f"{cell}: {batch_remark(waiting)}")
        if lacks_only_corrections(Results(study), cell):
            recorrect_table(work, cell)
    stored = list(stored_results(study))
    if outdated := [r.remark for r in stored if r.standing.state == "stale" and _counts(study, r)]:
        raise InputError("\n".join(["An archive holds only up-to-date results.", *outdated]))
    made = [r for r in stored if r.standing.state != "missing"]
    if not any(result.name in (TABLE, "revised_schema") for result in made):
        raise InputError("There is nothing to archive yet. Run `schematize extract`.")
    tables = {r.owner: r for r in made if r.name == TABLE and isinstance(r.owner, Cell)}
    for cell, table in tables.items():
        if not _is_as_written_today(study, table):
            _rewrite_from_store(work, cell)
    for result in made:
        is_figures = result.name in (ACCURACY, RELIABILITY, FINDINGS)
        if is_figures and result.owner and not _is_as_written_today(study, result):
            _outdate(study, result)
    _renew_figures(work, list(tables))
    for cell in tables:
        build_methods(work, cell)
    renew_pages(study, all_cells(study), work.progress, leaderboard=True)
    return list(tables)


def _counts(study: Study, result: StoredResult) -> bool:
    if result.name == "revised_schema" and isinstance(result.owner, Cell):
        return uses_generated_schema(study, result.owner)
    return result.name in _COST_CALLS


def _is_as_written_today(study: Study, result: StoredResult) -> bool:
    folder, stamp = study.results_folder(result.owner), result.stamp
    files = stamp.files.items()
    is_intact = all((folder / n).is_file() and file_hash(folder / n) == was for n, was in files)
    return bool(is_intact and stamp.made_at and stamp.release == release())


def _outdate(study: Study, result: StoredResult) -> None:
    """Its files stay until they are replaced, so that an edited one is kept in earlier/."""
    stamp = result.stamp.model_copy(update={"inputs": {"the release": ""}})
    write_json(Results(study).stamp_path(result.owner, result.name), stamp)


def _rewrite_from_store(work: Work, cell: Cell) -> None:
    study = work.study
    schema = Results(study).load(cell, TABLE, TableSummary).schema_used
    reader = stored_reader(study, cell, schema)
    try:
        rewrite_table(work, cell, (recalled(reader, o) for o in recorded_outcomes(work, cell)))
    except NotStored as lack:
        raise _without_calls(cell, str(lack)) from None


def _without_calls(cell: Cell, lack: str) -> InputError:
    return InputError(
        f"{cell}: the table can't be archived, since {lack}. Make the archive where the table was "
        "made, or copy .schematize/ from there: git leaves it out. Failing that, run "
        "`schematize extract --refresh`, which pays for the calls."
    )


def _renew_figures(work: Work, tables: Sequence[Cell]) -> None:
    study = work.study
    for cell in tables:
        if needs_scoring(study, cell):
            score_table(work, cell)
        if study.problem(cell.problem).analyses:
            build_findings(work, cell)
    for problem in study.problem_paths:
        if Results(study).standing(problem, RELIABILITY).state == "stale":
            measure_reliability(work, problem)


def _stage(work: Work, tables: Sequence[Cell], root: Path, with_text: bool) -> Manifest:
    study, notes = work.study, []
    kept = []
    for result in stored_results(study):
        state, name = result.standing.state, result.name
        if state == "stale" and name in (*_DISPENSABLE, ACCURACY, FINDINGS, "methods"):
            notes.append(f"{result.remark} It is left out.")
        elif state != "missing" and (with_text or name not in _SHOW_TEXT):
            kept.append(result)
            is_told = name in (TABLE, "revised_schema", "tuned_schema") and state != "fresh"
            notes += [result.remark] if is_told else []
    stage = Stage(study, root, kept)
    work.progress("Copying the corpus and the replies")
    frozen = freeze_corpora(work, stage, tables, with_text)
    stage.copy_inputs()
    stage.copy_results()
    stage.copy_calls()
    with closing(call_store(Study(root))):
        traced = {str(cell): _trace(work, cell, root, with_text) for cell in tables}
        _settle(stage, tables, frozen, with_text)
        replies, quotes = _list_replies(Study(root))
    stage.write_settings(is_final=True)
    manifest = Manifest(
        made_at=datetime.now(UTC).replace(microsecond=0),
        versions=_versions(),
        quotes=None if with_text else Quotes(**frozen.quotes, in_replies=quotes),
        corpora=frozen.corpora,
        tables=traced,
        embedded={
            name: model_identity(study.backbone(name).model_copy(update={"options": {}}))
            for name, backbone in study.settings.backbones.items()
            if backbone.is_embedded
        },
        replies=replies,
        notes=(*notes, *frozen.notes),
    )
    manifest = Manifest.model_validate(stage.scrubber.clean(manifest.model_dump(mode="json")))
    write_json(root / layout.MANIFEST_FILE, manifest)
    write_text(root / layout.README_FILE, readme(Study(root), manifest))
    stage.require_private(list(filter(belongs, files_in(root))))
    return manifest


def _trace(work: Work, cell: Cell, root: Path, with_text: bool) -> ArchivedTable:
    study = work.study
    summary, untraced = Results(study).load(cell, TABLE, TableSummary), 0
    reader, units = stored_reader(study, cell, summary.schema_used), units_of(summary.schema_used)
    (path := root / trace_file(cell)).parent.mkdir(parents=True, exist_ok=True)
    tracer = Tracer(work.backbone(cell), study.prompts(cell.problem), units)
    with closing(tracer), path.open("w", encoding="utf-8", newline="") as file:
        for outcome in (each for each in recorded_outcomes(work, cell) if each.reading):
            document = outcome.document
            answers = reader.extractor.stored(scope := reader.extractor.scope(document), units)
            if outcome.status == "read" and document.text.strip() and len(answers) < len(units):
                raise _without_calls(cell, f"no value is stored for the document `{document.id}`")
            links = tuple(tracer.links(document, answers, source_of(document, answers, with_text)))
            untraced += sum(len(link.fields) for link in links) < len(answers)
            file.write(
                f"{Trace(document_id=document.id, scope=scope, links=links).model_dump_json()}\n"
            )
    return ArchivedTable(model=summary.origin.model, rows=summary.rows, untraced_rows=untraced)


def _settle(stage: Stage, tables: Sequence[Cell], frozen: Frozen, with_text: bool) -> None:
    """Makes the copy's results agree with all that has been moved or taken out."""
    staged = Study(stage.root)
    stage.restamp()
    with plain_work(staged, silent) as work:
        for cell in tables:
            folder = staged.results_folder(cell)
            if frozen.has_changed_metadata or any(
                map(stage.scrubber.is_in, folder.glob("*.parquet"))
            ):
                rewrite_table(
                    work, cell, _cleaned(recorded_outcomes(work, cell), stage.scrubber.clean)
                )
                stage.restamp()
                for name in (ACCURACY, FINDINGS):
                    remove_result(staged, cell, name)
                _renew_figures(work, [cell])
    for cell in () if with_text else all_cells(staged):
        _take_text_out(staged, cell)
    stage.restamp()
    for cell in all_cells(staged):
        Results(staged).path(cell, "report").unlink(missing_ok=True)
    renew_pages(staged, all_cells(staged), silent, leaderboard=True)


def _cleaned(
    outcomes: Iterator[DocumentOutcome], clean: Callable[..., str]
) -> Iterator[DocumentOutcome]:
    """The cause of a failure may name a file."""
    for outcome in outcomes:
        if reading := outcome.reading:
            values = tuple(v.model_copy(update={"note": clean(v.note)}) for v in reading.values)
            reading = reading.model_copy(update={"values": values})
        yield replace(outcome, reading=reading, reason=clean(outcome.reason))


def _take_text_out(staged: Study, cell: Cell) -> None:
    if (path := Results(staged).path(cell, _SAMPLE)).exists():
        step = json.loads(path.read_bytes())
        for document in step["value"]["documents"]:
            document["text"] = ""
        write_json(path, step)
    if preview := read_result(path := staged.results_folder(cell) / PREVIEW_FILE, Preview):
        rows = tuple(
            row.model_copy(update={"contexts": dict.fromkeys(row.contexts, ("", ""))})
            for row in preview.rows
        )
        write_json(path, Preview(rows=rows))


def _list_replies(staged: Study) -> tuple[int, int]:
    """For a reader without SQLite. Counts them, and their quotes."""
    replies = quotes = 0
    (path := staged.root / layout.REPLIES_FILE).parent.mkdir(exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        for row in stored_replies(call_store(staged)):
            file.write(f"{json.dumps(row, ensure_ascii=False)}\n")
            replies += 1
            with suppress(ValueError):
                quotes += sum(1 for _ in quotes_in(json.loads(row["reply"])))
    return replies, quotes


def _versions() -> dict[str, str]:
    versions = {"schematize-dagster": release(), "python": platform.python_version()}
    needed = chain(metadata.requires("schematize-dagster") or (), ["numpy", "scipy", "statsmodels"])
    for name in sorted(
        {re.split(r"[^\w.-]", line)[0] for line in needed if "extra ==" not in line}
    ):
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
