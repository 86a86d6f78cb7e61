"""This module implements Monte Carlo tree search with RAVE, on any board.

Each simulation walks down the tree, and then fills the rest of the board with random moves (a
rollout). RAVE, or rapid action value estimation, also credits the result to every move that the
same player made later in the simulation, as if it had been played first. Those statistics are
biased but plentiful, so they guide a node until it has enough games of its own.

The only knowledge of the game is about bridges. A bridge is two stones that share two empty
neighbours. If the opponent takes one of those cells, playing on the other joins the two stones.
Rollouts always make that reply.

This search is the fixed opponent against which other players are rated, and it also picks the
openings of matches. Stored ladders depend on both uses, so any change to how it plays must raise
`VERSION`. It has its own random number generator, so that no change in a library alters its play.
"""

import itertools
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from jaxtyping import Float32, Int8, Int16, Int32, UInt8, UInt64

from ytrain.boards.board import ALL_SIDES, Board
from ytrain.compiled import compiled_in_place
from ytrain.rules import BLACK, EMPTY, SWAP, WHITE, Position

VERSION = 1
MAX_SIMULATIONS = 10_000_000  # Counts are float32, which is exact up to 2**24.
# This many nodes take 176 MB. A full tree gains no nodes, but its statistics are still updated.
_MAX_NODES = 8_000_000
_EXPAND_AFTER = 3
_RAVE_BIAS = np.float32(0.002)
_PRIOR = 8  # the imaginary RAVE games, at even odds, that a new node starts with
_BRIDGE_PRIOR = 16  # the extra imaginary RAVE wins for a move that saves a bridge


class _Geometry(NamedTuple):
    """These arrays describe a board to the compiled search.

    Each row of `bridges` is a possible bridge. The bridges of `colour` that an enemy stone on
    `cell` would threaten are the rows from `bridge_start[colour, cell]` up to, but not including,
    `bridge_start[colour, cell + 1]`.
    """

    neighbours: Int16[np.ndarray, "cell slot"]
    sides: UInt8[np.ndarray, "colour cell"]
    bridge_start: Int32[np.ndarray, "colour cell+1"]
    bridges: Int16[np.ndarray, "bridge 3"]  # the saving cell, and the two ends that it joins


class _Tree(NamedTuple):
    """The tree has an array for each field of a node, and node 0 is the root.

    A node's wins belong to the player who made its move. Its children are consecutive nodes, with
    one for each empty cell.
    """

    cell: Int16[np.ndarray, " node"]
    children: Int32[np.ndarray, " node"]  # the index of the first child, or 0 for a leaf
    visits: Float32[np.ndarray, " node"]
    wins: Float32[np.ndarray, " node"]
    rave_visits: Float32[np.ndarray, " node"]
    rave_wins: Float32[np.ndarray, " node"]


class _Scratch(NamedTuple):
    """These working arrays are reused by every simulation, so that none allocates memory."""

    stones: Int8[np.ndarray, " cell"]
    empty: Int16[np.ndarray, " cell"]  # a list of cells that starts with the empty ones
    place: Int16[np.ndarray, " cell"]  # where each cell is in `empty`
    path: Int32[np.ndarray, " cell+1"]
    stack: Int16[np.ndarray, " cell"]
    seen: UInt8[np.ndarray, " cell"]
    scores: Float32[np.ndarray, " cell"]
    random: UInt64[np.ndarray, " 1"]


