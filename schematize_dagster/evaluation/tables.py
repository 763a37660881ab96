"""The leaderboard's tables: the paper's, and a row for every cell. None is a missing value."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any, Literal

from schematize_dagster.evaluation.leaderboard import Entry, Leaderboard
from schematize_dagster.evaluation.results import Cost
from schematize_dagster.method.variants import (
    ABLATIONS,
    BASELINES,
    BUILT_IN_VARIANTS,
    FULL,
    GRID,
    REPEATS,
)

Kind = Literal["text", "mean", "share", "points", "count", "dollars"]
METHODS = (*BASELINES, FULL)

_KEYS: dict[str, Kind] = {"backbone": "text", "variant": "text"}
_BY_METHOD: dict[str, Kind] = dict.fromkeys(METHODS, "mean")


@dataclass(frozen=True)
class Table:
    name: str
    columns: Mapping[str, Kind]
    rows: Sequence[Sequence[Any]]

    def flattened(self) -> tuple[list[str], list[list[Any]]]:
        """The header and rows for CSV, where a mean is two columns: coverage, then size."""
        header = [
            title
            for name, kind in self.columns.items()
            for title in ((name, f"{name}_fields") if kind == "mean" else (name,))
        ]
        return header, [list(self._flat_row(row)) for row in self.rows]

    def _flat_row(self, row: Sequence[Any]) -> Iterator[Any]:
        for kind, value in zip(self.columns.values(), row, strict=True):
            parts = (
                (value and value.coverage, value and value.field_count)
                if kind == "mean"
                else (value,)
            )
            yield from (round(part, 6) if isinstance(part, float) else part for part in parts)


def build_tables(board: Leaderboard) -> dict[str, Table]:
    own = {entry.variant for entry in board.entries} - {FULL, *BUILT_IN_VARIANTS}
    tables = (
        _methods(board),
        _problems(board),
        _against_full(board, "ablations", list(ABLATIONS)),
        _grid(board),
        _against_full(board, "variants", sorted(own)),
        _repeats(board),
        _cost(board),
        _rounds(board),
        _agreement(board),
        _cells(board),
    )
    return {table.name: table for table in tables}


def _methods(board: Leaderboard) -> Table:
    rows = [
        (name, *(board.mean(name, method) for method in METHODS), _dollars(board, name, FULL))
        for name in board.backbones
    ]
    return Table("methods", {"backbone": "text", **_BY_METHOD, "usd_a_run": "dollars"}, rows)


def _problems(board: Leaderboard) -> Table:
    rows = [
        (problem, name, *(board.mean(name, method, problem) for method in METHODS))
        for problem in board.problems
        for name in board.backbones
    ]
    return Table("problems", {"problem": "text", "backbone": "text", **_BY_METHOD}, rows)


def _against_full(board: Leaderboard, title: str, variants: list[str]) -> Table:
    rows = []
    for name in _started(board, set(variants) - BASELINES.keys()):
        full = board.mean(name, FULL)
        for variant in (FULL, *variants):
            mean = board.mean(name, variant)
            change = mean.coverage - full.coverage if mean and full else None
            rows.append((name, variant, mean, change, _dollars(board, name, variant)))
    columns: dict[str, Kind] = {"coverage": "mean", "change": "points", "usd_a_run": "dollars"}
    return Table(title, _KEYS | columns, rows)


def _grid(board: Leaderboard) -> Table:
    rows = [
        (
            name,
            *point["cbr_rounds"],
            *point["dgr_rounds"],
            point["documents_per_round"],
            board.mean(name, variant),
            _dollars(board, name, variant),
        )
        for name in _started(board, GRID)
        for variant, point in GRID.items()
    ]
    axes: dict[str, Kind] = dict.fromkeys(
        ("min_cbr", "max_cbr", "min_dgr", "max_dgr", "documents"), "count"
    )
    return Table(
        "grid", {"backbone": "text", **axes, "coverage": "mean", "usd_a_run": "dollars"}, rows
    )


def _repeats(board: Leaderboard) -> Table:
    rows = []
    for name in _started(board, REPEATS):
        means = [board.mean(name, variant) for variant in (FULL, *REPEATS)]
        shares = [mean.coverage for mean in means if mean]
        spread = (fmean(shares), stdev(shares)) if len(shares) > 1 else (None, None)
        rows.append((name, *means, *spread))
    runs: dict[str, Kind] = dict.fromkeys((FULL, *REPEATS), "mean")
    return Table(
        "repeats", {"backbone": "text", **runs, "mean": "share", "deviation": "share"}, rows
    )


def _cost(board: Leaderboard) -> Table:
    rows = []
    for name in board.backbones:
        for variant in (method for method in METHODS if method in board.variants_of(name)):
            results = board.results(name, variant)
            costs = [result.generating_cost for result in results]
            judging = _mean_cost([result.judging_cost for result in results], "dollars")
            rows.append(
                (name, variant, *(_mean_cost(costs, f) for f in Cost.model_fields), judging)
            )
    counts: dict[str, Kind] = dict.fromkeys(("calls", "input_tokens", "output_tokens"), "count")
    return Table(
        "cost", {**_KEYS, **counts, "usd_a_run": "dollars", "judging_usd": "dollars"}, rows
    )


def _rounds(board: Leaderboard) -> Table:
    rows = [
        (
            entry.problem,
            entry.backbone,
            entry.variant,
            score.round,
            score.coverage,
            score.field_count,
        )
        for entry, result in board.scored
        for score in result.rounds
    ]
    columns: dict[str, Kind] = {"round": "text", "coverage": "share", "fields": "count"}
    return Table("rounds", {"problem": "text", **_KEYS, **columns}, rows)


def _agreement(board: Leaderboard) -> Table:
    rows = [
        (
            problem,
            found and len(found.pairs),
            found and found.coverage,
            found and found.standard_deviation,
        )
        for problem, found in board.agreements.items()
    ]
    return Table(
        "agreement",
        {"problem": "text", "pairs": "count", "coverage": "share", "deviation": "share"},
        rows,
    )


def _cells(board: Leaderboard) -> Table:
    shares: dict[str, Kind] = dict.fromkeys(("coverage", "low", "high"), "share")
    columns: dict[str, Kind] = {"problem": "text", **_KEYS, "status": "text", **shares}
    columns |= {"fields": "count", "disagreement": "share", "usd": "dollars"}
    rows = [(e.problem, e.backbone, e.variant, e.status, *_figures(e)) for e in board.entries]
    return Table("cells", columns, rows)


def _figures(entry: Entry) -> tuple[float | None, ...]:
    if (result := entry.result) is None:
        return (None,) * 6
    dollars = result.generating_cost.dollars if result.generating_cost else None
    return (result.coverage, *result.interval, result.field_count, result.disagreement, dollars)


def _started(board: Leaderboard, variants: Collection[str]) -> list[str]:
    """The backbones on which any of these variants has been run."""
    return [name for name in board.backbones if set(variants) & set(board.variants_of(name))]


def _dollars(board: Leaderboard, backbone: str, variant: str) -> float | None:
    return _mean_cost([r.generating_cost for r in board.results(backbone, variant)], "dollars")


def _mean_cost(costs: Sequence[Cost | None], measure: str) -> float | None:
    amounts: list[Any] = [cost and getattr(cost, measure) for cost in costs]
    return fmean(amounts) if amounts and None not in amounts else None
