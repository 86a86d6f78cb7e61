"""This module holds the actor, which plays many self-play games at a time."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Annotated

import numpy as np

from ytrain.boards import Board
from ytrain.config.ranges import Share, within
from ytrain.network.architecture import Architecture
from ytrain.network.backends import make_evaluator
from ytrain.network.devices import Device
from ytrain.network.evaluator import Evaluator
from ytrain.network.ginny_shape import Weights
from ytrain.network.learner_config import Engine, Precision
from ytrain.network.shapes import Load
from ytrain.rules import Position
from ytrain.search.selfplay.interface import SearchConfig, Searched
from ytrain.search.selfplay.methods import is_tree_search, make_search
from ytrain.selfplay.games.board_mix import BoardMix
from ytrain.selfplay.games.openings import draw_openings
from ytrain.selfplay.games.trajectory import (
    Trajectory,
    compress_policies,
    compress_visits,
    finished_game,
)
from ytrain.system.usage import Usage

# A position's sampling weight scales how often it is drawn for training, and is normally 1. This
# lower weight is for a position that got only a cheap search, which runs fewer simulations.
CHEAP_WEIGHT = 0.25


@dataclass(frozen=True)
class SelfPlayConfig:
    games: Annotated[int, within(1, 16384)]
    scattered_share: Share
    fair_share: Share
    leaning: Share
    decided: Share
    played_out_share: Share
    value_horizon: Annotated[float, within(0)]
    engine: Engine
    precision: Precision
    threads: Annotated[int, within(1, 1024)] | None


@dataclass(frozen=True)
class Recipe:
    """A recipe holds all that an actor needs besides the network's weights and a seed."""

    architecture: Architecture
    mix: BoardMix
    search: SearchConfig
    selfplay: SelfPlayConfig
    device: Device = "cpu"

    def load(self, positions: int) -> Load:
        """Return the sizes to expect in a batch of this many positions from the mix of boards."""
        return Load(positions * self.mix.mean_cells, self.mix.most_cells, self.mix.most_neighbours)

    def evaluator(self, weights: Weights) -> Evaluator:
        """Return a new evaluator that computes the network for one actor's search."""
        config = self.selfplay
        settings = config.engine, config.precision, self.device, self.load(config.games)
        return make_evaluator(
            self.architecture, weights, *settings, not is_tree_search(self.search)
        )


@dataclass
class _Episode:
    """An episode is a game in progress."""

    board: Board
    step: int
    played_out: bool  # whether the game goes on to its end, even past the resign threshold
    moves: list[int]
    searches: list[Searched] = field(default_factory=list)
    # There is a sampling weight for each of `searches`, and one for the search under way.
    weights: list[float] = field(default_factory=lambda: [1.0])

    def agreement(self) -> float:
        """Return how strongly the last two searches, one by each player, agree on the winner.

        If they favour the same player, the result is the smaller magnitude of their two values,
        which is at most 1. If they favour different players, the result is negative.
        """
        if len(self.searches) < 2:
            return 0
        one, other = self.searches[-1].value, self.searches[-2].value
        return min(-min(one, other), max(one, other))


