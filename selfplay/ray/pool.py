"""This module manages the pool of Ray actors that play the self-play games.

The pool grows and shrinks with the cluster's resources, and replaces the actors that fail.
"""

import time
from collections import deque
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Any

import ray

from ytrain import __version__
from ytrain.cluster.driver import ClusterError
from ytrain.errors import YtrainError, first_line
from ytrain.selfplay.ray.config import MAX_ACTORS
from ytrain.selfplay.ray.messages import Orders, Played, Report, Setup
from ytrain.selfplay.ray.worker import SelfPlay

_TASKS_PER_ACTOR = 2  # one running and one waiting, so that an actor never waits for the pool
_TICK_SECONDS, _REST_SECONDS = 0.05, 0.5
_HEARTBEAT_SECONDS, _RESIZE_SECONDS = 1, 2
_STRIKES = 4  # this many failures in a row, with no game between them, end the run
_FIRST_TASK_SECONDS = 600  # the extra time for an actor's first task, which may have to compile
# A task never counts as hung until it has taken this many times as long as its actor's last task.
_SLOWDOWN = 10


@dataclass(eq=False)
class _Worker:
    """This is the pool's record of one Ray actor."""

    handle: Any
    number: int  # a unique number, which is the last part of the actor's seed
    strikes: int  # how many of its predecessors failed in a row; reset when it delivers a game
    # These are the pending calls. Until Ray has placed the actor on a node, the only one is the
    # call of `whereabouts`, whose answer names that node.
    tasks: deque[Any]
    node: tuple[str, str] | None = None  # the node's id and address, once the actor is placed
    since: float = field(default_factory=time.monotonic)  # when the first of `tasks` began
    last_seconds: float | None = None  # the duration of the last task that played games


def run_pool(inbox: SimpleQueue[Any], outbox: SimpleQueue[Any]) -> None:
    """Run the pool for ever in the Ray driver's process, reading orders and sending reports."""
    pool, orders, sent = ActorPool(inbox.get()), Orders(), 0.0
    while True:
        while not inbox.empty():
            message = inbox.get()
            setattr(orders, type(message).__name__.lower(), message)
        report = pool.turn(orders)
        due = time.monotonic() - sent > _HEARTBEAT_SECONDS and outbox.empty()
        if report.played or report.notices or due:
            outbox.put(report)
            sent = time.monotonic()


