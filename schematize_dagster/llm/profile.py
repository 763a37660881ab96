"""How much is asked of a model at once. The defaults suit a hosted one.

These numbers go out with each request, so changing one repeats the cached calls that it is part of.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Profile:
    # Whether the prompts in `prompts/small` lie over the others.
    small_prompts: bool = False
    # The longest text in a reply.
    characters: int | None = None
    # Designing a schema. A pair is the least and the most.
    clarifying_questions: tuple[int, int] = (5, 9)
    queries: tuple[int, int] = (3, 6)
    questions_per_expert: tuple[int, int] = (15, 35)
    held_back_per_expert: tuple[int, int] = (15, 22)
    guided_brief: bool = False
    least_fields: int = 1
    # Whether a drafted field may have `when_silent`, `basis`, a range and definitions.
    rich_fields: bool = True
    categories: int = 30
    groups: int = 6
    findings: int = 12
    edits: int = 20
    fields_per_edit: int = 6
    rewordings: int = 6
    # Choosing documents for DGR: how many one call judges, and the words to find the next by.
    shortlist: int = 14
    phrases: int = 8
    # The most of a document that a trial reads, where its context would take more.
    trial_characters: int | None = None
    # The ScheMatiQ baseline: passages from each document, and columns from each batch.
    passages: int = 15
    new_columns: int | None = None
    # Reading a document. Models repeat themselves without end unless every list has a bound.
    fields_per_call: int = 80
    items: int = 50
    records: int = 50
    misfits: int = 8
    doubts: int = 12
    supporting_quotes: int = 3
    partial_dates: bool = True
    # Judging, and tuning.
    one_question_ballots: bool = False
    rewrite_tokens: int = 900
    # Proposing analyses.
    analyses: tuple[int, int] = (3, 6)
    predictors: int = 5


HOSTED = Profile()
# Left to itself, a small model repeats a question, drafts one field, or never ends a text.
# It also reads and writes only a few dozen tokens a second.
SMALL = Profile(
    small_prompts=True, characters=200,
    clarifying_questions=(5, 5), queries=(2, 2), questions_per_expert=(3, 3), guided_brief=True,
    least_fields=9, rich_fields=False,
    categories=5, groups=0, findings=1, edits=1, fields_per_edit=1,
    shortlist=0, trial_characters=32_000,
    passages=1, new_columns=4,
    fields_per_call=6, items=4, records=3, misfits=2,
    doubts=0, supporting_quotes=1, partial_dates=False,
    one_question_ballots=True, rewrite_tokens=250,
    analyses=(3, 3), predictors=0,
)  # fmt: skip
