"""This module defines where the training loop gets its games, and the simplest such source."""

from typing import Protocol

from ytrain.network.ginny_shape import Weights
from ytrain.selfplay.games.actor import Actor, Recipe
from ytrain.selfplay.games.backends import AnyActor, make_actor
from ytrain.selfplay.games.trajectory import Trajectory
from ytrain.system.usage import Usage

_PLAIN_MOVES = 64  # the moves to ask for at a time from a plain `Actor`


class GameSource(Protocol):
    """A source supplies games to the trainer, from its own process, from Ray or from a data set."""

    @property
    def playing(self) -> bool:
        """Return False while the source has no working actors.

        Time that the learner spends waiting in that state does not count as training time.
        """

    def connect(self) -> None:
        """Wait until the cluster has answered."""

    def start(self, recipe: Recipe, weights: Weights, step: int, seed: tuple[int, ...]) -> None:
        """Begin to play.

        The seed must differ from the seeds that produced the run's existing games, or those games
        could be played again.
        """

    def publish(self, weights: Weights, step: int) -> None:
        """Send new weights, with which later moves will be played."""

    def collect(self, lead: float) -> list[Trajectory]:
        """Return the games that have ended since the last call.

        `lead` is the number of positions that the learner has received beyond those it needs for
        its next batch. While it is negative the learner is waiting for games, and the call may
        block for a moment.
        """

    def statistics(self) -> dict[str, float]:
        """Return the source's own figures for a row of the metrics."""

    def take_usage(self) -> Usage:
        """Return the work that self-play has done since the last call."""

    def close(self) -> None: ...


class InlineSource:
    """This source plays in the learner's own process, whenever the learner has run out of games.

    A threaded or CUDA actor also plays a limited number of moves in the background, while the
    learner takes its steps.
    """

    playing = True

    def __init__(self, moves: int) -> None:
        """Set the number of `moves` to ask for at a time from a threaded or CUDA actor."""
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
