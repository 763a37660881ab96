"""One call to the judge: its prompt, the shape of its reply, and the check on that reply."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, WithJsonSchema, create_model

from schematize_dagster.evaluation.prompts import fill
from schematize_dagster.evaluation.verdicts import CoverageAssessment
from schematize_dagster.llm.model import Message

# Providers refuse long enums. Past this size the names are checked, but not offered.
MAX_OFFERED_NAMES = 250
TOKENS_PER_VERDICT = 160
TOKENS_PER_PICK = 60
NO_REAL_FIELD = "The judge named no field of the schema."


@dataclass(frozen=True)
class Subject:
    """What questions are held against: a schema's fields, or another expert's questions."""

    text: str
    names: tuple[str, ...]

    def real_names(self, named: Sequence[str]) -> tuple[str, ...]:
        found = (self._look_up(name) for name in named)
        return tuple(dict.fromkeys(name for name in found if name))

    def _look_up(self, name: str) -> str | None:
        # A field of a group is sometimes given as `group.field`.
        spellings = (name, name.rpartition(".")[2])
        return next(filter(None, (self._by_key.get(_key(text)) for text in spellings)), None)

    @cached_property
    def _by_key(self) -> dict[str, str]:
        return {_key(name): name for name in self.names}


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip(" `").casefold()


@dataclass(frozen=True)
class Ballot:
    """Several questions, each of which gets a full verdict."""

    subject: Subject
    questions: tuple[str, ...]
    rules: str
    template: str

    @property
    def messages(self) -> list[Message]:
        filled = fill(self.template, schema=self.subject.text, questions=self._listed())
        return [
            {"role": "system", "content": self.rules.strip()},
            {"role": "user", "content": filled.strip()},
        ]

    @property
    def reply_type(self) -> type[BaseModel]:
        return _verdicts_type(self.subject.names, len(self.questions))

    @property
    def output_tokens(self) -> int:
        return TOKENS_PER_VERDICT * (len(self.questions) + 1)

    def read(self, reply: BaseModel) -> list[CoverageAssessment]:
        answers = reply.model_dump().values()
        return [self._vote(q, **answer) for q, answer in zip(self.questions, answers, strict=True)]

    def _listed(self) -> str:
        lines = (" ".join(question.split()) for question in self.questions)
        return "\n".join(f"{question_key(index)}: {line}" for index, line in enumerate(lines))

    def _vote(
        self, question: str, fields: list[str], missing: str, is_covered: bool, confidence: Any
    ) -> CoverageAssessment:
        real = self.subject.real_names(fields)
        if is_covered:
            missing = "" if real else NO_REAL_FIELD
        return CoverageAssessment(
            is_covered=is_covered and bool(real),
            confidence=confidence,
            question=question,
            fields=real,
            missing=missing.strip(),
        )


class SmallBallot(Ballot):
    """One question, for which a small model picks one name or "none". It can do no more."""

    @property
    def reply_type(self) -> type[BaseModel]:
        return _pick_type((*self.subject.names, self._none))

    @property
    def output_tokens(self) -> int:
        return TOKENS_PER_PICK

    def read(self, reply: BaseModel) -> list[CoverageAssessment]:
        pick = reply.model_dump()["field"]
        fields = [] if pick == self._none else [pick]
        return [self._vote(self.questions[0], fields, "", bool(fields), "low")]

    def _listed(self) -> str:
        return " ".join(self.questions[0].split())

    @property
    def _none(self) -> str:
        return "none of these" if self.subject.real_names(["none"]) else "none"


def question_key(index: int) -> str:
    return f"question_{index + 1}"


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _name_type(names: tuple[str, ...]) -> Any:
    """Offers the names but takes any text: an invented name is a verdict, not a broken reply."""
    if len(names) > MAX_OFFERED_NAMES:
        return str
    return Annotated[str, WithJsonSchema({"type": "string", "enum": list(names)})]


@lru_cache(maxsize=64)
def _verdicts_type(names: tuple[str, ...], count: int) -> type[BaseModel]:
    name = _name_type(names)

    class Verdict(BaseModel):
        fields: list[name]  # type: ignore[valid-type]
        # A factory puts no `default` in the JSON schema, which strict providers refuse.
        missing: str = Field(default_factory=str)
        is_covered: bool
        confidence: Annotated[Literal["high", "medium", "low"], BeforeValidator(_lower)]

    entries: dict[str, Any] = {question_key(index): (Verdict, ...) for index in range(count)}
    return create_model("Verdicts", **entries)


@lru_cache(maxsize=64)
def _pick_type(choices: tuple[str, ...]) -> type[BaseModel]:
    return create_model("Pick", field=(_name_type(choices), ...))
