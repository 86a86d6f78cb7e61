"""This module holds the compact form of a finished game, and computes its value targets."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float32, Int16, UInt8

from ytrain.boards import Board

# A policy is stored as a byte for each cell, where the byte k means exp(-k / LEVELS_PER_NAT). That
# represents any probability above one in eight million with a relative error of about 3% at most.
LEVELS_PER_NAT = 16
PROBABILITIES = np.append(np.exp(-np.arange(255) / LEVELS_PER_NAT), 0).astype(np.float32)
NO_POLICY = 255  # the byte that means a probability of 0
# A game's `visits` array has a row for each move that a search tried, in the order of the
# positions. These are its columns. The column VALUE holds the move's value times VALUE_LEVELS,
# rounded to a whole number.
POSITION, MOVE, VISITS, VALUE = range(4)
VALUE_LEVELS, UNKNOWN_VALUE = 2**15 - 1, -(2**15)

Visits = Int16[np.ndarray, "visited_move 4"]


@dataclass(frozen=True, eq=False, slots=True)
class Trajectory:
    """A trajectory is a finished game with its training targets, as it is sent and stored.

    Black moves first. Only the last `positions` moves were chosen by a search, and the position
    before each of those moves has targets. Any earlier moves are the opening, which is random in
    self-play and has no targets.
    """

    board: str
    neighbours: Int16[np.ndarray, "cell slot"]  # in order around each cell, as in `Board.rings`
    sides: UInt8[np.ndarray, "colour cell"]
    moves: Int16[np.ndarray, " move"]
    policies: UInt8[np.ndarray, "position cell"]  # indices into PROBABILITIES
    values: Float32[np.ndarray, " position"]  # the value targets for the mover, from -1 to 1
    weights: Float32[np.ndarray, " position"]  # the sampling weights, which are usually 1
    winner: int
    step: int  # the training step of the oldest network weights that played in the game
    # This is None if the game was read from a record of its moves, or was stored without visits.
    visits: Visits | None = None

    @property
    def positions(self) -> int:
        """Return the number of searched positions."""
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
    """Return the trajectory of a finished game, with value targets computed from its searches.

    `values` holds each search's value of its position, and `move_values` its value of the move that
    was played. The winner is taken from the sign of the last of `values`, which also works for a
    game that was resigned before either player had won on the board.
    """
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
    """Return a row for each visited move, given each position's visits and values by cell."""
    counts = np.array(visits)
    positions, moves = visited = counts.nonzero()
    return visit_rows(positions, moves, counts[visited], np.array(values)[visited])


def visit_rows(
    positions: np.ndarray, moves: np.ndarray, visits: np.ndarray, values: np.ndarray
) -> Visits:
    """Pack four columns into `Visits`. `values` run from -1 to 1, and are NaN where unknown."""
    levels = np.where(np.isnan(values), UNKNOWN_VALUE, np.rint(values * VALUE_LEVELS))
    return np.stack([positions, moves, visits, levels], axis=1, dtype=np.int16, casting="unsafe")


def visit_values(visits: Visits) -> Float32[np.ndarray, " visited_move"]:
    """Return each visited move's value, from -1 to 1, or NaN where it is unknown."""
    levels = visits[:, VALUE]
    return np.where(levels == UNKNOWN_VALUE, np.nan, levels / VALUE_LEVELS).astype(np.float32)


def compress_policies(policies: Sequence[np.ndarray]) -> UInt8[np.ndarray, "position cell"]:
    """Return each probability as the nearest index into `PROBABILITIES`, on a log scale."""
    levels = -np.log(np.maximum(policies, 1e-30)) * LEVELS_PER_NAT
    return np.minimum(levels.round(), NO_POLICY).astype(np.uint8)


def value_targets(
    searched: Sequence[float], played: Sequence[float], result: float, horizon: float
) -> np.ndarray:
    """Return each position's value target for the player to move, clipped to between -1 and 1.

    A game's result is a noisy target, and a search's value is steadier but shares the network's
    errors. The target is a lambda-return, which blends the two. It starts from the search's value
    of the position, and adds a correction for what the rest of the game revealed:

        target[t] = searched[t] + lambda * (-target[t + 1] - played[t])
        lambda = horizon / (horizon + 1)

    The next target is negated because it belongs to the opponent. At the last position `result`,
    the outcome for that position's mover, takes the place of `-target[t + 1]`. Corrections fade
    over about `horizon` moves, and a horizon of 0 leaves the search's values as they are.

    A plain lambda-return would subtract `searched[t]`. This one subtracts `played[t]`, the search's
    value of the move that was played. The correction is then only the difference between how that
    move turned out and what the search expected of it. A move that the search knew to be poor, and
    played in order to explore, therefore does not lower the position's target. The term `played[t]`
    is a control variate, as in Retrace (Munos et al., 2016).
    """
    targets, keep = np.empty(len(searched), np.float32), horizon / (horizon + 1)
    for index in reversed(range(len(searched))):
        targets[index] = searched[index] + keep * (result - played[index])
        result = -targets[index]
    return targets.clip(-1, 1)
