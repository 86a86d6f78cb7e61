"""`ytrain train`"""

import json
import math
import re
import shlex
import sys
from dataclasses import asdict
from pathlib import Path

from ytrain.hydra_options import resolve, sweep
from ytrain.selfplay.config import TrainConfig
from ytrain.selfplay.progress import say
from ytrain.selfplay.settings import read_settings
from ytrain.selfplay.training import TrainResult, run_training

_MULTIRUN = ("-m", "--multirun")


def train(arguments: list[str]) -> None:
    plain = [argument for argument in arguments if argument not in _MULTIRUN]
    multirun = plain != arguments
    # Every job's options are checked before the first starts.
    configs = [read_settings(job) for job in (_jobs(plain) if multirun else [plain])]
    results = []
    for config in configs:
        if sys.stderr.isatty():  # elsewhere, an error is to be the only line
            say(f"Preparing {config.run}. The first run on a machine also compiles, for a minute.")
        results.append(run_training(config))
        if not config.json:
            print(_farewell(config, results[-1]), flush=True)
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


def _farewell(config: TrainConfig, result: TrainResult) -> str:
    run = shlex.quote(str(result.run))
    more = ""
    if result.minutes >= round(config.minutes, 3):
        more += f" minutes={math.ceil(2 * round(result.minutes, 1)) or 1}"
    if config.steps and result.step >= config.steps:
        more += f" steps={2 * result.step}"
    return (
        f"{'Finished' if result.finished else 'Stopped and saved'} at step {result.step:,},"
        f" after {result.minutes:.1f} minutes and {result.games:,} games.\n"
        f"The model is {result.model}\n"
        f"  Train on:  ytrain train run={run}{more}\n"
        f"  Rate it:   ytrain ladder run={run}\n"
        f"  Play it:   ytrain play model={run}"
    )
