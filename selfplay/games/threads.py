"""This module runs self-play on several host threads that share one device, such as a GPU."""

import threading
import time
from collections.abc import Callable

from ytrain.network.evaluator import Evaluator
from ytrain.network.ginny_shape import Weights
from ytrain.selfplay.games.actor import Actor, Recipe
from ytrain.selfplay.games.trajectory import Trajectory
from ytrain.system.usage import Usage

# Each thread alternates between this many actors. It can then run one actor's search while the
# device evaluates another actor's batch.
LANES = 2


class ThreadedActor:
    """This actor has the interface of an `Actor`, and runs several of those in background threads.

    After a call of `play` returns, the threads go on until they have made the same number of moves
    once more. They can work in parallel because the code that searches, computes features and packs
    batches is compiled, and releases the GIL.
    """

    def __init__(
        self,
        recipe: Recipe,
        weights: Weights,
        step: int,
        seed: tuple[int, ...],
        threads: int,
        evaluator: Callable[[Weights], Evaluator] | None = None,
    ) -> None:
        make = evaluator or recipe.evaluator
        actors = [
            Actor(recipe, weights, step, (*seed, n), make(weights)) for n in range(LANES * threads)
        ]
        self._published, self._changed = (weights, step), threading.Condition()
        self._games: list[Trajectory] = []
        self._usage, self._moves, self._ahead = Usage(), 0, 0
        self._closed = False
        self._failure: BaseException | None = None
        self._threads = [
            threading.Thread(target=self._run, args=[actors[n::threads]], daemon=True)
            for n in range(threads)
        ]
        for thread in self._threads:
            thread.start()

    def set_weights(self, weights: Weights, step: int) -> None:
        self._published = weights, step

    def play(self, moves: int) -> list[Trajectory]:
        """Wait for at least this many moves, and return the games that ended.

        An exception from any thread is raised again here.
        """
        with self._changed:
            self._ahead = moves
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._moves >= moves or self._failure)
            if self._failure:
                raise self._failure
            games, self._games, self._moves = self._games, [], 0
            self._changed.notify_all()
        return games

    def take_usage(self) -> Usage:
        with self._changed:
            usage, self._usage = self._usage, Usage()
        return usage

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()

    def _run(self, actors: list[Actor]) -> None:
        try:
            waiting = [actor.begin_step() for actor in actors]
            while not self._closed:
                for lane, actor in enumerate(actors):
                    began = time.perf_counter()
                    moves, games = waiting[lane]()
                    actor.set_weights(*self._published)
                    waiting[lane] = actor.begin_step()
                    self._hand_in(moves, games, actor.take_usage(), began)
        except BaseException as error:
            with self._changed:
                self._failure, self._closed = error, True
                self._changed.notify_all()

    def _hand_in(self, moves: int, games: list[Trajectory], usage: Usage, began: float) -> None:
        """Add one step's results to the totals, and pause while self-play is far enough ahead."""
        with self._changed:
            self._moves, self._games = self._moves + moves, self._games + games
            worked = time.perf_counter()
            if self._moves >= self._ahead:
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._moves < self._ahead or self._closed)
            now = time.perf_counter()
            self._usage.add(usage, thread_seconds=now - began, rest_seconds=now - worked)
