"""One small call, for tests of the client itself."""

from pydantic import BaseModel

VALID = {"outcome": "dismissed"}
PRICED = {"input_usd_per_million": 1, "output_usd_per_million": 10}


class Verdict(BaseModel):
    outcome: str


def prompt(text="How did the case end?"):
    return [{"role": "system", "content": "Read."}, {"role": "user", "content": text}]


def ask(client, text="How did the case end?", reply_type=Verdict, **options):
    return client.ask(prompt(text), reply_type, **{"stage": "read", "output_tokens": 100} | options)


def in_turn(*replies):
    """A script that gives these replies, and then the last one for ever."""
    remaining = list(replies)
    return lambda request: remaining.pop(0) if len(remaining) > 1 else remaining[0]
