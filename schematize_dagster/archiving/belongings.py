"""What of a study folder belongs in an archive. Whatever else lies there stays out."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from schematize_dagster.results.archived import ARCHIVE
from schematize_dagster.results.kinds import DGR_ROUND, KINDS, kind_of
from schematize_dagster.results.stamps import Stamp, Standing
from schematize_dagster.results.store import Results
from schematize_dagster.study.cells import Cell, Owner
from schematize_dagster.study.folder import Study


@dataclass(frozen=True)
class StoredResult:
    owner: Owner | None
    name: str
    standing: Standing
    stamp: Stamp

    @property
    def files(self) -> list[str]:
        """From the study folder."""
        kind = kind_of(self.name)
        names = dict.fromkeys([kind.file, *kind.needs, *self.stamp.files])
        return [Path("results", str(self.owner or ""), name).as_posix() for name in names]

    @property
    def remark(self) -> str:
        return f"{self.owner}: {self.standing.remark(kind_of(self.name).title)}"


def all_cells(study: Study) -> list[Cell]:
    return study.with_started_variants(study.cells())


def stored_results(study: Study) -> Iterator[StoredResult]:
    """Each after those that it is made from."""
    results = Results(study)
    owners: list[Owner | None] = [*study.problem_paths, *all_cells(study), None]
    for owner in owners:
        rounds = (p.stem for p in study.results_folder(owner).glob(f"steps/{DGR_ROUND}*.json"))
        for name in [*KINDS, *sorted(n for n in rounds if n.removeprefix(DGR_ROUND).isdigit())]:
            is_held = name != ARCHIVE and results.path(owner, name).is_file()
            if is_held and (stamp := results.stamp(owner, name)):
                yield StoredResult(owner, name, results.standing(owner, name), stamp)
