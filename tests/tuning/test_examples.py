import hashlib
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import Enum

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from schematize_dagster.corpus.retriever import Document
from schematize_dagster.errors import InputError
from schematize_dagster.tuning.examples import Attachment, Example
from schematize_dagster.tuning.splits import DataSplit


class Court(Enum):
    HIGH = "high"


class AsModel(BaseModel):
    text: str
    court: Court


@dataclass
class AsDataclass:
    court: Court
    text: str


class Plain:
    def __init__(self, text):
        self.text = text


def sets_of(split):
    return [
        [(e.id, e.inputs) for e in part] for part in (split.train, split.validation, split.test)
    ]


def test_an_example_keeps_its_own_objects_and_id():
    inputs, expected = AsModel(text="a", court=Court.HIGH), AsDataclass(Court.HIGH, "b")
    example = Example[AsModel, AsDataclass, dict](
        id="0001", name="first", inputs=inputs, expected_output=expected, metadata={"year": 2020}
    )

    assert example.inputs is inputs and example.expected_output is expected
    assert (example.id, example.name, example.metadata) == ("0001", "first", {"year": 2020})


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (AsModel(text="a", court=Court.HIGH), AsDataclass(Court.HIGH, "a")),
        (AsDataclass(Court.HIGH, "a"), {"text": "a", "court": "high"}),
        ("sąd\r\n orzekł ", "sa\u0328d orzekł"),
        ([1.0, Decimal("2.50"), date(2020, 1, 2)], (1, 2.5, "2020-01-02")),
        ({"b", "a", 3}, frozenset([3, "a", "b"])),
        (Plain("a"), Plain("a")),
    ],
)
def test_the_fingerprint_goes_by_normalized_content(one, other):
    assert Example(inputs=one, name="x").id == Example(inputs=other).id


def test_the_fingerprint_changes_with_any_content():
    file = Attachment.from_bytes(b"\xff")
    changes = [{}, {"expected_output": 1}, {"metadata": 1}, {"attachments": [file]}]

    assert len({Example(inputs=text, **more).id for text in "aA" for more in changes}) == 8


def test_the_fingerprint_is_the_same_in_every_process_and_release():
    example = Example(inputs={"tags": {"x", "y", "z"}}, expected_output={"age": 3})

    assert example.id == "960a83a775b42feda41f63fe4e3cae6551698a75f873cf24faa2c9a112c9e350"


@pytest.mark.parametrize("inputs", [object(), iter("ab"), len])
def test_content_that_cannot_be_read_is_refused(inputs):
    with pytest.raises(InputError, match="An example holds"):
        Example(inputs=inputs)


def test_an_attachment_records_its_size_and_digest():
    made = Attachment.from_bytes(b"%PDF", kind="scan", media_type="application/pdf", reference="a")

    assert made.model_dump() == {
        "kind": "scan",
        "media_type": "application/pdf",
        "reference": "a",
        "size": 4,
        "digest": hashlib.sha256(b"%PDF").hexdigest(),
    }


def test_the_fractions_give_the_sizes_and_the_seed_the_members():
    examples = [Example(inputs=f"text {number}") for number in range(50)]
    one, other = (
        DataSplit.partition(examples, validation_fraction=0.2, test_fraction=0.3, seed=seed)
        for seed in (1, 2)
    )

    assert list(map(len, sets_of(one))) == [25, 10, 15]
    assert one.test != other.test
    assert DataSplit.partition(examples, test_fraction=0).test == ()


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), max_size=25), st.randoms())
def test_sets_ignore_order_lose_nothing_and_share_no_id_or_text(pairs, random):
    pairs = [*pairs, (101, 101), (102, 102), (103, 103)]
    examples = [Example(id=str(number), inputs=f"text {text}") for number, text in pairs]
    sets = sets_of(DataSplit.partition(examples))

    assert sets == sets_of(DataSplit.partition(random.sample(examples, len(examples))))
    assert all(sets)
    assert sorted(pair for part in sets for pair in part) == sorted(
        (example.id, example.inputs) for example in examples
    )
    for column in (0, 1):
        values = [{pair[column] for pair in part} for part in sets]
        assert sum(map(len, values)) == len(set().union(*values))


@pytest.mark.parametrize(
    "wrap", [lambda _, text: text, Document, lambda number, text: {"id": number, "text": text}]
)
def test_the_same_text_under_another_id_and_spelling_stays_with_its_twin(wrap):
    examples = [
        Example(id=f"{mark}{n}", inputs=wrap(f"{mark}{n}", text), expected_output=mark, metadata=n)
        for n in range(20)
        for mark, text in (("a", f"Appeal no. {n}"), ("b", f" APPEAL\nno. {n}"))
    ]

    for part in sets_of(DataSplit.partition(examples)):
        assert len(part) == 2 * len({example_id[1:] for example_id, _ in part})


def test_sets_made_by_hand_may_not_share_a_document():
    with pytest.raises(InputError, match="`a` in train and `b` in test have the same id or text"):
        DataSplit([Example(id="a", inputs="x")], [], [Example(id="b", inputs="X")])


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ("", {}, "Too few examples: 0"),
        ("aaaaab", {}, "Too few examples: 2"),
        ("abcdef", {"validation_fraction": 0.5, "test_fraction": 0.5}, "less than 1"),
        ("abcdef", {"test_fraction": -0.1}, "0 or more"),
        ("abcdef", {"test_fraction": float("nan")}, "0 or more"),
    ],
)
def test_a_split_that_cannot_be_made_says_why(texts, options, message):
    with pytest.raises(InputError, match=message):
        DataSplit.partition([Example(inputs=text) for text in texts], **options)
