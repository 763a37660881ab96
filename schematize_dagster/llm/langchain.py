"""A LangChain chat model behind our one door. LangChain itself is never imported."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel
from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_random_exponential

from schematize_dagster.errors import InputError, ModelError
from schematize_dagster.llm.model import Limits, Message, Model, ReplyT
from schematize_dagster.llm.parsing import parse_reply
from schematize_dagster.llm.reply_format import reply_format

# A chat model need not state its limits, so these are assumed.
LIMITS = Limits(context_tokens=128_000, output_tokens=16_000, concurrency=4)
CHARACTERS_PER_TOKEN = 3
FIRST_WAIT_S = 0.5
LONGEST_WAIT_S = 30
_WRONG_KEY_OR_NAME = (401, 403, 404)


class LangChainModel(Model):
    """It has no cache, ledger or budget. Sampling and timeouts are the chat model's own."""

    def __init__(self, chat: Any, max_attempts: int) -> None:
        self._chat = chat
        self._max_attempts = max_attempts

    @property
    def identity(self) -> str:
        name = getattr(self._chat, "model_name", None) or getattr(self._chat, "model", "")
        return f"{type(self._chat).__name__} {name}".strip()

    @property
    def limits(self) -> Limits:
        return LIMITS

    def count_tokens(self, text: str) -> int:
        return len(text) // CHARACTERS_PER_TOKEN

    def room(
        self, messages: Sequence[Message], reply_type: type[BaseModel], output_tokens: int
    ) -> int:
        texts = [reply_format(reply_type).schema_json, *(entry["content"] for entry in messages)]
        return LIMITS.context_tokens - output_tokens - sum(map(self.count_tokens, texts))

    def ask(
        self,
        messages: Sequence[Message],
        reply_type: type[ReplyT],
        *,
        stage: str,
        output_tokens: int,
        sample: int = 0,
    ) -> ReplyT:
        retrying = Retrying(
            stop=stop_after_attempt(self._max_attempts),
            wait=wait_random_exponential(FIRST_WAIT_S, LONGEST_WAIT_S),
            retry=retry_if_exception(lambda error: isinstance(error, ModelError)),
            reraise=True,
        )
        reply: ReplyT = retrying(self._attempt, messages, reply_type)
        return reply

    def _attempt(self, messages: Sequence[Message], reply_type: type[ReplyT]) -> ReplyT:
        try:
            return self._invoke(messages, reply_type)
        except Exception as error:  # Each provider's package has errors of its own.
            if getattr(error, "status_code", None) in _WRONG_KEY_OR_NAME:
                raise InputError(
                    f"{self.identity} was refused. Check its key and the model's name."
                ) from error
            # The cause's text stays out of the message, since it may quote a key.
            raise ModelError(
                f"{self.identity} gave no valid reply in {self._max_attempts} attempt(s): "
                f"{type(error).__name__}."
            ) from error

    def _invoke(self, messages: Sequence[Message], reply_type: type[ReplyT]) -> ReplyT:
        try:
            structured = self._chat.with_structured_output(reply_type)
        except (NotImplementedError, AttributeError):
            last = f"{messages[-1]['content']}\n\n{reply_format(reply_type).as_instruction()}"
            reply = self._chat.invoke([*messages[:-1], {"role": "user", "content": last}])
            return parse_reply(_text_of(reply), reply_type)[0]
        return reply_type.model_validate(structured.invoke(list(messages)))


def _text_of(reply: Any) -> str:
    content = getattr(reply, "content", reply)
    if isinstance(content, str):
        return content
    return "".join(part if isinstance(part, str) else part.get("text", "") for part in content)
