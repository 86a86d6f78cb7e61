"""The transposition table: every position that the solver knows, in bounded memory."""

from typing import NamedTuple

import numpy as np

from ytrain.compiled import compiled_in_place
from ytrain.search.solver.cell_sets import CellSet, SetArray, digest, empty_sets

NONE, TAKEN = -1, -2  # an edge has no node yet; a thread is making it
OPEN, WON, LOST = 0, 1, -1  # for the player to move
# A node's sets. NEEDED is the cells that every refutation so far needs, so only they are worth
# playing. CARRIER is the cells that any of them needs, and at last the carrier of the proof.
BLACK_STONES, WHITE_STONES, NEEDED, CARRIER = range(4)

# `win` and `loss` are proof numbers: the work expected to prove that the mover wins, or loses.
NODE = np.dtype(
    [
        ("win", "f4"),
        ("loss", "f4"),
        ("value", "f4"),  # the network's log-odds
        ("work", "u4"),  # nodes made below this one
        ("first", "i4"),
        ("edges", "i2"),
        ("threads", "i2"),  # that are at work below it
        ("mover", "i1"),
        ("result", "i1"),
    ]
)
EDGE = np.dtype([("win", "f4"), ("loss", "f4"), ("child", "i4"), ("move", "i4")])


class Table(NamedTuple):
    sets: SetArray  # [node, 4]
    nodes: np.ndarray
    edges: np.ndarray
    slots: np.ndarray  # an open-addressed index of the nodes
    used: np.ndarray  # nodes, and edges


def new_table(cells: int, size: int) -> Table:
    """An empty one of at most `size` bytes."""
    edges = 4 + cells // 8  # for each node; proven nodes have none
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
    return bool(
        table.used[0] + nodes <= len(table.nodes) and table.used[1] + edges <= len(table.edges)
    )


def copy_best(old: Table, new: Table, share: float = 0.6) -> None:
    """Fill up to this share of an empty table with the nodes that took the most work.

    A node that is left behind costs only time: its parents keep what they learnt from it.
    """
    known = old.nodes[: old.used[0]]
    lengths = np.where(known["result"] == OPEN, known["edges"], 0)
    best = np.argsort(known["work"], kind="stable")[::-1][: int(share * len(new.nodes))]
    best = np.sort(best[np.cumsum(lengths[best]) <= share * len(new.edges)])
    renumbered = np.full(len(known) + 2, NONE, np.int32)  # NONE and TAKEN read the last two
    renumbered[best] = np.arange(len(best))
    _copy(old, new, best, renumbered)
    if len(best) < len(
        known
    ):  # old work fades, so that finished parts make way for the present one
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
    """The position's node, or NONE. Whole positions are compared, so no hash can mislead."""
    return table.slots[_slot(table, black, white, mover)]


@compiled_in_place
def insert(table: Table, black: CellSet, white: CellSet, mover: int) -> int:
    index = table.used[0]
    table.used[0] += 1
    table.slots[_slot(table, black, white, mover)] = index
    table.sets[index, BLACK_STONES], table.sets[index, WHITE_STONES] = black, white
    table.nodes[index].mover = mover
    return index
