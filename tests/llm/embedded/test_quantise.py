import gguf
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from schematize_dagster.llm.embedded.quantise import Kind, quantise


def error(rows, kind):
    return np.sqrt(np.mean((gguf.dequantize(quantise(rows, kind), kind) - rows) ** 2))


@given(seed=st.integers(0, 2**32 - 1), scale=st.floats(0.01, 10))
def test_q4_k_reads_back_closer_than_q4_0(seed, scale):
    rows = np.random.default_rng(seed).normal(0, scale, (8, 512)).astype(np.float32)
    assert error(rows, Kind.Q4_K) < error(rows, Kind.Q4_0)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", [0, 0.5, -0.5, 1e-12])
def test_rows_without_spread_survive(value):
    assert error(np.full((2, 256), value, np.float32), Kind.Q4_K) < 0.001
