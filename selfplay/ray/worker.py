"""This module holds the Ray actor, which wraps an `Actor` in calls that take and return bytes."""

import pickle
import time
from typing import TYPE_CHECKING

import ray

from ytrain.cluster.failures import Failure, attempt
from ytrain.cluster.workers import Locatable
from ytrain.plugins import unpack_plugins
from ytrain.selfplay.games.usage import ProcessMeter
from ytrain.selfplay.ray.messages import Played, Setup
from ytrain.system.allocator import reuse_large_blocks
from ytrain.system.process import set_environment, usable_cores

if TYPE_CHECKING:
    from ytrain.selfplay.games.backends import AnyActor


class SelfPlay(Locatable):
    """Ray runs one instance of this class in each actor's process."""

    def __init__(self, setup: Setup) -> None:
        set_environment(setup.environment)  # this must happen before JAX is imported
        reuse_large_blocks()
        self._setup = setup
        self._actor: AnyActor | None = None

    def prepare(self) -> None:
        """Do the slow imports while the learner is still setting up."""
        import ytrain.selfplay.games.backends  # noqa: F401

    def play(
        self, recipe: bytes, seed: tuple[int, ...], weights: bytes, step: int, moves: int
    ) -> Played | Failure:
        """Make at least this many moves. Only the first call reads `recipe` and `seed`."""
        return attempt(lambda: self._play(recipe, seed, weights, step, moves))

    def _play(
        self, recipe: bytes, seed: tuple[int, ...], weights: bytes, step: int, moves: int
    ) -> Played:
        from ytrain.selfplay.games.backends import make_actor

        arrays = pickle.loads(weights)
        if self._actor is None:
            unpack_plugins(self._setup.plugins)
            self._actor = make_actor(pickle.loads(recipe), arrays, step, seed, self._cores())
            self._meter = ProcessMeter()  # it starts here so that start-up is not counted
        self._actor.set_weights(arrays, step)
        began = time.perf_counter()
        games = self._actor.play(moves)
        seconds, usage = time.perf_counter() - began, self._actor.take_usage()
        usage.add(self._meter.take(), playing_seconds=seconds)
        return Played(pickle.dumps(games), sum(game.positions for game in games), usage)

    def _cores(self) -> int | None:
        """Return this actor's number of cores, in proportion to its share of the node's GPUs.

        The result is None for an actor that has no GPU.
        """
        here = ray.get_runtime_context().get_node_id()
        resources = next(node["Resources"] for node in ray.nodes() if node["NodeID"] == here)
        share = self._setup.actors.gpus / resources.get("GPU", 1)
        return max(1, round(share * usable_cores())) if share else None
