"""Play games against oneself, many at a time."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ytrain.boards import Board
from ytrain.errors import YtrainError, require_range
from ytrain.network.architecture import Architecture, Weights
from ytrain.network.evaluator import Evaluator
from ytrain.network.kernel import KernelEvaluator
from ytrain.rules import Position
from ytrain.search.gumbel import GumbelSearch, Outcome, SearchConfig
from ytrain.selfplay.board_mix import BoardMix
from ytrain.selfplay.game import Game, compress_policies, value_targets

_SCATTERED_FILL = 0.3  # the most of a board that a scattered start covers


@dataclass(frozen=True)
class SelfPlayConfig:
    games: int
    scattered_share: float
    decided: float
    played_out_share: float
    value_horizon: float
    engine: Literal["auto", "kernel", "flax"]

    def __post_init__(self) -> None:
        require_range("selfplay.games", self.games, 1, 16384)
        require_range("selfplay.value_horizon", self.value_horizon, 0)
        for name in ("scattered_share", "decided", "played_out_share"):
            require_range(f"selfplay.{name}", getattr(self, name), 0, 1)


@dataclass(frozen=True)
class Recipe:
    """All that an actor needs besides weights and a seed."""

    architecture: Architecture
    mix: BoardMix
    search: SearchConfig
    selfplay: SelfPlayConfig


@dataclass
class _Table:
    """A game in progress."""

    board: Board
    step: int
    played_out: bool
    moves: list[int]
    policies: list[np.ndarray] = field(default_factory=list)
    values: list[float] = field(default_factory=list)


class Actor:
    """Its unfinished games carry over from one call of `play` to the next."""

    def __init__(
        self,
        recipe: Recipe,
        weights: Weights,
        step: int,
        seed: tuple[int, ...],
        evaluator: Evaluator | None = None,
    ) -> None:
        self._recipe, self._step, self._rng = recipe, step, np.random.default_rng(seed)
        self.evaluator = evaluator or _evaluator(recipe, weights)
        starts = [self._opening() for _ in range(recipe.selfplay.games)]
        self._tables = [self._table(start) for start in starts]
        self._search = GumbelSearch(
            self.evaluator, recipe.search, starts, recipe.mix.most_cells, self._rng
        )

    def set_weights(self, weights: Weights, step: int) -> None:
        if step != self._step:
            self.evaluator.set_weights(weights)
            self._step = step

    def play(self, moves: int) -> list[Game]:
        """Make at least this many moves, and return the games that ended."""
        games = []
        while moves > 0:
            for outcome in self._search.step():
                moves -= 1
                if game := self._move(outcome):
                    games.append(game)
        return games

    def _move(self, outcome: Outcome) -> Game | None:
        if outcome.move < 0 or not np.isfinite(outcome.value):
            raise YtrainError("the network's output is not finite; lower learner.rate")
        table = self._tables[outcome.game]
        table.moves.append(outcome.move)
        table.policies.append(outcome.policy)
        table.values.append(outcome.value)
        if not (outcome.wins or self._is_decided(table)):
            self._search.play(outcome.game, outcome.move)
            return None
        start = self._opening()
        self._tables[outcome.game] = self._table(start)
        self._search.restart(outcome.game, start)
        return self._finish(table)

    def _is_decided(self, table: _Table) -> bool:
        """Both players' last searches agree. Some games go on, to check and to teach endings."""
        if table.played_out or len(table.values) < 2:
            return False
        low, high = sorted(table.values[-2:])
        return min(-low, high) > self._recipe.selfplay.decided

    def _finish(self, table: _Table) -> Game:
        last_mover, won = (len(table.moves) - 1) % 2, table.values[-1] > 0
        horizon = self._recipe.selfplay.value_horizon
        return Game(
            table.board.name,
            table.board.rings,
            table.board.sides,
            np.array(table.moves, np.int16),
            compress_policies(table.policies),
            value_targets(table.values, 1 if won else -1, horizon),
            last_mover if won else 1 - last_mover,
            table.step,
        )

    def _opening(self) -> Position:
        """A random first move, which teaches the swap, or sometimes a scatter of stones."""
        board, stones = self._recipe.mix.draw(self._step, self._rng), 1
        if self._rng.random() < self._recipe.selfplay.scattered_share:
            stones = round((2 + _SCATTERED_FILL * board.num_cells) ** self._rng.random()) + 1
        position = Position.start(board)
        for cell in self._rng.permutation(board.num_cells)[:stones]:
            if (after := position.play(cell)).winner is None:
                position = after
        return position

    def _table(self, start: Position) -> _Table:
        played_out = self._rng.random() < self._recipe.selfplay.played_out_share
        return _Table(start.board, self._step, played_out, list(start.moves))


def _evaluator(recipe: Recipe, weights: Weights) -> Evaluator:
    if recipe.selfplay.engine == "flax":
        from ytrain.network.flax_evaluator import FlaxEvaluator

        return FlaxEvaluator(recipe.architecture, weights)
    return KernelEvaluator(recipe.architecture, weights)
