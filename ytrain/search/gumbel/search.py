"""Gumbel search over many games at once, for self-play."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from jaxtyping import Float32

from ytrain.batch import pack
from ytrain.errors import require_range
from ytrain.network.evaluator import Evaluator, start_evaluating
from ytrain.rules import Position
from ytrain.search.gumbel.rules import halving_schedule
from ytrain.search.gumbel.tree import NODE, NONE, STONE_KEYS, Forest, expand_leaves, find_leaves


@dataclass(frozen=True)
class SearchConfig:
    simulations: int
    candidates: int
    value_scale: float
    least_spread: float
    cheap_simulations: int = 2

    def __post_init__(self) -> None:
        require_range("search.simulations", self.simulations, 2, 4096)
        require_range("search.candidates", self.candidates, 2, 1024)
        require_range("search.value_scale", self.value_scale, 0.001, 10)
        require_range("search.least_spread", self.least_spread, 0, 2)
        require_range("search.cheap_simulations", self.cheap_simulations, 2, 4096)


class SearchResult(NamedTuple):
    """A finished search of one game's position."""

    game: int
    move: int
    policy: Float32[np.ndarray, " cell"]  # improved by the search: the training target
    value: float  # of that policy
    move_value: float  # of the move that was drawn from it
    wins: bool  # the move ends the game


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
        budgets = {config.simulations, config.cheap_simulations}
        games, nodes = len(starts), max(budgets) + 1
        self._schedules = {budget: root_schedule(config, budget, nodes) for budget in budgets}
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
            figures=np.zeros((games, 3)),
            policy=np.zeros((games, most_cells), np.float32),
        )
        self._starts, self._batch = list(starts), pack(starts)
        self._moves: dict[int, int] = {}  # by game, until the next step
        self._budgets: dict[int, int] = {}
        for game, start in enumerate(starts):
            self.restart(game, start)

    def step(self) -> list[SearchResult]:
        """Evaluate one leaf for each game. Returns the searches that have ended."""
        return self.begin_step()()

    def begin_step(self) -> Callable[[], list[SearchResult]]:
        """The leaves go to the network, and what is returned finishes the step."""
        self._begin_searches()
        forest, batch = self._forest, self._batch
        find_leaves(forest, batch, self._config.value_scale, self._config.least_spread)
        wait = start_evaluating(self._evaluator, batch)

        def finish() -> list[SearchResult]:
            expand_leaves(forest, batch, *wait())
            return self._results(np.flatnonzero(~batch.wanted))

        return finish

    def play(self, game: int, move: int, simulations: int | None = None) -> None:
        """`simulations`, for the next search, is one of the config's budgets."""
        self._moves[game], self._budgets[game] = move, simulations or self._config.simulations

    def restart(self, game: int, start: Position) -> None:
        forest = self._forest
        if start.board is not self._starts[game].board:
            self._batch = self._batch.with_board(game, start.board)
        self._starts[game], self._budgets[game] = start, self._config.simulations
        forest.stones[game, : len(start.stones)], forest.to_move[game] = start.stones, start.to_move
        forest.sizes[game] = 0

    def _begin_searches(self) -> None:
        """For all the games at once, since Python's share of a step is what limits threads."""
        forest = self._forest
        if self._moves:
            games, moves = np.array(list(self._moves.items())).T
            movers = forest.to_move[games]
            forest.stones[games, moves], forest.to_move[games] = movers, 1 - movers
            forest.key[games] ^= STONE_KEYS[movers, moves]
            forest.half[games] ^= 1
            forest.sizes[games, forest.half[games]] = 0
        if begun := list(self._budgets):
            forest.schedule[begun] = [self._schedules[n] for n in self._budgets.values()]
            forest.noise[begun] = self._rng.gumbel(size=(len(begun), forest.noise.shape[1]))
        self._moves.clear()
        self._budgets.clear()

    def _results(self, games: np.ndarray) -> list[SearchResult]:
        forest = self._forest
        found = games.tolist(), forest.move[games].tolist(), forest.figures[games].tolist()
        return [
            SearchResult(game, move, policy[: len(self._starts[game].stones)], value, own, wins > 0)
            for game, move, (value, own, wins), policy in zip(
                *found, forest.policy[games], strict=True
            )
        ]


def root_schedule(config: SearchConfig, simulations: int, length: int) -> np.ndarray:
    table = halving_schedule(config.candidates, simulations)
    if simulations < config.simulations:  # a cheap search has no time for long shots
        table[2:] = table[2]
    return np.pad(table, [(0, 0), (0, length - simulations)], constant_values=NONE)
