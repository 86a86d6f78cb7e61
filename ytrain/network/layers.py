"""The CPU kernel's layers for one position, each beside its gradient.

`d_x` is the loss's gradient with respect to `x`. Only the first `cells` rows of an array count.
Where cells tie for a maximum, the first takes the whole gradient: cells tie when they are the
same function of the weights, so the weights' gradient is as if they had shared it.
"""

import numpy as np

from ytrain.compiled import compiled_in_place
from ytrain.network.architecture import LANES, MESSAGE_SCALE, NORM_EPSILON
from ytrain.network.simd import (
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
def normalise(state: np.ndarray, normal: np.ndarray, scales: np.ndarray, cells: int) -> None:
    width = state.shape[1]
    for cell in range(cells):
        squares = splat(0)
        for at in range(cell * width, (cell + 1) * width, LANES):
            squares = fma(load(state, at), load(state, at), squares)
        scales[cell] = lane_sum(squares)
    for cell in range(cells):
        mean = scales[cell] / np.float32(width) + np.float32(NORM_EPSILON)
        scales[cell] = np.float32(1) / np.sqrt(mean)
    for cell in range(cells):
        scale = load_splat(scales, cell)
        for at in range(cell * width, (cell + 1) * width, LANES):
            store(normal, at, load(state, at) * scale)


@compiled_in_place
def normalise_backward(
    normal: np.ndarray, scales: np.ndarray, d_normal: np.ndarray, d_state: np.ndarray, cells: int
) -> None:
    """Adds to `d_state`."""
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
    """Adds to `d_state`."""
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
    for at in range(0, count, LANES):
        store(state, at, maximum(load(state, at), splat(0)))


@compiled_in_place
def rectify_backward(state: np.ndarray, d_state: np.ndarray, count: int) -> None:
    for at in range(0, count, LANES):
        store(d_state, at, where_greater(load(state, at), splat(0), load(d_state, at)))


@compiled_in_place
def add_rows(rows: np.ndarray, total: np.ndarray, cells: int) -> None:
    """A bias's gradient: total += rows[:cells, :len(total)].sum(axis=0)"""
    for column in range(0, len(total), LANES):
        part = load(total, column)
        for cell in range(cells):
            part = part + load(rows, cell * rows.shape[1] + column)
        store(total, column, part)


@compiled_in_place
def list_senders(
    neighbours: np.ndarray, groups: np.ndarray, width: int, senders: np.ndarray
) -> None:
    """Where each neighbour's message lies in `halves`: its group's (row 0) and its own (row 1).

    A spare slot points at the row after the last cell's, which sends nothing.
    """
    cells = len(neighbours)
    for cell in range(cells):
        for slot in range(senders.shape[2]):
            other = neighbours[cell, slot] if slot < neighbours.shape[1] else -1
            senders[0, cell, slot] = (groups[other] if other >= 0 else cells) * 2 * width + width
            senders[1, cell, slot] = (other if other >= 0 else cells) * 2 * width + width


@compiled_in_place
def _slots_used(senders: np.ndarray, cell: int, slot: int, silent: int) -> bool:
    return slot < senders.shape[1] and senders[cell, slot] != silent


@compiled_in_place
def pass_messages(
    halves: np.ndarray, senders: np.ndarray, groups: np.ndarray, shared: int, messages: np.ndarray
) -> None:
    """`halves` holds what each cell receives with, then what it sends.

    Each group's first stone is left holding the group's maximum in its `shared` channels.
    """
    cells, width = len(groups), messages.shape[1]
    silent, zero = cells * 2 * width + width, splat(0)
    for column in range(0, width, LANES):
        store(halves, silent + column, splat(-np.inf))
    for cell in range(cells):
        if groups[cell] != cell:
            own, first = (2 * cell + 1) * width, (2 * groups[cell] + 1) * width
            for column in range(0, shared, LANES):
                most = maximum(load(halves, first + column), load(halves, own + column))
                store(halves, first + column, most)
    for column in range(0, width, LANES):
        rows = senders[int(column >= shared)]
        for cell in range(cells):
            received, total = load(halves, 2 * cell * width + column), zero
            for slot in range(6):  # unrolled: nearly every cell has six neighbours or fewer
                total = total + maximum(received + load(halves, rows[cell, slot] + column), zero)
            slot = 6
            while _slots_used(rows, cell, slot, silent):
                total = total + maximum(received + load(halves, rows[cell, slot] + column), zero)
                slot += 1
            store(messages, cell * width + column, total * splat(MESSAGE_SCALE))


@compiled_in_place
def pass_messages_backward(
    halves: np.ndarray,
    senders: np.ndarray,
    groups: np.ndarray,
    shared: int,
    d_messages: np.ndarray,
    d_halves: np.ndarray,
) -> None:
    cells, width = len(groups), d_messages.shape[1]
    silent, zero = cells * 2 * width + width, splat(0)
    for column in range(0, width, LANES):
        for cell in range(cells + 1):
            store(d_halves, (2 * cell + 1) * width + column, zero)
        rows = senders[int(column >= shared)]
        for cell in range(cells):
            threshold, total = zero - load(halves, 2 * cell * width + column), zero
            slope, slot = load(d_messages, cell * width + column) * splat(MESSAGE_SCALE), 0
            while slot < 6 or _slots_used(rows, cell, slot, silent):
                at = rows[cell, slot] + column
                passed = where_greater(load(halves, at), threshold, slope)
                store(d_halves, at, load(d_halves, at) + passed)
                total = total + passed
                slot += 1
            store(d_halves, 2 * cell * width + column, total)
    for cell in range(cells):
        if groups[cell] != cell:
            own, first = (2 * cell + 1) * width, (2 * groups[cell] + 1) * width
            for column in range(0, shared, LANES):
                unclaimed, most = load(d_halves, first + column), load(halves, first + column)
                claimed = where_equal(load(halves, own + column), most, unclaimed)
                store(d_halves, own + column, claimed)
                store(d_halves, first + column, unclaimed - claimed)
