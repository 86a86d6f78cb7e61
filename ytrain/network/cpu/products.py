"""These are matrix products for the small matrices of one position.

BLAS repacks its operands before it multiplies them, which costs more than it saves at this size.
"""

import numpy as np

from ytrain.compiled import compiled_in_place
from ytrain.network.cpu.memory import aligned
from ytrain.network.cpu.tiles import MOST_VECTORS, TILE_ROWS, multiply_tile
from ytrain.simd import LANES, fma, lane_sum, load, load_splat, splat, store


@compiled_in_place
def product(
    a: np.ndarray,
    row_step: int,
    inner_step: int,
    b: np.ndarray,
    columns: int,
    scales: np.ndarray,
    start: np.ndarray,
    start_step: int,
    out: np.ndarray,
    rows: int,
    inner: int,
) -> None:
    """Set `out = start + a @ b`, in the widest tiles that fit both the registers and the columns.

    `multiply_tile` describes the operands. A product of floats does not read `scales`.
    """
    arrays, steps = (a, b, scales, start, out), (row_step, inner_step, columns, start_step)
    for row in range(0, rows, TILE_ROWS):
        if MOST_VECTORS >= 4 and columns % (4 * LANES) == 0:
            for column in range(0, columns, 4 * LANES):
                multiply_tile(4, arrays, steps, (row, column), (rows, inner))
        elif MOST_VECTORS >= 3 and columns % (3 * LANES) == 0:
            for column in range(0, columns, 3 * LANES):
                multiply_tile(3, arrays, steps, (row, column), (rows, inner))
        elif MOST_VECTORS >= 2 and columns % (2 * LANES) == 0:
            for column in range(0, columns, 2 * LANES):
                multiply_tile(2, arrays, steps, (row, column), (rows, inner))
        else:
            for column in range(0, columns, LANES):
                multiply_tile(1, arrays, steps, (row, column), (rows, inner))


@compiled_in_place
def dense(a: np.ndarray, b: np.ndarray, bias: np.ndarray, out: np.ndarray, rows: int) -> None:
    """Set `out[:rows] = a[:rows] @ b + bias`."""
    product(a, len(b), 1, b, b.shape[1], b, bias, 0, out, rows, len(b))


@compiled_in_place
def add_transposed_product(a: np.ndarray, b: np.ndarray, out: np.ndarray, rows: int) -> None:
    """Add `a[:rows].T @ b[:rows]` to `out`."""
    height, width = out.shape
    for first in range(0, rows, 64):  # This many rows stay in the first-level cache.
        count = min(64, rows - first)
        product(a[first:], 1, height, b[first:], width, b, out, width, out, height, count)


def interleaved(matrices: np.ndarray) -> np.ndarray:
    """Rearrange integer matrices for `product`, so that each has the axes `[word, column, term]`.

    A 32-bit word holds one column's entries from two successive rows of int16, or four of int8.
    """
    *stack, rows, columns = matrices.shape
    terms = 4 // matrices.itemsize
    return aligned(matrices.reshape(*stack, rows // terms, terms, columns).swapaxes(-1, -2))


@compiled_in_place
def dense_vector(vector: np.ndarray, b: np.ndarray, bias: np.ndarray, out: np.ndarray) -> None:
    """Set `out = vector @ b + bias`, for a vector whose length is a multiple of four."""
    columns = b.shape[1]
    for column in range(0, columns, LANES):
        # Four independent sums let the CPU start an addition before the previous one has finished.
        first, second, third, fourth = load(bias, column), splat(0), splat(0), splat(0)
        for k in range(0, len(b), 4):
            at = k * columns + column
            first = fma(load_splat(vector, k), load(b, at), first)
            second = fma(load_splat(vector, k + 1), load(b, at + columns), second)
            third = fma(load_splat(vector, k + 2), load(b, at + 2 * columns), third)
            fourth = fma(load_splat(vector, k + 3), load(b, at + 3 * columns), fourth)
        store(out, column, first + second + (third + fourth))


@compiled_in_place
def dense_vector_backward(
    vector: np.ndarray, b: np.ndarray, d_out: np.ndarray, d_vector: np.ndarray, d_b: np.ndarray
) -> None:
    """Backpropagate `d_out` through `dense_vector`, setting `d_vector` and adding to `d_b`."""
    columns = b.shape[1]
    for k in range(len(b)):
        total, entry = splat(0), load_splat(vector, k)
        for column in range(0, columns, LANES):
            at, d_column = k * columns + column, load(d_out, column)
            total = fma(load(b, at), d_column, total)
            store(d_b, at, fma(entry, d_column, load(d_b, at)))
        d_vector[k] = lane_sum(total)
