"""What one thread finds out about a new position, before any search."""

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

MOVES = 4  # after the sets of a node: those of its moves that are worth a try
MOVER, RESULT, DEPTH = range(3)


class Leaf(NamedTuple):
    sets: SetArray
    facts: np.ndarray
    path: np.ndarray  # the node and the edge at each step from the root
    scratch: SetArray


def new_leaf(cells: int) -> Leaf:
    path = np.zeros((cells + 1, 2), np.int64)
    return Leaf(empty_sets(cells, 5), np.zeros(3, np.int64), path, empty_sets(cells, 2, cells))


@compiled_in_place
def examine(geometry: Geometry, leaf: Leaf, space: Connections, stones: np.ndarray) -> int:
    """Decide the leaf, or narrow down its moves. Returns their number, and fills in `stones`."""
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
