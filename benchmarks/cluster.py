"""Measure how self-play scales on Ray, Ray's overhead, and how many actors a learner can serve.

python benchmarks/cluster.py [train options, such as network.width=64]

It takes a minute, and needs two idle cores.
"""

import os
import pickle
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from statistics import median
from typing import Any, NamedTuple

import numpy as np
import psutil

from ytrain.cluster.driver import Driver
from ytrain.model import Model
from ytrain.network.backends import initial_weights
from ytrain.network.learner import Learner
from ytrain.plugins import pack_plugins
from ytrain.selfplay.config import TrainConfig
from ytrain.selfplay.games.actor import Actor
from ytrain.selfplay.games.examples import make_examples
from ytrain.selfplay.games.replay import ReplayBuffer
from ytrain.selfplay.games.trajectory import Trajectory
from ytrain.selfplay.run.settings import read_settings
from ytrain.selfplay.training.placement import make_recipe, open_source
from ytrain.system.allocator import reuse_large_blocks
from ytrain.system.process import environment, usable_cores

# All games are on one board, so that every move costs about the same.
OPTIONS = ["run=unused", "cluster=local", "boards.named=[triangle:11]", "boards.named_share=1"]
WARM_SECONDS, SECONDS = 3, 12


class Measured(NamedTuple):
    positions: float  # the positions played in a second
    playing_share: float  # the share of all processes' CPU time that was spent playing
    pool_seconds: float  # the CPU time of Ray's driver process, for each position


def count(games: list[Trajectory]) -> int:
    return sum(game.positions for game in games)


def cpu_seconds() -> np.ndarray:
    """Return the CPU time of this process and its descendants, and of Ray's driver alone."""
    me, seconds = psutil.Process(), np.zeros(2)
    for process in [me, *me.children(recursive=True)]:
        with suppress(psutil.Error):
            is_pool = "ytrain.cluster.driver" in " ".join(process.cmdline())
            seconds += sum(process.cpu_times()[:2]) * np.array([1, is_pool])
    return seconds


def on_ray(config: TrainConfig, model: Model, actors: int) -> Measured:
    """Measure self-play with this many Ray actors, publishing weights whenever games arrive."""
    config = replace(config, actors=replace(config.actors, count=actors))
    with closing(open_source(config)) as source:
        source.connect()
        source.start(make_recipe(config), model.weights, 0, (0,))

        def take(seconds: float) -> float:
            """Collect games for at least this long, and return the positions played in a second.

            An actor sends its games only when it finishes a task. The timing stops just as games
            arrive, so that the next call starts timing at the start of a task.
            """
            start, positions, games = time.perf_counter(), 0, list[Trajectory]()
            while not games or time.perf_counter() - start < seconds:
                if games := source.collect(-1):
                    positions += count(games)
                    source.publish(model.weights, positions)
            return positions / (time.perf_counter() - start)

        take(0)
        take(WARM_SECONDS)
        source.take_usage()
        start, before = time.perf_counter(), cpu_seconds()
        rate = take(SECONDS)
        (total, pool), passed = cpu_seconds() - before, time.perf_counter() - start
        return Measured(rate, source.take_usage()["playing_seconds"] / total, pool / passed / rate)


def time_the_check(inbox: SimpleQueue[Any], outbox: SimpleQueue[Any]) -> None:
    """Run as a driver's job, and send the seconds that the check of a node takes.

    An embedded Ray's node is normally trusted, so this asks for the check that a cluster's get.
    """
    from ytrain.cluster.nodes import Nodes

    plugins, start = inbox.get(), time.perf_counter()
    nodes = Nodes("local", plugins, lambda _: None, every=True)
    while not nodes.good:
        nodes.update()
        nodes.require_some()
        time.sleep(0.01)
    outbox.put(time.perf_counter() - start)


def check_seconds() -> float:
    """Return the time that checking the nodes adds to a start. All nodes are checked at once."""
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(Path(__file__).parent)]))
    with environment(PYTHONPATH=path), closing(Driver("cluster:time_the_check", "local")) as driver:
        driver.send(pack_plugins())
        return float(driver.result())


def typical_seconds(job: Callable[[], object]) -> float:
    seconds: list[float] = []
    while len(seconds) < 5 or sum(seconds[2:]) < 1:
        start = time.perf_counter()
        job()
        seconds.append(time.perf_counter() - start)
    return median(seconds)


def step(learner: Learner, replay: ReplayBuffer, rng: np.random.Generator) -> None:
    picks, count = replay.sample(learner.config.batch, rng), learner.shards
    learner.train(learner.prepare([make_examples(picks[k::count], rng) for k in range(count)]))


def report_learner(
    config: TrainConfig, model: Model, games: list[Trajectory], actor: float
) -> None:
    packed, replay = pickle.dumps(games), ReplayBuffer(config.replay)
    rng = np.random.default_rng(0)
    storing = typical_seconds(lambda: replay.add(pickle.loads(packed), 0))
    print("Learner's threads  trained on/s  new positions/s  actors that it keeps up with")
    for threads in sorted({1, usable_cores()}):
        options = replace(config.learner, threads=threads)
        learner = Learner(model.architecture, model.weights, options)
        training = typical_seconds(partial(step, learner, replay, rng)) / options.batch
        intake = 1 / (config.replay.reuse * training + storing / count(games))
        print(f"{threads:17}{1 / training:14,.0f}{intake:17,.0f}{intake / actor:30.1f}")
    print(f"\nWith training free, it would store {count(games) / storing:,.0f} positions/s")
    print(f"Games take {len(packed) / count(games):.0f} bytes a position,", end=" ")
    print(f"and weights {len(pickle.dumps(model.weights)) / 1e3:,.0f} kB")


def main() -> None:
    reuse_large_blocks()
    config = read_settings([*OPTIONS, *sys.argv[1:]])
    design = config.network.architecture
    model = Model(design, initial_weights(design, 0))
    actor = Actor(make_recipe(config), model.weights, 0, (0,))
    # This warms up the actor, and fills the cache of compiled code that Ray's actors also use.
    actor.play(3 * config.actors.moves)
    games = actor.play(config.actors.moves)

    one, two = on_ray(config, model, 1), on_ray(config, model, 2)

    network = config.network
    print(f"Network {network.width}x{network.depth}, {config.search.simulations} simulations")
    print(f"One actor: {one.positions:,.0f} positions/s")
    print(f"Two actors: {two.positions:,.0f} positions/s, {two.positions / one.positions:.2f}×")
    # An actor times its play by the wall clock. A single actor has a core to itself, so that time
    # equals its CPU time.
    print(f"Ray's cost, as all CPU time outside play with one actor: {1 - one.playing_share:.1%}")
    print(f"Checking the nodes adds {check_seconds():.1f} s to a start on a cluster")
    print(f"The pool's process would fill a core at {1 / two.pool_seconds:,.0f} positions/s\n")
    report_learner(config, model, games, one.positions)


if __name__ == "__main__":
    main()
