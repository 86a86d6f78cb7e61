"""`ytrain train`"""

import json
import re
import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from ytrain.hydra_options import resolve, sweep
from ytrain.selfplay.config import TrainConfig
from ytrain.selfplay.progress import say
from ytrain.selfplay.settings import read_settings

if TYPE_CHECKING:
    from ytrain.selfplay.training import TrainResult

_MULTIRUN = ("-m", "--multirun")


def train(arguments: list[str]) -> None:
    plain = [argument for argument in arguments if argument not in _MULTIRUN]
    multirun = plain != arguments
    # Every job's options are checked before the first starts, and before JAX is imported.
    configs = [read_settings(job) for job in (_jobs(plain) if multirun else [plain])]
    from ytrain.selfplay.training import run_training

    results = []
    for config in configs:
        say(f"Preparing {config.run}. The first run on a machine also compiles, for a minute.")
        results.append(run_training(config))
        if not config.json:
            print(_farewell(results[-1]), flush=True)
        if not results[-1].finished:
            break
    if configs[0].json:
        runs = [asdict(result) for result in results]
        print(json.dumps({"runs": runs} if multirun else runs[0], default=str))


def _jobs(arguments: list[str]) -> list[list[str]]:
    """Each job of a sweep gets a folder named after its values, so the same command resumes."""
    jobs = []
    for label, job in sweep(arguments):
        folder = Path(str(resolve("train", TrainConfig, job)["run"]))
        name = re.sub(r"[^\w.=-]+", "_", label)
        jobs.append([*job, f"run={folder / name}"])
    return jobs


def _farewell(result: "TrainResult") -> str:
    run = shlex.quote(str(result.run))
    more = f" minutes={round(2 * result.minutes) or 1}" if result.finished else ""
    return (
        f"{'Finished' if result.finished else 'Stopped and saved'} at step {result.step:,},"
        f" after {result.minutes:.1f} minutes and {result.games:,} games.\n"
        f"The model is {result.model}\n"
        f"  Train on:  ytrain train run={run}{more}\n"
        f"  Rate it:   ytrain ladder run={run}\n"
        f"  Play it:   ytrain play model={run}"
    )
