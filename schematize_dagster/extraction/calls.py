"""Planning the calls that read a document, within a model's limits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from pydantic import BaseModel

from schematize_dagster.errors import PromptTooLong
from schematize_dagster.extraction.parts import choose_passages, excerpt, split_into_parts
from schematize_dagster.extraction.replies import reply_type
from schematize_dagster.extraction.units import (
    ANSWERS_PER_ASSESSMENT,
    Unit,
    Units,
    answers,
    in_batches,
)
from schematize_dagster.extraction.values import ReadAs, Span
from schematize_dagster.llm.model import Message, Model
from schematize_dagster.llm.profile import Profile
from schematize_dagster.prompts.library import Prompts
from schematize_dagster.schema.model import with_instructions

PROMPT = "extract"
# A field's name, a short quote and a value: what an answer takes as a rule, and at most.
USUAL_TOKENS_PER_FIELD = 40
GENEROUS_TOKENS_PER_FIELD = 90
# How many items or records a reply is given room for.
USUAL_REPEATS = 3
REMARK_TOKENS = 300
# A prompt's fields must leave the document this share of the context, or they are split.
DOCUMENT_SHARE = 1 / 4
AMPLE_DOCUMENT_TOKENS = 4000
MIN_DOCUMENT_TOKENS = 100


@dataclass(frozen=True)
class Call:
    messages: list[Message]
    reply_type: type[BaseModel]
    output_tokens: int
    # Where the text that it shows starts.
    start: int = 0
    read_as: ReadAs = "whole"

    def send(self, model: Model, stage: str) -> BaseModel:
        return model.ask(
            self.messages, self.reply_type, stage=stage, output_tokens=self.output_tokens
        )


class Planner:
    """Makes no call itself, so that an estimate and a run go by the same plan."""

    def __init__(self, model: Model, prompts: Prompts) -> None:
        self.model = model
        self.prompts = prompts
        # The same few batches come up for every document.
        self._room = lru_cache(maxsize=256)(self._measure_room)

    def batches(self, units: Sequence[Unit], topic: str | None = None) -> Iterator[Units]:
        limits, most = self.model.limits, self.model.profile.fields_per_call
        if topic is not None and sum(len(unit.fields) for unit in units) <= most:
            # A trial that saw half of the fields would report the other half as missing.
            most *= ANSWERS_PER_ASSESSMENT
        for batch in in_batches(units, min(most, limits.output_tokens // USUAL_TOKENS_PER_FIELD)):
            yield from self._fitting(batch, topic)

    def parts(self, text: str, batch: Units) -> list[Call]:
        """Calls that between them show the whole text."""
        spans = split_into_parts(text, self._usable_room(batch, None), self.model.count_tokens)
        read_as: ReadAs = "whole" if len(spans) == 1 else "parts"
        return [self._call(text, [span], batch, None, read_as) for span in spans]

    def trial(self, text: str, batch: Units, topic: str, queries: Sequence[str]) -> Call:
        """One call, however long the text, which asks for remarks too."""
        room = self._usable_room(batch, topic)
        most = self.model.profile.trial_characters or len(text)
        spans = choose_passages(text, queries, most, room, self.model.count_tokens)
        read_as: ReadAs = "whole" if spans == [(0, len(text))] else "passages"
        return self._call(text, spans, batch, topic, read_as)

    def _fitting(self, batch: Units, topic: str | None) -> Iterator[Units]:
        needed = min(self.model.limits.context_tokens * DOCUMENT_SHARE, AMPLE_DOCUMENT_TOKENS)
        if len(batch) == 1 or self._room(batch, topic) >= needed:
            yield batch
        else:
            yield from self._fitting(batch[: len(batch) // 2], topic)
            yield from self._fitting(batch[len(batch) // 2 :], topic)

    def _usable_room(self, batch: Units, topic: str | None) -> int:
        if (room := self._room(batch, topic)) < MIN_DOCUMENT_TOKENS:
            raise PromptTooLong(
                f"`{batch[0].name}` leaves no room for a document in a context of "
                f"{self.model.limits.context_tokens:,} tokens. Shorten it, or use a model with "
                "a longer context."
            )
        return room

    def _measure_room(self, batch: Units, topic: str | None) -> int:
        empty = self._call("", [], batch, topic, "passages")
        # Text put into a prompt can count a few tokens more than it does alone.
        return self.model.room(empty.messages, empty.reply_type, empty.output_tokens) - 16

    def _call(
        self, text: str, spans: Sequence[Span], batch: Units, topic: str | None, read_as: ReadAs
    ) -> Call:
        shown, is_excerpt = excerpt(text, spans), read_as != "whole"
        messages = reading_messages(
            self.prompts, self.model.profile, batch, shown, is_excerpt, topic
        )
        return Call(
            messages,
            reply_type(batch, self.model.profile, topic is not None),
            self._output_tokens(batch, topic),
            start=spans[0][0] if spans else 0,
            read_as=read_as,
        )

    def _output_tokens(self, batch: Units, topic: str | None) -> int:
        given = sum(
            (USUAL_REPEATS if field.multiple or field.group else 1) * answers(field)
            for unit in batch
            for field in unit.fields
        )
        remarks = REMARK_TOKENS * (1 if topic is None else 2)
        limits = self.model.limits
        most = min(limits.output_tokens, limits.context_tokens // 3)
        return min(given * GENEROUS_TOKENS_PER_FIELD + remarks, most)


def reading_messages(
    prompts: Prompts,
    profile: Profile,
    batch: Units,
    document: str,
    is_excerpt: bool = False,
    topic: str | None = None,
) -> list[Message]:
    fields = [field for unit in batch for field in unit.fields]
    return prompts.messages(
        PROMPT,
        profile,
        fields=listed_fields(batch),
        has_silence=any(field.when_silent is not None for field in fields),
        has_assessments=any(field.basis == "assessment" for field in fields),
        has_groups=any(unit.group for unit in batch),
        document=document,
        is_excerpt=is_excerpt,
        topic=topic,
    )


def listed_fields(batch: Units) -> str:
    return with_instructions("\n".join(unit.as_text() for unit in batch), batch[0].instructions)
