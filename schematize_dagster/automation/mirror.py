"""Making Dagster show what the store says: its own rule sees neither files nor far causes."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import dagster as dg

from schematize_dagster.assets import shown_schema, shown_scores
from schematize_dagster.assets.freshness import CHECK, verdict
from schematize_dagster.assets.metadata import Metadata, page_metadata
from schematize_dagster.assets.shown import shown
from schematize_dagster.errors import InputError
from schematize_dagster.records import digest
from schematize_dagster.resources.partitions import CELLS, partition_key
from schematize_dagster.resources.sources import SOURCES, begin_observing
from schematize_dagster.results.kinds import kind_of
from schematize_dagster.results.store import IN_THE_REPORT, Results
from schematize_dagster.runtime.staleness import DagsterView
from schematize_dagster.study.cells import Cell, Owner
from schematize_dagster.study.folder import Study
from schematize_dagster.study.gold import has_gold
from schematize_dagster.workflows.reliability import nothing_to_compare


class Mirror:
    def __init__(self, instance: dg.DagsterInstance, graph: Any, study: Study) -> None:
        self._instance, self._graph, self._results = instance, graph, Results(study)
        begin_observing(instance)
        self._sources = {spec.key for spec in SOURCES}
        nodes = map(graph.get, graph.toposorted_asset_keys)
        self._of_cells = [
            n.key.path[-1] for n in nodes if n.partitions_def == CELLS and not n.is_external
        ]

    def state(self, owner: Owner | None) -> str:
        """Changes whenever `update` may have something to do."""
        standings = [self._results.standing(owner, name) for name in self._assets(owner)]
        inputs = [value for _, value, _ in self._inputs(owner)]
        # A result that is missing falls due when people's coding arrives.
        inputs += [name for name in self._assets(owner) if self._is_outdated(owner, name)]
        return digest([(s.state, s.stamp and s.stamp.version) for s in standings], inputs)[:16]

    def update(self, owner: Owner | None) -> None:
        view = DagsterView(self._instance, self._graph, partition_key(owner) if owner else None)
        for name, value, metadata in self._inputs(owner):
            if not view.is_fresh(name) or view.version(name) != digest(value):
                link = page_metadata(self._results.study, owner, name)
                view.record(name, digest(value), link | metadata)
        standings = {name: self._results.standing(owner, name) for name in self._assets(owner)}
        for name, standing in standings.items():
            sources = self._sources & self._graph.get(dg.AssetKey(name)).parent_keys
            if sources and self._is_outdated(owner, name) and view.is_fresh(name):
                cause = standing.remark(kind_of(name).title) or f"{standing.cause} {standing.cure}"
                view.observe_change(sources.pop().path[-1], cause)
        # These are from an earlier release or a clone, are fresh again, or share a source.
        for name, standing in standings.items():
            stamp = standing.stamp if standing.is_fresh else None
            if stamp and not (view.is_fresh(name) and view.version(name) == stamp.version):
                view.record(name, stamp.version, shown(self._results, owner, name))
            if name in IN_THE_REPORT and standing.stamp:
                view.record_check(name, CHECK, *verdict(name, standing))

    def _assets(self, owner: Owner | None) -> list[str]:
        if isinstance(owner, Cell):
            return self._of_cells
        return ["expert_agreement", "reliability"] if owner else ["leaderboard"]

    def _is_outdated(self, owner: Any, name: str) -> bool:
        standing = self._results.standing(owner, name)
        if name == "extraction_accuracy" and standing.state == "missing":
            # Without gold, the asset rightly says that there is nothing to compare.
            with suppress(InputError):
                return has_gold(self._results.study, owner.problem)
        if name == "reliability" and standing.state == "missing":
            with suppress(InputError):
                return not nothing_to_compare(self._results.study, owner)
        return not standing.is_fresh

    def _inputs(self, owner: Owner | None) -> Iterator[tuple[str, Any, Metadata]]:
        """The assets that only show a problem's files. A run names a file's fault."""
        study = self._results.study
        if not isinstance(owner, str):
            return
        with suppress(InputError):
            spec, problem = study.spec(owner), study.problem(owner)
            yield "problem_spec", spec, spec.model_dump(exclude_none=True)
            if problem.exchange:
                yield "pdh_exchange", problem.exchange, shown_schema.dialogue(problem.exchange)
            if questions := study.questions(owner):
                yield "expert_questions", questions, shown_scores.questions(owner, questions)
