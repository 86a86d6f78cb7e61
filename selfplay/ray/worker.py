"""This module holds the Ray actor, which wraps an `Actor` in calls that take and return bytes."""

import pickle
import time
from typing import TYPE_CHECKING

import ray

from ytrain import __version__
from ytrain.plugins import unpack_plugins
from ytrain.selfplay.games.usage import ProcessMeter
from ytrain.selfplay.ray.messages import Played, Setup
from ytrain.system.allocator import reuse_large_blocks
from ytrain.system.process import set_environment, usable_cores

if TYPE_CHECKING:
    from ytrain.selfplay.games.backends import AnyActor


class SelfPlay:
    """Ray runs one instance of this class in each actor's process.

    The constructor does no slow work, so an actor answers `whereabouts` soon after it starts. The
    pool can therefore assume that an actor which has not answered is waiting for room on a node.
    """

    def __init__(self, setup: Setup) -> None:
        set_environment(setup.environment)  # this must happen before JAX is imported
        reuse_large_blocks()
        self._setup = setup
        self._actor: AnyActor | None = None

    def whereabouts(self) -> tuple[str, str, str]:
        """Return the id and address of this actor's node, and the version of ytrain there."""
        return ray.get_runtime_context().get_node_id(), ray.util.get_node_ip_address(), __version__

    def prepare(self) -> None:
        """Do the slow imports while the learner is still setting up."""
        import ytrain.selfplay.games.backends  # noqa: F401

    def play(
        self, recipe: bytes, seed: tuple[int, ...], weights: bytes, step: int, moves: int
    ) -> Played:
        """Make at least this many moves. Only the first call reads `recipe` and `seed`."""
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
        usage.add(self._meter.take())
        return Played(pickle.dumps(games), sum(game.positions for game in games), seconds, usage)

    def _cores(self) -> int | None:
        """Return this actor's number of cores, in proportion to its share of the node's GPUs.

        The result is None for an actor that has no GPU.
        """
        here = ray.get_runtime_context().get_node_id()
        resources = next(node["Resources"] for node in ray.nodes() if node["NodeID"] == here)
        share = self._setup.actors.gpus / resources.get("GPU", 1)
        return max(1, round(share * usable_cores())) if share else None
