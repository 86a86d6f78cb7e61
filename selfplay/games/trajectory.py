"""A finished self-play game, in the compact form that travels and is stored."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float32, Int16, UInt8

from ytrain.boards import Board

LEVELS_PER_NAT = 16  # a probability is kept to within 3%, down to one in eight million
PROBABILITIES = np.append(np.exp(-np.arange(255) / LEVELS_PER_NAT), 0).astype(np.float32)
NO_POLICY = 255
# A game's visits have a row for each move that a search tried, in the order of the positions.
# These are the columns. A value is stored as a multiple of 1 / VALUE_LEVELS.
POSITION, MOVE, VISITS, VALUE = range(4)
VALUE_LEVELS, UNKNOWN_VALUE = 2**15 - 1, -(2**15)

Visits = Int16[np.ndarray, "visited_move 4"]


@dataclass(frozen=True, eq=False, slots=True)
class Trajectory:
    """Black moves first. The moves that precede the searched positions were random."""

    board: str
    neighbours: Int16[np.ndarray, "cell slot"]  # `Board.rings`
    sides: UInt8[np.ndarray, "colour cell"]
    moves: Int16[np.ndarray, " move"]
    policies: UInt8[np.ndarray, "position cell"]  # indices into PROBABILITIES
    values: Float32[np.ndarray, " position"]  # the training targets, from -1 to 1
    weights: Float32[np.ndarray, " position"]  # how often each is sampled; 1 is usual
    winner: int
    step: int  # of the oldest weights that played in it
    visits: Visits | None = None  # None for a record, or a game that an earlier version stored

    @property
    def positions(self) -> int:
        return len(self.values)


def finished_game(
    board: Board,
    moves: Sequence[int],
    policies: UInt8[np.ndarray, "position cell"],
    values: Sequence[float],
    move_values: Sequence[float],
    weights: Sequence[float],
    horizon: float,
    step: int,
    visits: Visits | None = None,
) -> Trajectory:
    """From its searches, of which the last names the winner."""
    last_mover, won = (len(moves) - 1) % 2, values[-1] > 0
    return Trajectory(
        board.name,
        board.rings,
        board.sides,
        np.array(moves, np.int16),
        policies,
        value_targets(values, move_values, 1 if won else -1, horizon),
        np.array(weights, np.float32),
        last_mover if won else 1 - last_mover,
        step,
        visits,
    )


def compress_visits(visits: Sequence[np.ndarray], values: Sequence[np.ndarray]) -> Visits:
    """Keep only the visited moves of these rows, which have a number for each cell."""
    counts = np.array(visits)
    positions, moves = visited = counts.nonzero()
    return visit_rows(positions, moves, counts[visited], np.array(values)[visited])


def visit_rows(
    positions: np.ndarray, moves: np.ndarray, visits: np.ndarray, values: np.ndarray
) -> Visits:
    """Join the columns. `values` run from -1 to 1, and are NaN where they are unknown."""
    levels = np.where(np.isnan(values), UNKNOWN_VALUE, np.rint(values * VALUE_LEVELS))
    return np.stack([positions, moves, visits, levels], axis=1, dtype=np.int16, casting="unsafe")


def visit_values(visits: Visits) -> Float32[np.ndarray, " visited_move"]:
    levels = visits[:, VALUE]
    return np.where(levels == UNKNOWN_VALUE, np.nan, levels / VALUE_LEVELS).astype(np.float32)


def compress_policies(policies: Sequence[np.ndarray]) -> UInt8[np.ndarray, "position cell"]:
    levels = -np.log(np.maximum(policies, 1e-30)) * LEVELS_PER_NAT
    return np.minimum(levels.round(), NO_POLICY).astype(np.uint8)


def value_targets(
    searched: Sequence[float], played: Sequence[float], result: float, horizon: float
) -> np.ndarray:
    """Add to each position's search value what later searches and, last, the result revealed.

    `result` is for the last position's mover. Each correction is the next position's target minus
    `played`, the value of the move that was drawn, so the luck of that draw drops out. That is a
    control variate, as in Retrace (Munos et al., 2016). They fade over about `horizon` moves.
    """
    targets, keep = np.empty(len(searched), np.float32), horizon / (horizon + 1)
    for index in reversed(range(len(searched))):
        targets[index] = searched[index] + keep * (result - played[index])
        result = -targets[index]
    return targets.clip(-1, 1)
