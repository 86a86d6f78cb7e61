"""This module implements proof-number search over the transposition table.

Each node has two proof numbers, which estimate the work that it would take to prove that the player
to move wins, or loses. One winning move is enough, so a node's `win` is the least `win` of its
moves. A loss needs every move refuted, so a node's `loss` is the sum of its moves' `loss` numbers.
The search follows the moves with the least `win` down to a new position, adds it, and updates the
numbers on the way back.

Each proof also has a carrier, the empty cells that it needs. A proof that one move loses also
refutes every move outside that proof's carrier. Each such proof therefore narrows down the moves
that a node has left to try.

Only one thread at a time may call these functions on a table.
"""

import numpy as np

from ytrain.compiled import compiled_in_place
from ytrain.search.solver.cell_sets import CellSet, SetArray, nothing, only
from ytrain.search.solver.geometry import Geometry, canonical, mapped
from ytrain.search.solver.inferior import KILLERS, fill_in, find_killers, shrunk
from ytrain.search.solver.leaves import DEPTH, MOVER, MOVES, RESULT, Leaf
from ytrain.search.solver.table import (
    BLACK_STONES,
    CARRIER,
    LOST,
    NEEDED,
    NONE,
    OPEN,
    TAKEN,
    WHITE_STONES,
    WON,
    Table,
    find,
    insert,
)

FOUND_LEAF, PROVEN, BLOCKED = range(3)  # the results of `descend`
_CEILING = 1e30  # the largest proof number
# A new move starts with these proof numbers:
#     win = ratio ** _PRIOR_POWER / odds ** _VALUE_POWER
#     loss = odds ** _VALUE_POWER
# Here `odds` is the network's odds that the mover wins, and `ratio` is the prior of the likeliest
# move divided by that of this move. The logarithms of both are clipped to ±_MOST_LOG_ODDS.
_VALUE_POWER, _PRIOR_POWER, _MOST_LOG_ODDS = 0.5, 0.5, 12.0


@compiled_in_place
def _played(table: Table, index: int, move: int) -> tuple[CellSet, CellSet, int]:
    """Return Black's stones, White's stones and the player to move after a move from a node."""
    black, white = table.sets[index, BLACK_STONES], table.sets[index, WHITE_STONES]
    if table.nodes[index].mover:
        return black, white | only(white, move), 0
    return black | only(black, move), white, 1


@compiled_in_place
def _look_up(
    geometry: Geometry, table: Table, leaf: Leaf, black: CellSet, white: CellSet, mover: int
) -> int:
    """Return the index of a position's node, or NONE if it has none.

    Before the look-up, the position's dead and captured cells are filled in (see inferior.py), and
    it is put into its canonical form under symmetry. The resulting position is left in `leaf`.
    """
    black, white, _ = fill_in(geometry, black, white, leaf.scratch)
    black, white, mover, _ = canonical(geometry, black, white, mover)
    leaf.sets[BLACK_STONES], leaf.sets[WHITE_STONES], leaf.facts[MOVER] = black, white, mover
    return find(table, black, white, mover)


@compiled_in_place
def _proof(
    geometry: Geometry, table: Table, scratch: SetArray, black: CellSet, white: CellSet, mover: int
) -> tuple[int, CellSet]:
    """Return the table's result for a position, and the carrier of its proof.

    The stored carrier is mapped back from the canonical form, and the cells that the winner had
    captured are added to it.
    """
    black, white, captured = fill_in(geometry, black, white, scratch)
    one, two, turn, symmetry = canonical(geometry, black, white, mover)
    index = find(table, one, two, turn)
    if index == NONE:
        return OPEN, nothing(black)
    result = table.nodes[index].result
    winners = white if (mover if result == WON else 1 - mover) else black
    carrier = mapped(table.sets[index, CARRIER], geometry.images[symmetry, 1])
    return result, carrier | captured & winners


@compiled_in_place
def read_proof(geometry: Geometry, table: Table, leaf: Leaf, root: SetArray, mover: int) -> int:
    """Return WON, LOST or OPEN for the stones `root[:2]`, and put the carrier in `root[2]`."""
    result, root[2] = _proof(geometry, table, leaf.scratch, root[0], root[1], mover)
    return result


@compiled_in_place
def _conclude(geometry: Geometry, table: Table, index: int, result: int, scratch: SetArray) -> None:
    """Mark a node as WON or LOST, and complete and shrink its carrier."""
    node, sets = table.nodes[index], table.sets[index]
    # Any moves that remain in NEEDED were never searched, because each has a killer: a reply that
    # makes its stone useless. The proof relies on those replies, so the carrier must include these
    # moves and their killers.
    if result == LOST and sets[NEEDED]:
        empty = geometry.near[-1] & ~sets[BLACK_STONES] & ~sets[WHITE_STONES]
        find_killers(geometry, sets[node.mover], empty, node.mover, scratch)
        for cell in sets[NEEDED]:
            killers = scratch[KILLERS, cell]
            sets[CARRIER] |= only(empty, cell) | killers
    winner = node.mover if result == WON else 1 - node.mover
    sets[CARRIER] = shrunk(geometry, sets[winner], sets[CARRIER], winner, scratch)
    node.result = result


