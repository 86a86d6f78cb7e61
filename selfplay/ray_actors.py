"""A pool of self-play actors that follows the cluster's resources and outlives its faults."""

import time
from collections import deque
from dataclasses import dataclass, field
from typing import Any

import ray

from ytrain import __version__
from ytrain.errors import YtrainError, first_line
from ytrain.selfplay.actors_config import MAX_ACTORS
from ytrain.selfplay.ray_messages import ClusterError, Orders, Played, Report, Setup
from ytrain.selfplay.ray_worker import SelfPlay

_TASKS_PER_ACTOR = 2  # one running and one waiting, so that an actor never waits for the pool
_TICK_SECONDS, _REST_SECONDS = 0.05, 0.5
_RESIZE_SECONDS = 2
_STRIKES = 4  # failures in a row, with no game between them, that end the run
_FIRST_TASK_SECONDS = 600  # more than other tasks get: on a new machine it compiles
_SLOWDOWN = 10  # a task may always take this many times as long as its actor's last


@dataclass(eq=False)
class _Seat:
    handle: Any
    number: int  # unique, and the last part of its seed
    strikes: int
    tasks: deque[Any]  # until the actor is placed, just the question where it is
    node: tuple[str, str] | None = None  # id and address, once placed
    since: float = field(default_factory=time.monotonic)  # when the first of `tasks` began
    last_seconds: float | None = None


