"""Stored games in the place of self-play. The replay window shuffles them as they pass through."""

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
    playing = True

    def __init__(self, sources: Sequence[str], held_out: float, window: int) -> None:
        self._dataset, self._share, self._window = Dataset(sources), held_out, window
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
        """The first call fills the window, or reads all that there is."""
        games, passes = [], self._passes
        while lead < 0 and self._wanted > 0 and self._passes == passes:
            games.append(replace(next(self._games), step=self._step))  # stored games never go stale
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
                # By its content, so a game is held out in every pass, every run and every copy.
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
