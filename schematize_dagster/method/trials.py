"""What trials on several documents show together."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from schematize_dagster.extraction.values import Trial, Value
from schematize_dagster.schema.categories import other_category
from schematize_dagster.schema.model import Schema


def never_exercised(schema: Schema, trials: Iterable[Trial]) -> list[str]:
    """The fields that no document gave a value. What silence stands for is no value."""
    filled = {value.field for trial in trials for value in stated_in(trial)}
    return [name for name in schema.names if name not in filled]


def stated_in(trial: Trial) -> list[Value]:
    return [v for v in trial.reading.values if v.value is not None and v.status != "absent"]


def others_in(schema: Schema, trial: Trial) -> list[str]:
    """The fields with a value for which no category fitted but "other"."""
    others = {(field.name, other_category(field)) for field in schema.fields}
    return list(dict.fromkeys(v.field for v in stated_in(trial) if (v.field, v.value) in others))


def doubted_in(trial: Trial) -> list[str]:
    return list(dict.fromkeys(value.field for value in trial.reading.values if value.doubt))


def troubled_again(schema: Schema, trials: Sequence[Trial]) -> dict[str, int]:
    """The fields that had a misfit, a doubt or "other" in several documents, with how many."""
    counts: Counter[str] = Counter()
    for trial in trials:
        named = re.findall(r"\w+", " ".join(trial.misfits))
        counts.update({*named, *doubted_in(trial), *others_in(schema, trial)})
    return {name: counts[name] for name in schema.names if counts[name] > 1}
