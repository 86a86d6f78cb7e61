"""This module runs the two built-in tree searches, Gumbel search and PUCT, over many games."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ytrain.batch import pack
from ytrain.network.evaluator import Evaluator, start_evaluating
from ytrain.rules import EMPTY, Position
from ytrain.search.selfplay.forest import (
    NODE,
    NONE,
    STONE_KEYS,
    Forest,
    Rule,
    expand_leaves,
    find_leaves,
)
from ytrain.search.selfplay.gumbel import halving_schedule
from ytrain.search.selfplay.interface import SearchConfig, Searched
from ytrain.search.selfplay.puct import PuctOptions


class TreeSearch:
    """This base class implements the `Search` protocol with a `Forest` of compiled trees.

    Each step evaluates at most one leaf for each game, and returns the searches that have ended.
    """

    has_cheap_moves = True
    Options: ClassVar[type]  # the dataclass of the method's `search.options`

    def __init__(
        self,
        evaluator: Evaluator,
        config: SearchConfig,
        starts: Sequence[Position],
        most_cells: int,
        rng: np.random.Generator,
        options: Any = None,
    ) -> None:
        budgets = config.simulations, config.cheap_simulations
        games, nodes = len(starts), max(budgets) + 1
        self._schedules = [root_schedule(config, budget, nodes) for budget in budgets]
        self._evaluator, self._options, self._rng = evaluator, options, rng
        self._rule = self._make_rule(config)
        self._forest = Forest(
            nodes=np.zeros((games, 2, nodes), NODE),
            logits=np.zeros((games, 2, nodes, most_cells), np.float32),
            sizes=np.zeros((games, 2), np.int64),
            half=np.zeros(games, np.int64),
            stones=np.zeros((games, most_cells), np.int8),
            to_move=np.zeros(games, np.int8),
            key=np.zeros(games, np.int64),
            noise=np.zeros((games, most_cells), np.float32),
            gammas=np.zeros((games, most_cells), np.float32),
            schedule=np.zeros((games, config.candidates + 1, nodes), np.int16),
            move=np.zeros(games, np.int64),
            root_results=np.zeros((games, 3)),
            policy=np.zeros((games, most_cells), np.float32),
            visits=np.zeros((games, most_cells), np.int32),
            values=np.zeros((games, most_cells), np.float32),
        )
        self._starts, self._batch = list(starts), pack(starts)
        for game, start in enumerate(starts):
            self.restart(game, start)

    def begin_step(self) -> Callable[[], list[Searched]]:
        """Send each game's next leaf to the network, and return a function that ends the step."""
        forest, batch = self._forest, self._batch
        find_leaves(forest, batch, self._rule)
        wait = start_evaluating(self._evaluator, batch)

        def finish() -> list[Searched]:
            expand_leaves(forest, batch, *wait())
            return self._results((~batch.wanted).nonzero()[0])

        return finish

    def compile_ahead(self) -> None:
        """Compile the search without the network. This object is unusable afterwards."""
        find_leaves(self._forest, self._batch, self._rule)

    def play(self, game: int, move: int, cheap: bool = False) -> None:
        """Play a move in one game. With `cheap`, its next search gets `cheap_simulations`."""
        forest = self._forest
        mover, half = int(forest.to_move[game]), 1 - int(forest.half[game])
        forest.stones[game, move], forest.to_move[game] = mover, 1 - mover
        forest.key[game] ^= STONE_KEYS[mover, move]
        forest.half[game], forest.sizes[game, half] = half, 0
        forest.schedule[game] = self._schedules[cheap]
        self._draw_noise(game)

    def restart(self, game: int, start: Position) -> None:
        """Replace one game by a new one from `start`, which may be on another board."""
        forest = self._forest
        if start.board is not self._starts[game].board:
            self._batch = self._batch.with_board(game, start.board)
        self._starts[game] = start
        forest.stones[game, : len(start.stones)], forest.to_move[game] = start.stones, start.to_move
        forest.sizes[game], forest.schedule[game] = 0, self._schedules[False]
        self._draw_noise(game)

    def _results(self, games: np.ndarray) -> list[Searched]:
        forest, results = self._forest, []
        for game in games.tolist():
            cells, move = len(self._starts[game].stones), int(forest.move[game])
            policy, visits, values = (
                array[game, :cells].copy()
                for array in (forest.policy, forest.visits, forest.values)
            )
            value, own, wins = forest.root_results[game].tolist()
            results.append(Searched(game, move, policy, value, own, wins > 0, visits, values))
        return results

    def _make_rule(self, config: SearchConfig) -> Rule:
        raise NotImplementedError

    def _draw_noise(self, game: int) -> None:
        self._forest.noise[game] = self._rng.gumbel(size=self._forest.noise.shape[1])


class GumbelSearch(TreeSearch):
    """This class runs Gumbel search, which gumbel.py explains."""

    @dataclass(frozen=True)
    class Options:
        """Gumbel search has no `search.options`, as its settings lie directly under `search`."""

    def _make_rule(self, config: SearchConfig) -> Rule:
        return Rule(False, float(config.value_scale), float(config.least_spread))


class PuctSearch(TreeSearch):
    """This class runs PUCT, which puct.py explains.

    PUCT does no sequential halving, so it uses `root_schedule` only to count its simulations.
    """

    Options = PuctOptions

    def _make_rule(self, config: SearchConfig) -> Rule:
        options = self._options
        return Rule(True, 0.0, 0.0, float(options.exploration), float(options.noise_share))

    def _draw_noise(self, game: int) -> None:
        super()._draw_noise(game)
        forest, options, cells = self._forest, self._options, len(self._starts[game].stones)
        empty = int(np.count_nonzero(forest.stones[game, :cells] == EMPTY))
        forest.noise[game] *= options.temperature_at(cells - empty, cells)
        alpha = options.noise_concentration / empty
        forest.gammas[game, :cells] = self._rng.standard_gamma(alpha, cells)


def root_schedule(config: SearchConfig, simulations: int, length: int) -> np.ndarray:
    """Return the `halving_schedule` for this many simulations, padded with NONE to `length`."""
    table = halving_schedule(config.candidates, simulations)
    if simulations < config.simulations:  # a cheap search has time for only two candidates
        table[2:] = table[2]
    return np.pad(table, [(0, 0), (0, length - simulations)], constant_values=NONE)
