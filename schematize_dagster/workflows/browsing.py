"""Opening a table or a pilot to look through it. Nothing is changed, and no call is made."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from threading import Lock
from typing import Any

from schematize_dagster.coding.cells import IdMatcher
from schematize_dagster.coding.corrections.corrector import OUTCOMES
from schematize_dagster.coding.corrections.placing import subject_of
from schematize_dagster.coding.journal import Decision
from schematize_dagster.errors import InputError
from schematize_dagster.exports.columnar import unguarded
from schematize_dagster.exports.grid import Grid, TableFiles, fates_grid, values_grid
from schematize_dagster.exports.summary import TableSummary
from schematize_dagster.files.tables import read_records
from schematize_dagster.records import digest
from schematize_dagster.results.stamps import TABLE, Stamp, Standing
from schematize_dagster.results.store import Results
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.corrections import Corrections
from schematize_dagster.study.folder import Study

KEPT_GRIDS = 3
# By the hashes of the files that each was read from, with the latest used last.
_grids: dict[str, Grid] = {}
_reading = Lock()


@dataclass(frozen=True)
class OpenTable:
    study: Study
    cell: Cell
    name: str
    standing: Standing
    stamp: Stamp
    summary: TableSummary
    files: TableFiles

    def fates(self) -> Grid:
        return self._kept("*", fates_grid)

    def values(self, group: str | None = None) -> Grid:
        if group and group not in (each.name for each in self.summary.schema_used.groups):
            raise InputError(f"The table has no group of records named `{group[:60]}`.")
        grid = self._kept(group, values_grid, self.summary, group)
        if self.name == TABLE and self.standing.state == "stale":
            # The standing already warns of the whole table, and its cure names a faulty file.
            with suppress(InputError):
                return grid.with_waiting(self._waiting(grid))
        return grid

    def _kept(self, view: str | None, read: Any, *arguments: Any) -> Grid:
        key = digest(self.files.hashes, view)
        with _reading:
            _grids[key] = grid = _grids.pop(key) if key in _grids else read(self.files, *arguments)
            for old in list(_grids)[:-KEPT_GRIDS]:
                del _grids[old]
        return grid

    def _waiting(self, grid: Grid) -> dict[str, set[str]]:
        """By field, the documents with a correction that is new, edited or gone since the table.

        A record's number may be another model's, so all of a document's records count.
        """
        path, schema = self.files.folder / f"{OUTCOMES.name}.csv", self.summary.schema_used
        parts = ("field", "action", "value", "key")
        applied = {
            tuple(unguarded(row.values.get(part, "")) for part in parts): row.values
            for row in (read_records(path) if path.exists() else ())
        }
        saved = {
            tuple(getattr(decision, part) for part in parts): decision
            for decision in Corrections(self.study, self.cell.problem).decisions()
        }
        changed = [saved[key] for key in saved.keys() - applied.keys()] + [
            Decision(unguarded(applied[key]["document_id"]), key[0], action=key[1])
            for key in applied.keys() - saved.keys()
        ]
        ids, waiting = set(grid.ids.to_pylist()), defaultdict(set)
        loose = IdMatcher(ids if any(each.document_id not in ids for each in changed) else ())
        for decision in changed:
            with suppress(InputError):
                group, field = subject_of(schema, decision)
                for each in [field] if field else schema.fields_in(group):
                    waiting[each.name].add(
                        loose.match(decision.document_id) or decision.document_id
                    )
        return waiting


def open_table(results: Results, cell: Cell, name: str) -> OpenTable | None:
    """None where there is none. Fresh or not, it comes with its standing."""
    standing, path = results.standing(cell, name), results.path(cell, name)
    # A standing has no stamp where an input can't be read.
    stamp = standing.stamp or results.stamp(cell, name)
    summary = results.find(cell, name, TableSummary)
    if standing.state == "missing" or not (stamp and summary):
        return None
    hashes = {file.rpartition("/")[2]: was for file, was in stamp.files.items()}
    files = TableFiles(path.parent, hashes)
    return OpenTable(results.study, cell, name, standing, stamp, summary, files)
