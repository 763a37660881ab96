"""Drawing a finding. Methods differ in shape and line as well as colour, for print in grey."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from schematize_dagster.findings.estimates import Estimate, Method
from schematize_dagster.findings.results import Finding
from schematize_dagster.findings.sentences import METHOD_NAMES, NOT_CAUSES
from schematize_dagster.reports.findings_canvas import (
    INK,
    MARGIN,
    MUTED,
    WIDTH,
    Canvas,
    new_canvas,
    width_of,
    wrapped,
)
from schematize_dagster.reports.findings_view import Line, View
from schematize_dagster.reports.rendering import with_names

# With more lines than the first, each has only its leading estimate. No more than the second fit.
FEW_LINES, MOST_LINES = 15, 120
UNCORRECTED = "UNCORRECTED: the model's values alone. The intervals do not allow for its errors."
_BLUE, _RUST, _GREY = "#1f4e79", "#a8480f", "#7d858f"
_BARS: dict[Method, dict[str, Any]] = {
    "corrected": {"color": _BLUE, "lw": 2.4, "solid_capstyle": "butt"},
    "model_only": {"color": _RUST, "lw": 1.1, "dashes": (3, 1.3)},
    "coded_only": {"color": _GREY, "lw": 1},
}
_DOTS: dict[Method, dict[str, Any]] = {
    "corrected": {"color": _BLUE, "marker": "o", "ms": 8, "mec": "white", "mew": 0.8},
    "model_only": {"color": _RUST, "marker": "s", "ms": 4.6, "mfc": "white", "mew": 1.1},
    "coded_only": {"color": _GREY, "marker": "D", "ms": 3.4},
}
_WORDS: dict[Method, dict[str, Any]] = {
    "corrected": {"color": _BLUE, "weight": "bold"},
    "model_only": {"color": _RUST},
    "coded_only": {"color": MUTED},
}
# In points: two sizes of type, the widest column, and the step from one method's bar to the next.
_TYPE, _SMALL, _COLUMN, _STEP = 9, 8, 180, 12
_RIGHT = WIDTH - MARGIN
_UPRIGHT = {"rotation": 90, "ha": "center", "va": "center"}


def draw(finding: Finding, view: View, forms: Sequence[str]) -> dict[str, bytes]:
    title, lines = with_names(view.title, "“", "”"), view.lines[:MOST_LINES]
    if len(lines) > FEW_LINES:
        lines = [Line(n.label, n.compares, {n.leading.method: n.leading}) for n in lines]
    with new_canvas() as canvas:
        canvas.paragraph(title, 12, weight="bold")
        _standing(canvas, finding, view)
        if not (finding.analysis.by or view.is_regression):
            rows = lines[0].methods.items()
            _rows(canvas, view, [Line(METHOD_NAMES[m], "", {m: row}) for m, row in rows])
        else:
            _legend(canvas, lines)
            is_yearly = finding.is_trend and all(line.label.isdecimal() for line in lines)
            (_trend if is_yearly and lines[1:] else _rows)(canvas, view, lines)
        canvas.paragraph(" ".join(_footnotes(finding, view)), 7.5, color=MUTED)
        return {form: canvas.image(form, title) for form in forms}


def _standing(canvas: Canvas, finding: Finding, view: View) -> None:
    """A picture travels without its page, so it says itself what is not corrected."""
    lacking = sum("corrected" not in line.methods for line in view.lines)
    if not finding.is_corrected:
        canvas.paragraph(UNCORRECTED, _TYPE, color=_RUST, weight="bold")
    elif lacking:
        said = f"PARTLY UNCORRECTED: for {lacking} of {len(view.lines)}, there is only the model's"
        canvas.paragraph(f"{said} own figure.", _TYPE, color=_RUST, weight="bold")
    else:
        said = "Corrected for the model's errors with a coded random sample."
        canvas.paragraph(said, _TYPE, color=MUTED)
    canvas.y += 5


def _footnotes(finding: Finding, view: View) -> Iterator[str]:
    estimates = finding.estimates
    assert estimates
    coded = f", and the usable coded sample {estimates.coded:,}" if finding.is_corrected else ""
    yield f"Bars are 95% intervals. The table has {estimates.documents:,} documents{coded}."
    if len(view.lines) > MOST_LINES:
        yield f"Only the first {MOST_LINES} of {len(view.lines):,} estimates are drawn."
    if finding.analysis.predictors[1:]:
        yield "For each predictor, the others are held fixed."
    if view.is_regression or finding.analysis.by:
        yield NOT_CAUSES


def _legend(canvas: Canvas, lines: Sequence[Line]) -> None:
    x: float = MARGIN
    for method in _methods(lines):
        y, name = canvas.y + 5, METHOD_NAMES[method]
        canvas.add(Line2D([x, x + 26], [y, y], **_BARS[method]))
        canvas.add(Line2D([x + 13], [y], **_DOTS[method]))
        canvas.text(x + 32, y, name, _TYPE, **_WORDS[method])
        x += width_of(name, _TYPE) + 58
    canvas.y += 20


def _rows(canvas: Canvas, view: View, lines: Sequence[Line]) -> None:
    """A band for each line: its label, a bar for each method, and their numbers."""
    is_long = len(lines) > FEW_LINES
    top = y = canvas.y = canvas.y + (14 if view.is_regression or is_long else 0)
    placed: list[tuple[float, Estimate]] = []
    left = 0.0
    for place, line in enumerate(lines):
        words = [(part, _TYPE, INK) for part in wrapped(line.label, _COLUMN, _TYPE, 3)]
        compares = wrapped(with_names(line.compares, "", ""), _COLUMN, _SMALL, 1)
        words += [(part, _SMALL, MUTED) for part in compares]
        height = _STEP * max(len(words), len(line.methods)) + (4 if is_long else 12)
        if place % 2 == 0:
            band = (MARGIN - 4, y), WIDTH - 2 * MARGIN + 8, height
            canvas.add(Rectangle(*band, color="#f5f6f8", lw=0, zorder=-1))
        for at, (part, size, colour) in zip(_around(y, height, len(words)), words, strict=True):
            canvas.text(MARGIN, at, part, size, color=colour)
            left = max(left, width_of(part, size))
        placed += zip(_around(y, height, len(line.methods)), line.methods.values(), strict=True)
        y += height
    right = _numbers(canvas, view, placed)
    start, end = MARGIN + left + 18, _RIGHT - right - 14
    axes = canvas.axes(start, end, y - top)
    for method in _methods(lines):
        _marks(axes, [(at, row) for at, row in placed if row.method == method], is_upright=False)
    limits, ticks = _scale(view, [row for _, row in placed], end - start)
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.set(xlim=limits, ylim=(y, top), yticks=[])
    axes.tick_params(labeltop=is_long and not view.is_regression)
    axes.grid(axis="x")
    if view.is_regression:
        axes.axvline(0, color=INK, lw=0.9, zorder=1)
        x = start + (end - start) * limits[0] / (limits[0] - limits[1])
        canvas.text(x, top - 7, "no difference", _SMALL, ha="center", color=MUTED)
    measure = f"{view.measure}, on a log scale" if view.kind == "logistic" else view.measure
    canvas.text((start + end) / 2, y + 26, measure, _TYPE, ha="center")
    canvas.y += 42


def _numbers(canvas: Canvas, view: View, placed: Sequence[tuple[float, Estimate]]) -> float:
    """Gives their column's width. Long ones are set smaller, and never cut."""
    alone = {line.label for line in view.lines if "corrected" not in line.methods}
    widest = 0.0
    for at, row in placed:
        said = ("uncorrected " if row.term in alone else "") + "{} ({} to {})".format(
            *view.numbers(row)
        )
        look = _WORDS[row.method]
        width = width_of(said, _SMALL, look.get("weight", "normal"))
        canvas.text(_RIGHT, at, said, _SMALL * min(1, _COLUMN / width), ha="right", **look)
        widest = max(widest, width)
    return min(widest, _COLUMN)


