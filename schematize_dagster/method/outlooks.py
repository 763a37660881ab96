"""Questions that are held back from the draft, so that each review has something new to try."""

from itertools import chain, zip_longest

from schematize_dagster.llm.model import Model
from schematize_dagster.method.brief import TOKENS_PER_QUESTION
from schematize_dagster.method.pdh import Exchange
from schematize_dagster.method.replies import outlooks_reply
from schematize_dagster.prompts.library import Prompts
from schematize_dagster.schema.drafts import distinct

PROMPT = "outlooks"
OUTLOOKS = 3
# It does not follow the limit on rounds, so that variants share their first reviews.
SHARES = 3


def ask_other_outlooks(model: Model, prompts: Prompts, exchange: Exchange) -> tuple[str, ...]:
    """The call sees the researcher's words alone: no schema, and none of the brief."""
    least, most = model.profile.held_back_per_expert
    reply = model.ask(
        prompts.messages(
            PROMPT, model.profile, exchange=exchange.as_text(), least=least, most=most
        ),
        outlooks_reply(model.profile, OUTLOOKS),
        stage=PROMPT,
        output_tokens=OUTLOOKS * most * TOKENS_PER_QUESTION,
    )
    in_turn = chain.from_iterable(zip_longest(*(expert.questions for expert in reply.experts)))
    return distinct(filter(None, in_turn))


def share_for(questions: tuple[str, ...], round_number: int) -> tuple[str, ...]:
    """Each share has some of every outlook. A round after the last share has none."""
    start, end = (len(questions) * number // SHARES for number in (round_number - 1, round_number))
    return questions[start:end]
