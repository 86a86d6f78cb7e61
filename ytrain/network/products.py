"""Matrix products for one position, which are too small for BLAS to repay its packing."""

import numpy as np

from ytrain.compiled import compiled_in_place
from ytrain.network.architecture import LANES
from ytrain.network.simd import fma, lane_sum, load, load_splat, splat, store


@compiled_in_place
def _product(
    a: np.ndarray,
    row_step: int,
    inner_step: int,
    b: np.ndarray,
    start: np.ndarray,
    start_step: int,
    out: np.ndarray,
    rows: int,
    inner: int,
) -> None:
    """out = start + a @ b, in tiles of six rows that fill AVX2's registers."""
    columns = b.shape[1]
    for r0 in range(0, rows, 6):
        # The last tile repeats the last row. That is harmless, as a tile loads before it stores.
        r1, r2, r3 = min(r0 + 1, rows - 1), min(r0 + 2, rows - 1), min(r0 + 3, rows - 1)
        r4, r5 = min(r0 + 4, rows - 1), min(r0 + 5, rows - 1)
        for column in range(0, columns, LANES):
            c0 = load(start, r0 * start_step + column)
            c1 = load(start, r1 * start_step + column)
            c2 = load(start, r2 * start_step + column)
            c3 = load(start, r3 * start_step + column)
            c4 = load(start, r4 * start_step + column)
            c5 = load(start, r5 * start_step + column)
            for k in range(inner):
                row, at = load(b, k * columns + column), k * inner_step
                c0 = fma(load_splat(a, r0 * row_step + at), row, c0)
                c1 = fma(load_splat(a, r1 * row_step + at), row, c1)
                c2 = fma(load_splat(a, r2 * row_step + at), row, c2)
                c3 = fma(load_splat(a, r3 * row_step + at), row, c3)
                c4 = fma(load_splat(a, r4 * row_step + at), row, c4)
                c5 = fma(load_splat(a, r5 * row_step + at), row, c5)
            store(out, r0 * columns + column, c0)
            store(out, r1 * columns + column, c1)
            store(out, r2 * columns + column, c2)
            store(out, r3 * columns + column, c3)
            store(out, r4 * columns + column, c4)
            store(out, r5 * columns + column, c5)


@compiled_in_place
def dense(a: np.ndarray, b: np.ndarray, bias: np.ndarray, out: np.ndarray, rows: int) -> None:
    """out[:rows] = a[:rows] @ b + bias"""
    _product(a, len(b), 1, b, bias, 0, out, rows, len(b))


@compiled_in_place
def add_product(a: np.ndarray, b: np.ndarray, out: np.ndarray, rows: int) -> None:
    """out[:rows] += a[:rows] @ b"""
    _product(a, len(b), 1, b, out, b.shape[1], out, rows, len(b))


@compiled_in_place
def add_transposed_product(a: np.ndarray, b: np.ndarray, out: np.ndarray, rows: int) -> None:
    """out += a[:rows].T @ b[:rows]"""
    for first in range(0, rows, 64):  # a stretch of rows that stays in the first-level cache
        count = min(64, rows - first)
        _product(a[first:], 1, len(out), b[first:], out, b.shape[1], out, len(out), count)


@compiled_in_place
def dense_vector(vector: np.ndarray, b: np.ndarray, bias: np.ndarray, out: np.ndarray) -> None:
    """out = vector @ b + bias, for a vector of even length."""
    columns = b.shape[1]
    for column in range(0, columns, LANES):
        even, odd = load(bias, column), splat(0)
        for k in range(0, len(b), 2):
            even = fma(load_splat(vector, k), load(b, k * columns + column), even)
            odd = fma(load_splat(vector, k + 1), load(b, (k + 1) * columns + column), odd)
        store(out, column, even + odd)


@compiled_in_place
def dense_vector_backward(
    vector: np.ndarray, b: np.ndarray, d_out: np.ndarray, d_vector: np.ndarray, d_b: np.ndarray
) -> None:
    columns = b.shape[1]
    for k in range(len(b)):
        total, entry = splat(0), load_splat(vector, k)
        for column in range(0, columns, LANES):
            at, slope = k * columns + column, load(d_out, column)
            total = fma(load(b, at), slope, total)
            store(d_b, at, fma(entry, slope, load(d_b, at)))
        d_vector[k] = lane_sum(total)
