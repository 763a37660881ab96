"""A finding as its table and its figure both show it."""

from dataclasses import dataclass

from schematize_dagster.findings import sentences
from schematize_dagster.findings.estimates import INTERCEPT, Estimate, Estimates, Kind, Method
from schematize_dagster.findings.results import Finding


@dataclass(frozen=True)
class Line:
    label: str
    # For a predictor, what its estimate compares. Names are in backticks.
    compares: str
    methods: dict[Method, Estimate]

    @property
    def leading(self) -> Estimate:
        """The one to go by: the corrected one, where there is one."""
        return self.methods.get("corrected") or next(iter(self.methods.values()))


@dataclass(frozen=True)
class View:
    # Names are in backticks.
    title: str
    kind: Kind
    measure: str
    lines: list[Line]

    @property
    def is_regression(self) -> bool:
        return self.kind in ("logistic", "linear")

    @property
    def is_wholly_corrected(self) -> bool:
        return all("corrected" in line.methods for line in self.lines)

    def numbers(self, row: Estimate) -> tuple[str, str, str]:
        if self.kind == "logistic":
            return sentences.shown_odds_ratio(row)
        return sentences.shown_numbers(row, self.kind)


def view_of(finding: Finding) -> View | None:
    """None where there is no estimate to show. A regression's intercept is left out."""
    if (estimates := finding.estimates) is None:
        return None
    analysis, kind = finding.analysis, estimates.kind
    terms: dict[str, dict[Method, Estimate]] = {}
    for row in estimates.by_term():
        if not (analysis.predictors and row.term == INTERCEPT):
            terms.setdefault(row.term, {})[row.method] = row
    mean = sentences.mean_of(finding.subject)
    title, measure = {
        "share": (f"Share of documents in which {finding.subject}", "Share of documents"),
        "mean": (mean[0].upper() + mean[1:], "Mean"),
        "logistic": (f"What goes with the odds that {finding.subject}", "Odds ratio"),
        "linear": (f"What goes with the {mean}", "Difference in the mean"),
    }[kind]
    if by := analysis.by:
        by = sentences.code(by)
        title += f", by {by if not finding.is_trend else _years_of(by)}"
    lines = [
        Line(term, _compares(finding, estimates, term), methods) for term, methods in terms.items()
    ]
    return View(title, kind, measure, lines) if lines else None


def _years_of(name: str) -> str:
    return "year" if name.casefold() == "`year`" else f"the year of {name}"


def _compares(finding: Finding, estimates: Estimates, term: str) -> str:
    if category := sentences.category_of(term, estimates):
        return f"against {sentences.code(category[2])}"
    contrast = finding.contrasts.get(term, "")
    if contrast.startswith("with each"):
        return "for each later year" if contrast.startswith("with each later") else "for each unit"
    return "yes against no" if contrast else ""
