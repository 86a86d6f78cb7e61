"""Gumbel search over many games at once, for self-play."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from jaxtyping import Float32

from ytrain.batch import pack
from ytrain.errors import require_range
from ytrain.network.evaluator import Evaluator, evaluate
from ytrain.rules import Position
from ytrain.search.gumbel.rules import divergence, halving_schedule
from ytrain.search.gumbel.tree import NODE, NONE, STONE_KEYS, Forest, expand_leaves, find_leaves


@dataclass(frozen=True)
class SearchConfig:
    simulations: int
    candidates: int
    value_scale: float
    least_spread: float
    deep_simulations: int = 0
    cheap_simulations: int = 0

    def __post_init__(self) -> None:
        require_range("search.simulations", self.simulations, 2, 4096)
        require_range("search.candidates", self.candidates, 2, 1024)
        require_range("search.value_scale", self.value_scale, 0.001, 10)
        require_range("search.least_spread", self.least_spread, 0, 2)
        for name in ("deep_simulations", "cheap_simulations"):
            require_range(f"search.{name}", getattr(self, name) or 2, 2, 4096)


class SearchResult(NamedTuple):
    """A finished search of one game's position."""

    game: int
    move: int
    policy: Float32[np.ndarray, " cell"]  # improved by the search: the training target
    value: float
    wins: bool  # the move ends the game
    estimate: float  # the network's own value
    surprise: float  # the divergence of `policy` from the network's


class GumbelSearch:
    """Call `step`, and answer each result with `play` or `restart` before the next step."""

    def __init__(
        self,
        evaluator: Evaluator,
        config: SearchConfig,
        starts: Sequence[Position],
        most_cells: int,
        rng: np.random.Generator,
    ) -> None:
        budgets = {config.simulations, config.deep_simulations, config.cheap_simulations} - {0}
        games, nodes = len(starts), max(budgets) + 1
        self._schedules = {budget: _schedule(config, budget, nodes) for budget in budgets}
        self._evaluator, self._config, self._rng = evaluator, config, rng
        self._forest = Forest(
            nodes=np.zeros((games, 2, nodes), NODE),
            logits=np.zeros((games, 2, nodes, most_cells), np.float32),
            sizes=np.zeros((games, 2), np.int64),
            half=np.zeros(games, np.int64),
            stones=np.zeros((games, most_cells), np.int8),
            to_move=np.zeros(games, np.int8),
            key=np.zeros(games, np.int64),
            noise=np.zeros((games, most_cells), np.float32),
            schedule=np.zeros((games, config.candidates + 1, nodes), np.int16),
            move=np.zeros(games, np.int64),
            value=np.zeros(games),
            policy=np.zeros((games, most_cells), np.float32),
        )
        self._starts, self._batch = list(starts), pack(starts)
        self._boards_changed = False
        for game, start in enumerate(starts):
            self.restart(game, start)

    def step(self) -> list[SearchResult]:
        """Evaluate one leaf for each game. Returns the searches that have ended."""
        if self._boards_changed:
            self._batch, self._boards_changed = pack(self._starts), False
        forest, batch = self._forest, self._batch
        find_leaves(forest, batch, self._config.value_scale, self._config.least_spread)
        expand_leaves(forest, batch, *evaluate(self._evaluator, batch))
        return [self._result(game) for game in np.flatnonzero(~batch.wanted).tolist()]

    def play(self, game: int, move: int, simulations: int | None = None) -> None:
        """`simulations`, for the next search, is one of the config's budgets."""
        forest, mover = self._forest, self._forest.to_move[game]
        forest.stones[game, move], forest.to_move[game] = mover, 1 - mover
        forest.key[game] ^= STONE_KEYS[mover, move]
        forest.half[game] ^= 1
        forest.sizes[game, forest.half[game]] = 0
        self._begin(game, simulations)

    def restart(self, game: int, start: Position, simulations: int | None = None) -> None:
        forest = self._forest
        self._starts[game], self._boards_changed = start, True
        forest.stones[game, : len(start.stones)], forest.to_move[game] = start.stones, start.to_move
        forest.sizes[game] = 0
        self._begin(game, simulations)

    def _begin(self, game: int, simulations: int | None) -> None:
        self._forest.schedule[game] = self._schedules[simulations or self._config.simulations]
        cells = len(self._starts[game].stones)
        self._forest.noise[game, :cells] = self._rng.gumbel(size=cells)

    def _result(self, game: int) -> SearchResult:
        forest = self._forest
        root, value = forest.nodes[game, forest.half[game], 0], float(forest.value[game])
        policy = forest.policy[game, : len(self._starts[game].stones)].copy()
        logits = forest.logits[game, forest.half[game], 0, : len(policy)]
        wins, estimate = root["decided"] and value > 0, float(root["estimate"])
        move, surprise = int(forest.move[game]), divergence(policy, logits)
        return SearchResult(game, move, policy, value, wins, estimate, surprise)


def _schedule(config: SearchConfig, simulations: int, length: int) -> np.ndarray:
    table = halving_schedule(config.candidates, simulations)
    if simulations < config.simulations:  # a cheap search has no time for long shots
        table[2:] = table[2]
    return np.pad(table, [(0, 0), (0, length - simulations)], constant_values=NONE)