class ActorPool:
    """The pool hands tasks to Ray actors, and replaces any actor that fails or hangs.

    Ray itself neither restarts these actors nor retries their tasks, so no game can arrive twice.
    """

    def __init__(self, setup: Setup) -> None:
        self._setup, self._config = setup, setup.actors
        self._class = ray.remote(num_cpus=setup.actors.cpus, num_gpus=setup.actors.gpus)(SelfPlay)
        self._workers: list[_Worker] = []
        self._started = self._replaced = self._delivered = 0
        self._shared: dict[str, tuple[bytes, Any]] = {}
        self._notices: list[str] = []
        self._next_resize = 0.0
        if setup.cluster == "local" and not self._room():
            raise ClusterError(f"actors.gpus={self._config.gpus:g}, but Ray finds no GPU")

    def turn(self, orders: Orders) -> Report:
        """Hand out tasks, wait a moment for results, and return a report for the learner."""
        if time.monotonic() >= self._next_resize:
            self._resize()
        self._dispatch(orders)
        played = self._gather()
        for worker in [worker for worker in self._workers if self._is_hung(worker)]:
            self._replace(worker, f"it gave no answer for {time.monotonic() - worker.since:.0f} s")
        nodes = [worker.node for worker in self._workers if worker.node]
        notices, self._notices = self._notices, []
        playing = any(worker.last_seconds is not None for worker in self._workers)
        return Report(played, notices, playing, len(nodes), len(set(nodes)), self._replaced)

    def _room(self) -> int:
        """Return the number of actors that the cluster's live nodes can hold."""
        return sum(self._config.fit(node["Resources"]) for node in ray.nodes() if node["Alive"])

    def _resize(self) -> None:
        """Add or remove actors, to match `actors.count` or else the room in the cluster.

        If `actors.count` is more than the cluster can hold, the extra actors wait for a node. Their
        requests for resources prompt an autoscaler, if there is one, to add nodes.
        """
        room, self._next_resize = self._room(), time.monotonic() + _RESIZE_SECONDS
        wanted = self._config.count or min(room, MAX_ACTORS)
        self._workers += [self._new_worker(0) for _ in range(wanted - len(self._workers))]
        # Only actors that are still waiting for a node are removed. That is enough when a node is
        # lost: its actors fail, and their replacements, which find no node, are then removed here.
        unplaced = [worker for worker in reversed(self._workers) if not worker.node]
        for worker in unplaced[: len(self._workers) - wanted]:
            self._remove(worker)

    def _new_worker(self, strikes: int) -> _Worker:
        handle, self._started = self._class.remote(self._setup), self._started + 1
        tasks = deque([handle.whereabouts.remote()])
        handle.prepare.remote()
        return _Worker(handle, self._started, strikes, tasks)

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
        moves, placed = self._config.moves, [worker for worker in self._workers if worker.node]
        queued = sum(len(worker.tasks) for worker in placed)
        lead = self._delivered + queued * moves - demand.positions
        limit = (_TASKS_PER_ACTOR * len(placed) + 1) * moves
        for depth in range(_TASKS_PER_ACTOR):
            for worker in [worker for worker in placed if len(worker.tasks) == depth]:
                if lead >= limit:
                    return
                if not worker.tasks:
                    worker.since = time.monotonic()
                recipe = self._share("recipe", start.recipe)
                weights = self._share("weights", published.weights)
                seed, lead = (*start.seed, worker.number), lead + moves
                worker.tasks.append(
                    worker.handle.play.remote(recipe, seed, weights, published.step, moves)
                )

    def _share(self, name: str, content: bytes) -> Any:
        """Return a reference to `content` in Ray's object store, which holds one copy of it.

        Each node fetches that copy once for all its actors.
        """
        if name not in self._shared or self._shared[name][0] is not content:
            self._shared[name] = content, ray.put(content)
        return self._shared[name][1]

    def _gather(self) -> list[Played]:
        """Wait a moment for tasks to finish, replace actors that failed, and return the results."""
        waiting = {worker.tasks[0]: worker for worker in self._workers if worker.tasks}
        if not waiting:
            time.sleep(_TICK_SECONDS)
        # While every actor's queue is full, a request for more positions could not be acted on, so
        # the pool can wait longer before it reads the learner's messages again.
        full = all(len(worker.tasks) == _TASKS_PER_ACTOR for worker in self._workers if worker.node)
        seconds = _REST_SECONDS if full else _TICK_SECONDS
        if not (waiting and ray.wait(list(waiting), timeout=seconds)[0]):
            return []
        played = []
        for task in ray.wait(list(waiting), num_returns=len(waiting), timeout=0)[0]:
            worker = waiting[task]
            try:
                result = ray.get(task)
            except ray.exceptions.RayError as error:
                self._replace(worker, _cause(error), getattr(error, "cause", None))
                continue
            worker.tasks.popleft()
            worker.since = time.monotonic()
            if worker.node:
                played.append(result)
                self._delivered += result.positions
                worker.last_seconds = result.seconds
                worker.strikes = 0 if result.positions else worker.strikes
            else:
                _place(worker, *result)
        return played

    def _is_hung(self, worker: _Worker) -> bool:
        limit = self._config.timeout_seconds * 2**worker.strikes
        if worker.last_seconds is None:
            limit += _FIRST_TASK_SECONDS
        limit = max(limit, _SLOWDOWN * (worker.last_seconds or 0))
        return bool(worker.node and worker.tasks) and time.monotonic() - worker.since > limit

    def _replace(self, worker: _Worker, why: str, cause: BaseException | None = None) -> None:
        # A `YtrainError` reports a fault in what the actor was given, such as weights that
        # overflow. A replacement would raise the same error, so none is started.
        if isinstance(cause, YtrainError):
            raise YtrainError(str(cause))
        where = f" on {worker.node[1]}" if worker.node else ""
        if worker.strikes + 1 >= _STRIKES:
            raise ClusterError(f"a self-play actor{where} failed {_STRIKES} times in a row: {why}")
        self._remove(worker)
        self._workers.append(self._new_worker(worker.strikes + 1))
        self._replaced += 1
        self._notices.append(f"Replacing an actor{where}: {why}")

    def _remove(self, worker: _Worker) -> None:
        self._workers.remove(worker)
        ray.kill(worker.handle)


def _place(worker: _Worker, node: str, address: str, version: str) -> None:
    if version != __version__:
        raise ClusterError(f"{address} has ytrain {version}, but this machine has {__version__}")
    worker.node = node, address


def _cause(error: Exception) -> str:
    """Return a one-line cause for one of Ray's errors, which run to many lines.

    An error that wraps a traceback has what went wrong on its last line.
    """
    lines = str(error).strip().splitlines()
    if isinstance(error, ray.exceptions.RayTaskError):
        return f"{type(error.cause).__name__}: {first_line(error.cause)}"
    if any(line.startswith("Traceback") or line.startswith('  File "') for line in lines):
        return lines[-1]
    if isinstance(error, ray.exceptions.RayActorError):
        return "its process or its node died"
    return first_line(error)
