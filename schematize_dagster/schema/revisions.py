"""The user's own changes to a schema, which are replayed on each new version of it."""

from collections.abc import Iterable

from schematize_dagster.records import Record
from schematize_dagster.schema.edits import Change, Edit, EditRules, apply_edits
from schematize_dagster.schema.model import Field, Schema


class Revision(Record):
    # What the user asked for.
    request: str
    unlocks: tuple[str, ...] = ()
    edits: tuple[Edit, ...] = ()
    # Whole fields, so that they outlive a schema that no longer has them.
    locks: tuple[Field, ...] = ()
    undone: bool = False


class AppliedRevision(Record):
    number: int
    revision: Revision
    changes: tuple[Change, ...]


class Revised(Record):
    result: Schema
    revisions: tuple[AppliedRevision, ...] = ()

    @property
    def warnings(self) -> list[str]:
        """One for each edit that no longer applies. Its revision stays on file."""
        return [
            f"Revision {applied.number} ({applied.revision.request}) no longer applies in full: "
            f"{change.edit.action} {change.edit.describe()}: {change.dropped}."
            for applied in self.revisions
            for change in applied.changes
            if change.dropped
        ]


def apply_revisions(schema: Schema, revisions: Iterable[Revision]) -> Revised:
    applied = []
    for number, revision in enumerate(revisions, 1):
        if revision.undone:
            continue
        for name in revision.unlocks:
            if field := schema.find(name):
                schema = _with_field(schema, field, locked=False)
        schema, changes = apply_edits(schema, revision.edits, EditRules())
        for field in revision.locks:
            schema = _with_field(schema, field, locked=True)
        applied.append(AppliedRevision(number=number, revision=revision, changes=tuple(changes)))
    return Revised(result=schema, revisions=tuple(applied))


def _with_field(schema: Schema, field: Field, *, locked: bool) -> Schema:
    new, old = field.model_copy(update={"locked": locked}), schema.find(field.name)
    fields = [new if present is old else present for present in schema.fields]
    return schema.with_fields(fields if old else [*fields, new])
