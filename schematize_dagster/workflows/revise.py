"""Adding to a cell's revisions, and applying them all to the method's schema."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from schematize_dagster.errors import InputError, Overtaken
from schematize_dagster.files.atomic import write_json
from schematize_dagster.method import revising
from schematize_dagster.method.brief import Brief
from schematize_dagster.method.design import Design
from schematize_dagster.method.pdh import Exchange
from schematize_dagster.results.chosen_schema import SCHEMA_FILE, has_codebook, own_schema
from schematize_dagster.results.store import Results
from schematize_dagster.schema.loading import load_schema
from schematize_dagster.schema.model import Schema
from schematize_dagster.schema.revisions import Revised, Revision, apply_revisions
from schematize_dagster.study.cells import Cell, Owner
from schematize_dagster.study.folder import Study
from schematize_dagster.study.revisions import (
    changing_revisions,
    read_revisions,
    with_latest_undone,
    write_revisions,
)
from schematize_dagster.workflows.current_codebook import Part, require_seen
from schematize_dagster.workflows.pages import renew_pages, renew_report
from schematize_dagster.workflows.tune import adoption
from schematize_dagster.workflows.work import Work


@dataclass(frozen=True)
class Wish:
    """At most one new revision. `attributes` are those of the field to add or edit."""

    request: str = ""
    add: str = ""
    edit: str = ""
    remove: str = ""
    lock: Sequence[str] = ()
    unlock: Sequence[str] = ()
    undo: bool = False
    adopt_tuning: bool = False
    # An empty text takes the schema's instructions away.
    instructions: str | None = None
    attributes: dict[str, Any] = field(default_factory=dict)
    # The version of the codebook that the user had in view. Without one, nothing is compared.
    seen: str = ""

    def __post_init__(self) -> None:
        if len(self.asked) > 1:
            raise InputError(
                f"Ask for one change at a time, not {' and '.join(self.asked)} together."
            )
        if self.attributes and not (self.add or self.edit):
            raise InputError("Name the field that these attributes are for, with add or edit.")

    @property
    def asked(self) -> list[str]:
        given = (f for f in fields(self) if f.name not in ("attributes", "seen"))
        return [f.name for f in given if getattr(self, f.name) not in (f.default, [])]

    @property
    def rests_on(self) -> tuple[Part, str]:
        """The part of the codebook in which a newer change would be overwritten."""
        names = [name for name in (self.edit, self.remove, *self.lock, *self.unlock) if name]
        # A new field overwrites none, since a name that is taken is refused.
        if self.add or len(names) == 1:
            return "field", "".join(names)
        if self.instructions is not None:
            return "instructions", ""
        return "latest" if self.undo else "fields", ""


def revise_schema(work: Work, cell: Cell, wish: Wish) -> None:
    """An outdated schema may be revised, since revisions outlive it. It then stays outdated."""
    study, results, tell = work.study, Results(work.study), work.progress_of(cell)
    if not wish.asked:
        results.require_fresh(cell, "final_schema")
        if results.is_fresh(cell, "revised_schema"):
            return
    elif own := study.problem(cell.problem).schema_file:
        cure = (
            f"The table is read with {own}. To revise that, run `schematize codebook --fix` first."
        )
        if not results.path(cell, "final_schema").exists():
            raise InputError(cure)
        tell(f"warning: {cure}")

    def start() -> tuple[Schema, Brief]:
        design = results.load(cell, "final_schema", Design)
        return design.current, design.brief

    with _revising(work, cell, cell, wish, start) as revised:
        with work.new_result(cell, "revised_schema") as result:
            write_json(result.folder / SCHEMA_FILE, revised.result)
            result.save(revised)
        # Within the change, since a run that fails must leave no revision behind.
        renew_report(study, cell, tell)
    if wish.asked and (
        outdated := Results(study).standing(cell, "revised_schema").remark("schema")
    ):
        tell(f"warning: {outdated}")


def revise_codebook(work: Work, cell: Cell, wish: Wish) -> Revised:
    """The problem's codebook, for all its cells. A wish in words goes to this cell's model."""
    study, problem = work.study, work.study.problem(cell.problem)
    exchange = problem.exchange or Exchange(request=problem.request_text)
    brief = Brief(exchange=exchange, problem=exchange.as_text(), queries=())
    path = study.codebook_path(cell.problem)
    with _revising(work, cell, cell.problem, wish, lambda: (load_schema(path), brief)) as revised:
        cells = study.with_started_variants(study.cells([cell.problem]))
        renew_pages(study, cells, work.progress, leaderboard=False)
    return revised


def revisions_in_force(study: Study, cell: Cell) -> tuple[Revised, Path]:
    """Those that `revise` adds to, and the file of the schema that they apply to."""
    if has_codebook(study, cell.problem):
        return own_schema(study, cell), study.codebook_path(cell.problem)
    return Results(study).load(cell, "revised_schema", Revised), study.results_folder(
        cell
    ) / SCHEMA_FILE


@contextmanager
def _revising(
    work: Work, cell: Cell, owner: Owner, wish: Wish, start: Callable[[], tuple[Schema, Brief]]
) -> Iterator[Revised]:
    """Saves the wish among the owner's revisions, and takes it back if the work within fails."""
    study, tell = work.study, work.progress_of(owner)
    with changing_revisions(study, owner):
        require_seen(study, cell, wish.seen if wish.asked else "", *wish.rests_on)
        (base, brief), on_file = start(), read_revisions(study, owner)
        revisions, undone = list(on_file), None
        if wish.undo:
            revisions, undone = with_latest_undone(revisions)
        elif wish.asked:
            schema = apply_revisions(base, revisions).result
            revisions.append(_revision(work, cell, wish, schema, brief))
        # An editor takes no lock, and a model may be slow to answer.
        if not (is_overtaken := bool(wish.request) and _has_changed(study, owner, on_file)):
            if wish.asked:
                write_revisions(study, owner, revisions)
            yield (revised := apply_revisions(base, revisions))
    # Outside the change, whose failure would put the earlier file back.
    if is_overtaken:
        raise Overtaken(
            "The revisions' file was edited meanwhile, so nothing was saved. Ask again."
        )
    if undone:
        tell(f"undid: {undone.request}")
    for warning in revised.warnings:
        tell(f"warning: {warning}")


def _has_changed(study: Study, owner: Owner, revisions: tuple[Revision, ...]) -> bool:
    try:
        return read_revisions(study, owner) != revisions
    except InputError:
        return True


def _revision(work: Work, cell: Cell, wish: Wish, schema: Schema, brief: Brief) -> Revision:
    if wish.request:
        model, prompts = work.backbone(cell), work.study.prompts(cell.problem)
        return revising.revise_in_words(model, prompts, brief, schema, wish.request, work.progress)
    if wish.instructions is not None:
        return revising.set_instructions(schema, wish.instructions)
    if wish.adopt_tuning:
        return adoption(work.study, cell, schema)
    if wish.add:
        return revising.add_field(schema, wish.add, wish.attributes)
    if wish.edit:
        return revising.edit_field(schema, wish.edit, wish.attributes)
    if wish.remove:
        return revising.remove_field(schema, wish.remove)
    if wish.lock:
        return revising.lock_fields(schema, wish.lock)
    return revising.unlock_fields(schema, wish.unlock)
