"""This module checks each node as it joins a cluster, and keeps track of those that can be trusted.

A node with other code would return games that look sound, and are not. So no node gets any work
until it has shown the same code and libraries as this machine, and has loaded the plug-ins.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import metadata
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from ytrain.cluster import probe
from ytrain.cluster.failures import ClusterError, Failure, Notice
from ytrain.errors import Diverged
from ytrain.plugins import ENTRY_POINTS

# Another version of one of these libraries could change the games that a worker plays.
LIBRARIES = ("numpy", "scipy", "numba", "llvmlite", "jax", "jaxlib", "flax")
_POLL_SECONDS = 2
_CHECK_SECONDS = 180  # a plug-in's imports can be slow from a shared disk
_CHECK_TRIES = 2


@dataclass(eq=False)
class Node:
    """This is the record of one live node."""

    id: str
    address: str
    resources: dict[str, float]
    check: Any = None  # the pending task that examines the node
    checked_since: float = field(default_factory=time.monotonic)
    tries: int = 0  # the checks that have been started
    software: dict[str, str | None] = field(default_factory=dict)
    failure: Failure | None = None  # the reason for which the node is set aside
    strikes: int = 0  # its workers' failures since it last finished some work
    most_workers: int = 1  # the most workers that it has had at once

    @property
    def is_good(self) -> bool:
        return self.check is None and self.failure is None


class Nodes:
    """This class follows the nodes of the cluster that this process is connected to.

    `notify` is called when a node joins, is lost or is set aside. The single node of an embedded
    Ray (`cluster` is "local") runs this very installation, so it is not checked or announced.
    """

    def __init__(
        self, cluster: str, plugins: bytes, notify: Callable[[Notice], object], every: bool = False
    ) -> None:
        """With `every`, the nodes that have no CPUs to work with are checked too."""
        self.live: dict[str, Node] = {}
        self._plugins, self._notify, self._every = plugins, notify, every
        self.is_embedded = cluster == "local" and not every
        self._next_poll, self._has_lost_a_good_node = 0.0, False
        installed = (point.dist for point in metadata.entry_points(group=ENTRY_POINTS))
        self._libraries = [*LIBRARIES, *sorted({dist.name for dist in installed if dist})]
        self._own = {} if self.is_embedded else probe.software(self._libraries)
        ray.cloudpickle.register_pickle_by_value(probe)
        self._examine = ray.remote(num_cpus=0, max_retries=0)(probe.examine)

    @property
    def good(self) -> list[Node]:
        return [node for node in self.live.values() if node.is_good]

    @property
    def is_checking(self) -> bool:
        return any(node.check is not None for node in self.live.values())

    def update(self) -> None:
        """Notice the nodes that have come and gone, and read the checks that have finished."""
        if time.monotonic() >= self._next_poll:
            self._next_poll = time.monotonic() + _POLL_SECONDS
            self._follow([node for node in ray.nodes() if node["Alive"]])
        for node in self.live.values():
            if node.check is not None:
                self._read_check(node)

    def set_aside(self, node: Node, failure: Failure) -> None:
        """Give a node no more work. It is checked afresh if its Ray is started again."""
        if node.failure is None:
            node.check, node.failure = None, failure
            said = f"The node {node.address} is set aside: {failure.cause}"
            self._notify(Notice(said, failure.details, quiet=self.is_embedded))

    def require_some(self) -> None:
        """Raise an error if every node has been set aside, and no good one is likely to return."""
        failed = [(node, node.failure) for node in self.live.values() if node.failure]
        if failed and len(failed) == len(self.live) and not self._has_lost_a_good_node:
            node, failure = failed[-1]
            where = "" if self.is_embedded else f"no usable node is left; on {node.address}, "
            kind = Diverged if all(failure.diverged for _, failure in failed) else ClusterError
            error = kind(where + failure.cause)
            error.add_note(failure.details)
            raise error

    def _follow(self, alive: list[dict[str, Any]]) -> None:
        found = {n["NodeID"]: n for n in alive if self._every or n["Resources"].get("CPU")}
        for lost in map(self.live.pop, self.live.keys() - found.keys()):
            self._has_lost_a_good_node |= lost.is_good
            self._notify(Notice(f"The node {lost.address} was lost."))
        for key in (key for key in found if key not in self.live):
            self.live[key] = Node(key, found[key]["NodeManagerAddress"], found[key]["Resources"])
            if not self.is_embedded:
                self._start_check(self.live[key])

    def _start_check(self, node: Node) -> None:
        there = NodeAffinitySchedulingStrategy(node.id, soft=False)
        task = self._examine.options(scheduling_strategy=there)
        node.check, node.tries = task.remote(self._libraries, self._plugins), node.tries + 1

    def _read_check(self, node: Node) -> None:
        if not ray.wait([node.check], timeout=0)[0]:
            if time.monotonic() - node.checked_since > _CHECK_SECONDS:
                self.set_aside(node, Failure(f"it did not answer a check in {_CHECK_SECONDS} s"))
            return
        try:
            report = ray.get(node.check)
        except ray.exceptions.RayError as error:
            if node.tries < _CHECK_TRIES:
                return self._start_check(node)
            cause = "its process died while loading ytrain and the plug-ins"
            return self.set_aside(node, Failure(cause, str(error)))
        node.software = report["software"]
        if problem := difference(self._own, node.software) or report["error"]:
            return self.set_aside(node, Failure(problem.splitlines()[0], report["traceback"]))
        node.check, cpus = None, node.resources.get("CPU", 0)
        self._notify(
            Notice(f"The node {node.address} joined, with {cpus:g} CPU{'s' * (cpus != 1)}.")
        )


def difference(own: dict[str, str | None], theirs: dict[str, str | None]) -> str | None:
    """Return how a node's software differs from this machine's, or None if it does not.

    ytrain's version number is only shown. The same code may have been installed under two numbers.
    """
    if theirs["code"] is None:
        return "ytrain is not installed there"
    problems = [
        f"it has {f'{name} {theirs[name]}' if theirs[name] else f'no {name}'}, not {own[name]}"
        for name in own
        if name not in ("code", "ytrain") and theirs[name] != own[name]
    ]
    if theirs["code"] != own["code"]:
        ours, others = (f"{one['code']}, version {one['ytrain']}" for one in (own, theirs))
        problems.insert(0, f"its ytrain has other code ({others}) than this machine's ({ours})")
    return "; ".join(problems) or None
