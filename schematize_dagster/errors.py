"""Errors meant for people: each message gives the cause and the cure."""

import errno
import re
import traceback
from collections.abc import Iterable, Iterator
from pathlib import Path


class SchematizeError(Exception):
    exit_code = 1

    def __new__(cls, *arguments: object, **options: object) -> "SchematizeError":
        error = super().__new__(cls, *arguments)
        # A run's log keeps only an error's text, and its reader may lack the error's class.
        kind = next(base for base in cls.__mro__ if base.__module__ == __name__)
        error.add_note(f"[{kind.__name__}, exit status {cls.exit_code}]")
        return error


class InputError(SchematizeError):
    """A file, a setting, a key or an argument is wrong. Trying again will not help."""

    exit_code = 2


class Overtaken(InputError):
    """What was to be changed has changed since the user saw it, so nothing was saved."""


class AccountLimit(InputError):
    """The provider allows this account no more: no credit, a daily quota, or calls too large."""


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


class Refused(ModelError):
    """The provider will not read this text, and asking again would not help."""


class PromptTooLong(ModelError):
    """A prompt and its reply do not fit the model's context."""


_OURS = re.compile(r"[^:]+: (.*)\n\[(\w+), exit status (\d+)\]$", re.DOTALL | re.MULTILINE)
_OS_ERROR = re.compile(r"[^:]+: \[Errno (\d+)\] ([^:\n]+)(?:: ['\"](.+?)['\"](?: -> |$))?")
_SQLITE_ERROR = re.compile(r"(?:[\w.]+: \()?sqlite3\.\w+[:)] (.+)")
_AGAIN = "try again. Finished calls are kept."
_DISK_FULL = f"The disk is full. Free some space, and {_AGAIN}"
_MAKE_WRITABLE = "Change its permissions, or copy the study to a folder that you can write to."


def plain_error(error: BaseException) -> SchematizeError | None:
    """The error as people should be told it; None for a fault in the program."""
    if isinstance(error, SchematizeError):
        return error
    plain = plain_error_in(_chain(error))
    return plain or (_os_error(0, str(error), None) if isinstance(error, OSError) else None)


def plain_error_in(chain: Iterable[str]) -> SchematizeError | None:
    """The same for an error and its causes, each as the last lines of a traceback give it."""
    for text in chain:
        if match := _OURS.match(text):
            error: SchematizeError = globals()[match[2]](match[1])
            error.exit_code = int(match[3])
            return error
        if match := _OS_ERROR.match(text):
            return _os_error(int(match[1]), match[2], match[3])
        if (match := _SQLITE_ERROR.match(text)) and (known := _sqlite_error(match[1])):
            return known
    return None


def _chain(error: BaseException | None) -> Iterator[str]:
    while error:
        yield "".join(traceback.format_exception_only(error))
        error = error.__cause__


def _os_error(number: int, reason: str, file: str | None) -> SchematizeError:
    if number in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return SchematizeError(_DISK_FULL)
    if file is None:
        return SchematizeError(f"The system reports: {reason}. Mend that, and {_AGAIN}")
    # The name of a half-written file means nothing to the user.
    place = Path(file).parent if file.endswith(".partial") else file
    if number in (errno.EROFS, errno.EACCES, errno.EPERM):
        return InputError(f"{place}: {reason}. {_MAKE_WRITABLE}")
    return InputError(f"{place}: {reason}. Check that path, and {_AGAIN}")


def _sqlite_error(reason: str) -> SchematizeError | None:
    if "disk is full" in reason:
        return SchematizeError(_DISK_FULL)
    if "disk I/O error" in reason:
        return SchematizeError(f"The disk is full, or failing. Free some space, and {_AGAIN}")
    if "readonly database" in reason or "unable to open database" in reason:
        return InputError(f"The study's folder .schematize can't be written to. {_MAKE_WRITABLE}")
    if "malformed" in reason or "not a database" in reason:
        # The call store and the index explain their own damage.
        return SchematizeError(
            "Dagster's database is damaged. Stop the UI, delete the study's folder "
            ".schematize/dagster, and try again. Only the history of runs is lost, and the "
            "schedule is switched off. Results and finished calls are kept."
        )
    return None
