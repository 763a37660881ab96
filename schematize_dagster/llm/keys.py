"""Telling a key from other text."""

import os
import re
from collections.abc import Iterable

from schematize_dagster.llm.options import KEY_SHAPED

_SECRET_VARIABLE = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)(_ID)?$", re.IGNORECASE)
# Any other value, such as a local server's `not-needed`, may well be an ordinary word.
_KEY_LIKE = re.compile(r"(?=.*\d)(?=.*[A-Za-z]).{8,}|.{14,}", re.DOTALL)
_RANDOM = re.compile(r"(?=[A-Za-z]{0,31}\d)[A-Za-z0-9]{32}")


def held_keys(variables: Iterable[str | None] = ()) -> list[str]:
    """Those in these variables, and in any that is named like a key's."""
    names = {*variables, *filter(_SECRET_VARIABLE.search, os.environ)}
    return list(filter(_KEY_LIKE.fullmatch, (os.environ.get(n or "", "").strip() for n in names)))


def looks_like_a_key(text: str) -> bool:
    is_held = any(key in text for key in held_keys())
    return is_held or bool(KEY_SHAPED.search(text) or _RANDOM.search(text))
