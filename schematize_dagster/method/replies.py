"""What the method asks a model to return.

A list's bound goes out with the request, so that a model that repeats itself is stopped. A longer
reply is still accepted: the method applies its own budgets.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic import BaseModel, Field

from schematize_dagster.llm.model import Model
from schematize_dagster.schema.drafts import FieldDraft, GroupDraft
from schematize_dagster.schema.edits import Action, Edit


@dataclass(frozen=True)
class Sizes:
    clarifying_questions: tuple[int, int]
    queries: tuple[int, int]
    questions_per_expert: tuple[int, int]
    categories: int
    groups: int
    findings: int
    edits: int
    fields_per_edit: int


FULL_SIZES = Sizes((5, 9), (3, 6), (15, 35), 30, 6, 12, 20, 6)
SMALL_SIZES = Sizes((5, 5), (2, 2), (3, 3), 5, 0, 2, 2, 2)


def sizes_for(model: Model) -> Sizes:
    return SMALL_SIZES if model.limits.small else FULL_SIZES


def _items(least: int, most: int) -> Any:
    """Asks for `least` to `most` items, and insists on one where any are asked for."""
    bounds: dict[str, Any] = {"minItems": least, "maxItems": most}
    return Field(min_length=min(least, 1), json_schema_extra=bounds)


class ClarifyingQuestion(BaseModel):
    question: str = Field(min_length=1)
    suggested_answer: str


class QuestionsReply(BaseModel):
    questions: list[ClarifyingQuestion]


class ExpertView(BaseModel):
    expert: str
    questions: list[str]


class BriefReply(BaseModel):
    problem: str
    unit_of_analysis: str
    queries: list[str]
    experts: list[ExpertView]


class DraftReply(BaseModel):
    groups: list[GroupDraft]
    fields: list[FieldDraft]


class EditDraft(BaseModel):
    reason: str
    action: Action
    targets: list[str]
    fields: list[FieldDraft]

    def as_edit(self) -> Edit:
        fields = tuple(draft.as_field() for draft in self.fields)
        return Edit(
            action=self.action, targets=tuple(self.targets), fields=fields, reason=self.reason
        )


class ReviewReply(BaseModel):
    findings: list[str]
    edits: list[EditDraft]


@cache
def questions_reply(sizes: Sizes) -> type[QuestionsReply]:
    class Questions(QuestionsReply):
        questions: list[ClarifyingQuestion] = _items(*sizes.clarifying_questions)

    return Questions


@cache
def brief_reply(sizes: Sizes, expert_count: int) -> type[BriefReply]:
    class Expert(ExpertView):
        questions: list[str] = _items(*sizes.questions_per_expert)

    class Brief(BriefReply):
        queries: list[str] = _items(*sizes.queries)
        experts: list[Expert] = _items(expert_count, expert_count)  # type: ignore[assignment]

    return Brief


@cache
def _field_draft(sizes: Sizes) -> Any:
    class NewField(FieldDraft):
        enum_values: list[str] = Field([], json_schema_extra={"maxItems": sizes.categories})

    return NewField


@cache
def draft_reply(sizes: Sizes, max_fields: int) -> type[DraftReply]:
    new_field = _field_draft(sizes)

    class Draft(DraftReply):
        groups: list[GroupDraft] = _items(0, sizes.groups)
        fields: list[new_field] = _items(1, max_fields)  # type: ignore[valid-type]

    return Draft


@cache
def review_reply(sizes: Sizes) -> type[ReviewReply]:
    new_field = _field_draft(sizes)

    class ProposedEdit(EditDraft):
        targets: list[str] = _items(0, sizes.fields_per_edit)
        fields: list[new_field] = _items(0, sizes.fields_per_edit)  # type: ignore[valid-type]

    class Review(ReviewReply):
        findings: list[str] = _items(0, sizes.findings)
        edits: list[ProposedEdit] = _items(0, sizes.edits)  # type: ignore[assignment]

    return Review
