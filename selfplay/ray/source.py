"""This module is the learner's end of self-play on Ray.

It exchanges messages with the pool (pool.py), which manages the actors from a separate process.
"""

import math
import pickle
from collections import Counter
from pathlib import Path

from ytrain.cluster.driver import Driver
from ytrain.cluster.failures import ClusterError
from ytrain.network.ginny_shape import Weights
from ytrain.selfplay.games.actor import Recipe
from ytrain.selfplay.games.trajectory import Trajectory
from ytrain.selfplay.ray.messages import Demand, Published, Report, Setup, Start
from ytrain.system.process import say
from ytrain.system.usage import Usage

_WAIT_SECONDS = 0.2
_QUIET_SECONDS = 5  # after this long with no report, the cluster does not count as playing
_LOST_SECONDS = 25  # after this long with no report, the cluster counts as lost
_STARTUP_SECONDS = 300
_NOTICE_SECONDS = 15


class RaySource:
    """This `GameSource` sends the pool weights and requests for positions, and receives games."""

    def __init__(self, setup: Setup, cpus: int, step_positions: float, log: Path | None) -> None:
        """Start to connect, without waiting for the cluster.

        `cpus` is the number of CPUs to give Ray if this command starts it (`cluster=local`).
        `step_positions` is the number of new positions that one training step uses up. `log` is
        the file for what happens to the nodes.
        """
        self._setup, self._step_positions = setup, step_positions
        self._driver = Driver("ytrain.selfplay.ray.pool:run_pool", setup.cluster, cpus, log)
        self._report: Report | None = None
        self._received, self._usage = 0, Usage()
        # `_silence` is the seconds without a report, and `_idleness` is the seconds without any
        # actor. Both add up the timeouts in `_wait` instead of reading a clock, so time for which
        # this process was suspended is not mistaken for a fault in the cluster.
        self._silence = self._idleness = 0.0
        self._last_counted: Report | None = None  # the newest report at the last `statistics`
        self._by_node, self._rates = Counter[str](), {"actors_busy": 0.0}
        self._driver.send(setup)

    @property
    def playing(self) -> bool:
        return bool(self._report and self._report.playing) and self._silence < _QUIET_SECONDS

    def connect(self) -> None:
        while not self._report:
            self._wait()
            self._read()

    def start(self, recipe: Recipe, weights: Weights, step: int, seed: tuple[int, ...]) -> None:
        self._driver.send(Start(pickle.dumps(recipe), seed))
        self.publish(weights, step)

    def publish(self, weights: Weights, step: int) -> None:
        self._driver.send(Published(step, pickle.dumps(weights)))

    def collect(self, lead: float) -> list[Trajectory]:
        # The demand is the total number of positions wanted so far. It includes the positions for
        # one further training step, so that the actors play them during the coming step.
        self._driver.send(Demand(math.ceil(self._received - lead + self._step_positions)))
        if lead < 0:
            self._wait()
        return self._read()

    def statistics(self) -> dict[str, float]:
        """Return the numbers of actors and nodes, and their work since the last call."""
        report, before = self._report, self._last_counted
        if not (report and before):
            return {}
        # With no report since the last call, the figures cover the same time as they did then.
        if report is not before:
            seconds = report.seconds - before.seconds
            busy = report.busy_seconds - before.busy_seconds
            self._rates = {"actors_busy": round(busy / seconds, 3)}
            if self._setup.cluster != "local":
                for node in sorted({*report.nodes, *self._by_node}):
                    self._rates[f"positions_per_second/{node}"] = self._by_node[node] / seconds
            self._last_counted, self._by_node = report, Counter()
        counts = {
            "actors": report.actors,
            "actors_replaced": report.replaced,
            "nodes": len(report.nodes),
        }
        return counts | self._rates

    def take_usage(self) -> Usage:
        usage, self._usage = self._usage, Usage()
        return usage

    def close(self) -> None:
        self._driver.close()

    def _read(self) -> list[Trajectory]:
        games: list[Trajectory] = []
        while self._driver.poll():
            if (report := self._driver.receive()) is None:
                continue
            self._report, self._last_counted = report, self._last_counted or report
            self._silence = 0
            for node, played in report.played:
                games += pickle.loads(played.games)
                self._usage.add(played.usage)
                self._received += played.positions
                self._by_node[node] += played.positions
        return games

    def _wait(self) -> None:
        if not self._driver.poll(_WAIT_SECONDS):
            self._silence += _WAIT_SECONDS
            if self._silence > (_LOST_SECONDS if self._report else _STARTUP_SECONDS):
                raise self._driver.lost()
            self._count_idleness()

    def _count_idleness(self) -> None:
        """Count the time without any actor, warn about it, and give up at `actors.wait_minutes`."""
        if not self._report or self._report.actors:
            self._idleness = 0
            return
        actors, before = self._setup.actors, self._idleness
        self._idleness += _WAIT_SECONDS
        needs = f"{actors.cpus:g} CPU" + (f" and {actors.gpus:g} GPU" if actors.gpus else "")
        if self._idleness > actors.wait_minutes * 60:
            raise ClusterError(
                f"the Ray cluster has had no room for an actor, which needs {needs},"
                f" for actors.wait_minutes={actors.wait_minutes:g}"
            )
        if before < _NOTICE_SECONDS <= self._idleness:
            say(f"Waiting for a node with {needs} free. The run's clock is stopped.")
