"""Looking into users' own values: Pydantic models, dataclasses, named tuples and dicts."""

import dataclasses
import hashlib
import json
import math
import unicodedata
from collections.abc import Mapping, Set
from decimal import Decimal
from enum import Enum
from typing import Any

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_jsonable_python

from schematize_dagster.corpus.retriever import Document
from schematize_dagster.errors import InputError
from schematize_dagster.extraction.parsing import plain
from schematize_dagster.records import digest


def members(value: object) -> dict[str, Any] | None:
    """The named parts of a record of any kind; None for a value that has none."""
    if isinstance(value, BaseModel):
        return dict(value)
    if isinstance(value, Mapping):
        return {str(normalized(key)): part for key, part in value.items()}
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return dict(value._asdict())
    return None


def normalized(value: Any) -> Any:
    """The value as JSON, the same in every process, whatever holds it and however it is spaced."""
    if isinstance(value, Enum):
        return normalized(value.value)
    if isinstance(value, str):
        return " ".join(unicodedata.normalize("NFC", value).split())
    if isinstance(value, float | Decimal):
        return _number(float(value))
    if isinstance(value, bytes | bytearray):
        return hashlib.sha256(value).hexdigest()
    if (parts := members(value)) is not None:
        return {name: normalized(part) for name, part in parts.items()}
    if isinstance(value, Set):
        return sorted(map(normalized, value), key=digest)
    if isinstance(value, list | tuple):
        return [normalized(item) for item in value]
    return _from_other_type(value)


def text_of(inputs: object) -> str:
    """What the model reads: a text as it is, and a record as a paragraph for each member."""
    if isinstance(inputs, str):
        return inputs
    if isinstance(inputs, Document):
        return inputs.text
    if (parts := members(inputs)) is None:
        return json.dumps(normalized(inputs), ensure_ascii=False, sort_keys=True)
    texts = {name: text_of(part) for name, part in sorted(parts.items()) if part is not None}
    if len(texts) == 1:
        return texts.popitem()[1]
    return "\n\n".join(f"{name}: {text}" for name, text in texts.items())


def duplicate_key(inputs: object) -> str:
    """Equal for the same text in any case and spacing. A member `text` stands for its record."""
    text = (members(inputs) or {}).get("text")
    return digest(plain(text if isinstance(text, str) else text_of(inputs)))


def _number(number: float) -> int | float | str:
    if not math.isfinite(number):
        return str(number)
    return int(number) if number.is_integer() else number


def _from_other_type(value: Any) -> Any:
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays.
        return normalized(value.tolist())
    if hasattr(value, "__next__"):
        raise InputError("An example holds an iterator, which can be read only once. Use a list.")
    try:
        return to_jsonable_python(value)
    except PydanticSerializationError:
        if hasattr(value, "__dict__") and not callable(value):
            return normalized(vars(value))
    raise InputError(
        f"An example holds a `{type(value).__name__}`, whose content can't be read. Use text, "
        "numbers, dates, lists, dicts, dataclasses or Pydantic models."
    )
