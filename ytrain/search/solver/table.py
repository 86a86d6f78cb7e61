"""This module holds the transposition table: the solver's known positions, in bounded memory."""

from typing import NamedTuple

import numpy as np

from ytrain.compiled import compiled_in_place
from ytrain.search.solver.cell_sets import CellSet, SetArray, digest, empty_sets

# An edge's child is NONE until it has a node, and TAKEN while a thread is making that node.
NONE, TAKEN = -1, -2
OPEN, WON, LOST = 0, 1, -1  # a node's result, for the player to move
# Each node has four sets of cells, of which the first two are the stones. A proof's carrier is the
# set of empty cells that the winner relies on. When a move is proven to lose, every move outside
# that proof's carrier loses too. NEEDED is the intersection of such carriers so far, so it holds
# the only moves still worth trying. CARRIER is their union until the node is proven, and after that
# it is the carrier of the node's own proof.
BLACK_STONES, WHITE_STONES, NEEDED, CARRIER = range(4)

# `win` and `loss` are proof numbers: the work expected to prove that the mover wins, or loses.
NODE = np.dtype(
    [
        ("win", "f4"),
        ("loss", "f4"),
        ("value", "f4"),  # the network's log-odds that the mover wins
        ("work", "u4"),  # the number of nodes made below this one
        ("first", "i4"),  # the index of the node's first edge
        ("edges", "i2"),  # the number of its edges
        ("threads", "i2"),  # the number of threads at work below it
        ("mover", "i1"),
        ("result", "i1"),
    ]
)
# An edge is a move. Its proof numbers are for the player who makes the move.
EDGE = np.dtype([("win", "f4"), ("loss", "f4"), ("child", "i4"), ("move", "i4")])


class Table(NamedTuple):
    sets: SetArray  # [node, 4], each node's sets of cells
    nodes: np.ndarray
    edges: np.ndarray
    slots: np.ndarray  # a hash index of the nodes, with open addressing
    used: np.ndarray  # the numbers of nodes and of edges in use


def new_table(cells: int, size: int) -> Table:
    """Return an empty table of at most `size` bytes, for a board with this many cells."""
    edges = 4 + cells // 8  # the edges allowed per node, on average; proven nodes need none
    each = 4 * empty_sets(cells, 0).itemsize + NODE.itemsize + edges * EDGE.itemsize + 8
    count = size // each
    return Table(
        empty_sets(cells, count, 4),
        np.zeros(count, NODE),
        np.zeros(count * edges, EDGE),
        np.full(2 * count, NONE, np.int32),
        np.zeros(2, np.int64),
    )


def table_bytes(table: Table) -> int:
    return sum(part.nbytes for part in table)


def has_room(table: Table, nodes: int, edges: int) -> bool:
    """Say whether the table can take this many more nodes and edges."""
    return bool(
        table.used[0] + nodes <= len(table.nodes) and table.used[1] + edges <= len(table.edges)
    )


def copy_best(old: Table, new: Table, share: float = 0.6) -> None:
    """Fill up to `share` of the empty table `new` with the nodes of `old` that took most work.

    A node that is left behind costs only time, since its parents keep what they learnt from it.
    """
    known = old.nodes[: old.used[0]]
    lengths = np.where(known["result"] == OPEN, known["edges"], 0)
    best = np.argsort(known["work"], kind="stable")[::-1][: int(share * len(new.nodes))]
    best = np.sort(best[np.cumsum(lengths[best]) <= share * len(new.edges)])
    # The two extra entries make the negative indices NONE and TAKEN both map to NONE.
    renumbered = np.full(len(known) + 2, NONE, np.int32)
    renumbered[best] = np.arange(len(best))
    _copy(old, new, best, renumbered)
    if len(best) < len(known):
        # Halving the counts of work favours recent work the next time that nodes are dropped, so
        # finished parts of the search make way for the current one.
        new.nodes["work"][: len(best)] //= 2


@compiled_in_place
def _copy(old: Table, new: Table, kept: np.ndarray, renumbered: np.ndarray) -> None:
    for index in kept:
        source, sets = old.nodes[index], old.sets[index]
        number = insert(new, sets[BLACK_STONES], sets[WHITE_STONES], source.mover)
        new.nodes[number] = source
        new.sets[number, NEEDED], new.sets[number, CARRIER] = sets[NEEDED], sets[CARRIER]
        node = new.nodes[number]
        node.first, node.edges = new.used[1], source.edges if source.result == OPEN else 0
        node.threads = 0
        for offset in range(node.edges):
            new.edges[node.first + offset] = old.edges[source.first + offset]
            edge = new.edges[node.first + offset]
            edge.child = renumbered[edge.child]
        new.used[1] += node.edges


@compiled_in_place
def _slot(table: Table, black: CellSet, white: CellSet, mover: int) -> int:
    """Return the hash slot that holds a position, or the empty slot where it would go."""
    slot = (digest(black) * 31 + digest(white) + mover) % len(table.slots)
    while True:
        index = table.slots[slot]
        if index == NONE or (
            table.sets[index, BLACK_STONES] == black
            and table.sets[index, WHITE_STONES] == white
            and table.nodes[index].mover == mover
        ):
            return slot
        slot = (slot + 1) % len(table.slots)


@compiled_in_place
def find(table: Table, black: CellSet, white: CellSet, mover: int) -> int:
    """Return a position's node, or NONE. Whole positions are compared, so collisions are safe."""
    return table.slots[_slot(table, black, white, mover)]


@compiled_in_place
def insert(table: Table, black: CellSet, white: CellSet, mover: int) -> int:
    """Add a node for a position that has none, and return its index. The table must have room."""
    index = table.used[0]
    table.used[0] += 1
    table.slots[_slot(table, black, white, mover)] = index
    table.sets[index, BLACK_STONES], table.sets[index, WHITE_STONES] = black, white
    table.nodes[index].mover = mover
    return index
