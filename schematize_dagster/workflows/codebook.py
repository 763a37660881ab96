"""A problem's codebook: the one schema that every model reads, whatever else changes."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from schematize_dagster.errors import InputError
from schematize_dagster.files.atomic import write_text
from schematize_dagster.files.yaml_records import as_yaml
from schematize_dagster.progress import Progress
from schematize_dagster.results.chosen_schema import (
    SCHEMA_FILE,
    ChosenSchema,
    choose_schema,
    has_codebook,
    uses_generated_schema,
)
from schematize_dagster.results.replacing import EARLIER, new_earlier_folder
from schematize_dagster.schema.loading import load_schema
from schematize_dagster.schema.model import Schema
from schematize_dagster.schema.revisions import apply_revisions
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.editing import save_schema_file
from schematize_dagster.study.folder import Study
from schematize_dagster.study.revisions import changing_revisions, revisions_in
from schematize_dagster.workflows.current_codebook import require_seen

_HEADER = """\
# The codebook of `{problem}`, fixed from {source}.
# Later revisions are in revisions/{problem}.yaml, and apply on top of this file.
# `schematize codebook` writes the two together as a workbook.
"""


def one_schema(study: Study, cells: Sequence[Cell], schema_file: str | None = None) -> Cell:
    """The first of cells that must all use the same schema."""
    first, *others = cells
    is_generated = uses_generated_schema(study, first, schema_file)
    if other := next((c for c in others if is_generated or c.problem != first.problem), None):
        raise InputError(
            f"This is for one schema, and {len(cells)} cells match, such as {first} and {other}. "
            "Choose one with --problem and --backbone."
        )
    return first


def fix_codebook(
    study: Study,
    cell: Cell,
    schema_file: str | None,
    tell: Progress,
    *,
    is_cell_named: bool = False,
) -> Schema:
    """Takes `schema_file`, or else the schema in use, or else the named cell's generated one."""
    chosen = _to_fix(study, cell, schema_file, is_cell_named)
    save_codebook(study, cell, chosen.schema, chosen.source, tell)
    return chosen.schema


def save_codebook(
    study: Study, cell: Cell, schema: Schema, source: str, tell: Progress, seen: str = ""
) -> None:
    """`source` names the file that it is from, and `seen` the version of what it replaces."""
    path, revisions = study.codebook_path(cell.problem), study.revisions_path(cell.problem)
    with changing_revisions(study, cell.problem), changing_revisions(study, cell):
        require_seen(study, cell, seen, "fields")
        if replaced := [file for file in (path, revisions) if file.exists()]:
            earlier = new_earlier_folder(path.parent)
            for file in replaced:
                shutil.copy2(file, earlier / _kept_name(file))
            tell(f"The earlier codebook is in {earlier.relative_to(study.root).as_posix()}.")
        header = _HEADER.format(
            problem=cell.problem, source=Path(source).name.encode("unicode_escape").decode()
        )
        revisions.unlink(missing_ok=True)
        write_text(path, header + as_yaml(schema.model_dump(exclude_defaults=True) | {"format": 1}))
    save_schema_file(study.problem_paths[cell.problem], path.relative_to(study.root).as_posix())


def earlier_codebooks(study: Study, problem: str) -> dict[str, Path]:
    """Those that were replaced, latest first, by the name of the folder that keeps each."""
    path = study.codebook_path(problem)
    kept = path.parent.glob(f"{EARLIER}/*/{_kept_name(path)}")
    return {file.parent.name: file for file in sorted(kept, reverse=True)}


def earlier_codebook(study: Study, problem: str, kept: Path) -> Schema:
    revisions = revisions_in(kept.with_name(_kept_name(study.revisions_path(problem))))
    return apply_revisions(load_schema(kept), revisions).result


def _kept_name(file: Path) -> str:
    return f"{file.parent.name}-{file.name}"


def _to_fix(study: Study, cell: Cell, schema_file: str | None, is_cell_named: bool) -> ChosenSchema:
    if schema_file or not has_codebook(study, cell.problem):
        return choose_schema(study, cell, schema_file)
    generated = study.results_folder(cell) / SCHEMA_FILE
    if not (is_cell_named and generated.exists()):
        raise InputError(
            f"`{cell.problem}` has its codebook already. Change it with `schematize revise`. To "
            "replace it, name a file with --schema, or a generated schema with --backbone."
        )
    return choose_schema(study, cell, str(generated))
