"""This module manages the pool of Ray actors that play the self-play games.

The pool grows and shrinks with the cluster's good nodes, and replaces the actors that fail.
"""

import time
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

import ray

from ytrain.cluster.failures import ClusterError, Failure, Notice
from ytrain.cluster.nodes import Nodes
from ytrain.cluster.workers import Worker, Workers
from ytrain.selfplay.ray.config import MAX_ACTORS
from ytrain.selfplay.ray.messages import Orders, Report, Setup
from ytrain.selfplay.ray.worker import SelfPlay

_TASKS_PER_ACTOR = 2  # one running and one waiting, so that an actor never waits for the pool
_TICK_SECONDS, _REST_SECONDS = 0.05, 0.5
_HEARTBEAT_SECONDS, _REQUEST_SECONDS = 1, 10
_FIRST_TASK_SECONDS = 600  # the extra time for an actor's first task, which may have to compile
# A task never counts as hung until it has taken this many times as long as its actor's last task.
_SLOWDOWN = 10
_MOST_DOUBLINGS = 3  # the timeout doubles with each of a node's failures in a row, this many times


def run_pool(inbox: SimpleQueue[Any], outbox: SimpleQueue[Any]) -> None:
    """Run the pool for ever in the Ray driver's process, reading orders and sending reports."""
    pool, orders, sent = ActorPool(inbox.get(), outbox.put), Orders(), 0.0
    while True:
        while not inbox.empty():
            message = inbox.get()
            setattr(orders, type(message).__name__.lower(), message)
        report = pool.turn(orders)
        if report.played or (time.monotonic() - sent > _HEARTBEAT_SECONDS and outbox.empty()):
            outbox.put(report)
            sent = time.monotonic()


class ActorPool:
    """The pool hands tasks to Ray actors, and replaces any actor that fails or hangs."""

    def __init__(self, setup: Setup, notify: Callable[[Notice], object]) -> None:
        self._config = setup.actors
        needs = {"num_cpus": setup.actors.cpus, "num_gpus": setup.actors.gpus}
        self._nodes = Nodes(setup.cluster, setup.plugins, notify)
        self._workers = Workers(self._nodes, ray.remote(**needs)(SelfPlay), (setup,), notify)
        self._request = ray.remote(**needs, max_retries=0)(lambda: None)
        self._requests: list[Any] = []
        self._delivered, self._next_request = 0, 0.0
        self._seconds = self._busy_seconds = 0.0
        self._shared: dict[str, tuple[bytes, Any]] = {}
        self._nodes.update()
        if setup.cluster == "local" and not self._room():
            raise ClusterError(f"actors.gpus={self._config.gpus:g}, but Ray finds no GPU")

    def turn(self, orders: Orders) -> Report:
        """Hand out tasks, wait a moment for results, and return a report for the learner."""
        began, workers = time.monotonic(), self._workers
        self._resize()
        self._dispatch(orders)
        busy = sum(bool(worker.calls) for worker in workers.placed)
        # While every actor's queue is full, a request for more positions could not be acted on, so
        # the pool can wait longer before it reads the learner's messages again.
        full = busy and all(len(worker.calls) == _TASKS_PER_ACTOR for worker in workers.placed)
        played = []
        for worker, result in workers.gather(_REST_SECONDS if full else _TICK_SECONDS):
            assert worker.node
            played.append((worker.node.address, result))
            self._delivered += result.positions
            worker.node.strikes = 0 if result.positions else worker.node.strikes
        for worker in filter(self._is_hung, workers.placed):
            cause = f"it gave no answer for {time.monotonic() - worker.since:.0f} s"
            workers.fail(worker, Failure(cause, is_lasting=False))
        passed = time.monotonic() - began
        self._seconds, self._busy_seconds = (
            self._seconds + passed,
            self._busy_seconds + busy * passed,
        )
        return Report(
            played,
            any(worker.last_seconds is not None for worker in workers.all),
            len(workers.placed),
            [node.address for node in {worker.node for worker in workers.all} if node],
            workers.failures,
            self._seconds,
            self._busy_seconds,
        )

    def _room(self) -> int:
        """Return the number of actors that the cluster's good nodes can hold."""
        return sum(self._config.fit(node.resources) for node in self._nodes.good)

    def _resize(self) -> None:
        """Add or remove actors, to match `actors.count` or else the room in the cluster."""
        self._nodes.update()
        self._nodes.require_some()
        room = self._room()
        wanted = self._config.count or min(room, MAX_ACTORS)
        for worker in self._workers.resize(min(wanted, room)):
            worker.handle.prepare.remote()
        # Actors wait only for nodes that have been checked, which tells an autoscaler nothing. An
        # empty task for each missing actor asks it for more nodes.
        if wanted > room and time.monotonic() >= self._next_request:
            self._next_request = time.monotonic() + _REQUEST_SECONDS
            pending = self._requests
            _, pending = (
                ray.wait(pending, num_returns=len(pending), timeout=0) if pending else (0, [])
            )
            missing = range(wanted - room - len(pending))
            self._requests = pending + [self._request.remote() for _ in missing]

    def _dispatch(self, orders: Orders) -> None:
        """Queue tasks until the positions delivered and queued exceed the demand by a set margin.

        The demand is the total number of positions that the learner has asked for. When there is
        little work, the first actors get it all and the others are idle. Each game then ends sooner
        than if the work were spread out, so the weights that played it are more recent when the
        learner receives it.
        """
        start, published, demand = orders.start, orders.published, orders.demand
        if not (start and published and demand):
            return
        moves, placed = self._config.moves, self._workers.placed
        queued = sum(len(worker.calls) for worker in placed)
        lead = self._delivered + queued * moves - demand.positions
        limit = (_TASKS_PER_ACTOR * len(placed) + 1) * moves
        for depth in range(_TASKS_PER_ACTOR):
            for worker in [worker for worker in placed if len(worker.calls) == depth]:
                if lead >= limit:
                    return
                if not worker.calls:
                    worker.since = time.monotonic()
                recipe = self._share("recipe", start.recipe)
                weights = self._share("weights", published.weights)
                seed, lead = (*start.seed, worker.number), lead + moves
                worker.calls.append(
                    worker.handle.play.remote(recipe, seed, weights, published.step, moves)
                )

    def _share(self, name: str, content: bytes) -> Any:
        """Return a reference to `content` in Ray's object store, which holds one copy of it.

        Each node fetches that copy once for all its actors.
        """
        if name not in self._shared or self._shared[name][0] is not content:
            self._shared[name] = content, ray.put(content)
        return self._shared[name][1]

    def _is_hung(self, worker: Worker) -> bool:
        assert worker.node
        limit = self._config.timeout_seconds * 2 ** min(worker.node.strikes, _MOST_DOUBLINGS)
        if worker.last_seconds is None:
            limit += _FIRST_TASK_SECONDS
        limit = max(limit, _SLOWDOWN * (worker.last_seconds or 0))
        return bool(worker.calls) and time.monotonic() - worker.since > limit
