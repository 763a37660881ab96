"""Judging a study's schemas and experts."""

from collections.abc import Iterable, Mapping, Sequence

from schematize_dagster.errors import InputError
from schematize_dagster.evaluation.coverage import QuestionsByExpert, score_agreement, score_schema
from schematize_dagster.evaluation.judge import JUDGE_STAGE, Judge
from schematize_dagster.evaluation.prompts import JudgePrompts
from schematize_dagster.evaluation.results import AgreementResult, Cost, CoverageResult, RoundScore
from schematize_dagster.llm.totals import Totals
from schematize_dagster.method.design import Design
from schematize_dagster.results.leaderboard import judge_info
from schematize_dagster.results.store import Results
from schematize_dagster.study.cells import Cell, Owner
from schematize_dagster.study.folder import Study
from schematize_dagster.study.questions import no_questions, read_expert_questions
from schematize_dagster.study.services import call_store
from schematize_dagster.workflows.session import Session, named_owners, run_config
from schematize_dagster.workflows.work import Work


def evaluate_cells(
    session: Session, cells: Sequence[Cell], *, by_round: bool = False, compare_experts: bool = True
) -> dict[Cell, CoverageResult]:
    """Scores the cells that have no fresh score, ranks them, and gives the fresh scores."""
    scorable, results = _scorable(session, cells), Results(session.study)
    problems = dict.fromkeys(cell.problem for cell in scorable if compare_experts)
    session.run(
        "compare_experts", [p for p in problems if not results.is_fresh(p, "expert_agreement")]
    )
    pending = [cell for cell in scorable if not is_scored(results, cell, by_round)]
    session.run("evaluate", pending, run_config(coverage_scores={"rounds": by_round}))
    results = Results(session.study)
    if scorable and not results.is_fresh(None, "leaderboard"):
        session.run("build_leaderboard", [None])
    scores = ((c, results.if_fresh(c, "coverage_scores", CoverageResult)) for c in scorable)
    return {cell: score for cell, score in scores if score}


def score_cell(work: Work, cell: Cell, by_round: bool) -> None:
    """Scores the method's own result, without the user's revisions."""
    study, results = work.study, Results(work.study)
    questions = _questions_of(study, cell.problem)
    results.require_fresh(cell, "final_schema")
    if is_scored(results, cell, by_round):
        return
    design, judge = results.load(cell, "final_schema", Design), _judge(work, cell)
    work.progress(f"{cell}: judging the schema")
    with work.new_result(cell, "coverage_scores") as result:
        score = score_schema(judge, design.current, questions)
        rounds = tuple(
            RoundScore(**dict(score_schema(judge, schema, questions)), round=name)
            for name, schema in (design.schemas_by_round.items() if by_round else ())
        )
        costs = call_store(study).ledger.standalone_costs().get(str(cell), {})
        result.used_prompt("judge", judge.prompts.wording(is_small=judge_info(study).is_small))
        result.save(
            CoverageResult(
                **dict(score),
                fingerprint=result.fingerprint,
                judge=judge_info(study),
                generating_cost=_cost(costs, _generating_stages(design, costs)),
                judging_cost=_cost(costs, [JUDGE_STAGE]),
                rounds=rounds,
            )
        )


def score_experts(work: Work, problem: str) -> None:
    """Holds each expert's questions against each other's."""
    questions = _questions_of(work.study, problem)
    if Results(work.study).is_fresh(problem, "expert_agreement"):
        return
    judge, info = _judge(work, problem), judge_info(work.study)
    work.progress(f"{problem}: comparing the experts")
    with work.new_result(problem, "expert_agreement") as result:
        agreement = dict(score_agreement(judge, questions))
        result.used_prompt("judge", judge.prompts.wording(is_small=info.is_small))
        result.save(AgreementResult(**agreement, fingerprint=result.fingerprint, judge=info))


def _scorable(session: Session, cells: Sequence[Cell]) -> list[Cell]:
    """A part of a study may be scored. Nothing to score at all is a mistake."""
    results, skipped = Results(session.study), dict[str, list[Owner]]()

    def has_questions(problem: str) -> bool:
        if not (found := read_expert_questions(session.study.root, problem, session.note)):
            skipped[no_questions(problem)] = [problem]
        return bool(found)

    def has_schema(cell: Cell) -> bool:
        schema = results.standing(cell, "final_schema")
        if fault := schema.fault or results.standing(cell, "coverage_scores").fault:
            raise fault
        if not schema.is_fresh:
            why = schema.remark("schema") or f"There is no schema to score yet. {schema.cure}"
            skipped.setdefault(why, []).append(cell)
        return schema.is_fresh

    problems = session.where(has_questions, dict.fromkeys(cell.problem for cell in cells))
    scorable = session.where(has_schema, (cell for cell in cells if cell.problem in problems))
    for reason, owners in skipped.items():
        if scorable:
            session.note(f"Left out {named_owners(owners)}{reason}")
        for owner in () if scorable else owners:
            session.fail(owner, InputError(reason))
    return scorable


def is_scored(results: Results, cell: Cell, by_round: bool) -> bool:
    score = results.if_fresh(cell, "coverage_scores", CoverageResult)
    return score is not None and (bool(score.rounds) or not by_round)


def _judge(work: Work, owner: Owner) -> Judge:
    study = work.study
    model, prompts = (
        work.model(study.settings.judge_name, owner),
        JudgePrompts.load(study.root / "prompts"),
    )
    return Judge(model, prompts, study.settings.evaluation, work.progress_of(owner))


def _questions_of(study: Study, problem: str) -> QuestionsByExpert:
    if questions := study.questions(problem):
        return questions
    raise InputError(no_questions(problem))


def _generating_stages(design: Design, booked: Mapping[str, Totals]) -> list[str]:
    """The ledger's stages behind this schema. It may also hold others, from earlier settings."""
    was_used = {
        "brief": design.brief.experts,
        "draft": True,
        "outlooks": design.held_back,
        "cbr": design.rounds_of("cbr"),
        "shortlist": design.trials and "shortlist" in booked,
        "trial": design.trials,
        "dgr": any(round_.is_grounded for round_ in design.rounds),
    }
    return [stage for stage, evidence in was_used.items() if evidence]


def _cost(by_stage: Mapping[str, Totals], stages: Iterable[str]) -> Cost | None:
    try:
        return Cost.of(sum((by_stage[stage] for stage in stages), Totals()))
    except KeyError:
        return None