class Actor:
    """An actor plays `selfplay.games` games at once, and batches their network evaluations.

    A new game starts as soon as one ends, and unfinished games carry over from one call of `play`
    to the next. Two thresholds save work once both players' searches agree on the winner. While
    their agreement (see `_Episode.agreement`) exceeds `selfplay.leaning`, moves get a cheap search
    and a lower sampling weight. When it exceeds `selfplay.decided`, which is the resign threshold,
    the game ends.
    """

    def __init__(
        self,
        recipe: Recipe,
        weights: Weights,
        step: int,
        seed: tuple[int, ...],
        evaluator: Evaluator | None = None,
    ) -> None:
        self._recipe, self._step, self._rng = recipe, step, np.random.default_rng(seed)
        self.evaluator = evaluator or recipe.evaluator(weights)
        self._openings: list[Position] = []
        starts = [self._opening() for _ in range(recipe.selfplay.games)]
        self._episodes = [self._episode(start) for start in starts]
        self._search = make_search(
            recipe.search, self.evaluator, starts, recipe.mix.most_cells, self._rng
        )

    def set_weights(self, weights: Weights, step: int) -> None:
        """Play later moves with these weights, which come from this training step."""
        if step != self._step:
            self.evaluator.set_weights(weights)
            self._step = step

    def play(self, moves: int) -> list[Trajectory]:
        """Make at least this many moves, and return the games that ended."""
        games: list[Trajectory] = []
        while moves > 0:
            made, ended = self.begin_step()()
            moves, games = moves - made, games + ended
        return games

    def begin_step(self) -> Callable[[], tuple[int, list[Trajectory]]]:
        """Begin a step of the search by sending the network a batch, and return a function.

        That function finishes the step: it waits for the network, and returns the number of moves
        made and the games that ended. The caller can do other work before calling it.
        """
        wait = self._search.begin_step()

        def finish() -> tuple[int, list[Trajectory]]:
            results = wait()
            self.evaluator.usage["moves"] += len(results)
            return len(results), [game for result in results if (game := self._move(result))]

        return finish

    def take_usage(self) -> Usage:
        """Return the work done since the last call."""
        usage, self.evaluator.usage = self.evaluator.usage, Usage()
        return usage

    def close(self) -> None:
        pass

    def _move(self, result: Searched) -> Trajectory | None:
        """Play a search's move. If the game ends, return it and start another."""
        episode = self._episodes[result.game]
        episode.moves.append(result.move)
        episode.searches.append(result)
        # Some games ignore the resign threshold. They test whether the predicted winner really
        # wins, and they give the network examples of the last moves of a game.
        decided = not episode.played_out and episode.agreement() > self._recipe.selfplay.decided
        if not (result.wins or decided):
            leaning = episode.agreement() > self._recipe.selfplay.leaning
            cheap = leaning and self._search.has_cheap_moves
            episode.weights.append(CHEAP_WEIGHT if cheap else 1)
            self._search.play(result.game, result.move, cheap)
            return None
        game, start = self._finish(episode), self._opening()
        self._episodes[result.game] = self._episode(start)
        self._search.restart(result.game, start)
        return game

    def _finish(self, episode: _Episode) -> Trajectory:
        _, moves, policies, values, drawn_values, _, visits, move_values = map(
            list, zip(*episode.searches, strict=True)
        )
        game = finished_game(
            episode.board,
            episode.moves,
            compress_policies(policies),
            values,
            drawn_values,
            episode.weights,
            self._recipe.selfplay.value_horizon,
            episode.step,
        )
        # If a search method gives no visit counts, the move played is recorded with one visit. That
        # move's value is the negated value target of the next position. The last move has no next
        # position, so its value is the game's result for its player.
        for index in (index for index, counts in enumerate(visits) if counts is None):
            later = -game.values[index + 1] if index + 1 < len(moves) else np.sign(values[-1])
            visits[index] = np.arange(episode.board.num_cells) == moves[index]
            move_values[index] = visits[index] * later
        return replace(game, visits=compress_visits(visits, move_values))

    def _opening(self) -> Position:
        """Return a start position.

        Start positions are drawn several at a time, so that the network can judge how even they are
        in one batch.
        """
        config, rng = self._recipe.selfplay, self._rng
        if not self._openings:
            boards = [self._recipe.mix.draw(self._step, rng) for _ in range(1 + config.games // 16)]
            shares = config.scattered_share, config.fair_share
            self._openings = draw_openings(boards, *shares, self.evaluator, rng)
        return self._openings.pop()

    def _episode(self, start: Position) -> _Episode:
        played_out = self._rng.random() < self._recipe.selfplay.played_out_share
        return _Episode(start.board, self._step, played_out, list(start.moves))
