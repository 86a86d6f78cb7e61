"""This module maps a function over items on a Ray cluster.

The code and the data travel with each task, so the nodes need no shared disk.
"""

import itertools
from collections import deque
from collections.abc import Callable, Generator, Iterable
from typing import TypeVar

import cloudpickle

from ytrain.cluster.driver import Driver
from ytrain.plugins import pack_plugins

Item = TypeVar("Item")
Result = TypeVar("Result")

# Results are taken in order, and a new task is submitted only when a result is taken. Submitting
# this many tasks for each core keeps the other cores busy while the oldest task is slow.
_QUEUED_PER_CORE = 4


class TaskPool:
    """A task pool runs function calls in parallel on a Ray cluster, through a `Driver`."""

    def __init__(self, cluster: str) -> None:
        self._driver = Driver("ytrain.cluster.scheduler:run_tasks", cluster)
        self._cluster, self._numbers, self.cores = cluster, itertools.count(), 1

    def connect(self) -> None:
        """Send the plug-ins and wait for the cluster. Call this once, before `map`."""
        self._driver.send((self._cluster, pack_plugins()))
        self.cores = self._driver.result()

    def map(
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> Generator[tuple[Item, Result], None, None]:
        """Yield each item with its result, in order. Closing the generator cancels the rest."""
        waiting, running = iter(items), deque[tuple[int, Item]]()
        results: dict[int, bytes] = {}
        try:
            while True:
                room = max(0, _QUEUED_PER_CORE * self.cores - len(running))
                for item in itertools.islice(waiting, room):
                    running.append((next(self._numbers), item))
                    self._driver.send((running[-1][0], cloudpickle.dumps((function, item))))
                if not running:
                    return
                while running[0][0] not in results:
                    number, result, self.cores = self._driver.result()
                    results[number] = result
                number, item = running.popleft()
                yield item, cloudpickle.loads(results.pop(number))
        finally:
            self._driver.send(None)

    def close(self) -> None:
        self._driver.close()
