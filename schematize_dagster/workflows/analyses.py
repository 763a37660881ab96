"""A problem's list of analyses: what can be asked, and saving a change to it."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from schematize_dagster.errors import InputError, Overtaken
from schematize_dagster.exports.summary import TableSummary
from schematize_dagster.findings.columns import MetadataTypes, sources_of
from schematize_dagster.findings.menus import Menus, menus_of
from schematize_dagster.findings.proposals import CorpusColumns, free_name, is_same_question
from schematize_dagster.findings.proposing import in_words, slug
from schematize_dagster.findings.specification import MAX_CATEGORIES, Analysis
from schematize_dagster.records import digest
from schematize_dagster.results.stamps import TABLE
from schematize_dagster.results.store import Results
from schematize_dagster.schema.model import Schema
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.editing import add_analyses, editing, replace_analysis
from schematize_dagster.study.folder import Study
from schematize_dagster.workflows.current_codebook import current_codebook
from schematize_dagster.workflows.proposals import accept_proposals, open_proposals


@dataclass
class Askable:
    """The cell's fields as they are now, and the metadata as its table has it."""

    study: Study
    cell: Cell

    @cached_property
    def schema(self) -> Schema:
        """Without fields where there is no codebook yet."""
        book = current_codebook(self.study, self.cell)
        return book.schema if book else Schema(fields=())

    @cached_property
    def table(self) -> TableSummary | None:
        # Only now, as it loads pandas.
        from schematize_dagster.findings.tabulating import ANALYSIS_FILE

        has_metadata = (self.study.results_folder(self.cell) / ANALYSIS_FILE).is_file()
        return Results(self.study).find(self.cell, TABLE, TableSummary) if has_metadata else None

    @cached_property
    def metadata(self) -> MetadataTypes:
        from schematize_dagster.findings.tabulating import metadata_types

        if self.table:
            return metadata_types(self.study.results_folder(self.cell), self.table.schema_used)
        # Only reading every document would tell, so the saved analyses are taken at their word.
        saved = self.study.problem(self.cell.problem).analyses
        names = (name.partition("=")[0].strip() for each in saved for name in each.columns)
        return dict.fromkeys(names, "float")

    def menus(self) -> Menus:
        from schematize_dagster.findings.tabulating import metadata_values

        if not self.table:
            return menus_of(self.schema, {}, {}, 0)
        folder = self.study.results_folder(self.cell)
        values = metadata_values(folder, self.metadata, MAX_CATEGORIES + 1)
        return menus_of(self.schema, self.metadata, values, self.table.rows)

    def in_words(self, analysis: Analysis) -> str:
        """What it estimates, or why it can't."""
        try:
            sources = sources_of(analysis, self.schema, self.metadata)
        except InputError as fault:
            return f"It can't be worked out. {fault}"
        return in_words(analysis, sources, self.metadata)


def version_of(analysis: Analysis) -> str:
    return digest(analysis)[:12]


def usual_name(analysis: Analysis) -> str:
    link = "by" if analysis.by else "with" if analysis.predictors else ""
    words = (analysis.outcome, *map(str, analysis.wanted), link, *analysis.columns[1:])
    return slug(" ".join(words)) or "analysis"


def save_analysis(study: Study, cell: Cell, new: Analysis, *, is_named: bool, seen: str) -> str:
    """In place of the one whose version was `seen`, or else at the end. Gives its name."""
    with editing(study.root):
        study = Study(study.root)
        old, askable = _seen(study, cell, seen) if seen else None, Askable(study, cell)
        sources_of(new, askable.schema, askable.metadata)
        others = [each for each in study.problem(cell.problem).analyses if each != old]
        corpus = CorpusColumns(types=dict(askable.metadata))
        for other in others:
            if is_same_question(other, new, askable.schema, corpus):
                raise InputError(f"The analysis `{other.name}` already asks that.")
            if is_named and other.name.casefold() == new.name.casefold():
                raise InputError(f"Another analysis is named `{other.name}`.")
        if not is_named:
            new = new.model_copy(update={"name": free_name(usual_name(new), others)})
        if old:
            replace_analysis(study.problem_paths[cell.problem], old, new)
        else:
            add_analyses(study.problem_paths[cell.problem], [new])
    return new.name


def remove_analysis(study: Study, cell: Cell, seen: str) -> str:
    """The one whose version was `seen`. Gives its name."""
    with editing(study.root):
        old = _seen(Study(study.root), cell, seen)
        replace_analysis(study.problem_paths[cell.problem], old, None)
    return old.name


def accept_seen(study: Study, cell: Cell, seen: Collection[str]) -> list[Analysis]:
    """Takes proposals by their versions, since a newer list may use a name for another."""
    with editing(study.root):
        study = Study(study.root)
        offered = (each.analysis for each in open_proposals(study, cell).proposals)
        names = [analysis.name for analysis in offered if version_of(analysis) in seen]
        if len(names) < len(set(seen)):
            raise Overtaken("The proposals have changed since you saw them, so none was added.")
        return accept_proposals(study, cell, names)


def _seen(study: Study, cell: Cell, seen: str) -> Analysis:
    for analysis in study.problem(cell.problem).analyses:
        if version_of(analysis) == seen:
            return analysis
    raise Overtaken("The analysis has been changed or removed since you saw it.")
