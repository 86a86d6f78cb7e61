"""This module keeps a set of Ray actors, the workers, on the nodes that can be trusted.

Self-play and matches both use it. Ray neither restarts these actors nor retries their calls, so no
result can arrive twice, and each failure is charged to the node on which it happened.
"""

import time
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

import ray

from ytrain.cluster.failures import ClusterError, Failure, Notice
from ytrain.cluster.nodes import Node, Nodes
from ytrain.errors import first_line

# A node is set aside once each of its workers could have failed, and then this many more have, with
# no work finished in between.
_SPARE_STRIKES = 3
_START_SECONDS = 5  # a worker that has waited this long for room is offered any nodes that are new
_MOST_FAILED_STARTS = 20


class Locatable:
    """This is the base of the workers' classes, whose constructors must do no slow work.

    A worker that has not answered `node_id` is then known to be waiting for room on a node.
    """

    def node_id(self) -> str:
        return str(ray.get_runtime_context().get_node_id())


@dataclass(eq=False)
class Worker:
    """This is the record of one Ray actor."""

    handle: Any
    number: int  # a number that no other worker has had
    allowed: frozenset[str]  # the ids of the nodes on which Ray may place it
    # These are the pending calls. Until Ray has placed the worker, the only one is of `node_id`.
    calls: deque[Any]
    node: Node | None = None
    since: float = field(default_factory=time.monotonic)  # when the first of `calls` began
    last_seconds: float | None = None  # the duration of its last finished call


class Workers:
    """This class starts workers on good nodes, gathers their results, and drops any that fail."""

    def __init__(
        self,
        nodes: Nodes,
        actor: Any,
        arguments: tuple[Any, ...],
        notify: Callable[[Notice], object],
    ) -> None:
        """`actor` is a Ray actor class that derives from `Locatable`, and takes `arguments`."""
        self.all: list[Worker] = []
        self.failures = 0
        self._nodes, self._actor, self._arguments, self._notify = nodes, actor, arguments, notify
        self._started = self._failed_starts = 0

    @property
    def placed(self) -> list[Worker]:
        return [worker for worker in self.all if worker.node]

    def resize(self, count: int, avoid: Collection[Node] = ()) -> list[Worker]:
        """Follow the nodes, and add workers until there are `count`. Return those that were added.

        Only workers that are still waiting for room are removed to lower the number. None of those
        will be placed on a node in `avoid`.
        """
        good = frozenset(node.id for node in self._nodes.good)
        allowed = good - {node.id for node in avoid}
        for worker in list(self.all):
            if worker.node and worker.node.id not in good:
                self.failures += 1
                self._remove(worker)
            elif not worker.node:
                is_stuck = (
                    worker.allowed < allowed and time.monotonic() - worker.since > _START_SECONDS
                )
                if is_stuck or not worker.allowed <= allowed or len(self.all) > count:
                    self._remove(worker)
        added = [self._start(allowed) for _ in range(count - len(self.all) if allowed else 0)]
        self.all += added
        return added

    def gather(self, seconds: float) -> list[tuple[Worker, Any]]:
        """Wait up to `seconds` for a call to finish, and return each worker that has a result."""
        waiting = {worker.calls[0]: worker for worker in self.all if worker.calls}
        if not waiting:
            time.sleep(seconds)
        if not (waiting and ray.wait(list(waiting), timeout=seconds)[0]):
            return []
        results = []
        for call in ray.wait(list(waiting), num_returns=len(waiting), timeout=0)[0]:
            worker = waiting[call]
            try:
                result = ray.get(call)
            except ray.exceptions.RayError as error:
                result = Failure(_cause(error), str(error), is_lasting=False)
            if isinstance(result, Failure):
                self.fail(worker, result)
                continue
            worker.calls.popleft()
            began, worker.since = worker.since, time.monotonic()
            if worker.node:
                worker.last_seconds = worker.since - began
                results.append((worker, result))
            elif (node := self._nodes.live.get(result)) and node.is_good:
                worker.node, self._failed_starts = node, 0
                here = sum(other.node is node for other in self.all)
                node.most_workers = max(node.most_workers, here)
            else:
                self._remove(worker)
        return results

    def fail(self, worker: Worker, failure: Failure) -> None:
        """Remove a worker that has failed, and set its node aside if another would fail too."""
        self._remove(worker)
        self.failures += 1
        node = worker.node
        if node is None and len(worker.allowed) == 1:  # It failed to start, on the only node.
            node = self._nodes.live.get(min(worker.allowed))
        if node is None:
            said, self._failed_starts = (
                f"A worker could not start: {failure.cause}",
                self._failed_starts + 1,
            )
            self._notify(Notice(said, failure.details, quiet=self._failed_starts > 1))
            if self._failed_starts > _MOST_FAILED_STARTS + len(self.all) and not self.placed:
                raise ClusterError(f"no worker can start: {failure.cause}")
        elif node.is_good:
            node.strikes += 1
            if failure.is_lasting:
                self._nodes.set_aside(node, failure)
            elif node.strikes >= node.most_workers + _SPARE_STRIKES:
                cause = f"its workers failed {node.strikes} times in a row: {failure.cause}"
                self._nodes.set_aside(node, failure._replace(cause=cause))
            else:
                said = f"Replacing a worker on {node.address}: {failure.cause}"
                self._notify(Notice(said, failure.details))

    def _start(self, allowed: frozenset[str]) -> Worker:
        selector = {"ray.io/node-id": f"in({','.join(sorted(allowed))})"}
        handle = self._actor.options(label_selector=selector).remote(*self._arguments)
        self._started += 1
        return Worker(handle, self._started, allowed, deque([handle.node_id.remote()]))

    def _remove(self, worker: Worker) -> None:
        self.all.remove(worker)
        ray.kill(worker.handle)


def _cause(error: Exception) -> str:
    """Return a one-line cause for one of Ray's errors, which run to many lines.

    An error that wraps a traceback has what went wrong on its last line.
    """
    lines = str(error).strip().splitlines()
    if any(line.startswith(("Traceback", '  File "')) for line in lines):
        return lines[-1]
    if isinstance(error, ray.exceptions.RayActorError):
        return "its process or its node died"
    return first_line(error)
