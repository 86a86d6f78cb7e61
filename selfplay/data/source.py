"""This module feeds stored games to the trainer, in place of self-play."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ytrain.errors import YtrainError
from ytrain.network.backends import make_evaluator
from ytrain.network.examples import Examples
from ytrain.network.ginny_shape import Weights
from ytrain.selfplay.data.dataset import Dataset
from ytrain.selfplay.data.predictions import score
from ytrain.selfplay.games.actor import Recipe
from ytrain.selfplay.games.examples import make_examples
from ytrain.selfplay.games.trajectory import Trajectory
from ytrain.system.usage import Usage

_HELD_POSITIONS, _HELD_PER_GAME = 1024, 4
_POSITIONS_AT_A_TIME = 512


class DataSource:
    """This `GameSource` passes over a data set again and again.

    The replay buffer shuffles the positions as the games stream through it. A fraction of the
    games, `held_out`, is never trained on. A sample of those games' positions is the validation
    set.
    """

    playing = True

    def __init__(
        self, sources: Sequence[str], held_out: float, window: int, board: str | None = None
    ) -> None:
        self._dataset = Dataset(sources, board, "data_board")
        self._share, self._window = held_out, window
        self._held: dict[int, list[tuple[Trajectory, int]]] = {}
        self._examples: Examples | None = None
        self._passes = 0

    def connect(self) -> None:
        next(self._dataset.games())

    def start(self, recipe: Recipe, weights: Weights, step: int, seed: tuple[int, ...]) -> None:
        self._rng = np.random.default_rng(seed)
        self._games = self._stream()
        self._evaluator = make_evaluator(recipe.architecture, weights, device=recipe.device)
        self._wanted = self._window
        self.publish(weights, step)

    def publish(self, weights: Weights, step: int) -> None:
        self._weights, self._step = weights, step

    def collect(self, lead: float) -> list[Trajectory]:
        """Return more games if the learner is waiting for positions, as a negative `lead` shows.

        The first call fills the replay buffer, or reads the whole data set if that is smaller.
        """
        games, passes = [], self._passes
        while lead < 0 and self._wanted > 0 and self._passes == passes:
            # The replay buffer drops games that were played too many training steps ago, so each
            # game is marked as played at the current step.
            games.append(replace(next(self._games), step=self._step))
            self._wanted -= games[-1].positions
        self._wanted = _POSITIONS_AT_A_TIME if games else self._wanted
        return games

    def statistics(self) -> dict[str, float]:
        figures: dict[str, float] = {"passes": self._passes}
        if picks := [pick for some in self._held.values() for pick in some]:
            if self._examples is None or len(self._examples.value) < len(picks):
                self._examples = make_examples(picks, np.random.default_rng(0))
            self._evaluator.set_weights(self._weights)
            figures |= score(self._evaluator, self._examples)
        return figures

    def take_usage(self) -> Usage:
        return Usage()

    def close(self) -> None:
        pass

    def _stream(self) -> Iterator[Trajectory]:
        while True:
            trained = False
            for game in self._dataset.games(self._rng):
                # A hash of its content decides whether a game is held out, so the choice is the
                # same in every pass, in every run and for every copy of the game.
                key = zlib.crc32(game.neighbours.tobytes() + game.moves.tobytes())
                if key >= self._share * 2**32:
                    trained = True
                    yield game
                elif len(self._held) < _HELD_POSITIONS // _HELD_PER_GAME:
                    places = np.random.default_rng(key).permutation(game.positions)
                    self._held[key] = [(game, int(place)) for place in places[:_HELD_PER_GAME]]
            if not trained:
                raise YtrainError("every game is held out; lower held_out=")
            self._passes += 1
