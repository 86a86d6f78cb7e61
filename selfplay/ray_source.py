"""The learner's end of self-play on Ray. The pool itself runs in a process of its own."""

import math
import multiprocessing
import pickle
import subprocess
import sys
import time
from contextlib import suppress
from typing import Any

from ytrain.errors import YtrainError
from ytrain.network.architecture import Weights
from ytrain.selfplay.actor import Recipe
from ytrain.selfplay.game import Game
from ytrain.selfplay.progress import say
from ytrain.selfplay.ray_messages import ClusterError, Demand, Published, Report, Setup, Start

_WAIT_SECONDS = 0.2
_QUIET_SECONDS = 5  # with no report for this long, the cluster is not taken to be playing...
_LOST_SECONDS = 40  # ...and after this long, it is lost
_STARTUP_SECONDS = 300
_NOTICE_SECONDS = 15
_SHUTDOWN_SECONDS = 15


class RaySource:
    def __init__(self, setup: Setup, step_positions: float) -> None:
        """Starts to connect at once. `step_positions` are the new positions that a step uses up."""
        self._setup, self._step_positions = setup, step_positions
        self._link, theirs = multiprocessing.Pipe()
        with theirs:
            self._process = subprocess.Popen(
                # -P keeps the user's folder off the import path.
                [sys.executable, "-P", "-m", "ytrain.selfplay.ray_process", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                process_group=0,  # a signal to our group must not stop Ray before we have saved
            )
        self._report: Report | None = None
        self._received = 0
        # Both are counted in time spent waiting, so a suspended process sees no fault on waking.
        self._silence = self._idleness = 0.0
        self._busy_seconds, self._busy_since = 0.0, time.monotonic()
        self._send(setup)

    @property
    def playing(self) -> bool:
        return bool(self._report and self._report.playing) and self._silence < _QUIET_SECONDS

    def connect(self) -> None:
        while not self._report:
            self._wait()
            self._read()

    def start(self, recipe: Recipe, weights: Weights, step: int, seed: tuple[int, ...]) -> None:
        self._send(Start(pickle.dumps(recipe), seed))
        self.publish(weights, step)

    def publish(self, weights: Weights, step: int) -> None:
        self._send(Published(step, pickle.dumps(weights)))

    def collect(self, lead: float) -> list[Game]:
        # One step's worth more is asked for, to be played while that step is taken.
        self._send(Demand(math.ceil(self._received - lead + self._step_positions)))
        if lead < 0:
            self._wait()
        return self._read()

    def statistics(self) -> dict[str, float]:
        report, now = self._report, time.monotonic()
        if not report:
            return {}
        busy = self._busy_seconds / (now - self._busy_since)
        self._busy_seconds, self._busy_since = 0.0, now
        return {
            "actors": report.actors,
            "actors_busy": round(busy, 3),
            "actors_replaced": report.replaced,
            "nodes": report.nodes,
        }

    def close(self) -> None:
        self._link.close()
        try:
            self._process.wait(_SHUTDOWN_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def _read(self) -> list[Game]:
        games: list[Game] = []
        while self._link.poll():
            self._report, self._silence = self._receive(), 0
            for notice in self._report.notices:
                say(notice)
            for played in self._report.played:
                games += pickle.loads(played.games)
                self._received += played.positions
                self._busy_seconds += played.seconds
        return games

    def _wait(self) -> None:
        if not self._link.poll(_WAIT_SECONDS):
            self._silence += _WAIT_SECONDS
            if self._silence > (_LOST_SECONDS if self._report else _STARTUP_SECONDS):
                raise self._lost()
            self._count_idleness()

    def _count_idleness(self) -> None:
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

    def _send(self, message: Any) -> None:
        with suppress(OSError):  # reading will tell why the pool has gone
            self._link.send(message)

    def _receive(self) -> Report:
        try:
            message = self._link.recv()
        except (EOFError, OSError):
            raise self._lost() from None
        if isinstance(message, YtrainError):
            raise message
        return message

    def _lost(self) -> ClusterError:
        return ClusterError(f"lost the Ray cluster {self._setup.cluster}")
