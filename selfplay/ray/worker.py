"""The Ray actor: an `Actor` behind calls that take and return bytes."""

import os
import pickle
import time
from typing import TYPE_CHECKING

import ray

from ytrain import __version__
from ytrain.plugins import unpack_plugins
from ytrain.selfplay.ray.messages import Played, Setup
from ytrain.system.allocator import reuse_large_blocks

if TYPE_CHECKING:
    from ytrain.selfplay.games.actor import Actor


class SelfPlay:
    """Its constructor does no work, so an actor that has yet to answer is only waiting for room."""

    def __init__(self, setup: Setup) -> None:
        os.environ.update(setup.environment)  # JAX reads these when it is imported, which is later
        reuse_large_blocks()
        self._plugins = setup.plugins
        self._actor: Actor | None = None

    def whereabouts(self) -> tuple[str, str, str]:
        """Its node's id and address, and the version of ytrain there."""
        return ray.get_runtime_context().get_node_id(), ray.util.get_node_ip_address(), __version__

    def prepare(self) -> None:
        """Do the slow imports while the learner is still setting up."""
        import ytrain.selfplay.games.actor  # noqa: F401

    def play(
        self, recipe: bytes, seed: tuple[int, ...], weights: bytes, step: int, moves: int
    ) -> Played:
        from ytrain.selfplay.games.actor import Actor

        arrays = pickle.loads(weights)
        if self._actor is None:
            unpack_plugins(self._plugins)
            self._actor = Actor(pickle.loads(recipe), arrays, step, seed)
        self._actor.set_weights(arrays, step)
        began = time.perf_counter()
        games = self._actor.play(moves)
        seconds = time.perf_counter() - began
        return Played(pickle.dumps(games), sum(game.positions for game in games), seconds)