def _trend(canvas: Canvas, view: View, lines: Sequence[Line]) -> None:
    """The line is broken where a year has no figure."""
    by_year, methods = {int(line.label): line.methods for line in lines}, _methods(lines)
    first, last = min(by_year), max(by_year)
    limits, ticks = _scale(view, [row for n in lines for row in n.methods.values()], 400)
    start = MARGIN + 20 + max(width_of(label, _TYPE) for label in ticks.values())
    canvas.text(MARGIN + 2, canvas.y + 110, view.measure, _TYPE, **_UPRIGHT)
    axes = canvas.axes(start, _RIGHT, 220)
    step = min(0.25, 9 * (last - first + 1) / (_RIGHT - start)) * (len(lines) <= FEW_LINES)
    for method in methods:
        shift = {"model_only": -step, "coded_only": step}.get(method, 0)
        rows = {year: found[method] for year, found in by_year.items() if method in found}
        if method == methods[0]:
            years = sorted({*rows, *(year + 1 for year in rows)})
            heights = [rows[year].estimate if year in rows else math.nan for year in years]
            axes.plot(years, heights, color=_BARS[method]["color"], lw=1, alpha=0.55)
        placed = [(year + shift * (len(by_year[year]) > 1), row) for year, row in rows.items()]
        _marks(axes, placed, is_upright=True)
    axes.set_yticks(list(ticks), list(ticks.values()))
    axes.set(xlim=(first - 0.5, last + 0.5), ylim=limits)
    axes.xaxis.set_major_locator(MaxNLocator(15, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter("{x:.0f}")
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="y")
    canvas.y += 26


def _marks(axes: Any, placed: Sequence[tuple[float, Estimate]], *, is_upright: bool) -> None:
    """Of one method."""
    method, turn = placed[0][1].method, 1 if is_upright else -1
    places = [place for at, _ in placed for place in (at, at, math.nan)]
    ends = [end for _, row in placed for end in (row.low, row.high, math.nan)]
    axes.plot(*(places, ends)[::turn], **_BARS[method])
    dots = [at for at, _ in placed], [row.estimate for _, row in placed]
    axes.plot(*dots[::turn], ls="", clip_on=False, zorder=3, **_DOTS[method])


def _scale(
    view: View, rows: Sequence[Estimate], length: float
) -> tuple[tuple[float, float], dict[float, str]]:
    """An axis's limits, and as many ticks as its length has room for. A share's starts at 0."""
    ends = [end for row in rows for end in (row.low, row.high)] + [0] * (view.kind != "mean")
    low, high = min(ends), max(ends)
    spare = 0.06 * (high - low) or 0.5
    low, high = (0, min(high + spare, 1)) if view.kind == "share" else (low - spare, high + spare)
    for count in (8, 6, 4, 3, 2):
        ticks = {at: text for at, text in _ticks(view, low, high, count) if low <= at <= high}
        places, widest = sorted(ticks), max((width_of(t, _TYPE) for t in ticks.values()), default=0)
        gap = min((b - a for a, b in pairwise(places)), default=high - low)
        if length * gap / (high - low) > widest + 4:
            break
    return (low, high), ticks


def _ticks(view: View, low: float, high: float, count: int) -> Iterator[tuple[float, str]]:
    """Logistic estimates are drawn as they are, in log odds, and their ticks named as ratios."""
    evenly = MaxNLocator(count, steps=[1, 2, 5, 10]).tick_values
    if view.kind == "share":
        return ((at, f"{100 * at:z.6g}%") for at in evenly(low, high))
    if view.kind != "logistic":
        comma = "," if max(-low, high) >= 10_000 else ""
        return ((at, f"{at:z{comma}.12g}") for at in evenly(low, high))
    ratios: Iterable[float]
    if high - low < math.log(5):
        ratios = (ratio for ratio in evenly(math.exp(low), math.exp(high)) if ratio > 0)
    elif high - low < count * math.log(2.2):
        ratios = (digit * 10.0**power for power in range(-3, 4) for digit in (1, 2, 5))
    else:
        stride = math.ceil((high - low) / math.log(10) / count)
        ratios = (10.0 ** (stride * n) for n in range(-count, count + 1) if abs(stride * n) < 300)
    return ((math.log(ratio), f"{ratio:,.10g}") for ratio in ratios)


def _around(top: float, height: float, count: int) -> list[float]:
    return [top + height / 2 + _STEP * (place - (count - 1) / 2) for place in range(count)]


def _methods(lines: Sequence[Line]) -> list[Method]:
    return [method for method in _BARS if any(method in line.methods for line in lines)]
