"""A finding in words. They are made by rule from its numbers, and speak of association only."""

import math
import re
from collections.abc import Iterator, Sequence

from schematize_dagster.findings.columns import Source
from schematize_dagster.findings.estimates import INTERCEPT, Estimate, Estimates, Kind
from schematize_dagster.findings.results import Finding
from schematize_dagster.findings.specification import YEAR

METHOD_NAMES = {
    "corrected": "Corrected",
    "model_only": "Model only, uncorrected",
    "coded_only": "Coded sample only",
}
UNITS = {"share": "Share", "mean": "Mean", "logistic": "Log odds", "linear": "Coefficient"}
NOT_CAUSES = "These are associations, which need not be causes."
_CORRECTED = "Corrected for the model's errors"
_UNCORRECTED = "By the model's values alone, uncorrected for its errors"
# Beyond these log odds, a ratio has no meaning left and may not be a number.
_LARGEST_LOG_ODDS = 50
_MOST_DIGITS = 8
# How many terms a sentence names. With more than these, chance alone makes some stand out.
_NAMED = 5


def code(value: object) -> str:
    """In backticks, as in Markdown: more of them where the value has some of its own."""
    text = str(value)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def subject_of(outcome: Source) -> str:
    """Ends "documents in which ..." for a yes or no, and "the mean of ..." for a number."""
    field, name = outcome.field, code(outcome.column)
    is_many = bool(field and (field.group or field.multiple))
    if outcome.type_ == "truth":
        value = " or ".join(
            ("yes" if wanted else "no") if isinstance(wanted, bool) else code(wanted)
            for wanted in outcome.equals or (True,)
        )
        if field is None and outcome.equals:
            # Metadata may be one value or a list.
            return f"{name} has the value {value}"
        verb = "includes" if field and field.multiple else "is"
        return f"{name} {verb} {value}{' for at least one record' if field and field.group else ''}"
    if field and field.type_ == "date":
        return f"the year of {'the earliest ' if is_many else ''}{name}"
    return f"each document's average {name}" if is_many else name


def mean_of(subject: str) -> str:
    return f"mean {subject[4:]}" if subject.startswith("the year ") else f"mean of {subject}"


def contrasts_of(
    predictors: Sequence[Source], estimates: Estimates, years: Sequence[str]
) -> dict[str, str]:
    """By term, what follows "higher" or "lower"."""
    contrasts, named = {}, {source.name: source for source in predictors}
    for term in dict.fromkeys(row.term for row in estimates.rows if row.term != INTERCEPT):
        if source := named.get(term):
            contrasts[term] = _contrast(source, is_year=term in years)
        else:
            name, level, reference = category_of(term, estimates) or (term, "", "")
            contrasts[term] = (
                f"where {code(name)} is {code(level)} than where it is {code(reference)}"
            )
    return contrasts


def category_of(term: str, estimates: Estimates) -> tuple[str, str, str] | None:
    """The predictor, the term's category and the one that it is compared with."""
    if not (names := [name for name in estimates.references if term.startswith(f"{name}=")]):
        return None
    name = max(names, key=len)
    return name, term.removeprefix(f"{name}="), estimates.references[name]


def sentence(finding: Finding) -> str:
    estimates = finding.estimates
    if not (estimates and (rows := estimates.of("corrected") or estimates.of("model_only"))):
        return "There is no estimate."
    lead, basis = _CORRECTED if finding.is_corrected else _UNCORRECTED, _basis(finding, estimates)
    if finding.analysis.predictors:
        rows = [row for row in rows if row.term != INTERCEPT]
        if not rows:
            return "There is no estimate, since no predictor varies."
        caution = [NOT_CAUSES] if any(map(_is_clear, rows)) else []
        said = [*_associations(finding, estimates.kind, rows), *basis, *caution]
    elif finding.analysis.by is None:
        said = [_overall(finding, estimates.kind, rows[0]), *basis]
    else:
        said = [*_compared(finding, estimates, rows), *basis]
    return f"{lead}, {' '.join(said)}"


def with_interval(numbers: Sequence[str]) -> str:
    return "{} (95% interval {} to {})".format(*numbers)


def shown_numbers(row: Estimate, kind: Kind) -> tuple[str, str, str]:
    """The estimate and its interval, with no more digits than its width bears out."""
    numbers = (row.estimate, row.low, row.high)
    if kind == "share":
        value, low, high = (f"{_rounded(100 * number, 1, 0, 100)}%" for number in numbers)
    else:
        # Years are among the numbers, and take no comma.
        comma, digits = max(map(abs, numbers)) >= 10_000, _digits(row.high - row.low)
        value, low, high = (_rounded(number, digits, 0, comma=comma) for number in numbers)
    return value, low, high


def shown_odds_ratio(row: Estimate) -> tuple[str, str, str]:
    """Of a row in log odds."""
    ratios = [
        math.exp(max(min(number, _LARGEST_LOG_ODDS), -_LARGEST_LOG_ODDS))
        for number in (row.estimate, row.low, row.high)
    ]
    digits = _digits(ratios[2] - ratios[1])
    value, low, high = (
        _rounded(ratio, max(digits, 2 if ratio < 10 else 0), 0, 1, comma=True)
        if 1e-6 <= ratio <= 1e6
        else ("over 1,000,000" if ratio > 1 else "under 0.000001")
        for ratio in ratios
    )
    return value, low, high


def _digits(width: float) -> int:
    return min(max(1 - math.floor(math.log10(width)), 0), _MOST_DIGITS) if width > 0 else 2


