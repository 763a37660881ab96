"""The leaderboard's plots, as images that a page can hold."""

import base64
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from schematize_dagster.evaluation.leaderboard import Leaderboard, round_order
from schematize_dagster.evaluation.results import CoverageResult
from schematize_dagster.method.variants import BASELINES, FULL

SIZE_INCHES = (9, 4)
_MARKERS = {"full method": "o", "baseline": "x", "other variant": "."}


@dataclass(frozen=True)
class Plot:
    title: str
    note: str
    source: str


def draw_plots(board: Leaderboard) -> Iterator[Plot]:
    """Those for which there are scores."""
    if lines := {name: line for name in board.backbones if (line := board.by_round(name, FULL))}:
        note = "The full method, averaged over problems. A loop that has stopped keeps its score."
        yield Plot("Coverage by round", note, _by_round(board, lines))
    if not board.scored:
        return
    yield Plot(
        "Coverage against size",
        "A point for each cell. A larger schema covers more for that reason alone.",
        _scatter(board, "Fields", attrgetter("field_count")),
    )
    # Dollars where any model has a price; tokens are the next best thing.
    is_priced = any(result.dollars for _, result in board.scored)
    label, measure = (
        ("Dollars a run", attrgetter("dollars")) if is_priced else ("Tokens a run", _tokens)
    )
    if drawn := sum(bool(measure(result)) for _, result in board.scored):
        left_out = len(board.scored) - drawn
        note = f" Left out, as free or of unknown cost: {left_out}." if left_out else ""
        image = _scatter(board, label, measure, scale="log")
        yield Plot("Coverage against cost", f"A point for each cell.{note}", image)


def _tokens(result: CoverageResult) -> float | None:
    cost = result.generating_cost
    return cost.input_tokens + cost.output_tokens if cost else None


def _by_round(board: Leaderboard, lines: dict[str, dict[str, float]]) -> str:
    axes = _new_axes("After round")
    rounds = sorted({name for line in lines.values() for name in line}, key=round_order)
    for backbone, line in lines.items():
        places = [rounds.index(name) for name in line]
        axes.plot(places, list(line.values()), "o-", color=_colour(board, backbone), clip_on=False)
    axes.set_xticks(range(len(rounds)), [name.replace("_", " ").upper() for name in rounds])
    return _as_image(axes, {name: (_colour(board, name), "s") for name in lines})


def _scatter(
    board: Leaderboard,
    label: str,
    measure: Callable[[CoverageResult], float | None],
    scale: str = "linear",
) -> str:
    series: dict[tuple[str, str], list[tuple[float, float]]] = {}
    for entry, result in board.scored:
        if amount := measure(result):
            key = (entry.backbone, _kind(entry.variant))
            series.setdefault(key, []).append((amount, result.coverage))
    axes = _new_axes(label, scale)
    for (backbone, kind), points in series.items():
        colour, marker = _colour(board, backbone), _MARKERS[kind]
        axes.plot(*zip(*points, strict=True), marker, color=colour, alpha=0.8, clip_on=False)
    if scale == "linear":
        axes.set_xlim(left=0)
    legend = {backbone: (_colour(board, backbone), "s") for backbone, _ in series}
    return _as_image(axes, legend | {kind: ("grey", _MARKERS[kind]) for _, kind in series})


def _kind(variant: str) -> str:
    if variant == FULL:
        return "full method"
    return "baseline" if variant in BASELINES else "other variant"


def _colour(board: Leaderboard, backbone: str) -> str:
    return f"C{board.backbones.index(backbone)}"


def _new_axes(label: str, scale: str = "linear") -> Any:
    # pyplot is left out, since its global state is not safe between threads.
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter

    axes = Figure(figsize=SIZE_INCHES, layout="constrained").subplots()
    axes.set(xlabel=label, ylabel="Coverage", ylim=(0, 1), xscale=scale)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    if scale == "log":
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter(lambda amount, _: f"{amount:,.10g}")
        axes.xaxis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _as_image(axes: Any, legend: dict[str, tuple[str, str]]) -> str:
    """`legend` gives each label its colour and marker."""
    from matplotlib.lines import Line2D

    keys = [
        Line2D([], [], color=colour, marker=marker, ls="") for colour, marker in legend.values()
    ]
    axes.figure.legend(keys, list(legend), loc="outside right upper", frameon=False)
    image = io.BytesIO()
    axes.figure.savefig(image, format="svg", metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
