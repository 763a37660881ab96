"""Errors meant for people: each message gives the cause and the cure."""


class SchematizeError(Exception):
    exit_code = 1


class InputError(SchematizeError):
    """A file, a setting, a key or an argument is wrong. Trying again will not help."""

    exit_code = 2


class WaitingForAnswers(SchematizeError):
    """The clarifying questions have no answers yet."""

    exit_code = 3


class BudgetReached(SchematizeError):
    """The next call could pass `budget_usd`."""

    exit_code = 4


class BackboneDown(SchematizeError):
    """The endpoint can't be reached, or keeps failing. Other calls would fail too."""


class ModelError(SchematizeError):
    """A call gave no valid reply after its retries. Other calls may still succeed."""


class PromptTooLong(ModelError):
    """A prompt and its reply do not fit the model's context."""
