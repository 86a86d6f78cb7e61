"""This module is the CPU kernel's message passing for one position, and its backward pass.

A message is the ReLU of a sum of terms, one from the receiving cell and one from each sender. For
each cell, `halves` holds its term in the messages that it receives, and then its term in those that
it sends. The first `link_width` channels pass along links, where the sender is one neighbour. The
rest pass across triangles, where the senders are two neighbours that touch each other. `d_x` is the
loss's gradient with respect to `x`.

A slot is a place in a cell's list of neighbours. Loops over the first six slots are unrolled, as
nearly every cell has six neighbours or fewer. The forward pass takes float32 or int16. A SIMD
vector holds twice as many int16 as floats, so a load of int16 may read past the last channel.
"""

import numpy as np

from ytrain.compiled import compiled_in_place
from ytrain.features.compute import is_on_rim
from ytrain.simd import (
    LANES,
    lanes_of,
    load,
    lowest_like,
    maximum,
    store,
    store_some,
    where_equal,
    where_greater,
    zero_like,
)


@compiled_in_place
def list_senders(
    neighbours: np.ndarray, columns: np.ndarray, groups: np.ndarray, width: int, senders: np.ndarray
) -> None:
    """Fill `senders` with the offsets in `halves` of the terms that each cell's neighbours send.

    `senders[0]` is for links, and points at the first stone of each neighbour's group. `senders[1]`
    is for triangles, and points at the neighbour itself. The neighbours of a cell that is not on
    the rim form a closed ring, so its row of `senders[1]` ends with the first neighbour again.

    Every cell has at least one spare slot. A spare slot points past the last cell, at a term so
    negative that the ReLU turns its message into zero.
    """
    cells = len(neighbours)
    for cell in range(cells):
        degree = 0
        for slot in range(senders.shape[2]):
            other = neighbours[cell, slot] if slot < neighbours.shape[1] else -1
            degree += other >= 0
            senders[0, cell, slot] = (groups[other] if other >= 0 else cells) * 2 * width + width
            senders[1, cell, slot] = (other if other >= 0 else cells) * 2 * width + width
        if not is_on_rim(columns, cell):
            senders[1, cell, degree] = senders[1, cell, 0]


@compiled_in_place
def pass_messages(
    halves: np.ndarray,
    senders: np.ndarray,
    groups: np.ndarray,
    link_width: int,
    messages: np.ndarray,
) -> None:
    """Write the sum of the messages to each cell into `messages`.

    This changes `halves`: the first stone of each group is left holding the maximum of the terms
    that the group sends along links.
    """
    cells, width = len(groups), messages.shape[1]
    silent, zero, links, ring = cells * 2 * width + width, zero_like(halves), senders[0], senders[1]
    lanes = lanes_of(halves)
    for column in range(0, width, lanes):
        store(halves, silent + column, lowest_like(halves))
    for cell in range(cells):
        if groups[cell] != cell:
            own, first = (2 * cell + 1) * width, (2 * groups[cell] + 1) * width
            for column in range(0, link_width, lanes):
                most = maximum(load(halves, first + column), load(halves, own + column))
                store_some(halves, first + column, most, link_width - column)
    for column in range(0, link_width, lanes):
        for cell in range(cells):
            received, total = load(halves, 2 * cell * width + column), zero
            for slot in range(6):
                total = total + maximum(received + load(halves, links[cell, slot] + column), zero)
            slot = 6
            while links[cell, slot] != silent:
                total = total + maximum(received + load(halves, links[cell, slot] + column), zero)
                slot += 1
            store_some(messages, cell * width + column, total, link_width - column)
    for column in range(link_width, width, lanes):
        for cell in range(cells):
            received, total = load(halves, 2 * cell * width + column), zero
            before = load(halves, ring[cell, 0] + column)
            for slot in range(1, 7):
                after = load(halves, ring[cell, slot] + column)
                total, before = total + maximum(before + after + received, zero), after
            slot = 7
            while ring[cell, slot] != silent:
                after = load(halves, ring[cell, slot] + column)
                total, before = total + maximum(before + after + received, zero), after
                slot += 1
            store_some(messages, cell * width + column, total, width - column)


@compiled_in_place
def pass_messages_backward(
    halves: np.ndarray,
    senders: np.ndarray,
    groups: np.ndarray,
    link_width: int,
    d_messages: np.ndarray,
    d_halves: np.ndarray,
) -> None:
    """Set `d_halves` from `d_messages`. `halves` must be as `pass_messages` left it."""
    cells, width = len(groups), d_messages.shape[1]
    silent, zero, links, ring = cells * 2 * width + width, zero_like(halves), senders[0], senders[1]
    for cell in range(cells + 1):
        for column in range(0, width, LANES):
            store(d_halves, (2 * cell + 1) * width + column, zero)
    for column in range(0, link_width, LANES):
        for cell in range(cells):
            threshold, total = zero - load(halves, 2 * cell * width + column), zero
            d_sum, slot = load(d_messages, cell * width + column), 0
            while slot < 6 or links[cell, slot] != silent:
                at = links[cell, slot] + column
                passed = where_greater(load(halves, at), threshold, d_sum)
                store(d_halves, at, load(d_halves, at) + passed)
                total = total + passed
                slot += 1
            store(d_halves, 2 * cell * width + column, total)
    for column in range(link_width, width, LANES):
        for cell in range(cells):
            threshold, total = zero - load(halves, 2 * cell * width + column), zero
            d_sum, slot = load(d_messages, cell * width + column), 1
            at = ring[cell, 0] + column
            # A neighbour lies in two successive triangles. `carried` holds its gradient from the
            # first triangle until its gradient from the second is known.
            before, carried = load(halves, at), zero
            while slot < 7 or ring[cell, slot] != silent:
                after = load(halves, ring[cell, slot] + column)
                passed = where_greater(before + after, threshold, d_sum)
                store(d_halves, at, load(d_halves, at) + passed + carried)
                total, before, carried = total + passed, after, passed
                at = ring[cell, slot] + column
                slot += 1
            store(d_halves, at, load(d_halves, at) + carried)
            store(d_halves, 2 * cell * width + column, total)
    for cell in range(cells):
        if groups[cell] != cell:
            own, first = (2 * cell + 1) * width, (2 * groups[cell] + 1) * width
            for column in range(0, link_width, LANES):
                unclaimed, most = load(d_halves, first + column), load(halves, first + column)
                claimed = where_equal(load(halves, own + column), most, unclaimed)
                store(d_halves, own + column, claimed)
                store(d_halves, first + column, unclaimed - claimed)
