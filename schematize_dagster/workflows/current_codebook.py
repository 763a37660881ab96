"""The codebook that a cell has now, of whatever kind, and the versions that guard a change."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from schematize_dagster.errors import InputError, Overtaken
from schematize_dagster.method.design import Design
from schematize_dagster.records import digest
from schematize_dagster.results.chosen_schema import (
    SCHEMA_FILE,
    has_codebook,
    schema_source,
    uses_generated_schema,
)
from schematize_dagster.results.store import Results, file_hash
from schematize_dagster.schema.loading import load_schema
from schematize_dagster.schema.model import Schema
from schematize_dagster.schema.revisions import AppliedRevision, Revised, Revision, apply_revisions
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.folder import Study
from schematize_dagster.study.revisions import read_revisions

# `edited` is a generated schema whose file a person has changed, which a revision would replace.
Kind = Literal["generated", "fixed", "own", "edited"]
# What a change rests on. `all` is for a Launchpad, which is filled in before the change is known.
Part = Literal["all", "fields", "field", "instructions", "latest"]


@dataclass(frozen=True)
class Step:
    applied: AppliedRevision
    before: Schema
    after: Schema


@dataclass(frozen=True)
class Codebook:
    kind: Kind
    # Its file, from the study folder.
    source: str
    base: Schema
    # Those that `revise` adds to. They count only where the codebook is editable.
    revisions: tuple[Revision, ...]

    @property
    def is_editable(self) -> bool:
        return self.kind in ("generated", "fixed")

    @cached_property
    def revised(self) -> Revised:
        return apply_revisions(self.base, self.revisions if self.is_editable else ())

    @property
    def schema(self) -> Schema:
        return self.revised.result

    def steps(self) -> Iterator[Step]:
        """Each revision in force, oldest first."""
        before = self.base
        for applied in self.revised.revisions:
            after = apply_revisions(before, [applied.revision]).result
            yield Step(applied, before, after)
            before = after

    def version(self, part: Part = "all", name: str = "") -> str:
        """Its first word keeps YAML from reading it as a number."""
        content: object
        if part == "field":
            content = self.schema.find(name)
        elif part == "instructions":
            content = self.schema.instructions
        elif part == "latest":
            content = self.revised.revisions[-1:]
        else:
            content = (self.schema, self.revisions if part == "all" else None)
        return f"{part}-{digest(self.is_editable, content)[:12]}"


def current_codebook(study: Study, cell: Cell) -> Codebook | None:
    """A generated one has the revisions on file, even if its result does not have them yet."""
    source = schema_source(study, cell)
    if has_codebook(study, cell.problem):
        revisions = read_revisions(study, cell.problem)
        return Codebook("fixed", source, load_schema(study.root / source), revisions)
    path, revisions = study.root / source, read_revisions(study, cell)
    if not uses_generated_schema(study, cell):
        return Codebook("own", source, load_schema(path), revisions)
    results = Results(study)
    design = results.find(cell, "final_schema", Design)
    stamp = results.stamp(cell, "revised_schema")
    written = stamp and stamp.files.get(SCHEMA_FILE)
    if path.is_file() and (design is None or (written and written != file_hash(path))):
        # A damaged file is no edit: the next run replaces it.
        with suppress(InputError):
            return Codebook("edited", source, load_schema(path), revisions)
    return Codebook("generated", source, design.current, revisions) if design else None


def version_of(codebook: Codebook | None, part: Part = "all", name: str = "") -> str:
    return codebook.version(part, name) if codebook else f"{part}-none"


def require_seen(study: Study, cell: Cell, seen: str, part: Part, name: str = "") -> None:
    """To be called under the lock. With nothing `seen`, any version will do."""
    if not seen:
        return
    # Read anew, since the problem may have been given another schema while this waited.
    now = current_codebook(Study(study.root), cell)
    if seen in (version_of(now), version_of(now, part, name)):
        return
    is_launchpad = seen.startswith("all-")
    what = f"The field `{name}`" if name and not is_launchpad else "The codebook"
    how = f", with `seen: {version_of(now)}` in the Launchpad" if is_launchpad else ""
    raise Overtaken(
        f"{what} has changed since you saw it, so nothing was saved. Look at it as it is now, "
        f"and then try again{how}."
    )
