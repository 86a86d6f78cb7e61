"""Measure the speed of self-play and learning on the CPU, and on a GPU if there is one.

python benchmarks/accelerator.py [train options, such as preset=gpu, or preset=h100 init=ginny]

It also measures how fast the CPU could supply a GPU with positions if the network took no time.
The self-play measurements take turns, so that other load on the machine slows them all alike.
"""

import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ytrain.batch import Batch
from ytrain.errors import YtrainError
from ytrain.features.compute import Features
from ytrain.model import load_model
from ytrain.network.architecture import Architecture
from ytrain.network.backends import initial_weights
from ytrain.network.devices import Device, find_devices
from ytrain.network.evaluator import Evaluator, Outputs
from ytrain.network.ginny_shape import Weights
from ytrain.network.learner import Learner
from ytrain.network.packing import BoardTable
from ytrain.network.shapes import Load, Shapes
from ytrain.selfplay.config import TrainConfig
from ytrain.selfplay.games.actor import Actor, Recipe
from ytrain.selfplay.games.backends import AnyActor, make_actor
from ytrain.selfplay.games.cuda.actor import plays_in_cuda
from ytrain.selfplay.games.examples import make_examples
from ytrain.selfplay.games.threads import ThreadedActor
from ytrain.selfplay.games.usage import pace
from ytrain.selfplay.run.settings import read_settings
from ytrain.selfplay.training.placement import make_recipe
from ytrain.system.allocator import reuse_large_blocks
from ytrain.system.process import usable_cores
from ytrain.system.usage import Usage

ROUNDS, SLICE_SECONDS, MOVES = 4, 1.5, 64
HOST_GAMES = 128  # the games that each actor plays at once, as in preset=gpu


class FreeEvaluator(Evaluator):
    """This evaluator packs its batches as for a GPU, but returns noise and runs no network.

    Self-play with it shows how fast the CPU could go if the network took no time.
    """

    compact = True

    def __init__(self, architecture: Architecture, load: Load, _: Weights) -> None:
        super().__init__(architecture)
        self._shapes = Shapes.for_load(load, "gpu")
        self._table = BoardTable(8 * self._shapes.sizes[-1], load.most_neighbours)
        self._rng = np.random.default_rng(0)
        self._noise = self._rng.normal(0, 0.3, 1 << 20).astype(np.float32)

    def outputs(self, batch: Batch, features: Features) -> Outputs:
        for positions, shape in self._shapes.split(batch):
            if self._table.used + shape.cells > len(self._table.rows):
                self._table.clear()
            self._table.pack(batch, features, positions, shape)
        noise = self._noise[self._rng.integers(1000) :]
        return {"policy": noise[: len(batch.stones)], "value": 2 * noise[: len(batch.wanted)]}


def devices() -> list[Device]:
    try:
        print(f"GPU: {find_devices('gpu')[0].device_kind}")
    except YtrainError:
        return ["cpu"]
    return ["cpu", "gpu"]


def make_actors(
    recipe: Recipe, weights: Weights, step: int, kinds: list[Device]
) -> dict[str, AnyActor]:
    def changed(device: Device = "cpu", **options: Any) -> Recipe:
        return replace(recipe, device=device, selfplay=replace(recipe.selfplay, **options))

    actors: dict[str, AnyActor] = {}
    # A recipe for the CUDA kernels plays thousands of games at once, which is too many for the
    # other actors.
    games = HOST_GAMES if plays_in_cuda(recipe) else recipe.selfplay.games
    actors["The default on one core"] = Actor(changed(games=games), weights, step, (0,))
    host = changed(games=max(HOST_GAMES, games))
    free = partial(FreeEvaluator, recipe.architecture, host.load(host.selfplay.games))
    for threads in sorted({1, 2, usable_cores()}):
        actors[f"A free network, {threads} threads"] = ThreadedActor(
            host, weights, step, (0,), threads, free
        )
    for kind in kinds:
        in_jax = changed(kind, engine="flax", games=games)
        actors[f"JAX on the {kind.upper()}"] = make_actor(in_jax, weights, step, (0,))
    if plays_in_cuda(recipe):
        actors["The CUDA kernels"] = make_actor(recipe, weights, step, (0,))
    return actors


def time_slice(job: Callable[[], object]) -> tuple[int, float]:
    """Repeat `job` for `SLICE_SECONDS`, and return the number of calls and the seconds taken."""
    calls, began = 0, time.perf_counter()
    while (spent := time.perf_counter() - began) < SLICE_SECONDS:
        job()
        calls += 1
    return calls, spent


def report_selfplay(actors: dict[str, AnyActor]) -> None:
    for actor in actors.values():  # warm up until each actor has games at all stages
        actor.play({Actor: 500, ThreadedActor: 6000}.get(type(actor), 200_000))
    totals = {name: Usage() for name in actors}
    for _ in range(ROUNDS):
        for name, actor in actors.items():
            actor.play(1)
            time.sleep(0.1)  # let any threads that run ahead come to rest
            actor.take_usage()
            _, seconds = time_slice(
                partial(actor.play, MOVES if isinstance(actor, Actor) else 16 * MOVES)
            )
            totals[name].add(actor.take_usage(), seconds=seconds)
            actor.play(0)
    print(f"{'Self-play':28}  moves/s   ratio  evaluations/s  batch fill  device busy")
    rates = {name: usage["moves"] / usage["seconds"] for name, usage in totals.items()}
    for name, usage in totals.items():
        figures = pace(usage, usage["seconds"], 1)
        shares = [f"{figures[k]:12.0%}" for k in ("batch_fill", "device_busy") if k in figures]
        ratio, evaluations = (
            rates[name] / next(iter(rates.values())),
            figures["evaluations_per_second"],
        )
        print(f"{name:28}{rates[name]:9,.0f}{ratio:7.2f}×{evaluations:15,.0f}{''.join(shares)}")


def report_learning(
    config: TrainConfig,
    recipe: Recipe,
    weights: Weights,
    actor: AnyActor,
    kinds: list[Device],
) -> None:
    rng, size = np.random.default_rng(0), config.learner.batch
    picks = [(game, index) for game in actor.play(500) for index in range(game.positions)]
    picks = [picks[k] for k in rng.integers(len(picks), size=size)]
    base = replace(config.learner, device="cpu", threads=1)
    configs = {"The default on one core": base}
    configs |= {f"JAX on the {k.upper()}": replace(base, engine="flax", device=k) for k in kinds}
    if plays_in_cuda(recipe):
        configs["The CUDA kernels"] = config.learner
    print(f"\n{'Learning':28}positions/s")
    for name, settings in configs.items():
        learner = Learner(recipe.architecture, weights, settings, 0, recipe.load(size))
        batch = learner.prepare(
            [make_examples(picks[k :: learner.shards], rng) for k in range(learner.shards)]
        )
        learner.train(batch)
        steps, seconds = time_slice(partial(learner.train, batch))
        print(f"{name:28}{steps * size / seconds:11,.0f}")


def main() -> None:
    reuse_large_blocks()
    config, kinds = read_settings(["run=unused", *sys.argv[1:]]), devices()
    recipe = make_recipe(config)
    weights = (
        load_model(config.init).weights if config.init else initial_weights(recipe.architecture, 0)
    )
    actors = make_actors(recipe, weights, config.boards.growth_steps, kinds)
    report_selfplay(actors)
    report_learning(config, recipe, weights, next(iter(actors.values())), kinds)
    for actor in actors.values():
        actor.close()


if __name__ == "__main__":
    main()
