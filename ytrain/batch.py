"""A batch holds many positions, on any mix of boards, end to end with no padding between them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Int8, Int16, Int64, UInt8

from ytrain.boards import Board
from ytrain.rules import Position


class Batch(NamedTuple):
    """A batch stores the cells of all its positions in shared arrays.

    Position `p` owns the rows `starts[p]:starts[p + 1]`. In `neighbours`, each position numbers its
    own cells from 0, and spare slots hold -1.
    """

    starts: Int64[np.ndarray, " position+1"]
    neighbours: Int16[np.ndarray, "cell slot"]  # in order around each cell, as in `Board.rings`
    sides: UInt8[np.ndarray, "colour cell"]
    stones: Int8[np.ndarray, " cell"]
    to_move: Int8[np.ndarray, " position"]
    wanted: Bool[np.ndarray, " position"]  # False for a position that need not be evaluated

    def cells(self, position: int) -> slice:
        """Return the rows that belong to a position."""
        return slice(self.starts[position], self.starts[position + 1])

    def with_board(self, position: int, board: Board) -> "Batch":
        """Return a copy of the batch in which the given position is on `board`.

        The copy's `stones` are reset to zeros for every position, so the caller must fill them in.
        """
        start, end = self.starts[position : position + 2]
        rings, old = board.rings, self.neighbours
        starts = self.starts.copy()
        starts[position + 1 :] += len(rings) - (end - start)
        if rings.shape[1] > old.shape[1]:
            old = np.pad(old, [(0, 0), (0, rings.shape[1] - old.shape[1])], constant_values=-1)
        rows = np.full((len(rings), old.shape[1]), -1, np.int16)
        rows[:, : rings.shape[1]] = rings
        neighbours = np.concatenate([old[:start], rows, old[end:]])
        sides = np.hstack([self.sides[:, :start], board.sides, self.sides[:, end:]])
        stones = np.zeros(len(neighbours), np.int8)
        return Batch(starts, neighbours, np.ascontiguousarray(sides), stones, *self[4:])

    def following(self) -> Int16[np.ndarray, "cell slot"]:
        """Return the neighbour that comes after each neighbour, going around the cell.

        The neighbours of an inner cell form a closed ring, so the first follows the last. The ring
        of a cell on the rim is open, so its last neighbour is followed by -1.
        """
        following = np.full_like(self.neighbours, -1)
        following[:, :-1] = self.neighbours[:, 1:]
        inner = np.flatnonzero(~self.sides.any(axis=0))
        following[inner, (self.neighbours[inner] >= 0).sum(axis=1) - 1] = self.neighbours[inner, 0]
        return following


def pack_arrays(
    neighbours: Sequence[np.ndarray],
    sides: Sequence[np.ndarray],
    stones: Sequence[np.ndarray],
    to_move: Sequence[int],
) -> Batch:
    """Join the arrays of several positions into a batch in which every position is wanted."""
    starts = np.cumsum([0, *map(len, stones)])
    packed = np.full((starts[-1], max(rows.shape[1] for rows in neighbours)), -1, np.int16)
    for start, rows in zip(starts.tolist(), neighbours, strict=False):
        packed[start : start + len(rows), : rows.shape[1]] = rows
    return Batch(
        starts,
        packed,
        np.ascontiguousarray(np.concatenate(sides, axis=1)),
        np.concatenate(stones),
        np.array(to_move, np.int8),
        np.ones(len(stones), bool),
    )


def pack(positions: Sequence[Position]) -> Batch:
    """Join positions into a batch in which every position is wanted."""
    return pack_arrays(
        [position.board.rings for position in positions],
        [position.board.sides for position in positions],
        [position.stones for position in positions],
        [position.to_move for position in positions],
    )
