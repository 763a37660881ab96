"""Rounding weights to llama.cpp's block formats."""

from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

Kind = gguf.GGMLQuantizationType
Floats = NDArray[np.floating[Any]]
Bytes = NDArray[np.uint8]

# Q4_K stores a weight as `step * level - offset`, with one step and offset for each group.
GROUPS_IN_BLOCK, WEIGHTS_IN_GROUP = 8, 32
TOP_LEVEL, TOP_SCALE = 15, 63


def quantise(rows: Floats, kind: Kind) -> NDArray[Any]:
    """The gguf package reads Q4_K but can't write it. On a CPU it is the fastest format."""
    return _q4_k(rows) if kind == Kind.Q4_K else gguf.quantize(rows, kind)


def _q4_k(rows: Floats) -> NDArray[Any]:
    groups = rows.reshape(-1, GROUPS_IN_BLOCK, WEIGHTS_IN_GROUP)
    steps, offsets = _fit(groups)
    step_unit, step_scales = _in_six_bits(steps)
    offset_unit, offset_scales = _in_six_bits(offsets)
    levels = _levels(
        groups,
        step_unit.astype(np.float32) * step_scales,
        offset_unit.astype(np.float32) * offset_scales,
    ).astype(np.uint8)
    parts = (
        step_unit.view(np.uint8),
        offset_unit.view(np.uint8),
        step_scales[:, :4] | step_scales[:, 4:] >> 4 << 6,
        offset_scales[:, :4] | offset_scales[:, 4:] >> 4 << 6,
        step_scales[:, 4:] & 15 | offset_scales[:, 4:] << 4,
        levels[:, 0::2] | levels[:, 1::2] << 4,
    )
    blocks = np.concatenate([part.reshape(len(groups), -1) for part in parts], axis=1)
    return blocks.reshape(len(rows), -1)


def _fit(groups: Floats) -> tuple[Floats, Floats]:
    """Each group's step and offset: taken from its range, then improved by least squares."""
    offsets = np.maximum(-groups.min(axis=2, keepdims=True), 0)
    steps = (groups.max(axis=2, keepdims=True) + offsets) / TOP_LEVEL
    levels = _levels(groups, steps, offsets)
    mean_level = levels.mean(axis=2, keepdims=True)
    levels -= mean_level
    spread = (levels * levels).sum(axis=2, keepdims=True)
    fitted = _divide((levels * groups).sum(axis=2, keepdims=True), spread)
    fitted_offsets = fitted * mean_level - groups.mean(axis=2, keepdims=True)
    storable = (fitted > 0) & (fitted_offsets >= 0)
    return np.where(storable, fitted, steps), np.where(storable, fitted_offsets, offsets)


def _in_six_bits(values: Floats) -> tuple[NDArray[np.float16], Bytes]:
    """A unit for each block, and each value as a multiple of it."""
    unit = (values.max(axis=1, keepdims=True) / TOP_SCALE).astype(np.float16)
    return unit, np.rint(_divide(values, unit)).clip(0, TOP_SCALE).astype(np.uint8)


def _levels(groups: Floats, steps: Floats, offsets: Floats) -> Floats:
    levels: Floats = np.rint(_divide(groups + offsets, steps))
    return levels.clip(0, TOP_LEVEL)


def _divide(values: Floats, by: Floats) -> Floats:
    """Zero where `by` is."""
    return values / np.where(by > 0, by, np.inf)
