"""This module is the driver's side of a `TaskPool`, which hands each task to a worker.

A task's result depends only on the task. So a task whose worker fails is given to another, and one
that is overdue, as when a link is cut, is also started on another node. The first result counts.
"""

import time
from queue import SimpleQueue
from typing import Any

import cloudpickle
import ray

from ytrain.cluster.failures import Failure, Notice, attempt
from ytrain.cluster.nodes import Nodes
from ytrain.cluster.workers import Locatable, Worker, Workers
from ytrain.plugins import unpack_plugins

_TICK_SECONDS = 0.05
# A task is overdue after this long, or after `_SLOWDOWN` times the longest task so far if that is
# longer.
_OVERDUE_SECONDS, _SLOWDOWN = 10, 2
_NOTICE_SECONDS = 10


class TaskRunner(Locatable):
    """Ray runs one instance of this class in each worker's process."""

    def __init__(self, plugins: bytes) -> None:
        self._plugins = plugins

    def run(self, call: bytes) -> bytes | Failure:
        def work() -> bytes:
            unpack_plugins(self._plugins)
            function, item = cloudpickle.loads(call)
            return bytes(cloudpickle.dumps(function(item)))

        return attempt(work)


def run_tasks(inbox: SimpleQueue[Any], outbox: SimpleQueue[Any]) -> None:
    """Run as the driver's job: run a task for each message, and send each result with its number.

    The first message holds the cluster's name and the plug-ins, and is answered with the number of
    cores. A message of None cancels all the unfinished tasks.
    """
    cluster, plugins = inbox.get()
    nodes = Nodes(cluster, plugins, outbox.put)
    nodes.update()
    while nodes.is_checking and not nodes.good:
        time.sleep(_TICK_SECONDS)
        nodes.update()
    nodes.require_some()
    scheduler = _Scheduler(nodes, plugins, outbox)
    outbox.put(scheduler.cores)
    while True:
        while not (inbox.empty() and scheduler.tasks):
            if message := inbox.get():
                scheduler.tasks[message[0]] = message[1]
            else:
                scheduler.tasks.clear()
        scheduler.turn()


class _Scheduler:
    def __init__(self, nodes: Nodes, plugins: bytes, outbox: SimpleQueue[Any]) -> None:
        self.tasks: dict[int, bytes] = {}  # the unfinished tasks by their numbers, oldest first
        self._nodes, self._outbox = nodes, outbox
        self._workers = Workers(nodes, ray.remote(num_cpus=1)(TaskRunner), (plugins,), outbox.put)
        self._running: dict[Worker, int] = {}  # the number of each busy worker's task
        self._longest, self._waiting_since = 0.0, time.monotonic()

    @property
    def cores(self) -> int:
        """Return the CPUs of the nodes that are good, or may yet prove to be."""
        usable = (node for node in self._nodes.live.values() if not node.failure)
        return max(1, int(sum(node.resources["CPU"] for node in usable)))

    def turn(self) -> None:
        """Give out the tasks that need a worker, and wait a moment for results."""
        self._nodes.update()
        self._nodes.require_some()
        self._running = {w: n for w, n in self._running.items() if w in self._workers.all}
        patience = max(_OVERDUE_SECONDS, _SLOWDOWN * self._longest)
        late = [worker for worker in self._running if time.monotonic() - worker.since > patience]
        started = {number for worker, number in self._running.items() if worker not in late}
        needy = [number for number in self.tasks if number not in started]
        room = sum(node.resources["CPU"] for node in self._nodes.good)
        count = int(min(room, len(self._running) + len(needy)))
        avoid = {worker.node for worker in late if worker.node}
        self._workers.resize(count, avoid if len(avoid) < len(self._nodes.good) else ())
        for worker in self._workers.placed:
            tried_here = {n for other, n in self._running.items() if other.node is worker.node}
            number = next((number for number in needy if number not in tried_here), None)
            if worker not in self._running and number is not None:
                needy.remove(number)
                self._running[worker], worker.since = number, time.monotonic()
                worker.calls.append(worker.handle.run.remote(self.tasks[number]))
        for worker, result in self._workers.gather(_TICK_SECONDS):
            assert worker.node and worker.last_seconds is not None
            worker.node.strikes, number = 0, self._running.pop(worker)
            if self.tasks.pop(number, None):
                self._longest = max(self._longest, worker.last_seconds)
                self._outbox.put((number, result, self.cores))
        self._announce_waiting()

    def _announce_waiting(self) -> None:
        if self._workers.placed or self._nodes.is_checking:
            self._waiting_since = time.monotonic()
        elif time.monotonic() - self._waiting_since > _NOTICE_SECONDS:
            self._waiting_since = float("inf")
            if not self._nodes.is_embedded:
                self._outbox.put(Notice("Waiting for a free CPU on the cluster."))
