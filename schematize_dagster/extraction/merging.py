"""One answer from the parts of a document. docs/extraction.md states the rule."""

from collections import defaultdict
from collections.abc import Sequence

from schematize_dagster.extraction.parsing import comparable
from schematize_dagster.extraction.units import Unit
from schematize_dagster.extraction.values import Scalar, Value
from schematize_dagster.schema.model import Field

# What one part said about one record.
Stated = list[Value]


def merge(unit: Unit, parts: Sequence[Sequence[Stated]]) -> list[Value]:
    if unit.group is None:
        return _settle(unit.fields[0], [v for part in parts for stated in part for v in stated])
    records = _join_records(unit, parts)
    return [
        value.model_copy(update={"record": number})
        for number, record in enumerate(records, 1)
        for field in unit.fields
        for value in _settle(field, [v for v in record if v.field == field.name])
    ] or unit.without_values("not_stated")


def _settle(field: Field, values: Sequence[Value]) -> list[Value]:
    votes: dict[Scalar, list[Value]] = defaultdict(list)
    for value in values:
        if value.value is not None:
            votes[comparable(value.value)].append(value)
    failures = [value for value in values if value.value is None]
    if not votes:
        return failures[:1] or [Value(field=field.name, status="not_stated")]
    if field.multiple:
        return [*map(_best_evidence, votes.values()), *failures]
    # The sort is stable, so a tie goes to the earliest part.
    ranked = sorted(votes.values(), key=lambda same: (-_places(same), -len(same)))
    winner, *rivals = map(_best_evidence, ranked)
    if not rivals:
        return [winner]
    named = "; ".join(map(_describe, rivals))
    return [winner.with_note(f"The document also gave {named}.", conflict=True)]


def _places(same: Sequence[Value]) -> int:
    """Parts overlap, so a quote that two of them cite counts once."""
    return len({value.start for value in same if value.status == "found"})


def _best_evidence(same: Sequence[Value]) -> Value:
    return next((value for value in same if value.status == "found"), same[0])


def _describe(rival: Value) -> str:
    place = "unverified" if rival.start is None else f"at {rival.start}-{rival.end}"
    return f"`{rival.value}` ({place})"


def _join_records(unit: Unit, parts: Sequence[Sequence[Stated]]) -> list[Stated]:
    records: list[Stated] = []
    for part in parts:
        # Two records of one part are two things, however alike, unless one repeats the other.
        earlier = dict(enumerate(records))
        for stated in map(list, dict.fromkeys(map(tuple, part))):
            same = next((n for n, known in earlier.items() if _is_same(unit, known, stated)), None)
            if same is not None:
                earlier.pop(same).extend(stated)
            elif rival := next((n + 1 for n in earlier if _named(unit, earlier[n], stated)), None):
                note = f"This may be record {rival} again, with other values."
                records.append([value.with_note(note, conflict=True) for value in stated])
            else:
                records.append(stated)
    return records


def _is_same(unit: Unit, one: Stated, other: Stated) -> bool:
    for field in unit.fields:
        ours, theirs = _facts(one, field), _facts(other, field)
        if ours and theirs and ours.isdisjoint(theirs) and not field.multiple:
            return False
    pairs = [(_facts(one, field), _facts(other, field)) for field in unit.fields]
    is_contained = all(a <= b for a, b in pairs) or all(b <= a for a, b in pairs)
    return is_contained or _named(unit, one, other)


def _named(unit: Unit, one: Stated, other: Stated) -> bool:
    """Whether the group's first text field, as a rule a name, is the same in both."""
    name = next((f for f in unit.fields if f.type_ == "string" and not f.multiple), None)
    return name is not None and not _facts(one, name).isdisjoint(_facts(other, name))


def _facts(stated: Stated, field: Field) -> set[Scalar]:
    return {comparable(v.value) for v in stated if v.field == field.name and v.value is not None}
