"""Asking for findings and edits, and applying them: the step that CBR and DGR share."""

from collections.abc import Sequence
from typing import Any

from schematize_dagster.extraction.values import Trial
from schematize_dagster.llm.model import Model
from schematize_dagster.method.design import Design, Round, Stage
from schematize_dagster.method.replies import ANY_EDIT, Offer, ReviewReply, review_reply
from schematize_dagster.method.trials import never_exercised, troubled_again
from schematize_dagster.prompts.library import Prompts
from schematize_dagster.schema.drafts import distinct
from schematize_dagster.schema.edits import Edit, EditRules, apply_edits
from schematize_dagster.schema.model import Schema

TOKENS_PER_EDIT = 350


def ask_for_edits(
    model: Model, prompts: Prompts, stage: str, schema: Schema, **values: Any
) -> tuple[tuple[str, ...], list[Edit]]:
    """Findings and edits, from the prompt that is named after `stage`."""
    reply = _ask(model, prompts, stage, ANY_EDIT, schema=schema, **values)
    return distinct(reply.findings), reply.as_edits(schema)


def review(
    model: Model,
    prompts: Prompts,
    design: Design,
    stage: Stage,
    max_fields: int,
    *,
    is_last: bool,
    questions: Sequence[str] = (),
    trials: Sequence[Trial] = (),
) -> Design:
    """The design after one more round."""
    earlier, schema = design.rounds_of(stage), design.current
    rules = EditRules(
        max_fields=max_fields,
        max_lost=design.losable_fields - design.fields_lost,
        additive=stage == "dgr",
    )
    offer = Offer(
        rules.actions_for(schema),
        checks_questions=bool(questions),
        looks_ahead=not is_last and prompts.uses(stage, model.profile, "untested"),
    )
    tried = [trial for trial in (*design.trials, *trials) if trial.relevant]
    reply = _ask(
        model,
        prompts,
        stage,
        offer,
        brief=design.brief,
        schema=schema,
        earlier=earlier,
        is_last=is_last,
        free_fields=max(0, max_fields - len(schema.fields)),
        removable_fields=rules.max_lost,
        fresh_questions=questions,
        trials=[trial for trial in trials if trial.relevant],
        recurring=troubled_again(schema, tried),
        untested=never_exercised(schema, tried),
    )
    result, changes = apply_edits(schema, reply.as_edits(schema), rules)
    return design.after(
        Round(
            stage=stage,
            number=len(earlier) + 1,
            findings=distinct(reply.findings),
            changes=tuple(changes),
            trials=tuple(trials),
            result=result,
            questions=tuple(questions),
            unanswerable=tuple(q for n, q in enumerate(questions, 1) if n in reply.unanswerable),
            look_for=distinct(reply.look_for) if offer.looks_ahead else (),
        )
    )


def _ask(model: Model, prompts: Prompts, stage: str, offer: Offer, **values: Any) -> ReviewReply:
    return model.ask(
        prompts.messages(stage, model.profile, **values),
        review_reply(model.profile, offer),
        stage=stage,
        output_tokens=model.profile.edits * TOKENS_PER_EDIT,
    )
