"""Turn positions of stored games into a training batch."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from ytrain.batch import pack_arrays
from ytrain.network.examples import Examples
from ytrain.rules import EMPTY
from ytrain.selfplay.games.trajectory import NO_POLICY, PROBABILITIES, Trajectory

# The network cannot see how cells are numbered, so a rotation or reflection reaches it only as a
# renaming of the sides. Row k maps side bits to those of the k-th renaming.
_RENAMINGS = np.array(
    [
        [sum((bits >> side & 1) << new for side, new in enumerate(order)) for bits in range(8)]
        for order in permutations(range(3))
    ],
    np.uint8,
)
# In Hex a colour's two edges may also trade bits, whatever the other colour's do.
_TRADED_EDGES = np.array([0, 6, 0, 0, 0, 0, 1, 7], np.uint8)


def symmetric_sides(sides: np.ndarray, symmetry: int) -> np.ndarray:
    """Side bits under a symmetry from 0 to 23. These repeat: Y has 6 and Hex has 12."""
    table = _RENAMINGS[symmetry % 6]
    if sides[0].tobytes() == sides[1].tobytes():
        return table[sides]
    tables = (table, table[_TRADED_EDGES])
    return np.stack([tables[symmetry // 6 % 2][sides[0]], tables[symmetry // 12][sides[1]]])


def make_examples(picks: Sequence[tuple[Trajectory, int]], rng: np.random.Generator) -> Examples:
    """`picks` are games, each with the index of one of its searched positions."""
    sides, stones, to_move, policies, replies, endings, values = [], [], [], [], [], [], []
    for (game, index), symmetry in zip(picks, rng.integers(24, size=len(picks)), strict=True):
        played = len(game.moves) - game.positions + index
        ending = np.full(len(game.neighbours), EMPTY, np.int8)
        ending[game.moves[::2]], ending[game.moves[1::2]] = 0, 1
        stones.append(ending.copy())
        stones[-1][game.moves[played:]] = EMPTY
        sides.append(symmetric_sides(game.sides, symmetry))
        to_move.append(played % 2)
        policies.append(game.policies[index])
        last = index + 1 == game.positions
        replies.append(np.full(len(ending), NO_POLICY) if last else game.policies[index + 1])
        endings.append(ending)
        values.append(game.values[index])
    batch = pack_arrays([game.neighbours for game, _ in picks], sides, stones, to_move)
    sizes, ending = np.diff(batch.starts), np.concatenate(endings)

    def distribution(levels: list[np.ndarray]) -> np.ndarray:
        shares = PROBABILITIES[np.concatenate(levels)]
        return shares / np.repeat(np.add.reduceat(shares, batch.starts[:-1]) + 1e-20, sizes)

    owner = np.where(ending == np.repeat(batch.to_move, sizes), 1, -1) * (ending != EMPTY)
    win_rates = (np.array(values, np.float32) + 1) / 2
    won = np.array([game.winner for game, _ in picks]) == batch.to_move
    moves_left = np.array([game.positions - index for game, index in picks])
    endings = [array.astype(np.float32) for array in (owner, won, moves_left)]
    return Examples(batch, distribution(policies), win_rates, distribution(replies), *endings)
