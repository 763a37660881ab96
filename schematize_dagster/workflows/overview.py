"""Where each question stands for a researcher: its stage, what is outdated, and the next step."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from schematize_dagster.errors import SchematizeError
from schematize_dagster.llm.totals import Totals
from schematize_dagster.results.chosen_schema import uses_generated_schema
from schematize_dagster.results.inputs import CORRECTIONS
from schematize_dagster.results.stamps import TABLE, Standing
from schematize_dagster.results.status import cell_state, lacks_answers
from schematize_dagster.results.store import Results
from schematize_dagster.study.cells import Cell
from schematize_dagster.study.folder import Study
from schematize_dagster.study.gold import has_gold
from schematize_dagster.study.samples import sample_path
from schematize_dagster.workflows.batches import open_batches
from schematize_dagster.workflows.corpora import has_documents
from schematize_dagster.workflows.review_queue import list_standing
from schematize_dagster.workflows.work_left import CodingLeft, coding_left, values_to_review

STAGES = ("clarify", "codebook", "table", "review", "coding", "findings")


@dataclass(frozen=True)
class Step:
    # One of STAGES, or `corpus`.
    stage: str
    action: str
    reason: str


ADD_JUDGMENTS = Step("corpus", "Add the judgments", "The corpus has no judgments yet.")
ASK = Step("clarify", "Clarify the question", "The model asks what you mean before it drafts.")
ANSWER = Step("clarify", "Answer the questions", "The clarifying questions wait for your answers.")
DRAFT = Step("codebook", "Draft the codebook", "It lists the facts to read out of each judgment.")
FINISH_DRAFT = Step("codebook", "Finish the codebook", "The drafting stopped before its end.")
DRAFT_AGAIN = Step("codebook", "Update the codebook", "Everything else is made from it.")
FILL = Step("table", "Fill the table", "The codebook is ready. Start with a small pilot.")
FILL_AGAIN = Step("table", "Update the table", "What is unchanged is not paid for again.")
FINISH_TABLE = Step("table", "Finish the table", "What has been read is not paid for again.")
COLLECT = Step("table", "Follow the batch", "The provider is reading the judgments as a batch.")
APPLY = Step("table", "Put the corrections in", "The table lacks the latest corrections.")
REVIEW = Step("review", "Review doubtful values", "The table is filled. Some values need a look.")
DRAW = Step("coding", "Draw a sample", "People's own coding shows how often the model is right.")
CODE = Step("coding", "Code the sample", "The sample is drawn, and waits for its coders.")
RULE = Step("coding", "Settle the disputes", "A value on which coders differ counts for nothing.")
BUILD = Step("findings", "Build an analysis", "People's coding can now correct the model's errors.")
ANALYZE = Step("findings", "Work out the findings", "Your analyses wait for their answers.")
ANALYZE_AGAIN = Step("findings", "Update the findings", "That calls no model, and costs nothing.")
PUBLISH = Step("findings", "Read the findings", "The methods and the archive are there too.")

# What a researcher relies on, in the order of the work, with the stage that renews it.
_WATCHED = {
    "revised_schema": ("codebook", "codebook"),
    TABLE: ("table", "table"),
    "review_list": ("review list", "review"),
    "reliability": ("coders' agreement", "coding"),
    "extraction_accuracy": ("model's accuracy", "coding"),
    "findings": ("findings", "findings"),
    "methods": ("methods", "findings"),
    "coverage_scores": ("coverage of the experts' questions", "codebook"),
}


@dataclass(frozen=True)
class Flaw:
    """The results that one cause has left outdated or not whole. The cure is the first one's."""

    titles: tuple[str, ...]
    stage: str
    standing: Standing


@dataclass(frozen=True)
class CellOverview:
    cell: Cell
    spent: Totals
    # None where an input can't be read.
    step: Step | None
    flaws: list[Flaw] = field(default_factory=list)
    # The stages that have something up to date to show.
    done: frozenset[str] = frozenset()
    has_table: bool = False
    fault: str = ""
    # The stages at which people have more to do, each with how much that is.
    left: dict[str, str] = field(default_factory=dict)
    # The stages with a result that is stale or unfinished, each with which of the two.
    flawed: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ProblemOverview:
    name: str
    request: str
    # The one that has come furthest is first.
    cells: list[CellOverview]
    spent: Totals