@compiled_in_place
def _update(geometry: Geometry, table: Table, index: int, scratch: SetArray) -> None:
    """Recompute a node's proof numbers from its children's, and conclude it if it is proven."""
    node, sets = table.nodes[index], table.sets[index]
    if node.result != OPEN:
        return
    for edge in table.edges[node.first : node.first + node.edges]:
        if edge.child < 0:
            continue
        child = table.nodes[edge.child]
        edge.win, edge.loss = child.loss, child.win
        if child.result != OPEN and edge.move in sets[NEEDED]:
            black, white, mover = _played(table, index, edge.move)
            result, carrier = _proof(geometry, table, scratch, black, white, mover)
            if result == LOST:
                sets[CARRIER] = carrier | only(carrier, edge.move)
                _conclude(geometry, table, index, WON, scratch)
                return
            sets[NEEDED] &= carrier
            sets[CARRIER] |= carrier
    win, loss = _CEILING, 0.0
    for edge in table.edges[node.first : node.first + node.edges]:
        if edge.move in sets[NEEDED]:
            win, loss = min(win, edge.win), loss + edge.loss
    node.win, node.loss = win, min(loss, _CEILING)
    if not loss:
        _conclude(geometry, table, index, LOST, scratch)


@compiled_in_place
def _select(table: Table, index: int) -> int:
    """Return the edge whose win is cheapest to prove, or NONE if other threads hold every edge."""
    node, best, least = table.nodes[index], NONE, np.inf
    losing = node.loss < node.win
    for number in range(node.first, node.first + node.edges):
        edge = table.edges[number]
        if edge.child != TAKEN and edge.move in table.sets[index, NEEDED]:
            cost = np.float64(edge.win)
            # In a node that looks lost, every move will need refuting. A move that other threads
            # are working on is made to look costlier, so that each thread takes a different move.
            if losing and edge.child != NONE:
                cost *= 1e6 ** min(table.nodes[edge.child].threads, 8)
            if cost < least:
                best, least = number, cost
    return best


@compiled_in_place
def descend(geometry: Geometry, table: Table, leaf: Leaf, root: SetArray, mover: int) -> int:
    """Follow the most promising moves from the stones `root[:2]` to a position with no node.

    Return FOUND_LEAF with that position and its path in `leaf`, PROVEN if the root is decided, or
    BLOCKED if other threads hold all the moves of a node on the way.
    """
    path, depth = leaf.path, 0
    index = _look_up(geometry, table, leaf, root[0], root[1], mover)
    while index != NONE:
        _update(geometry, table, index, leaf.scratch)
        if table.nodes[index].result != OPEN:
            if not depth:
                return PROVEN
            depth -= 1
            index = path[depth, 0]
            continue
        number = _select(table, index)
        if number == NONE:
            return BLOCKED
        edge = table.edges[number]
        path[depth, 0], path[depth, 1] = index, number
        if edge.child == NONE:
            black, white, turn = _played(table, index, edge.move)
            edge.child = _look_up(geometry, table, leaf, black, white, turn)
            if edge.child != NONE:
                continue  # this is a transposition, whose proof numbers may change the choice
        index, depth = edge.child, depth + 1
    for step in range(depth):
        table.nodes[path[step, 0]].threads += 1
    if depth:
        table.edges[path[depth - 1, 1]].child = TAKEN
    leaf.facts[DEPTH] = depth
    return FOUND_LEAF


@compiled_in_place
def _expand(table: Table, index: int, moves: CellSet, logits: np.ndarray) -> None:
    """Add an edge for each move, with first proof numbers from the network's policy and value."""
    node, most = table.nodes[index], -1e9
    for move in moves:
        most = max(most, logits[move])
    node.first, node.edges = table.used[1], len(moves)
    value = _VALUE_POWER * min(max(node.value, -_MOST_LOG_ODDS), _MOST_LOG_ODDS)
    for move in moves:
        edge, doubt = table.edges[table.used[1]], min(most - logits[move], _MOST_LOG_ODDS)
        edge.move, edge.child = move, NONE
        edge.win, edge.loss = np.exp(_PRIOR_POWER * doubt - value), np.exp(value)
        table.used[1] += 1


@compiled_in_place
def back_up(geometry: Geometry, table: Table, leaf: Leaf, logits: np.ndarray, value: float) -> None:
    """Store an examined leaf in the table, and update the nodes on its path.

    `value` is the log-odds that the leaf's mover wins. If it is NaN, minus the parent node's value
    is used instead.
    """
    sets, path, depth, mover = leaf.sets, leaf.path, leaf.facts[DEPTH], leaf.facts[MOVER]
    index = find(table, sets[BLACK_STONES], sets[WHITE_STONES], mover)
    if index == NONE:  # otherwise another thread has reached the position by another path
        index = insert(table, sets[BLACK_STONES], sets[WHITE_STONES], mover)
        table.sets[index, NEEDED], table.sets[index, CARRIER] = sets[NEEDED], sets[CARRIER]
        if np.isnan(value):
            value = -table.nodes[path[depth - 1, 0]].value if depth else 0.0
        table.nodes[index].value = value
        if leaf.facts[RESULT] == OPEN:
            _expand(table, index, sets[MOVES], logits)
            _update(geometry, table, index, leaf.scratch)
        else:
            _conclude(geometry, table, index, leaf.facts[RESULT], leaf.scratch)
    if depth:
        table.edges[path[depth - 1, 1]].child = index
    for step in range(depth - 1, -1, -1):
        node = table.nodes[path[step, 0]]
        node.threads, node.work = node.threads - 1, node.work + 1
        _update(geometry, table, path[step, 0], leaf.scratch)
