"""What the method asks a model to return.

A list's bound goes out with the request, so that a model that repeats itself is stopped. A longer
reply is still accepted: the method applies its own budgets.
"""

from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import BaseModel, Field, WithJsonSchema, model_validator
from pydantic.json_schema import GenerateJsonSchema, SkipJsonSchema

from schematize_dagster.llm.profile import Profile
from schematize_dagster.schema.categories import Rewording, reworded
from schematize_dagster.schema.drafts import CLEAR, FieldDraft, GroupDraft, RichFieldDraft
from schematize_dagster.schema.edits import Action, Edit
from schematize_dagster.schema.model import Schema

# Ends at its first question mark, or a small model packs all its questions into one text.
_OneQuestion = Annotated[
    str, WithJsonSchema({"type": "string", "pattern": r'^[^?"\\\x00-\x1f]{1,120}[?]$'})
]


def _items(least: int, most: int) -> Any:
    """Asks for `least` to `most` items, and insists on one where any are asked for."""
    bounds: dict[str, Any] = {"minItems": least, "maxItems": most}
    return Field(min_length=min(least, 1), json_schema_extra=bounds)


class _Reply(BaseModel):
    """Asks that no text in it be longer than `characters`."""

    characters: ClassVar[int | None] = None

    @classmethod
    def model_json_schema(cls, *arguments: Any, **options: Any) -> dict[str, Any]:
        bound = {"maxLength": cls.characters} if cls.characters else {}

        class Bounded(GenerateJsonSchema):
            def str_schema(self, schema: Any) -> dict[str, Any]:
                return super().str_schema(schema) | bound

        options["schema_generator"] = Bounded
        return super().model_json_schema(*arguments, **options)


class ClarifyingQuestion(BaseModel):
    question: str = Field(min_length=1)
    suggested_answer: str


class QuestionsReply(_Reply):
    questions: list[ClarifyingQuestion]


class ExpertView(BaseModel):
    expert: str
    questions: list[str]


class BriefReply(_Reply):
    problem: str
    unit_of_analysis: str
    queries: list[str]
    experts: list[ExpertView]


class GuidedBrief(BriefReply):
    """A small model cannot play three experts: it asks one thing three times. A key for each
    kind of fact makes its questions differ."""

    experts: SkipJsonSchema[list[ExpertView]] = []
    question_on_amount: _OneQuestion
    question_on_reason: _OneQuestion
    question_on_evidence: _OneQuestion
    question_on_outcome: _OneQuestion
    question_on_size_of_outcome: _OneQuestion
    question_on_circumstance: _OneQuestion
    question_on_date: _OneQuestion
    question_on_duration: _OneQuestion
    question_on_kind: _OneQuestion

    @model_validator(mode="after")
    def _as_one_view(self) -> Self:
        questions = [text for key, text in self if key.startswith("question_on_")]
        self.experts = [ExpertView(expert="a reader", questions=questions)]
        return self


class OutlooksReply(_Reply):
    experts: list[ExpertView]


# How much of the research's matter a document shows.
Use = Literal["full", "part", "none"]


class ShortlistEntry(BaseModel):
    number: int
    use: Use
    year: int = 0
    court: str = ""


class ShortlistReply(_Reply):
    documents: list[ShortlistEntry]


class DraftReply(_Reply):
    groups: list[GroupDraft]
    fields: list[FieldDraft]
    instructions: str = ""


class RewordingDraft(BaseModel):
    old: str
    new: str


class EditDraft(BaseModel):
    reason: str
    action: Action
    targets: list[str]
    fields: list[FieldDraft]
    reworded: list[RewordingDraft] = []

    def as_edit(self, schema: Schema) -> Edit:
        name = self.targets[0] if self.targets else next((new.name for new in self.fields), "")
        changed = schema.find(name) if self.action == "change" else None
        is_enum = changed is not None and changed.type_ == "enum"
        rewordings = tuple(
            Rewording(old=each.old.strip(), new="" if each.new == CLEAR else each.new.strip())
            for each in self.reworded
            if is_enum and each.old.strip() and each.new.strip()
        )
        # A change may speak of the field's own categories without listing them.
        kept = reworded(changed, rewordings).enum_values if changed else ()
        fields = tuple(draft.as_field(kept) for draft in self.fields)
        return Edit(
            action=self.action,
            targets=tuple(self.targets),
            fields=fields,
            reason=self.reason,
            resets=self.fields[0].resets if self.fields and self.action == "change" else (),
            adds_categories=is_enum,
            reworded=rewordings,
        )


@dataclass(frozen=True)
class Offer:
    """What a review's format has a place for."""

    actions: tuple[Action, ...]
    checks_questions: bool = False
    looks_ahead: bool = False


ANY_EDIT = Offer(get_args(Action))


