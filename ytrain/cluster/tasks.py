"""This module maps a function over items as Ray tasks.

The code and the data travel with each task, so the nodes need no shared disk.
"""

import itertools
from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

import cloudpickle

from ytrain.cluster.driver import Driver
from ytrain.errors import YtrainError, first_line
from ytrain.plugins import pack_plugins, unpack_plugins

Item = TypeVar("Item")
Result = TypeVar("Result")

_RETRIES = 3  # the times that a task is retried after the loss of a worker or a node
# Results are taken in order, and a new task is submitted only when a result is taken. Submitting
# this many tasks for each core keeps the other cores busy while the oldest task is slow.
_QUEUED_PER_CORE = 4
_TICK_SECONDS = 0.05


class TaskPool:
    """A task pool runs function calls in parallel on a Ray cluster, through a `Driver`."""

    def __init__(self, cluster: str) -> None:
        self._driver, self._numbers = Driver(f"{__name__}:run_tasks", cluster), itertools.count()
        self.cores = 1

    def connect(self) -> None:
        """Send the plug-ins and wait for the cluster. Call this once, before `map`."""
        self._driver.send(pack_plugins())
        self.cores = self._driver.receive()

    def map(
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> Generator[tuple[Item, Result], None, None]:
        """Yield each item with its result, in order. Closing the generator cancels the rest."""
        waiting, running = iter(items), deque[tuple[int, Item]]()
        try:
            while True:
                room = max(0, _QUEUED_PER_CORE * self.cores - len(running))
                for item in itertools.islice(waiting, room):
                    running.append((next(self._numbers), item))
                    self._driver.send((running[-1][0], cloudpickle.dumps((function, item))))
                if not running:
                    return
                number, result, self.cores = self._driver.receive()
                if number == running[0][0]:  # other results belong to an earlier call of `map`
                    yield running.popleft()[1], cloudpickle.loads(result)
        finally:
            self._driver.send(None)

    def close(self) -> None:
        self._driver.close()


def run_tasks(inbox: SimpleQueue[Any], outbox: SimpleQueue[Any]) -> None:
    """Run as the driver's job: start a task for each message, and send the results in order.

    The first message holds the plug-ins. A message of None cancels all the running tasks.
    """
    import ray

    def cores() -> int:
        return max(1, int(ray.cluster_resources().get("CPU", 1)))

    task, plugins = ray.remote(num_cpus=1, max_retries=_RETRIES)(_call), inbox.get()
    running = deque[tuple[int, Any]]()
    outbox.put(cores())
    while True:
        with suppress(Empty):
            while message := inbox.get(block=not running):
                running.append((message[0], task.remote(plugins, message[1])))
            while running:
                ray.cancel(running.pop()[1])
        if running and ray.wait([running[0][1]], timeout=_TICK_SECONDS)[0]:
            number, reference = running.popleft()
            try:
                outbox.put((number, ray.get(reference), cores()))
            except ray.exceptions.RayError as error:
                cause = getattr(error, "cause", None) or error
                raise YtrainError(f"a Ray worker failed: {first_line(cause)}") from None


def _call(plugins: bytes, call: bytes) -> bytes:
    unpack_plugins(plugins)
    function, item = cloudpickle.loads(call)
    return bytes(cloudpickle.dumps(function(item)))
