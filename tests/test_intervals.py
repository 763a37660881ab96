from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from schematize_dagster.intervals import (
    bootstrap_interval,
    stratified_bootstrap_interval,
    wilson_interval,
)


def test_wilson_matches_a_worked_example():
    assert wilson_interval(8, 10) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert wilson_interval(0, 0) == (0, 1)


@given(st.integers(1, 500), st.data())
def test_wilson_holds_the_share(total, data):
    successes = data.draw(st.integers(0, total))
    low, high = wilson_interval(successes, total)
    assert 0 <= low <= successes / total <= high <= 1


def test_bootstrap_nears_the_normal_interval_on_a_large_sample():
    assert bootstrap_interval([0, 1] * 200) == pytest.approx((0.451, 0.549), abs=0.006)


@given(st.lists(st.integers(-3, 3), min_size=1, max_size=40))
def test_bootstrap_holds_the_mean_whatever_the_order(values):
    low, high = bootstrap_interval(values)
    assert min(values) <= low <= fmean(values) <= high <= max(values)
    assert bootstrap_interval(values[::-1]) == (low, high)


def test_strata_weigh_the_same_whatever_their_size():
    assert stratified_bootstrap_interval([[1] * 90, [0] * 10]) == (0.5, 0.5)


def test_no_values_have_no_interval():
    with pytest.raises(ValueError, match="at least one value"):
        bootstrap_interval([])