class ReviewReply(_Reply):
    # By their numbers, the questions that the schema can't answer.
    unanswerable: list[int] = []
    findings: list[str]
    edits: list[EditDraft]
    # The schema's whole new instructions. Empty keeps the old ones.
    instructions: str = ""
    # Words by which to know a document that would exercise the untested fields.
    look_for: list[str] = []

    def as_edits(self, schema: Schema) -> list[Edit]:
        edits = [draft.as_edit(schema) for draft in self.edits]
        written = self.instructions.strip()
        instructions = "" if written == CLEAR else written
        if written and instructions != schema.instructions:
            edits.append(Edit(action="instruct", instructions=instructions))
        return edits


@cache
def questions_reply(profile: Profile) -> type[QuestionsReply]:
    class Questions(QuestionsReply):
        characters = profile.characters
        questions: list[ClarifyingQuestion] = _items(*profile.clarifying_questions)

    return Questions


@cache
def brief_reply(profile: Profile, expert_count: int) -> type[BriefReply]:
    class Guided(GuidedBrief):
        characters = profile.characters
        queries: list[str] = _items(*profile.queries)

    class Expert(ExpertView):
        questions: list[str] = _items(*profile.questions_per_expert)

    class Brief(BriefReply):
        characters = profile.characters
        queries: list[str] = _items(*profile.queries)
        experts: list[Expert] = _items(expert_count, expert_count)  # type: ignore[assignment]

    return Guided if profile.guided_brief else Brief


@cache
def outlooks_reply(profile: Profile, expert_count: int) -> type[OutlooksReply]:
    class Expert(ExpertView):
        questions: list[str] = _items(*profile.held_back_per_expert)

    class Outlooks(OutlooksReply):
        characters = profile.characters
        experts: list[Expert] = _items(expert_count, expert_count)  # type: ignore[assignment]

    return Outlooks


@cache
def shortlist_reply(count: int) -> type[ShortlistReply]:
    class Shortlist(ShortlistReply):
        documents: list[ShortlistEntry] = _items(count, count)

    return Shortlist


def _field_draft(profile: Profile, *, is_edit: bool) -> Any:
    base: Any = RichFieldDraft if profile.rich_fields else FieldDraft
    if profile.rich_fields and not is_edit:

        class FirstDraft(RichFieldDraft):
            basis: Annotated[
                Literal["keep", "quote", "assessment"],
                WithJsonSchema({"type": "string", "enum": ["quote", "assessment"]}),
            ] = "quote"

        base = FirstDraft

    class NewField(base):  # type: ignore[misc]
        enum_values: list[str] = Field([], json_schema_extra={"maxItems": profile.categories})
        group: str = Field("", json_schema_extra=None if profile.groups else {"enum": [""]})

    return NewField


def _instructions(profile: Profile) -> Any:
    return str if profile.rich_fields else SkipJsonSchema[str]


def _list_if(is_asked: bool, item: Any, most: int) -> Any:
    bounded = Annotated[list[item], Field(json_schema_extra={"maxItems": most})]
    return bounded if is_asked else SkipJsonSchema[list[item]]


@cache
def draft_reply(profile: Profile, max_fields: int) -> type[DraftReply]:
    new_field = _field_draft(profile, is_edit=False)
    least = min(profile.least_fields, max_fields)

    class Draft(DraftReply):
        characters = profile.characters
        groups: list[GroupDraft] = _items(0, profile.groups)
        fields: list[new_field] = _items(least, max_fields)  # type: ignore[valid-type]
        instructions: _instructions(profile) = ""  # type: ignore[valid-type]

    return Draft


@cache
def review_reply(profile: Profile, offer: Offer = ANY_EDIT) -> type[ReviewReply]:
    new_field = _field_draft(profile, is_edit=True)
    # Another action is still read, so that it is dropped with its cause and spoils no reply.
    offered = Annotated[Action, WithJsonSchema({"type": "string", "enum": list(offer.actions)})]
    rewordings = _list_if(profile.rich_fields, RewordingDraft, profile.rewordings)
    numbers = _list_if(offer.checks_questions, int, profile.held_back_per_expert[1])
    phrases = _list_if(offer.looks_ahead, str, profile.phrases)

    class ProposedEdit(EditDraft):
        action: offered
        targets: list[str] = _items(0, profile.fields_per_edit)
        fields: list[new_field] = _items(0, profile.fields_per_edit)  # type: ignore[valid-type]
        reworded: rewordings = []  # type: ignore[valid-type]

    class Review(ReviewReply):
        characters = profile.characters
        unanswerable: numbers = []  # type: ignore[valid-type]
        findings: list[str] = _items(0, profile.findings)
        edits: list[ProposedEdit] = _items(0, profile.edits)  # type: ignore[assignment]
        instructions: _instructions(profile) = ""  # type: ignore[valid-type]
        look_for: phrases = []  # type: ignore[valid-type]

    return Review
