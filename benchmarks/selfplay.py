"""Measure how much of one core's peak arithmetic self-play uses, and the cost of a training step.

python benchmarks/selfplay.py [train options, such as network.width=64]

The measurements take turns, so that other load on the machine slows them all alike.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import sys
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ytrain.batch import Batch
from ytrain.features.compute import Features, compute_features
from ytrain.model import Model
from ytrain.network.architecture import Architecture
from ytrain.network.backends import initial_weights, make_evaluator
from ytrain.network.cpu.kernel import KernelEvaluator
from ytrain.network.cpu.memory import aligned
from ytrain.network.cpu.products import dense
from ytrain.network.evaluator import Evaluator, Outputs
from ytrain.network.ginny_shape import Weights
from ytrain.network.learner import Learner
from ytrain.network.learner_config import Precision
from ytrain.selfplay.config import TrainConfig
from ytrain.selfplay.games.actor import Actor, Recipe
from ytrain.selfplay.games.board_mix import BoardMix
from ytrain.selfplay.games.examples import make_examples
from ytrain.selfplay.run.settings import read_settings
from ytrain.system.allocator import reuse_large_blocks

BOARDS = {"triangle:11": 66, "triangle:19": 190, "bent:16": 297, "bent:24": 685}
ROUNDS, SLICE_SECONDS = 8, 0.3


class TimedEvaluator(Evaluator):
    """This wrapper times an evaluator, and counts the cells that it evaluates.

    A batch may hold positions that need no evaluation, and their cells are not counted.
    """

    def __init__(self, architecture: Architecture, weights: Weights, precision: Precision) -> None:
        super().__init__(architecture)
        self._evaluator = make_evaluator(architecture, weights, precision=precision)
        self.seconds, self.cells = 0.0, 0

    def set_weights(self, weights: Weights) -> None:
        self._evaluator.set_weights(weights)

    def outputs(self, batch: Batch, features: Features) -> Outputs:
        self.cells += int(np.diff(batch.starts) @ batch.wanted)
        start = time.perf_counter()
        result = self._evaluator.outputs(batch, features)
        self.seconds += time.perf_counter() - start
        return result


def make_actor(
    config: TrainConfig, model: Model, board: str | None
) -> tuple[Actor, TimedEvaluator]:
    """Return an actor and its evaluator, for one board or for the run's final mix of boards."""
    boards = replace(config.boards, named=(board,), named_share=1) if board else config.boards
    recipe = Recipe(model.architecture, BoardMix(boards), config.search, config.selfplay)
    evaluator = TimedEvaluator(model.architecture, model.weights, config.selfplay.precision)
    return Actor(recipe, model.weights, boards.growth_steps, (0,), evaluator), evaluator


def take_turns(jobs: dict[str, Callable[[], object]]) -> tuple[dict[str, float], Counter[str]]:
    """Run the jobs in turns, and return each one's total seconds and its number of calls."""
    seconds, calls = dict.fromkeys(jobs, 0.0), Counter[str]()
    for _ in range(ROUNDS):
        for name, job in jobs.items():
            start = time.perf_counter()
            while (spent := time.perf_counter() - start) < SLICE_SECONDS:
                job()
                calls[name] += 1
            seconds[name] += spent
    return seconds, calls


def main() -> None:
    reuse_large_blocks()
    config, rng = read_settings(["run=unused", *sys.argv[1:]]), np.random.default_rng(0)
    design = config.network.architecture
    shape = design.ginny_shape()
    model = Model(design, initial_weights(design, 0))
    actors = {board or "the mix": make_actor(config, model, board) for board in (None, *BOARDS)}
    games = actors["the mix"][0].play(2000)
    picks = [(game, index) for game in games for index in range(game.positions)]
    examples = make_examples(
        [picks[k] for k in rng.integers(len(picks), size=config.learner.batch)], rng
    )
    batch = examples.batch
    learner, network = (
        Learner(design, model.weights, config.learner),
        KernelEvaluator(design, model.weights),
    )
    square = rng.random((1024, 1024), np.float32)
    tall, small, product = (
        aligned(rng.random((rows, 64), np.float32)) for rows in (1536, 64, 1536)
    )
    jobs: dict[str, Callable[[], object]] = {
        "blas": lambda: square @ square,
        "tiles": lambda: dense(tall, small, small[0], product, len(tall)),
        "forward": lambda: network(batch, compute_features(batch, design.features)),
        "step": lambda: learner.train(learner.prepare([examples])),
        **{name: partial(actor.play, 1) for name, (actor, _) in actors.items()},
    }
    for job in [*jobs.values()] * 3:
        job()
    for _, evaluator in actors.values():
        evaluator.seconds, evaluator.cells = 0.0, 0

    seconds, calls = take_turns(jobs)

    # BLAS may not know a new CPU's widest instructions, so the peak is the faster of BLAS and the
    # matrix product in ytrain's own CPU kernel.
    products = {"blas": len(square) ** 3, "tiles": len(tall) * small.size}
    peak = max(2 * count * calls[name] / seconds[name] for name, count in products.items())
    print(f"Network {shape.width}x{shape.depth}, {config.search.simulations} simulations")
    print(f"Matrix-multiply peak of one core: {peak / 1e9:.0f} GFLOP/s\n")
    print("Self-play on   cells  GFLOP/s  of peak  outside the network  µs per cell")
    costs = {}
    for name, (_, evaluator) in actors.items():
        useful = evaluator.cells * shape.flops_per_cell / seconds[name]
        costs[name] = seconds[name] / evaluator.cells
        print(
            f"{name:13}{BOARDS.get(name, ''):>7}{useful / 1e9:9.0f}{useful / peak:9.0%}"
            f"{1 - evaluator.seconds / seconds[name]:21.0%}{costs[name] * 1e6:13.2f}"
        )
    per_board = [costs[board] for board in BOARDS]
    ratio = seconds["step"] / calls["step"] / (seconds["forward"] / calls["forward"])
    print(
        f"\nCost per cell, dearest board against cheapest: {max(per_board) / min(per_board):.2f}×"
    )
    print(f"A training step, optimiser included, against a forward pass: {ratio:.2f}×")


if __name__ == "__main__":
    main()
