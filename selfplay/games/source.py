"""Where the training loop gets its games."""

from typing import Protocol

from ytrain.network.ginny_shape import Weights
from ytrain.selfplay.games.actor import Actor, Recipe
from ytrain.selfplay.games.trajectory import Trajectory


class GameSource(Protocol):
    @property
    def playing(self) -> bool:
        """False while it has no actors. The run's clock stops then."""

    def connect(self) -> None:
        """Wait until the cluster has answered."""

    def start(self, recipe: Recipe, weights: Weights, step: int, seed: tuple[int, ...]) -> None:
        """Begin to play. The seed must differ from that of any game which the run has kept."""

    def publish(self, weights: Weights, step: int) -> None:
        """Have later moves played by these weights."""

    def collect(self, lead: float) -> list[Trajectory]:
        """The games that have ended. `lead` is the positions that the learner has yet to use.

        While it is negative the learner is waiting, and the call may block for a moment.
        """

    def statistics(self) -> dict[str, float]:
        """For a row of the metrics."""

    def close(self) -> None: ...


class InlineSource:
    """Plays in the learner's own process, only when the learner has run out of games."""

    playing = True
    _MOVES = 64

    def connect(self) -> None:
        pass

    def start(self, recipe: Recipe, weights: Weights, step: int, seed: tuple[int, ...]) -> None:
        self._actor = Actor(recipe, weights, step, seed)

    def publish(self, weights: Weights, step: int) -> None:
        self._actor.set_weights(weights, step)

    def collect(self, lead: float) -> list[Trajectory]:
        return self._actor.play(self._MOVES) if lead < 0 else []

    def statistics(self) -> dict[str, float]:
        return {}

    def close(self) -> None:
        pass
