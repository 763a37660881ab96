"""One attempt's request, and how it goes on the wire."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from schematize_dagster.llm.model import Message
from schematize_dagster.llm.reply_format import ReplyFormat

# What a chat template and a provider's own preamble may add, at most.
WRAPPING_TOKENS = 600


class Constraint(IntEnum):
    """What the provider is asked to enforce. Below SCHEMA, the prompt holds the schema."""

    NONE = 0
    JSON = 1
    SCHEMA = 2


@dataclass(frozen=True)
class Dialect:
    """What a provider accepts."""

    constraint: Constraint = Constraint.SCHEMA
    takes_seed: bool = True
    cap_name: str = "max_tokens"


@dataclass(frozen=True)
class Request:
    messages: tuple[Message, ...]
    format: ReplyFormat
    cap: int
    seed: int
    dialect: Dialect

    def parameters(self, *, mark_prefix: bool) -> dict[str, Any]:
        """LiteLLM's arguments. Claude caches a prompt's start only where that is marked."""
        messages: list[dict[str, Any]] = [dict(message) for message in self.messages]
        parameters: dict[str, Any] = {"messages": messages, self.dialect.cap_name: self.cap}
        if self.dialect.constraint is Constraint.SCHEMA:
            parameters["response_format"] = self.format.as_response_format()
        else:
            messages[-1]["content"] += f"\n\n{self.format.as_instruction()}"
        if self.dialect.constraint is Constraint.JSON:
            parameters["response_format"] = {"type": "json_object"}
        if self.seed and self.dialect.takes_seed:
            parameters["seed"] = self.seed
        if mark_prefix and messages[0]["role"] == "system":
            messages[0]["cache_control"] = {"type": "ephemeral"}
        return parameters

    def most_input_tokens(self) -> int:
        """A bound for any tokenizer: a token is at least a byte."""
        texts = [self.format.as_instruction(), *(message["content"] for message in self.messages)]
        return WRAPPING_TOKENS + sum(len(text.encode(errors="replace")) for text in texts)
