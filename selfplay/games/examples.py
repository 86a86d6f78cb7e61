"""This module turns positions of stored games into a training batch."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from ytrain.batch import Batch
from ytrain.compiled import compiled, compiled_in_place
from ytrain.network.examples import Examples
from ytrain.rules import EMPTY
from ytrain.selfplay.games.trajectory import (
    MOVE,
    POSITION,
    PROBABILITIES,
    UNKNOWN_VALUE,
    VALUE,
    VALUE_LEVELS,
    VISITS,
    Trajectory,
)

# Examples are augmented with symmetries. The network cannot see how cells are numbered, so a
# rotation or reflection reaches it only as a renaming of the three sides. Row k of this table maps
# a cell's side bits to its bits under the k-th renaming.
_RENAMINGS = np.array(
    [
        [sum((bits >> side & 1) << new for side, new in enumerate(order)) for bits in range(8)]
        for order in permutations(range(3))
    ],
    np.uint8,
)
# In Hex, one of a colour's edges has one side bit, and the opposite edge has the other two. This
# table exchanges the two edges, which a symmetry may do for either colour or for both.
_TRADED_EDGES = np.array([0, 6, 0, 0, 0, 0, 1, 7], np.uint8)
_NO_VISITS = np.zeros((0, 4), np.int16)


def make_examples(picks: Sequence[tuple[Trajectory, int]], rng: np.random.Generator) -> Examples:
    """Return a batch of positions with their targets, each under a random symmetry.

    Each of `picks` is a game with the index of one of its searched positions. This function must
    keep up with a GPU, which learns from a position in microseconds. So Python only joins the
    games' arrays end to end, and compiled code does the rest.
    """
    figures = [
        (*game.neighbours.shape, len(game.moves), game.positions - index, game.winner)
        for game, index in picks
    ]
    cells, slots, moves, moves_left, winners = np.array(figures).T.copy()
    starts, to_move = np.append(0, cells.cumsum()), ((moves - moves_left) % 2).astype(np.int8)
    batch = Batch(
        starts,
        np.full((starts[-1], slots.max()), -1, np.int16),
        np.empty((2, starts[-1]), np.uint8),
        np.full(starts[-1], EMPTY, np.int8),
        to_move,
        np.ones(len(picks), bool),
    )
    rings = _joined([game.neighbours for game, _ in picks], np.int16)
    sides = _joined([game.sides for game, _ in picks], np.uint8)
    _write_boards(rings, slots, sides, rng.integers(24, size=len(picks)), batch)
    policy, reply, owner, move, visits, move_values = np.zeros((6, starts[-1]), np.float32)
    played = _joined([game.moves for game, _ in picks], np.int16)
    _write_stones(played, moves, moves_left, batch, owner)
    move[starts[:-1] + played[moves.cumsum() - moves_left]] = 1
    has_visits = np.array([game.visits is not None for game, _ in picks])
    has_values = has_visits.copy()
    tried = [_NO_VISITS if game.visits is None else game.visits for game, _ in picks]
    ends, indices = np.cumsum([*map(len, tried)]), np.array([index for _, index in picks])
    _write_visits(np.concatenate(tried), ends, indices, starts, visits, move_values, has_values)
    levels = _joined([game.policies[index : index + 2] for game, index in picks], np.uint8)
    _write_policies(levels, moves_left, starts, policy, reply)
    win_rates = (np.array([game.values[index] for game, index in picks], np.float32) + 1) / 2
    won, moves_left = (array.astype(np.float32) for array in (winners == to_move, moves_left))
    won[np.isnan(win_rates)] = np.nan
    targets = policy, win_rates, reply, owner, won, moves_left
    return Examples(batch, *targets, move, visits, move_values, has_visits, has_values)


def _joined(arrays: list[np.ndarray], kind: type) -> np.ndarray:
    return np.concatenate([array.ravel() for array in arrays], dtype=kind)


@compiled_in_place
def write_symmetric_sides(sides: np.ndarray, symmetry: int, renamed: np.ndarray) -> None:
    """Write into `renamed` the side bits under the symmetry with this number, from 0 to 23.

    Several numbers give the same result, since Y has only 6 symmetries and Hex has 12.
    """
    is_hex = False
    for cell in range(sides.shape[1]):
        is_hex |= sides[0, cell] != sides[1, cell]
    for colour in range(2):
        trade = is_hex and symmetry // 6 >> colour & 1 != 0
        for cell in range(sides.shape[1]):
            bits = _TRADED_EDGES[sides[colour, cell]] if trade else sides[colour, cell]
            renamed[colour, cell] = _RENAMINGS[symmetry % 6, bits]


@compiled
def _write_boards(
    rings: np.ndarray, slots: np.ndarray, sides: np.ndarray, symmetries: np.ndarray, batch: Batch
) -> None:
    at = 0
    for position in range(len(slots)):
        start, end = batch.starts[position], batch.starts[position + 1]
        own = sides[2 * start : 2 * end].reshape(2, end - start)
        write_symmetric_sides(own, symmetries[position], batch.sides[:, start:end])
        for cell in range(start, end):
            for slot in range(slots[position]):
                batch.neighbours[cell, slot] = rings[at + slot]
            at += slots[position]


@compiled_in_place
def _write_stones(
    moves: np.ndarray, counts: np.ndarray, moves_left: np.ndarray, batch: Batch, owner: np.ndarray
) -> None:
    """Write each position's stones into `batch`, and the game's final stones into `owner`."""
    at = 0
    for position in range(len(counts)):
        for number in range(counts[position]):
            cell = batch.starts[position] + moves[at + number]
            owner[cell] = 1 if number % 2 == batch.to_move[position] else -1
            if number < counts[position] - moves_left[position]:
                batch.stones[cell] = number % 2
        at += counts[position]


@compiled_in_place
def _write_policies(
    levels: np.ndarray,
    moves_left: np.ndarray,
    starts: np.ndarray,
    policy: np.ndarray,
    reply: np.ndarray,
) -> None:
    """Decompress and normalise the `policy` and `reply` targets.

    `levels` holds each position's compressed policy, and then the next position's unless the game
    ended.
    """
    at = 0
    for position in range(len(moves_left)):
        start, end = starts[position], starts[position + 1]
        for row in range(min(moves_left[position], 2)):
            shares, total = (reply if row else policy)[start:end], 1e-20
            for cell in range(len(shares)):
                shares[cell] = PROBABILITIES[levels[at + cell]]
                total += shares[cell]
            for cell in range(len(shares)):
                shares[cell] *= 1 / total
            at += len(shares)


@compiled_in_place
def _write_visits(
    rows: np.ndarray,
    ends: np.ndarray,
    indices: np.ndarray,
    starts: np.ndarray,
    visits: np.ndarray,
    values: np.ndarray,
    has_values: np.ndarray,
) -> None:
    """Write the visit count and the value of each move that an example's search tried.

    `rows` holds the whole `visits` array of each example's game, one after another, and `ends` says
    where each game's rows end. `indices` gives each example's position within its game.
    """
    for example in range(len(ends)):
        for row in range(ends[example - 1] if example else 0, ends[example]):
            if rows[row, POSITION] == indices[example]:
                cell = starts[example] + rows[row, MOVE]
                visits[cell], values[cell] = rows[row, VISITS], rows[row, VALUE] / VALUE_LEVELS
                if rows[row, VALUE] == UNKNOWN_VALUE:
                    values[cell], has_values[example] = 0, False
