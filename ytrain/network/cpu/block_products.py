"""This module computes the matrix products that train the residual blocks, in float32 or int16.

x86 multiplies int16 twice as fast as float32. Before an operand is rounded to int16, it is scaled
so that its largest entry becomes a fixed integer. However small a gradient is, its largest entries
therefore keep about 13 bits of precision, where bfloat16 would keep 8.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload

from ytrain.compiled import compiled_in_place
from ytrain.network.cpu.memory import aligned, lines
from ytrain.network.cpu.products import add_transposed_product, interleaved, product
from ytrain.simd import (
    LANES,
    absolute,
    lane_maximum,
    load,
    maximum,
    splat,
    store,
    store_interleaved,
    store_rounded,
)

# This many rows are rounded and multiplied at a time, so that they stay in the first-level cache.
_CACHED_ROWS = 96


class Rounded(NamedTuple):
    """This holds one int16 matrix for each block, and scratch space to round the other operands.

    Because of the scratch space, only one thread may use it.
    """

    pairs: np.ndarray  # the matrices, with every two rows interleaved
    steps: np.ndarray  # the real value of the integer 1, in each matrix
    # An operand's largest entry is scaled to this, which keeps every sum within an int32.
    levels: float
    left: np.ndarray
    right: np.ndarray
    scales: np.ndarray


Matrices = np.ndarray | Rounded


def rounded(matrices: np.ndarray) -> Rounded:
    """Quantise a stack of matrices to int16, with one scale for each matrix."""
    longest = max(matrices.shape[1:])
    levels = (2**31 / max(longest, _CACHED_ROWS)) ** 0.5 - 1
    steps = np.maximum(np.abs(matrices).max(axis=(1, 2)), 1e-20) / levels
    pairs = interleaved(np.rint(matrices / steps[:, None, None]).astype(np.int16))
    left, right = (lines(_CACHED_ROWS * longest // 2).view(np.int16) for _ in range(2))
    return Rounded(pairs, steps, levels, left, right, aligned(np.zeros(longest, np.float32)))


def block_product(
    a: np.ndarray, b: Matrices, block: int, start: np.ndarray, out: np.ndarray, rows: int
) -> None:
    """Set `out[:rows] = start + a[:rows] @ b[block]`, where `start` is a row or a matrix."""
    raise NotImplementedError("only compiled code can call this")


def add_block_gradient(
    a: np.ndarray, d: np.ndarray, b: Matrices, d_b: np.ndarray, rows: int
) -> None:
    """Add `a[:rows].T @ d[:rows]` to `d_b`. The operands are rounded if `b` is `Rounded`."""
    raise NotImplementedError("only compiled code can call this")


@overload(block_product, strict=False)
def _choose_product(a: Any, b: Any, block: Any, start: Any, out: Any, rows: Any) -> Any:
    chosen = _exact_product if isinstance(b, types.Array) else _rounded_product
    return lambda a, b, block, start, out, rows: chosen(a, b, block, start, out, rows)


@overload(add_block_gradient, strict=False)
def _choose_gradient(a: Any, d: Any, b: Any, d_b: Any, rows: Any) -> Any:
    if isinstance(b, types.Array):
        return lambda a, d, b, d_b, rows: add_transposed_product(a, d, d_b, rows)
    return lambda a, d, b, d_b, rows: _add_rounded_gradient(a, d, b, d_b, rows)


@compiled_in_place
def _exact_product(
    a: np.ndarray, b: np.ndarray, block: int, start: np.ndarray, out: np.ndarray, rows: int
) -> None:
    inner, columns, matrix = b.shape[1], b.shape[2], b[block]
    product(
        a, inner, 1, matrix, columns, matrix, start, columns * (start.ndim - 1), out, rows, inner
    )


@compiled_in_place
def _rounded_product(
    a: np.ndarray, b: Rounded, block: int, start: np.ndarray, out: np.ndarray, rows: int
) -> None:
    words, columns = b.pairs.shape[1], b.pairs.shape[2]
    start_step = columns * (start.ndim - 1)
    for first in range(0, rows, _CACHED_ROWS):
        count, part = min(_CACHED_ROWS, rows - first), a[first:]
        step = _largest(part, count) / b.levels
        scale = splat(1 / step)
        for at in range(0, count * 2 * words, LANES):
            store_rounded(b.left, at, load(part, at) * scale)
        _fill(b.scales, step * b.steps[block])
        begun = start[first * (start.ndim - 1) :]
        product(
            b.left,
            words,
            1,
            b.pairs[block],
            columns,
            b.scales,
            begun,
            start_step,
            out[first:],
            count,
            words,
        )


@compiled_in_place
def _add_rounded_gradient(
    a: np.ndarray, d: np.ndarray, b: Rounded, d_b: np.ndarray, rows: int
) -> None:
    height, width = d_b.shape
    for first in range(0, rows, _CACHED_ROWS):
        count = min(_CACHED_ROWS, rows - first)
        a_step = _round_pairs(a[first:], count, b.levels, b.left)
        _fill(b.scales, a_step * _round_pairs(d[first:], count, b.levels, b.right))
        product(
            b.left, 1, height, b.right, width, b.scales, d_b, width, d_b, height, (count + 1) // 2
        )


@compiled_in_place
def _round_pairs(values: np.ndarray, rows: int, levels: float, pairs: np.ndarray) -> float:
    """Round `values` into `pairs`, and return the real value of the integer 1.

    Every two rows are interleaved, as `product` needs. An odd last row is paired with zeros.
    """
    width, step = values.shape[1], _largest(values, rows) / levels
    scale = splat(1 / step)
    for row in range(0, rows, 2):
        below, second = (width, scale) if row + 1 < rows else (0, splat(0))
        for column in range(0, width, LANES):
            at = row * width + column
            even, odd = load(values, at) * scale, load(values, at + below) * second
            store_interleaved(pairs, at + column, even, odd)
    return step


@compiled_in_place
def _largest(values: np.ndarray, rows: int) -> float:
    """Return the largest absolute value in the first `rows` rows, or a tiny number if all are 0."""
    even = odd = splat(1e-20)
    count = rows * values.shape[1]
    for at in range(LANES, count, 2 * LANES):
        even = maximum(even, absolute(load(values, at - LANES)))
        odd = maximum(odd, absolute(load(values, at)))
    return lane_maximum(maximum(maximum(even, odd), absolute(load(values, count - LANES))))


@compiled_in_place
def _fill(values: np.ndarray, value: float) -> None:
    for at in range(0, len(values), LANES):
        store(values, at, splat(value))