class RaveSearch:
    """This is a search of one undecided position. Each call of `run` adds to the same tree."""

    def __init__(self, position: Position, seed: int, simulations: int) -> None:
        """Allocate a tree that has room for at most `simulations` simulations."""
        self._position, self._geometry = position, _geometry(position.board)
        cells, self._moves = position.board.num_cells, len(position.legal)
        nodes = min(1 + self._moves * (1 + simulations // _EXPAND_AFTER), _MAX_NODES)
        kinds = (np.int16, np.int32, *[np.float32] * 4)
        self._tree = _Tree._make(np.empty(nodes, kind) for kind in kinds)
        for column in self._tree:
            column[0] = 0
        self._used = 1
        kinds = (np.int8, np.int16, np.int16, np.int32, np.int16, np.uint8, np.float32)
        arrays = (np.empty(cells + 1, kind) for kind in kinds)
        self._scratch = _Scratch._make([*arrays, np.array([seed], np.uint64)])

    def run(self, simulations: int) -> None:
        position = self._position
        last = position.moves[-1] if position.moves else SWAP
        root = (position.stones, position.to_move, last)
        self._used = _simulate(
            self._geometry, self._tree, self._scratch, *root, self._used, simulations
        )

    @property
    def simulations(self) -> int:
        return int(self._tree.visits[0])

    @property
    def win_rate(self) -> float:
        """Return the share of the simulations that the player to move won."""
        return 1 - float(self._tree.wins[0]) / self.simulations

    @property
    def move(self) -> int:
        """Return the cell with the greatest sum of visits and wins.

        The wins are added because many cells have equal visits after a short search.
        """
        moves = slice(1, 1 + self._moves)
        return int(
            self._tree.cell[1 + np.argmax(self._tree.visits[moves] + self._tree.wins[moves])]
        )

    def winning_cell(self, colour: int) -> int | None:
        """Return an empty cell on which `colour` would win at once, or None."""
        cell = _winning_cell(self._geometry, self._scratch, self._position.stones, colour)
        return None if cell < 0 else cell


@lru_cache(maxsize=64)
def _geometry(board: Board) -> _Geometry:
    """Build a board's arrays, with the bridges that an enemy stone on each cell would threaten."""
    around = [set(row) - {-1} for row in board.neighbours.tolist()]
    starts = np.zeros((2, board.num_cells + 1), np.int32)
    bridges: list[tuple[int, int, int]] = []
    for colour, sides in enumerate(board.sides.tolist()):
        starts[colour, 0] = len(bridges)
        for cell, neighbours in enumerate(around):
            for other in sorted(neighbours):
                ends = sorted(neighbours & around[other])
                # Two adjacent cells have more than two common neighbours only on unusual boards
                # from files. Taking at most four limits the number of bridges on those boards.
                pairs = itertools.combinations(ends[:4], 2)
                bridges += [(other, a, b) for a, b in pairs if b not in around[a]]
                # A bridge from a stone to a side is stored with that stone as both its ends.
                bridges += [(other, a, a) for a in ends if sides[cell] & sides[other] & ~sides[a]]
            starts[colour, cell + 1] = len(bridges)
    return _Geometry(
        np.array(board.neighbours, np.int16, order="C"),
        np.array(board.sides, np.uint8, order="C"),
        starts,
        np.array(bridges, np.int16).reshape(-1, 3),
    )


@compiled_in_place
def _below(state: np.ndarray, limit: int) -> int:
    """Return a random whole number below `limit`, from the SplitMix64 generator."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = (state[0] ^ (state[0] >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(bits >> np.uint64(33)) * limit >> 31


@compiled_in_place
def _saving_cell(geometry: _Geometry, scratch: _Scratch, mover: int, last: int) -> int:
    """Return a random cell that saves one of the mover's bridges from the last stone, or -1."""
    chosen, found = -1, 0
    if last >= 0:
        stones, bridges = scratch.stones, geometry.bridges
        for i in range(geometry.bridge_start[mover, last], geometry.bridge_start[mover, last + 1]):
            joined = (stones[bridges[i, 1]] == mover) & (stones[bridges[i, 2]] == mover)
            if joined & (stones[bridges[i, 0]] == EMPTY):
                found += 1
                if found == 1 or _below(scratch.random, found) == 0:
                    chosen = bridges[i, 0]
    return chosen


@compiled_in_place
def _put(scratch: _Scratch, cell: int, colour: int, left: int) -> None:
    """Place a stone, and remove its cell from the list of empty cells, whose length is `left`."""
    scratch.stones[cell] = colour
    moved = scratch.empty[left - 1]
    scratch.empty[scratch.place[cell]] = moved
    scratch.place[moved] = scratch.place[cell]


@compiled_in_place
def _flood(geometry: _Geometry, scratch: _Scratch, start: int, colour: int) -> int:
    """Mark the group of `start` as seen, list it in `stack`, and return its size."""
    scratch.stack[0], scratch.seen[start] = start, 1
    done, size = 0, 1
    while done < size:
        for other in geometry.neighbours[scratch.stack[done]]:
            if other < 0:
                break
            joins = (scratch.stones[other] == colour) & (scratch.seen[other] == 0)
            scratch.stack[size] = other
            scratch.seen[other] |= joins
            size += joins
        done += 1
    return size


@compiled_in_place
def _sides_touched(geometry: _Geometry, scratch: _Scratch, size: int, colour: int) -> int:
    touched = 0
    for cell in scratch.stack[:size]:
        touched |= geometry.sides[colour, cell]
    return touched


@compiled_in_place
def _winner_of_full_board(geometry: _Geometry, scratch: _Scratch) -> int:
    """Return the winner of a full board, which is White unless Black has a winning group."""
    scratch.seen[:] = 0
    for cell in range(len(geometry.neighbours)):
        if geometry.sides[BLACK, cell] & 1 and scratch.stones[cell] == BLACK:
            size = 0 if scratch.seen[cell] else _flood(geometry, scratch, cell, BLACK)
            if _sides_touched(geometry, scratch, size, BLACK) == ALL_SIDES:
                return BLACK
    return WHITE


@compiled_in_place
def _winning_cell(geometry: _Geometry, scratch: _Scratch, stones: np.ndarray, colour: int) -> int:
    """Return an empty cell on which `colour` would win at once, or -1."""
    reach = scratch.place  # the sides that each stone's group touches
    for cell in range(len(stones)):
        scratch.stones[cell], scratch.seen[cell], reach[cell] = stones[cell], 0, 0
    for cell in range(len(stones)):
        if stones[cell] == colour and not scratch.seen[cell]:
            size = _flood(geometry, scratch, cell, colour)
            touched = _sides_touched(geometry, scratch, size, colour)
            for member in scratch.stack[:size]:
                reach[member] = touched
    for cell in range(len(stones)):
        touched = geometry.sides[colour, cell]
        for other in geometry.neighbours[cell]:
            touched |= reach[other] if other >= 0 else 0
        if stones[cell] == EMPTY and touched == ALL_SIDES:
            return cell
    return -1


@compiled_in_place
def _expand(tree: _Tree, scratch: _Scratch, first: int, left: int, saving: int) -> None:
    """Create a child for each of the `left` empty cells, starting at node `first`.

    The first child is for a random cell. Ties go to the earliest child, so a fixed order would
    favour one part of the board.
    """
    offset = _below(scratch.random, left)
    for i in range(left):
        cell, child = scratch.empty[(i + offset) % left], first + i
        bonus = _BRIDGE_PRIOR if cell == saving else 0
        tree.cell[child], tree.children[child] = cell, 0
        tree.visits[child] = tree.wins[child] = 0
        tree.rave_visits[child], tree.rave_wins[child] = _PRIOR + bonus, _PRIOR / 2 + bonus


@compiled_in_place
def _select(tree: _Tree, scores: np.ndarray, first: int, left: int) -> int:
    """Return the child with the best blend of its own win rate and its RAVE win rate.

    The RAVE games count for less as the child's own visits grow, and a larger `_RAVE_BIAS` makes
    them fade sooner. There is no exploration bonus.
    """
    visits, wins = tree.visits[first : first + left], tree.wins[first : first + left]
    rave_visits, rave_wins = tree.rave_visits[first:], tree.rave_wins[first:]
    for i in range(left):
        discount = np.float32(1) + _RAVE_BIAS * rave_visits[i]
        scores[i] = (wins[i] * discount + rave_wins[i]) / (visits[i] * discount + rave_visits[i])
    best = 0
    for i in range(1, left):
        if scores[i] > scores[best]:
            best = i
    return first + best


@compiled_in_place
def _back_up(
    tree: _Tree, scratch: _Scratch, depth: int, left: int, mover: int, winner: int
) -> None:
    """Add a simulation's result to the nodes on its path, and to their children's RAVE counts.

    `mover` is the player to move at the root, and `left` is the number of empty cells there. A
    child's RAVE counts change if the player who would make its move owns its cell at the end.
    """
    for node in scratch.path[: depth + 1]:
        tree.visits[node] += 1
        tree.wins[node] += winner != mover
        first, won = tree.children[node], np.float32(winner == mover)
        if first:
            cells = tree.cell[first : first + left]
            rave_visits, rave_wins = tree.rave_visits[first:], tree.rave_wins[first:]
            for i in range(left):
                played = np.float32(scratch.stones[cells[i]] == mover)
                rave_visits[i] += played
                rave_wins[i] += played * won
        mover, left = 1 - mover, left - 1


@compiled_in_place
def _simulate(
    geometry: _Geometry,
    tree: _Tree,
    scratch: _Scratch,
    stones: np.ndarray,
    to_move: int,
    last_move: int,
    used: int,
    simulations: int,
) -> int:
    """Run more simulations on a tree of `used` nodes, and return the new number of nodes.

    Every game runs until the board is full. Stones that are played after a win cannot change the
    winner, so the winner needs to be found only once, at the end.
    """
    for _ in range(simulations):
        moves = 0
        for cell in range(len(stones)):
            scratch.stones[cell], scratch.empty[moves], scratch.place[cell] = (
                stones[cell],
                cell,
                moves,
            )
            moves += stones[cell] == EMPTY
        node, depth, mover, last, left = 0, 0, to_move, last_move, moves
        scratch.path[0] = 0
        while left:
            if tree.children[node] == 0:
                if (node and tree.visits[node] < _EXPAND_AFTER) or used + left > len(tree.cell):
                    break
                _expand(tree, scratch, used, left, _saving_cell(geometry, scratch, mover, last))
                tree.children[node], used = used, used + left
            node = _select(tree, scratch.scores, tree.children[node], left)
            depth, last = depth + 1, tree.cell[node]
            scratch.path[depth] = node
            _put(scratch, last, mover, left)
            mover, left = 1 - mover, left - 1
        while left:
            last = _saving_cell(geometry, scratch, mover, last)
            if last < 0:
                last = scratch.empty[_below(scratch.random, left)]
            _put(scratch, last, mover, left)
            mover, left = 1 - mover, left - 1
        _back_up(tree, scratch, depth, moves, to_move, _winner_of_full_board(geometry, scratch))
    return used
