"""Where the training loop gets its games."""

from collections.abc import Iterator
from typing import Protocol

from ytrain.network.architecture import Weights
from ytrain.selfplay.actor import Actor, Recipe
from ytrain.selfplay.game import Game

Seeds = Iterator[tuple[int, ...]]  # never repeats, even across a run's restarts


class GameSource(Protocol):
    def publish(self, weights: Weights, step: int) -> None:
        """Have later moves played by these weights."""

    def collect(self, lead: float) -> list[Game]:
        """The games that have ended. `lead` is the positions that the learner has yet to use.

        While it is negative the learner is waiting, and the call may block for a moment.
        """

    def statistics(self) -> dict[str, int]:
        """For the metrics."""


class InlineSource:
    """Plays in the learner's own process, only when the learner has run out of games."""

    _MOVES = 64

    def __init__(self, recipe: Recipe, weights: Weights, step: int, seeds: Seeds) -> None:
        self._actor = Actor(recipe, weights, step, next(seeds))

    def publish(self, weights: Weights, step: int) -> None:
        self._actor.set_weights(weights, step)

    def collect(self, lead: float) -> list[Game]:
        return self._actor.play(self._MOVES) if lead < 0 else []

    def statistics(self) -> dict[str, int]:
        return {}
