"""These are the CPU kernel's layers for one position, each beside its backward pass.

`d_x` is the loss's gradient with respect to `x`. Only the first `cells` rows of an array count.

Where cells tie for a maximum, the first of them takes its whole gradient, whereas the JAX version
shares it among them. In practice, tied cells compute the same function of the weights, so both
rules give the same gradient for the weights.
"""

import numpy as np

from ytrain.compiled import compiled_in_place
from ytrain.network.ginny_shape import NORM_EPSILON
from ytrain.simd import (
    LANES,
    fma,
    lane_sum,
    load,
    load_splat,
    maximum,
    splat,
    store,
    where_equal,
    where_greater,
)


@compiled_in_place
def measure_scales(state: np.ndarray, scales: np.ndarray, cells: int) -> None:
    """Set `scales` to the factor that gives each cell's state a root mean square of 1."""
    width = state.shape[1]
    for cell in range(cells):
        squares = splat(0)
        for at in range(cell * width, (cell + 1) * width, LANES):
            squares = fma(load(state, at), load(state, at), squares)
        scales[cell] = lane_sum(squares)
    for cell in range(cells):
        mean = scales[cell] / np.float32(width) + np.float32(NORM_EPSILON)
        scales[cell] = np.float32(1) / np.sqrt(mean)


@compiled_in_place
def normalise(state: np.ndarray, normal: np.ndarray, scales: np.ndarray, cells: int) -> None:
    """Write the RMS-normalised state to `normal`, and each cell's factor to `scales`."""
    width = state.shape[1]
    measure_scales(state, scales, cells)
    for cell in range(cells):
        scale = load_splat(scales, cell)
        for at in range(cell * width, (cell + 1) * width, LANES):
            store(normal, at, load(state, at) * scale)


@compiled_in_place
def normalise_backward(
    normal: np.ndarray, scales: np.ndarray, d_normal: np.ndarray, d_state: np.ndarray, cells: int
) -> None:
    """Backpropagate `d_normal` through `normalise`, and add the result to `d_state`."""
    width = normal.shape[1]
    share = np.float32(-1 / width)
    for cell in range(cells):
        along = splat(0)
        for at in range(cell * width, (cell + 1) * width, LANES):
            along = fma(load(normal, at), load(d_normal, at), along)
        along, scale = splat(lane_sum(along) * share), load_splat(scales, cell)
        for at in range(cell * width, (cell + 1) * width, LANES):
            across = fma(along, load(normal, at), load(d_normal, at))
            store(d_state, at, fma(across, scale, load(d_state, at)))


@compiled_in_place
def pool(state: np.ndarray, pooled: np.ndarray, cells: int) -> None:
    """Write each channel's mean over the cells to `pooled`, followed by each channel's maximum."""
    width = state.shape[1]
    for column in range(0, width, LANES):
        total, most = splat(0), load(state, column)
        for cell in range(cells):
            value = load(state, cell * width + column)
            total, most = total + value, maximum(most, value)
        store(pooled, column, total * splat(1 / cells))
        store(pooled, width + column, most)


@compiled_in_place
def pool_backward(
    state: np.ndarray, pooled: np.ndarray, d_pooled: np.ndarray, d_state: np.ndarray, cells: int
) -> None:
    """Backpropagate `d_pooled` through `pool`, and add the result to `d_state`."""
    width = state.shape[1]
    for column in range(0, width, LANES):
        d_each = load(d_pooled, column) * splat(1 / cells)
        most, unclaimed = load(pooled, width + column), load(d_pooled, width + column)
        for cell in range(cells):
            at = cell * width + column
            claimed = where_equal(load(state, at), most, unclaimed)
            unclaimed = unclaimed - claimed
            store(d_state, at, load(d_state, at) + d_each + claimed)


@compiled_in_place
def rectify(state: np.ndarray, count: int) -> None:
    """Apply a ReLU in place to the first `count` items."""
    for at in range(0, count, LANES):
        store(state, at, maximum(load(state, at), splat(0)))


@compiled_in_place
def rectify_backward(state: np.ndarray, d_state: np.ndarray, count: int) -> None:
    for at in range(0, count, LANES):
        store(d_state, at, where_greater(load(state, at), splat(0), load(d_state, at)))


@compiled_in_place
def add_rows(rows: np.ndarray, total: np.ndarray, cells: int) -> None:
    """Add `rows[:cells, :len(total)].sum(axis=0)` to `total`, as for the gradient of a bias."""
    for column in range(0, len(total), LANES):
        part = load(total, column)
        for cell in range(cells):
            part = part + load(rows, cell * rows.shape[1] + column)
        store(total, column, part)
