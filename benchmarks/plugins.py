"""Measure how fast training runs with each kind of plug-in or option, against the default run.

python benchmarks/plugins.py [--against CHECKOUT] [--steps 150] [--seeds 2] [--only NAME ...]

Each variant trains from random weights in a process that has one core. The curriculum is skipped,
so the largest boards are in use from the start. All variants take the same number of steps, so that
they do the same work. Speed is measured in self-play positions stored for each second of CPU time.
For each seed, the variants take turns of a few steps on the same core, so that other load on the
machine slows them all alike. `--against` adds the default run of another checkout of ytrain. This
script needs Linux.
"""

import argparse
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from subprocess import PIPE, Popen
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

import ytrain

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
COMMON = {
    "cluster": "inline",
    "minutes": 600,  # long enough that the limit on steps ends each run
    "log_steps": 2,  # the steps in one turn
    "boards.start_cells": 130,
    "replay.min_positions": 200,
    "strength.pairs": 0,
    "wandb.mode": "disabled",
}
DEFAULT, OTHER = "default", "other checkout"
VARIANTS: dict[str, dict[str, Any]] = {
    DEFAULT: {},
    "plug-in loss": {
        "plugins": [str(EXAMPLES / "length.py")],
        "network.outputs.length": "position",
        "learner.losses.length": 0.1,
    },
    "q": {"learner.losses.q": 1.5},
    "own heads": {"plugins": [str(Path(__file__).resolve())], "network.design": "own_heads"},
    "all in JAX": {"learner.engine": "flax", "selfplay.engine": "flax"},
}
# This program trains, and after printing each row of its metrics waits for a line of input.
RUN = """
import json, sys, ytrain
def wait(row):
    print(json.dumps(row), flush=True)
    sys.stdin.readline()
ytrain.train(callbacks=[wait], **json.loads(sys.argv[1]))
"""

Work = dict[str, np.ndarray]  # each variant's positions stored and CPU seconds


@ytrain.register_network("own_heads")
class OwnHeads(nn.Module):
    """This network has the default run's blocks, but its embedding and heads are plain Flax."""

    @nn.compact
    def __call__(self, graph: ytrain.Graph) -> dict[str, jax.Array]:
        state = ytrain.GinnyBlocks(depth=10)(nn.Dense(48)(graph.features), graph)
        head = nn.relu(nn.Dense(48)(nn.RMSNorm()(state)))
        hidden = nn.relu(nn.Dense(48)(jnp.hstack([graph.pool_mean(head), graph.pool_max(head)])))
        cells = nn.Dense(3, kernel_init=nn.initializers.normal(0.01))(head)
        value = nn.Dense(1, kernel_init=nn.initializers.normal(0.01))(hidden)[:, 0]
        return {"policy": cells[:, 0], "reply": cells[:, 1], "owner": cells[:, 2], "value": value}


def take_turns(names: list[str], against: Path | None, steps: int, seed: int, core: int) -> Work:
    """Train the variants in turns on one core, and return the work that each did.

    The first turns, which fill the replay buffer, do not count.
    """
    with ExitStack() as stack:
        runs: dict[str, Any] = {}
        for name in names:
            own = {"run": stack.enter_context(TemporaryDirectory()), "steps": steps, "seed": seed}
            command = ["taskset", "-c", str(core), sys.executable, "-P", "-c", RUN]
            command.append(json.dumps(COMMON | VARIANTS.get(name, {}) | own))
            variables = os.environ | ({"PYTHONPATH": str(against)} if name == OTHER else {})
            log = stack.enter_context(TemporaryFile("w+"))
            process = Popen(command, env=variables, stdin=PIPE, stdout=PIPE, stderr=log, text=True)
            runs[name] = stack.enter_context(process), log

        def next_row(name: str) -> np.ndarray:
            process, log = runs[name]
            if not (line := process.stdout.readline()):
                log.seek(0)
                sys.exit(f"The variant {name} failed:\n{log.read()}")
            row = json.loads(line)
            return np.array([row["positions"], row["cpu_seconds"]])

        rows = {name: [next_row(name)] for name in names}
        for _ in range(steps // 2 - 1):
            for name in names:
                print(file=runs[name][0].stdin, flush=True)
                rows[name].append(next_row(name))
    return {name: own[-1] - own[len(own) // 10] for name, own in rows.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=lambda path: Path(path).resolve())
    parser.add_argument("--steps", type=int, default=150)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--only", nargs="*", choices=VARIANTS, default=VARIANTS)
    options = parser.parse_args()
    names = list(dict.fromkeys([*[OTHER] * bool(options.against), DEFAULT, *options.only]))
    cores = sorted(os.sched_getaffinity(0))

    def measure(seed: int) -> Work:
        return take_turns(names, options.against, options.steps, seed, cores[seed % len(cores)])

    with ThreadPoolExecutor(len(cores)) as pool:
        results = list(pool.map(measure, range(options.seeds)))

    def rate(name: str, some: list[Work]) -> float:
        positions, seconds = np.sum([work[name] for work in some], axis=0)
        return float(positions / seconds)

    print(f"{'Variant':16}positions/s  of the default  by seed")
    for name in names:
        share = rate(name, results) / rate(DEFAULT, results)
        each = " ".join(f"{rate(name, [seed]) / rate(DEFAULT, [seed]):.1%}" for seed in results)
        print(f"{name:16}{rate(name, results):11.0f}{share:16.1%}  {each}")


if __name__ == "__main__":
    main()
