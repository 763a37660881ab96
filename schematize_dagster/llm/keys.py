"""Telling a key from the other things that a user types."""

import os
import re

from schematize_dagster.llm.options import KEY_SHAPED

_HOLDS_A_SECRET = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
_RANDOM = re.compile(r"(?=[A-Za-z]*\d)[A-Za-z0-9]{32}")
# A shorter value, such as a local server's `ollama`, may well stand in a model's name.
SHORTEST_KEY = 12


def looks_like_a_key(text: str) -> bool:
    """By its shape, or since a variable that is named like a key's holds it."""
    held = (value.strip() for name, value in os.environ.items() if _HOLDS_A_SECRET.search(name))
    is_held = any(len(value) >= SHORTEST_KEY and value in text for value in held)
    return is_held or bool(KEY_SHAPED.search(text) or _RANDOM.search(text))
