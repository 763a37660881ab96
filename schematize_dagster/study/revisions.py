"""`revisions/<problem>/<backbone>.yaml`: a cell's revisions, oldest first."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock

from schematize_dagster.errors import InputError
from schematize_dagster.files.yaml_records import read_yaml, write_yaml
from schematize_dagster.records import FormatOne, Record
from schematize_dagster.schema.revisions import Revision
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.folder import Study


class _RevisionsFile(Record):
    format: FormatOne = 1
    revisions: tuple[Revision, ...] = ()


def read_revisions(study: Study, cell: Cell) -> tuple[Revision, ...]:
    path = study.revisions_path(cell)
    return read_yaml(path, _RevisionsFile).revisions if path.exists() else ()


def add_revision(study: Study, cell: Cell, revision: Revision) -> None:
    with _changing(study, cell) as revisions:
        revisions.append(revision)


def undo_revision(study: Study, cell: Cell) -> Revision:
    """Marks the latest revision in force as undone. It stays on file."""
    with _changing(study, cell) as revisions:
        in_force = [index for index, revision in enumerate(revisions) if not revision.undone]
        if not in_force:
            raise InputError("There is no revision to undo.")
        revisions[in_force[-1]] = revisions[in_force[-1]].model_copy(update={"undone": True})
        return revisions[in_force[-1]]


@contextmanager
def _changing(study: Study, cell: Cell) -> Iterator[list[Revision]]:
    with FileLock(study.state_folder / "revisions.lock"):
        revisions = list(read_revisions(study, cell))
        yield revisions
        written = [revision.model_dump(exclude_defaults=True) for revision in revisions]
        write_yaml(study.revisions_path(cell), {"format": 1, "revisions": written})
