"""Check that a ladder's time is linear in its games, and that a larger data set needs no more RAM.

python benchmarks/growth.py
"""

import multiprocessing
import resource
import tempfile
import time
from pathlib import Path
from typing import Any

import ytrain
from ytrain.network.backends import initial_weights
from ytrain.selfplay.data.parquet import DatasetWriter
from ytrain.selfplay.games.actor import Actor
from ytrain.selfplay.run.settings import read_settings
from ytrain.selfplay.training.placement import make_recipe


def ladder_seconds(pairs: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        began = time.process_time()
        players = ["random", "rollout:1", "rollout:2", "rollout:3"]
        ytrain.play_ladder(
            None, players, "triangle:4", pairs=pairs // 3, openings="random", out=folder
        )
        return time.process_time() - began


def peak_megabytes(data: Path, run: Path, steps: int) -> float:
    """Train on the data, and return this process's peak memory.

    The network is tiny, so that its memory does not hide the memory used to read the data.
    """
    options: dict[str, Any] = {
        "network": {"width": 16, "depth": 1},
        "strength": {"pairs": 0},
        "log_steps": 500,
    }
    ytrain.train(
        run, data=[data], steps=steps, cluster="inline", wandb={"mode": "disabled"}, **options
    )
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    ladder_seconds(30)
    for pairs in (750, 3000, 6000):
        print(f"A ladder of {pairs:,} pairs: {1000 * ladder_seconds(pairs) / pairs:.2f} ms a pair")
    config = read_settings(["run=unused", "network=small"])
    recipe, window = make_recipe(config), config.replay.max_positions
    games = Actor(recipe, initial_weights(recipe.architecture, 0), 0, (0,)).play(5000)
    with tempfile.TemporaryDirectory() as folder:
        for times in (1, 10):
            data = Path(folder, f"data-{times}")
            writer = DatasetWriter(data, {})
            for _ in range(times * window // sum(game.positions for game in games)):
                writer.add(games)
            writer.flush()
            arguments = (data, Path(folder, f"run-{times}"), 10 * window // config.learner.batch)
            with multiprocessing.get_context("spawn").Pool(1) as fresh:
                print(f"{times} times the window: {fresh.apply(peak_megabytes, arguments):.0f} MB")


if __name__ == "__main__":
    main()
