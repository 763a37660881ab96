"""Keeping a search and its final scoring within `max_calls`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, takewhile

from schematize_dagster.tuning.fields import Descriptions
from schematize_dagster.tuning.task import Case, Task

MIN_SET = 2
# Held-out sets are cut down until there is room to accept this many rewrites.
WANTED_ROUNDS = 2


@dataclass(frozen=True)
class Sets:
    train: list[Case]
    validation: list[Case]
    test: list[Case]


class Allowance:
    def __init__(self, task: Task, seed: Descriptions, max_calls: int, minibatch: int) -> None:
        self.reflections = 0
        self._task = task
        self._seed = seed
        self._max_calls = max_calls
        self._minibatch = minibatch
        self._first_costs: dict[Case, int] = {}

    @property
    def spent(self) -> int:
        return self._task.calls + self.reflections

    @property
    def left(self) -> int:
        return self._max_calls - self.spent

    def fitted(self, sets: Sets) -> Sets:
        """The sets, with validation and test cut short where they would crowd out the search."""
        most = max(MIN_SET, self._max_calls)
        sets = Sets(sets.train, sets.validation[:most], sets.test[:most])
        while self.needed(sets, WANTED_ROUNDS) > self._max_calls:
            if max(len(sets.validation), len(sets.test)) <= MIN_SET:
                break
            if len(sets.validation) >= len(sets.test):
                sets = replace(sets, validation=sets.validation[:-1])
            else:
                sets = replace(sets, test=sets.test[:-1])
        return sets

    def needed(self, sets: Sets, rounds: int = 1) -> int:
        """About how many calls a search of so many accepted rewrites takes, from start to end."""
        first_score = self._first_cost(sets.validation)
        return first_score + rounds * self.round_cost(sets) + 2 * self._first_cost(sets.test)

    def round_cost(self, sets: Sets) -> int:
        """A minibatch under the old and the new description, the rewrite, and its validation."""
        minibatch = self._first_cost(sets.train[: self._minibatch])
        return 2 * minibatch + 1 + self._first_cost(sets.validation)

    def reserve(self, candidate: Descriptions, test: Sequence[Case]) -> int:
        """What scoring the test set before and after would take, if this candidate won."""
        return self._first_cost(test) + self._task.cost(candidate, test)

    def affordable(self, best: Descriptions, cases: Sequence[Case]) -> Sequence[Case]:
        """As many of the cases, from the first, as can still be scored before and after."""
        sides = [self._seed] if best == self._seed else [self._seed, best]
        costs = (sum(self._task.cost(side, [case]) for side in sides) for case in cases)
        return cases[: len(list(takewhile(lambda total: total <= self.left, accumulate(costs))))]

    def _first_cost(self, cases: Sequence[Case]) -> int:
        for case in cases:
            if case not in self._first_costs:
                self._first_costs[case] = self._task.cost(self._seed, [case])
        return sum(self._first_costs[case] for case in cases)