def _rounded(number: float, digits: int, *marks: int, comma: bool = False) -> str:
    """With more digits where it would else pass for a mark, such as 100% or no difference."""
    while digits < _MOST_DIGITS and round(number, digits) in marks:
        if round(number, _MOST_DIGITS) in marks:
            break
        digits += 1
    return f"{number:z{',' if comma else ''}.{digits}f}"


def _contrast(source: Source, *, is_year: bool) -> str:
    subject = subject_of(source)
    if source.type_ == "truth":
        return f"in documents where {subject} than in the others"
    if not is_year:
        return f"with each further unit of {subject.replace('each document', 'a document', 1)}"
    if source.name.casefold() == YEAR:
        return "with each later year"
    return f"with each later year of {subject.removeprefix('the year of ')}"


def _basis(finding: Finding, estimates: Estimates) -> Iterator[str]:
    def used(rows: Sequence[Estimate]) -> int:
        return sum(row.documents for row in (rows if finding.analysis.by else rows[:1]))

    if finding.is_corrected:
        yield (
            f"The correction rests on {used(estimates.of('corrected')):,} coded documents, "
            f"of the table's {estimates.documents:,}."
        )
    if 0 < used(estimates.of("model_only")) < estimates.documents:
        yield "Documents that lack a value are left out."


def _overall(finding: Finding, kind: Kind, row: Estimate) -> str:
    value, low, high = numbers = shown_numbers(row, kind)
    if kind == "mean":
        return f"the {mean_of(finding.subject)} is an estimated {with_interval(numbers)}."
    share = with_interval((f"{value} of documents", low, high))
    return f"{finding.subject} in an estimated {share}."


def _compared(finding: Finding, estimates: Estimates, rows: Sequence[Estimate]) -> Iterator[str]:
    by, kind = str(finding.analysis.by), estimates.kind
    by_size = sorted(rows, key=lambda row: row.estimate)
    first, last = ((rows if finding.is_trend else by_size)[end] for end in (0, -1))

    def figure(row: Estimate) -> str:
        return f"{with_interval(shown_numbers(row, kind))} {_where(finding, row.term)}"

    what = f"share of documents in which {finding.subject}"
    start = f"the {what if kind == 'share' else mean_of(finding.subject)}"
    if len(rows) == 1:
        yield f"{start} comes to {figure(first)}."
    elif finding.is_trend or len(rows) == 2 or first.estimate == last.estimate:
        yield f"{start} comes to {figure(first)}, and to {figure(last)}."
    else:
        yield f"{start} ranges from {figure(first)} to {figure(last)}."
    if max(first.low, last.low) > min(first.high, last.high):
        yield "The difference is an association, which says nothing of its cause."
    elif len(rows) > 1:
        yield "The two intervals overlap, so they do not by themselves show a difference."
    lowest, highest = by_size[0], by_size[-1]
    if {lowest.estimate, highest.estimate} != {first.estimate, last.estimate}:
        yield f"The estimate is lowest in {lowest.term} and highest in {highest.term}."
    if not finding.is_trend and len(rows) > _NAMED:
        yield f"These are the extremes of {len(rows)} figures, which chance tends to push apart."
    if finding.is_trend and by.casefold() != YEAR:
        yield f"The years are those of {code(by)}."
    told = {row.term for row in rows}
    if rest := [row.term for row in estimates.of("model_only") if row.term not in told]:
        yield f"This leaves out {_listed(rest)}, for which there is only an uncorrected figure."


def _where(finding: Finding, term: str) -> str:
    by = str(finding.analysis.by)
    if finding.is_trend:
        return f"in {term}"
    if "=" in by and term in ("yes", "no"):
        return f"{'with' if term == 'yes' else 'without'} {code(by)}"
    return f"where {code(by)} is {code(term)}"


def _associations(finding: Finding, kind: Kind, rows: Sequence[Estimate]) -> Iterator[str]:
    clear, is_odds = list(filter(_is_clear, rows)), kind == "logistic"
    held = "and with the other predictors held fixed, " if finding.analysis.predictors[1:] else ""
    what = f"the odds that {finding.subject}" if is_odds else f"the {mean_of(finding.subject)}"
    unclear = _listed([row.term for row in rows if not _is_clear(row)])
    if not clear:
        yield f"{held}the data show no clear association of {unclear} with {what}."
        yield "That does not prove that there is none."
        return
    for place, row in enumerate(clear[:_NAMED]):
        start = ("They" if is_odds else "It") if place else held + what
        way, contrast = "higher" if row.estimate > 0 else "lower", finding.contrasts[row.term]
        if is_odds:
            ratio = with_interval(shown_odds_ratio(row))
            yield f"{start} are {way} {contrast}, with an odds ratio of {ratio}."
        else:
            value, *ends = (number.removeprefix("-") for number in shown_numbers(row, kind))
            size = with_interval((value, *(ends if row.estimate > 0 else reversed(ends))))
            yield f"{start} is {way} {contrast}, by {size}."
    if more := clear[_NAMED:]:
        yield f"There is also a clear association for {_listed([row.term for row in more])}."
    if unclear:
        yield f"No association is clear for {unclear}, which does not prove that there is none."
    if len(rows) > _NAMED:
        yield f"Among {len(rows)} comparisons, some may look clear by chance."


def _is_clear(row: Estimate) -> bool:
    return row.low > 0 or row.high < 0


def _listed(terms: Sequence[str]) -> str:
    names = list(map(code, terms[:_NAMED]))
    names += [f"{len(terms) - _NAMED} more"] if terms[_NAMED:] else []
    return f"{', '.join(names[:-1])} and {names[-1]}" if names[1:] else "".join(names)
