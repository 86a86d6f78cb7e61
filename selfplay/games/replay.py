"""This module holds the replay buffer, from which the learner draws its batches."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress
from typing import Annotated, Any

import numpy as np

from ytrain.compiled import compiled
from ytrain.config.ranges import Positive, Share, within
from ytrain.errors import require_range
from ytrain.selfplay.games.trajectory import Trajectory

_REJECTED = -1


@dataclass(frozen=True)
class ReplayConfig:
    reuse: Annotated[float, within(0.01, 1000)]
    min_positions: Positive
    max_positions: int
    share: Share
    max_age: Positive
    evenness: Annotated[float, within(0, 10)] = 0

    def __post_init__(self) -> None:
        require_range("replay.max_positions", self.max_positions, self.min_positions)


@dataclass
class Totals:
    """These counts cover the whole run, including games that have left the replay buffer."""

    received: int = 0  # the games that arrived, each of which was either stored or stale
    games: int = 0  # the games that were stored
    stale: int = 0  # the games that were dropped because the weights that played them were too old
    positions: int = 0  # the positions that were stored
    sampled: int = 0  # the positions that were trained on, counting repeats
    credit: float = 0.0  # the positions that may still be trained on under `replay.reuse`


class ReplayBuffer:
    """The replay buffer holds a sliding window of the newest games, and samples their positions.

    It also keeps self-play and learning in step. Each new position earns a credit of `replay.reuse`
    times its sampling weight, and each position trained on spends 1. The learner waits whenever the
    credit does not cover a batch.
    """

    def __init__(self, config: ReplayConfig) -> None:
        self._config, self.totals = config, Totals()
        self.games: list[Trajectory] = []
        self._ends = np.zeros(0, np.int64)  # the running total of positions at each game's end
        # This table has a row for each position: its sampling weight, and its chance of being drawn
        # before any draw is rejected (see `sample`). The window's rows begin at `_first` and have
        # spare rows after them, so that adding a game seldom copies the rest.
        self._table, self._first = np.zeros((0, 2)), 0
        self._sums = np.zeros(0)  # the sum of the chances in each game

    @property
    def size(self) -> int:
        """Return the number of positions in the buffer."""
        return int(self._ends[-1]) if self.games else 0

    def add(self, games: Iterable[Trajectory], step: int) -> list[Trajectory]:
        """Store and return the games that began at most `replay.max_age` steps before `step`."""
        config, totals, fresh = self._config, self.totals, []
        for game in games:
            totals.received += 1
            if step - game.step > config.max_age:
                totals.stale += 1
            else:
                fresh.append(game)
                totals.games += 1
                totals.positions += game.positions
                totals.credit += config.reuse * float(game.weights.sum())
        self._extend(fresh, [game.weights for game in fresh])
        return fresh

    def _extend(self, games: list[Trajectory], chances: list[np.ndarray]) -> None:
        """Append games with their positions' chances, and drop the oldest that no longer fit."""
        if not games:
            return
        config = self._config
        ends = np.append(self._ends, self.size + np.cumsum([game.positions for game in games]))
        if self._first + ends[-1] > len(self._table):
            self._table, self._first = np.pad(self._window(), [(0, ends[-1]), (0, 0)]), 0
        new = self._table[self._first + self.size : self._first + ends[-1]]
        new.T[:] = np.concatenate([game.weights for game in games]), np.concatenate(chances)
        new[:, 1] /= self._kept_share(new[:, 0])
        sums = np.append(self._sums, _sum_by_game(new[:, 1], ends[len(self.games) :] - self.size))
        self.games += games
        # Early games are weak, so the window starts small and widens with the run.
        window = min(
            config.min_positions + config.share * self.totals.positions, config.max_positions
        )
        dropped = int(np.searchsorted(ends, ends[-1] - window, side="right"))
        gone = ends[dropped - 1] if dropped else 0
        del self.games[:dropped]
        self._ends, self._sums, self._first = (
            ends[dropped:] - gone,
            sums[dropped:],
            self._first + gone,
        )

    def _window(self) -> np.ndarray:
        return self._table[self._first : self._first + self.size]

    def lead(self, batch: int) -> float:
        """Return the number of positions by which self-play is ahead of the next batch.

        It is negative while the learner must wait, for credit or for `replay.min_positions`.
        """
        spare = (self.totals.credit - batch) / self._config.reuse
        missing = self._config.min_positions - self.size
        return min(spare, -missing) if missing > 0 else spare

    def spend(self, count: int) -> None:
        """Count this many positions as trained on, and take them from the credit."""
        self.totals.sampled += count
        self.totals.credit -= count

    def sample(self, count: int, rng: np.random.Generator) -> list[tuple[Trajectory, int]]:
        """Draw positions with replacement, and return each as a game and an index into it.

        Uniform draws would leave some positions unseen, and would return to a growing window's
        oldest games until the network had memorised them. So each position has a "chance", an
        unnormalised probability that starts at its sampling weight and falls with use. After its
        fair share of `reuse * weight` uses, a position is `exp(evenness)` times less likely than
        when it was new. An evenness of 0 samples by the sampling weights alone.

        If chances fell only with use, every position would soon be used once, however small its
        weight. A position whose weight is below 1 is therefore drawn, and loses chance, as if its
        weight were 1. Each such draw is then kept with a probability equal to the weight.

        A draw takes two stages, so that it need not scan every position: it picks a game by the sum
        of its chances, and then a position within that game.
        """
        rate, totals = self._config.evenness / self._config.reuse, self._sums.cumsum()
        picks: list[tuple[Trajectory, int]] = []
        while missing := count - len(picks):
            numbers = totals.searchsorted(rng.random(missing) * totals[-1], side="right")
            numbers, uniform = np.minimum(numbers, len(totals) - 1), rng.random((2, missing))
            indices = _draw(self._window(), self._ends, self._sums, numbers, uniform, rate)
            pairs = zip(numbers.tolist(), indices.tolist(), strict=True)
            picks += [(self.games[number], index) for number, index in pairs if index != _REJECTED]
        return picks

    def _kept_share(self, weights: np.ndarray) -> np.ndarray:
        """Return the share of each position's draws that `sample` keeps."""
        return np.where((weights > 0) & (weights < 1) & (self._config.evenness > 0), weights, 1)

    def to_arrays(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        """Return the buffer's state for a checkpoint, as arrays and a JSON index.

        The games' arrays of each kind are joined end to end, and the index says where to cut them.
        """
        boards = {game.board: game for game in self.games}
        # Only one board is stored for each name. A board file may have been edited since the run
        # last stopped, so games on an earlier version of the board are left out.
        keep = [_same_board(game, boards[game.board]) for game in self.games]
        kept = list(compress(self.games, keep))
        arrays = {
            name: np.concatenate([np.zeros(0, kind), *(getattr(g, name) for g in games)], axis=None)
            for name, kind, games in (
                ("neighbours", np.int16, boards.values()),
                ("sides", np.uint8, boards.values()),
                ("moves", np.int16, kept),
                ("policies", np.uint8, kept),
                ("values", np.float32, kept),
                ("weights", np.float32, kept),
            )
        }
        visits = [game.visits for game in kept if game.visits is not None]
        arrays["visits"] = np.concatenate([np.zeros(0, np.int16), *visits], axis=None)
        rows = self._window()[np.repeat(np.array(keep, bool), np.diff(self._ends, prepend=0))]
        arrays["chances"] = rows[:, 1] * self._kept_share(rows[:, 0])
        index = {
            "boards": [[name, *game.neighbours.shape] for name, game in boards.items()],
            "games": [[g.board, len(g.moves), g.positions, g.winner, g.step] for g in kept],
            "visited_moves": [None if g.visits is None else len(g.visits) for g in kept],
            "tally": vars(self.totals),
        }
        return arrays, index

    def restore(self, arrays: dict[str, np.ndarray], index: dict[str, Any]) -> None:
        """Fill an empty buffer with the state that `to_arrays` returned."""
        weights = arrays.get("weights", np.ones_like(arrays["values"]))
        # Checkpoints of format 1 store neither sampling weights nor chances.
        rest = {"weights": weights, "chances": weights, **arrays}
        if not self._config.evenness:  # the saved chances may come from a run with evenness on
            rest["chances"] = weights

        def take(name: str, *shape: int) -> np.ndarray:
            count = int(np.prod(shape))
            taken, rest[name] = rest[name][:count], rest[name][count:]
            return taken.reshape(shape).copy()  # a view would keep the whole old window alive

        boards = {
            name: (take("neighbours", cells, slots), take("sides", 2, cells))
            for name, cells, slots in index["boards"]
        }
        self.totals, games = Totals(**index["tally"]), []
        # Checkpoints of formats 1 and 2 store no visits.
        counts = index.get("visited_moves", [None] * len(index["games"]))
        for (name, moves, positions, winner, step), count in zip(
            index["games"], counts, strict=True
        ):
            neighbours, sides = boards[name]
            played = take("moves", moves), take("policies", positions, len(neighbours))
            targets = take("values", positions), take("weights", positions)
            visits = None if count is None else take("visits", count, 4)
            games.append(
                Trajectory(name, neighbours, sides, *played, *targets, winner, step, visits)
            )
        self._extend(games, [take("chances", game.positions) for game in games])


@compiled
def _sum_by_game(chances: np.ndarray, ends: np.ndarray) -> list[float]:
    """Return the sum of the chances in each game.

    This adds the chances in the same way as `_draw`, so the rounding errors are the same, and a
    restored buffer draws the same positions as the original would have drawn.
    """
    return [chances[ends[k - 1] if k else 0 : ends[k]].sum() for k in range(len(ends))]


@compiled
def _draw(
    table: np.ndarray,
    ends: np.ndarray,
    sums: np.ndarray,
    games: np.ndarray,
    uniform: np.ndarray,
    rate: float,
) -> np.ndarray:
    """Draw a position in each of `games`, lower its chance, and return the positions' indices.

    `uniform` has two random numbers for each draw. The first picks the position, and the second
    decides whether the draw is kept. A draw that is not kept gets the index `_REJECTED`.
    """
    indices = np.zeros(len(games), np.int64)
    for pick, game in enumerate(games):
        own = table[ends[game - 1] if game else 0 : ends[game]]
        weights, chances = own[:, 0], own[:, 1]
        index, left = 0, uniform[0, pick] * sums[game]
        while index + 1 < len(chances) and left >= chances[index]:
            index, left = index + 1, left - chances[index]
        indices[pick] = index
        if rate and chances[index]:
            chances[index] *= math.exp(-rate / max(weights[index], 1))
            sums[game] = chances.sum()
            if uniform[1, pick] >= weights[index]:
                indices[pick] = _REJECTED
    return indices


def _same_board(a: Trajectory, b: Trajectory) -> bool:
    return np.array_equal(a.neighbours, b.neighbours) and np.array_equal(a.sides, b.sides)
