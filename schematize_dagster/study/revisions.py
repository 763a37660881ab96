"""`revisions/`: those of each generated schema and of each codebook, oldest first."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from schematize_dagster.errors import InputError
from schematize_dagster.files.atomic import replacing
from schematize_dagster.files.yaml_records import read_yaml, write_yaml
from schematize_dagster.records import FormatOne, Record, digest
from schematize_dagster.schema.revisions import Revision
from schematize_dagster.study.cells import Owner
from schematize_dagster.study.folder import Study


class _RevisionsFile(Record):
    format: FormatOne = 1
    revisions: tuple[Revision, ...] = ()


def read_revisions(study: Study, owner: Owner) -> tuple[Revision, ...]:
    return revisions_in(study.revisions_path(owner))


def revisions_in(path: Path) -> tuple[Revision, ...]:
    return read_yaml(path, _RevisionsFile).revisions if path.exists() else ()


def with_latest_undone(revisions: Sequence[Revision]) -> tuple[list[Revision], Revision]:
    """Also gives the revision that is now marked as undone. It stays on file."""
    in_force = [index for index, revision in enumerate(revisions) if not revision.undone]
    if not in_force:
        raise InputError("There is no revision to undo.")
    changed = list(revisions)
    changed[in_force[-1]] = undone = changed[in_force[-1]].model_copy(update={"undone": True})
    return changed, undone


def write_revisions(study: Study, owner: Owner, revisions: Sequence[Revision]) -> None:
    written = [revision.model_dump(exclude_defaults=True) for revision in revisions]
    write_yaml(study.revisions_path(owner), {"format": 1, "revisions": written})


@contextmanager
def changing_revisions(study: Study, owner: Owner) -> Iterator[None]:
    """One change at a time. One that fails is taken back, so that a retry does it only once."""
    path = study.revisions_path(owner)
    with FileLock(study.state_folder / "result-locks" / digest(str(owner), "revisions")):
        before = path.read_bytes() if path.exists() else None
        try:
            yield
        except BaseException:
            if before is None:
                path.unlink(missing_ok=True)
            elif not path.exists() or path.read_bytes() != before:
                with replacing(path) as partial:
                    partial.write_bytes(before)
            raise
