"""Dividing examples into train, validation and test sets."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic

from schematize_dagster.errors import InputError
from schematize_dagster.records import digest
from schematize_dagster.tuning.content import duplicate_key
from schematize_dagster.tuning.examples import Example, InputsT, MetadataT, OutputT
from schematize_dagster.tuning.settings import HELD_OUT_FRACTION

AnyExample = Example[Any, Any, Any]
SETS = ("train", "validation", "test")


@dataclass(frozen=True)
class DataSplit(Generic[InputsT, OutputT, MetadataT]):
    """Three sets that share no document: no id, and no text under another id."""

    train: Sequence[Example[InputsT, OutputT, MetadataT]]
    validation: Sequence[Example[InputsT, OutputT, MetadataT]]
    test: Sequence[Example[InputsT, OutputT, MetadataT]] = ()

    def __post_init__(self) -> None:
        homes: dict[str, tuple[str, AnyExample]] = {}
        for name in SETS:
            object.__setattr__(self, name, _checked(getattr(self, name)))
            for example in getattr(self, name):
                for key in _keys(example):
                    home, twin = homes.setdefault(key, (name, example))
                    if home != name:
                        raise InputError(
                            f"`{twin.name or twin.id}` in {home} and `{example.name or example.id}`"
                            f" in {name} have the same id or text. Keep it in one set, or let "
                            "`DataSplit.partition` divide the examples."
                        )

    @classmethod
    def partition(
        cls,
        examples: Iterable[Example[InputsT, OutputT, MetadataT]],
        *,
        validation_fraction: float = HELD_OUT_FRACTION,
        test_fraction: float = HELD_OUT_FRACTION,
        seed: int = 0,
    ) -> "DataSplit[InputsT, OutputT, MetadataT]":
        """The same sets for the same examples in any order. Duplicates count as one."""
        fractions = (test_fraction, validation_fraction)
        if not (min(fractions) >= 0 and sum(fractions) < 1):
            raise InputError(
                "`validation_fraction` and `test_fraction` must be 0 or more, and together less "
                f"than 1; they are {validation_fraction} and {test_fraction}."
            )
        families = _families(shuffled(_checked(examples), seed))
        tested, validated = (max(1, round(len(families) * f)) if f else 0 for f in fractions)
        held_out = tested + validated
        if held_out >= len(families):
            raise too_few(len(families))
        parts = families[held_out:], families[tested:held_out], families[:tested]
        return cls(*([example for family in part for example in family] for part in parts))


def too_few(documents: int) -> InputError:
    return InputError(
        f"Too few examples: {documents} distinct coded document(s) can't fill the train, "
        "validation and test sets. Code more: tuning starts at 6, and 40 or more are needed to "
        "tell a gain from chance."
    )


def shuffled(examples: Iterable[AnyExample], seed: int) -> list[AnyExample]:
    """Ordered by text, so that correcting a code or an id moves nothing."""
    return sorted(
        examples, key=lambda e: (digest(seed, duplicate_key(e.inputs)), str(e.id), e.name or "")
    )


def distinct(examples: Iterable[AnyExample]) -> list[AnyExample]:
    """The first of each text."""
    firsts: dict[str, AnyExample] = {}
    for example in examples:
        firsts.setdefault(duplicate_key(example.inputs), example)
    return list(firsts.values())


def _checked(examples: Iterable[AnyExample]) -> tuple[AnyExample, ...]:
    given = tuple(examples)
    for example in given:
        if not isinstance(example, Example):
            raise InputError(
                f"A `{type(example).__name__}` is not an example. Wrap it as "
                "`Example(inputs=..., expected_output=...)`."
            )
    return given


def _keys(example: AnyExample) -> tuple[str, str]:
    return f"id {example.id}", duplicate_key(example.inputs)


def _families(examples: Sequence[AnyExample]) -> list[list[AnyExample]]:
    """Examples that are linked by an id or a text, even through others, in order."""
    parents: dict[str, str] = {}

    def root(key: str) -> str:
        while (parent := parents.setdefault(key, key)) != key:
            parents[key] = key = parents[parent]
        return key

    keys = [_keys(example) for example in examples]
    for by_id, by_text in keys:
        parents[root(by_id)] = root(by_text)
    families: dict[str, list[AnyExample]] = {}
    for example, (by_id, _) in zip(examples, keys, strict=True):
        families.setdefault(root(by_id), []).append(example)
    return list(families.values())
