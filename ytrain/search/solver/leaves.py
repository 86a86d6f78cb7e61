"""This module examines a new position without searching, to decide it or narrow its moves."""

from typing import NamedTuple

import numpy as np

from ytrain.compiled import compiled_in_place
from ytrain.search.solver.cell_sets import SetArray, empty_sets, nothing, only
from ytrain.search.solver.connections import Connections, find_wins
from ytrain.search.solver.geometry import Geometry
from ytrain.search.solver.inferior import KILLERS, find_killers
from ytrain.search.solver.table import (
    BLACK_STONES,
    CARRIER,
    LOST,
    NEEDED,
    OPEN,
    WHITE_STONES,
    WON,
)

# A leaf has the four sets of cells that table.py describes for a node. This is the index of a fifth
# set, which holds the moves that are worth trying.
MOVES = 4
MOVER, RESULT, DEPTH = range(3)  # the indices of `Leaf.facts`


class Leaf(NamedTuple):
    """A leaf holds the new position that one thread is working on, and the path that led to it."""

    sets: SetArray  # the four sets of a node, and then MOVES
    facts: np.ndarray  # the player to move, the result, and the length of the path
    path: np.ndarray  # the node and the edge at each step from the root
    scratch: SetArray  # working space for inferior.py


def new_leaf(cells: int) -> Leaf:
    path = np.zeros((cells + 1, 2), np.int64)
    return Leaf(empty_sets(cells, 5), np.zeros(3, np.int64), path, empty_sets(cells, 2, cells))


@compiled_in_place
def examine(geometry: Geometry, leaf: Leaf, space: Connections, stones: np.ndarray) -> int:
    """Decide the leaf or narrow down its moves, and return the number of moves left to search.

    The mover must play in a cell that all the opponent's winning threats need, and has lost if
    there is none. A move is also left out if the opponent has a reply that makes its stone useless;
    see inferior.py. The mover has won if it has a winning threat of its own. If any moves are left,
    `stones` is filled with the position, for the network.
    """
    sets, mover = leaf.sets, leaf.facts[MOVER]
    own, other = sets[mover], sets[1 - mover]
    empty = geometry.near[-1] & ~own & ~other
    sets[NEEDED] = sets[CARRIER] = sets[MOVES] = nothing(own)
    won, _ = find_killers(geometry, own, empty, mover, leaf.scratch)
    leaf.facts[RESULT] = WON if won else LOST
    if won or not empty:
        return 0
    _, needed, carrier = find_wins(geometry, other, empty, 1 - mover, space)
    sets[CARRIER] = carrier
    if not needed:
        return 0
    leaf.facts[RESULT], sets[NEEDED] = OPEN, needed
    for cell in needed:
        if not leaf.scratch[KILLERS, cell]:
            sets[MOVES] |= only(own, cell)
    if sets[MOVES] and find_wins(geometry, own, empty, mover, space)[0]:
        leaf.facts[RESULT], sets[CARRIER], sets[MOVES] = WON, space.wins[0], nothing(own)
    for cell in range(len(stones)):
        stones[cell] = 0 if cell in sets[BLACK_STONES] else 1 if cell in sets[WHITE_STONES] else 2
    return len(sets[MOVES])