class ActorPool:
    """Ray neither restarts these actors nor retries their tasks, so no game can come twice."""

    def __init__(self, setup: Setup) -> None:
        self._setup, self._config = setup, setup.actors
        self._class = ray.remote(num_cpus=setup.actors.cpus, num_gpus=setup.actors.gpus)(SelfPlay)
        self._seats: list[_Seat] = []
        self._started = self._replaced = self._delivered = 0
        self._shared: dict[str, tuple[bytes, Any]] = {}
        self._notices: list[str] = []
        self._next_resize = 0.0
        if setup.cluster == "local" and not self._room():
            raise ClusterError(f"actors.gpus={self._config.gpus:g}, but Ray finds no GPU")

    def turn(self, orders: Orders) -> Report:
        """Hand out tasks, and wait a moment for results."""
        if time.monotonic() >= self._next_resize:
            self._resize()
        self._dispatch(orders)
        played = self._gather()
        for seat in [seat for seat in self._seats if self._is_hung(seat)]:
            self._replace(seat, f"it gave no answer for {time.monotonic() - seat.since:.0f} s")
        nodes = [seat.node for seat in self._seats if seat.node]
        notices, self._notices = self._notices, []
        playing = any(seat.last_seconds is not None for seat in self._seats)
        return Report(played, notices, playing, len(nodes), len(set(nodes)), self._replaced)

    def _room(self) -> int:
        return sum(self._config.fit(node["Resources"]) for node in ray.nodes() if node["Alive"])

    def _resize(self) -> None:
        """With a fixed count, actors that have no room wait, and an autoscaler reacts to them."""
        room, self._next_resize = self._room(), time.monotonic() + _RESIZE_SECONDS
        wanted = self._config.count or min(room, MAX_ACTORS)
        self._seats += [self._new_seat(0) for _ in range(wanted - len(self._seats))]
        # Actors on a lost node fail by themselves, and their successors are then among these.
        unplaced = [seat for seat in reversed(self._seats) if not seat.node]
        for seat in unplaced[: len(self._seats) - wanted]:
            self._remove(seat)

    def _new_seat(self, strikes: int) -> _Seat:
        handle, self._started = self._class.remote(self._setup.environment), self._started + 1
        tasks = deque([handle.whereabouts.remote()])
        handle.prepare.remote()
        return _Seat(handle, self._started, strikes, tasks)

    def _dispatch(self, orders: Orders) -> None:
        """Stay a bounded way ahead of demand. The first actors get the work when there is little,
        so their games are short in learner steps, and the others rest."""
        start, published, demand = orders.start, orders.published, orders.demand
        if not (start and published and demand):
            return
        moves, placed = self._config.moves, [seat for seat in self._seats if seat.node]
        queued = sum(len(seat.tasks) for seat in placed)
        lead = self._delivered + queued * moves - demand.positions
        limit = (_TASKS_PER_ACTOR * len(placed) + 1) * moves
        for depth in range(_TASKS_PER_ACTOR):
            for seat in [seat for seat in placed if len(seat.tasks) == depth]:
                if lead >= limit:
                    return
                if not seat.tasks:
                    seat.since = time.monotonic()
                recipe = self._share("recipe", start.recipe)
                weights = self._share("weights", published.weights)
                seed, lead = (*start.seed, seat.number), lead + moves
                seat.tasks.append(
                    seat.handle.play.remote(recipe, seed, weights, published.step, moves)
                )

    def _share(self, name: str, content: bytes) -> Any:
        """One copy in the object store, which each node fetches once for all its actors."""
        if name not in self._shared or self._shared[name][0] is not content:
            self._shared[name] = content, ray.put(content)
        return self._shared[name][1]

    def _gather(self) -> list[Played]:
        waiting = {seat.tasks[0]: seat for seat in self._seats if seat.tasks}
        if not waiting:
            time.sleep(_TICK_SECONDS)
        # New demand matters only while some actor has room for a task.
        full = all(len(seat.tasks) == _TASKS_PER_ACTOR for seat in self._seats if seat.node)
        seconds = _REST_SECONDS if full else _TICK_SECONDS
        if not (waiting and ray.wait(list(waiting), timeout=seconds)[0]):
            return []
        played = []
        for task in ray.wait(list(waiting), num_returns=len(waiting), timeout=0)[0]:
            seat = waiting[task]
            try:
                result = ray.get(task)
            except ray.exceptions.RayError as error:
                self._replace(seat, _cause(error), getattr(error, "cause", None))
                continue
            seat.tasks.popleft()
            seat.since = time.monotonic()
            if seat.node:
                played.append(result)
                self._delivered += result.positions
                seat.last_seconds = result.seconds
                seat.strikes = 0 if result.positions else seat.strikes
            else:
                _place(seat, *result)
        return played

    def _is_hung(self, seat: _Seat) -> bool:
        limit = self._config.timeout_seconds * 2**seat.strikes
        if seat.last_seconds is None:
            limit += _FIRST_TASK_SECONDS
        limit = max(limit, _SLOWDOWN * (seat.last_seconds or 0))
        return bool(seat.node and seat.tasks) and time.monotonic() - seat.since > limit

    def _replace(self, seat: _Seat, why: str, cause: BaseException | None = None) -> None:
        if isinstance(cause, YtrainError):  # about the weights, so any actor would raise it
            raise YtrainError(str(cause))
        where = f" on {seat.node[1]}" if seat.node else ""
        if seat.strikes + 1 >= _STRIKES:
            raise ClusterError(f"a self-play actor{where} failed {_STRIKES} times in a row: {why}")
        self._remove(seat)
        self._seats.append(self._new_seat(seat.strikes + 1))
        self._replaced += 1
        self._notices.append(f"Replacing an actor{where}: {why}")

    def _remove(self, seat: _Seat) -> None:
        self._seats.remove(seat)
        ray.kill(seat.handle)


def _place(seat: _Seat, node: str, address: str, version: str) -> None:
    if version != __version__:
        raise ClusterError(f"{address} has ytrain {version}, but this machine has {__version__}")
    seat.node = node, address


def _cause(error: Exception) -> str:
    """Ray's errors run to many lines. One that wraps a traceback ends with what went wrong."""
    lines = str(error).strip().splitlines()
    if isinstance(error, ray.exceptions.RayTaskError):
        return f"{type(error.cause).__name__}: {first_line(error.cause)}"
    if any(line.startswith("Traceback") or line.startswith('  File "') for line in lines):
        return lines[-1]
    if isinstance(error, ray.exceptions.RayActorError):
        return "its process or its node died"
    return first_line(error)
