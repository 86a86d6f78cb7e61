"""Self-play on Ray: a pool of actors that follows the cluster and outlives its faults."""

from dataclasses import dataclass
from typing import Any

import ray

from ytrain.allocator import reuse_large_blocks
from ytrain.network.architecture import Weights
from ytrain.selfplay.actor import Actor, Recipe
from ytrain.selfplay.actors_config import ActorsConfig
from ytrain.selfplay.game import Game
from ytrain.selfplay.source import Seeds


class _Worker:
    def __init__(self, recipe: Recipe, weights: Weights, step: int, seed: tuple[int, ...]) -> None:
        reuse_large_blocks()
        self._actor = Actor(recipe, weights, step, seed)

    def play(self, weights: Weights, step: int, moves: int) -> list[Game]:
        self._actor.set_weights(weights, step)
        return self._actor.play(moves)


@dataclass
class _Seat:
    handle: Any
    task: Any = None


class RaySource:
    def __init__(
        self, recipe: Recipe, weights: Weights, step: int, seeds: Seeds, config: ActorsConfig
    ) -> None:
        self._config = config
        self.publish(weights, step)
        count = config.count or int(ray.cluster_resources()["CPU"])
        worker = ray.remote(num_cpus=1)(_Worker)
        self._seats = [
            _Seat(worker.remote(recipe, self._weights, step, next(seeds))) for _ in range(count)
        ]

    def publish(self, weights: Weights, step: int) -> None:
        self._weights, self._step = ray.put(weights), step

    def collect(self, lead: float) -> list[Game]:
        moves = self._config.moves
        busy = {seat.task: seat for seat in self._seats if seat.task}
        games = []
        if busy:
            ray.wait(list(busy), timeout=0.5 if lead < 0 else 0)
            for task in ray.wait(list(busy), num_returns=len(busy), timeout=0)[0]:
                games += ray.get(task)
                busy.pop(task).task = None
        lead += sum(game.positions for game in games) + moves * len(busy)
        for seat in self._seats:
            if seat.task is None and lead < 2 * moves * len(self._seats):
                seat.task = seat.handle.play.remote(self._weights, self._step, moves)
                lead += moves
        return games

    def statistics(self) -> dict[str, int]:
        return {"actors": len(self._seats)}
