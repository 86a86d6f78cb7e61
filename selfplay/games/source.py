"""Where the training loop gets its games."""

from typing import Protocol

from ytrain.network.ginny_shape import Weights
from ytrain.selfplay.games.actor import Actor, Recipe
from ytrain.selfplay.games.backends import AnyActor, make_actor
from ytrain.selfplay.games.trajectory import Trajectory
from ytrain.system.usage import Usage

_PLAIN_MOVES = 64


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

    def take_usage(self) -> Usage:
        """What self-play has spent since this was last asked."""

    def close(self) -> None: ...


class InlineSource:
    """Plays in the learner's own process, only when the learner has run out of games.

    One that feeds a device also runs a bounded way ahead, while the learner steps.
    """

    playing = True

    def __init__(self, moves: int) -> None:
        """`moves` are asked for at a time from an actor that feeds a device."""
        self._moves = moves
        self._actor: AnyActor | None = None

    def connect(self) -> None:
        pass

    def start(self, recipe: Recipe, weights: Weights, step: int, seed: tuple[int, ...]) -> None:
        self._actor = make_actor(recipe, weights, step, seed)
        if isinstance(self._actor, Actor):
            self._moves = _PLAIN_MOVES

    def publish(self, weights: Weights, step: int) -> None:
        assert self._actor
        self._actor.set_weights(weights, step)

    def collect(self, lead: float) -> list[Trajectory]:
        return self._actor.play(self._moves) if self._actor and lead < 0 else []

    def statistics(self) -> dict[str, float]:
        return {}

    def take_usage(self) -> Usage:
        return self._actor.take_usage() if self._actor else Usage()

    def close(self) -> None:
        if self._actor:
            self._actor.close()