def problem_overviews(study: Study, spent: dict[str, Totals]) -> Iterator[ProblemOverview]:
    """`spent` is the ledger by cell. A faulty problem hides no other."""
    results = Results(study)
    for name in study.problem_paths:
        cells = study.with_started_variants(study.cells([name]))
        cells.sort(key=lambda cell: study.settings.backbones[cell.backbone].is_embedded)
        found = [_overview(results, cell, spent.get(str(cell), Totals())) for cell in cells]
        found.sort(key=lambda each: (not each.has_table, -len(each.done), not each.flaws))
        own = (totals for owner, totals in spent.items() if owner.partition("/")[0] == name)
        try:
            request = study.problem(name).request_text
        except SchematizeError:
            request = name
        yield ProblemOverview(name, request, found, sum(own, Totals()))


def _overview(results: Results, cell: Cell, spent: Totals) -> CellOverview:
    study = results.study
    try:
        state, standings = cell_state(study, cell), _standings(results, cell)
        coding = coding_left(results, cell)
        step = _next_step(study, cell, state, standings, coding)
        reached = {
            "clarify": state == "fresh" or not lacks_answers(study, cell),
            "codebook": state == "fresh",
            "table": standings[TABLE].is_fresh,
            "review": standings["review_list"].is_fresh,
            "coding": has_gold(study, cell.problem),
            "findings": standings["findings"].is_fresh,
        }
        left = {
            "review": _review_left(results, cell) if reached["review"] else "",
            "coding": _coding_left(coding, reached["coding"]),
        }
    except SchematizeError as error:
        return CellOverview(cell, spent, None, fault=str(error))
    done = frozenset(stage for stage in STAGES if reached[stage])
    has_table = bool(standings[TABLE].stamp)
    left = {stage: words for stage, words in left.items() if words}
    return CellOverview(
        cell, spent, step, _flaws(standings), done, has_table, left=left, flawed=_flawed(standings)
    )


def _review_left(results: Results, cell: Cell) -> str:
    count = values_to_review(results, cell)
    return f"{count:,} to decide" if count else ""


def _coding_left(coding: CodingLeft | None, is_begun: bool) -> str:
    if coding is None:
        return "Begun" if is_begun else ""
    if coding.uncoded:
        return f"{coding.uncoded:,} to code"
    return f"{coding.disputes:,} to settle" if coding.disputes else ""


def _standings(results: Results, cell: Cell) -> dict[str, Standing]:
    standings = {
        name: results.standing(cell.problem if name == "reliability" else cell, name)
        for name in _WATCHED
    }
    standings["review_list"] = list_standing(results, cell)
    if not uses_generated_schema(results.study, cell):
        del standings["revised_schema"]
    return standings


def _next_step(
    study: Study, cell: Cell, state: str, standings: dict[str, Standing], coding: CodingLeft | None
) -> Step:
    if open_batches(study, cell):
        return COLLECT
    if state != "fresh" and lacks_answers(study, cell):
        return ANSWER if state == "waiting" else ASK
    table = standings[TABLE]
    if not table.is_fresh and not has_documents(study, study.problem(cell.problem).corpus):
        return ADD_JUDGMENTS
    if state != "fresh":
        return {"new": DRAFT, "unfinished": FINISH_DRAFT, "stale": DRAFT_AGAIN}[state]
    if table.changed == (CORRECTIONS,):
        return APPLY
    if not table.is_fresh:
        return {"missing": FILL, "unfinished": FINISH_TABLE, "stale": FILL_AGAIN}[table.state]
    return _after_the_table(study, cell.problem, standings, coding)


def _after_the_table(
    study: Study, problem: str, standings: dict[str, Standing], coding: CodingLeft | None
) -> Step:
    """A step that the researcher has passed over is not asked for again."""
    findings = standings["findings"]
    if has_gold(study, problem):
        if findings.state == "missing":
            if coding and (coding.uncoded or coding.disputes):
                return CODE if coding.uncoded else RULE
            return ANALYZE if study.problem(problem).analyses else BUILD
        is_current = findings.is_fresh and standings["methods"].state != "stale"
        return PUBLISH if is_current else ANALYZE_AGAIN
    if sample_path(study, problem).exists():
        return CODE
    return REVIEW if standings["review_list"].state == findings.state == "missing" else DRAW


def _flawed(standings: dict[str, Standing]) -> dict[str, str]:
    return {
        _WATCHED[name][1]: state
        for state in ("unfinished", "stale")
        for name, standing in standings.items()
        if standing.state == state
    }


def _flaws(standings: dict[str, Standing]) -> list[Flaw]:
    by_cause: dict[str, Flaw] = {}
    for name, standing in standings.items():
        if standing.state in ("stale", "unfinished"):
            title, stage = _WATCHED[name]
            # What is made from a table that is not whole only repeats that.
            cause = standing.cause if standing.state == "stale" else standing.state
            flaw = by_cause.get(cause, Flaw((), stage, standing))
            by_cause[cause] = replace(flaw, titles=(*flaw.titles, title))
    return list(by_cause.values())
