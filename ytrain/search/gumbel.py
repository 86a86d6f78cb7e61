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
from ytrain.search.gumbel_rules import halving_schedule
from ytrain.search.gumbel_tree import NODE, STONE_KEYS, Forest, expand_leaves, find_leaves


@dataclass(frozen=True)
class SearchConfig:
    simulations: int
    candidates: int
    value_scale: float
    least_spread: float

    def __post_init__(self) -> None:
        require_range("search.simulations", self.simulations, 2, 4096)
        require_range("search.candidates", self.candidates, 2, 1024)
        require_range("search.value_scale", self.value_scale, 0.001, 10)
        require_range("search.least_spread", self.least_spread, 0, 2)


class Outcome(NamedTuple):
    """A finished search of one game's position."""

    game: int
    move: int
    policy: Float32[np.ndarray, " cell"]  # improved by the search: the training target
    value: float
    wins: bool  # the move ends the game


class GumbelSearch:
    """Call `step`, and answer each outcome with `play` or `restart` before the next step."""

    def __init__(
        self,
        evaluator: Evaluator,
        config: SearchConfig,
        starts: Sequence[Position],
        most_cells: int,
        rng: np.random.Generator,
    ) -> None:
        games, nodes = len(starts), config.simulations + 1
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
            schedule=halving_schedule(config.candidates, config.simulations),
            move=np.zeros(games, np.int64),
            value=np.zeros(games),
            policy=np.zeros((games, most_cells), np.float32),
        )
        self._starts, self._batch = list(starts), pack(starts)
        self._boards_changed = False
        for game, start in enumerate(starts):
            self.restart(game, start)

    def step(self) -> list[Outcome]:
        """Evaluate one leaf for each game. Returns the searches that have ended."""
        if self._boards_changed:
            self._batch, self._boards_changed = pack(self._starts), False
        forest, batch = self._forest, self._batch
        find_leaves(forest, batch, self._config.value_scale, self._config.least_spread)
        expand_leaves(forest, batch, *evaluate(self._evaluator, batch))
        return [self._outcome(game) for game in np.flatnonzero(~batch.wanted).tolist()]

    def play(self, game: int, move: int) -> None:
        forest, mover = self._forest, self._forest.to_move[game]
        forest.stones[game, move], forest.to_move[game] = mover, 1 - mover
        forest.key[game] ^= STONE_KEYS[mover, move]
        forest.half[game] ^= 1
        forest.sizes[game, forest.half[game]] = 0
        self._draw_noise(game)

    def restart(self, game: int, start: Position) -> None:
        forest = self._forest
        self._starts[game], self._boards_changed = start, True
        forest.stones[game, : len(start.stones)], forest.to_move[game] = start.stones, start.to_move
        forest.sizes[game] = 0
        self._draw_noise(game)

    def _draw_noise(self, game: int) -> None:
        cells = len(self._starts[game].stones)
        self._forest.noise[game, :cells] = self._rng.gumbel(size=cells)

    def _outcome(self, game: int) -> Outcome:
        forest = self._forest
        root, value = forest.nodes[game, forest.half[game], 0], float(forest.value[game])
        policy = forest.policy[game, : len(self._starts[game].stones)].copy()
        return Outcome(game, int(forest.move[game]), policy, value, root["decided"] and value > 0)
