"""Field names as the identifiers that other languages accept."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from itertools import chain, count

from schematize_dagster.schema.model import Group, Schema

# The letters in European languages that do not decompose into a plain one and an accent.
_PLAIN_LETTERS = str.maketrans("łŁđĐøØß", "lLdDoOs")


def identifiers(
    names: Iterable[str], is_reserved: Callable[[str], object], longest: int = 200
) -> list[str]:
    """Distinct ASCII identifiers, in order. A name that is one already stays as it is."""
    given = list(names)
    stems = [_stem(name, is_reserved)[:longest] for name in given]
    taken = {name for name, stem in zip(given, stems, strict=True) if name == stem}
    chosen = []
    for name, stem in zip(given, stems, strict=True):
        if name != stem:
            suffixes = chain([""], (f"_{number}" for number in count(2)))
            options = (stem[: longest - len(suffix)] + suffix for suffix in suffixes)
            name = next(option for option in options if option not in taken)
            taken.add(name)
        chosen.append(name)
    return chosen


def group_keys(schema: Schema) -> dict[str, Group]:
    """Each group under its key in a document's values, where a field may have its name."""
    own_fields = {field.name for field in schema.fields_in(None)}
    keys: dict[str, Group] = {}
    for group in schema.groups:
        key = group.name
        while key in own_fields or key in keys:
            key += "_records"
        keys[key] = group
    return keys


def _stem(name: str, is_reserved: Callable[[str], object]) -> str:
    plain = unicodedata.normalize("NFKD", name.translate(_PLAIN_LETTERS))
    stem = re.sub(r"\W+", "_", plain.encode("ascii", "ignore").decode()).lstrip("_")
    return stem if stem[:1].isalpha() and not is_reserved(stem) else f"field_{stem}"
