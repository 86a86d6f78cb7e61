"""The Ray actor: an `Actor` behind calls that take and return bytes."""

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
    """Its constructor does no work, so an actor that has yet to answer is only waiting for room."""

    def __init__(self, setup: Setup) -> None:
        set_environment(setup.environment)  # JAX reads these when it is imported, which is later
        reuse_large_blocks()
        self._setup = setup
        self._actor: AnyActor | None = None

    def whereabouts(self) -> tuple[str, str, str]:
        """Its node's id and address, and the version of ytrain there."""
        return ray.get_runtime_context().get_node_id(), ray.util.get_node_ip_address(), __version__

    def prepare(self) -> None:
        """Do the slow imports while the learner is still setting up."""
        import ytrain.selfplay.games.backends  # noqa: F401

    def play(
        self, recipe: bytes, seed: tuple[int, ...], weights: bytes, step: int, moves: int
    ) -> Played:
        from ytrain.selfplay.games.backends import make_actor

        arrays = pickle.loads(weights)
        if self._actor is None:
            unpack_plugins(self._setup.plugins)
            self._actor = make_actor(pickle.loads(recipe), arrays, step, seed, self._cores())
            self._meter = ProcessMeter()  # compiling is not on the run's clock
        self._actor.set_weights(arrays, step)
        began = time.perf_counter()
        games = self._actor.play(moves)
        seconds, usage = time.perf_counter() - began, self._actor.take_usage()
        usage.add(self._meter.take())
        return Played(pickle.dumps(games), sum(game.positions for game in games), seconds, usage)

    def _cores(self) -> int | None:
        """Its node's, in proportion to its share of that node's GPUs."""
        here = ray.get_runtime_context().get_node_id()
        resources = next(node["Resources"] for node in ray.nodes() if node["NodeID"] == here)
        share = self._setup.actors.gpus / resources.get("GPU", 1)
        return max(1, round(share * usable_cores())) if share else None
