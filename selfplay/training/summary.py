"""This module writes the summary that `ytrain train` prints at the end."""

import math
import re
import shlex

from ytrain.config.arguments import as_arguments
from ytrain.model import is_shipped
from ytrain.selfplay.config import TrainConfig
from ytrain.selfplay.report.page import REPORT_NAME, run_verdict
from ytrain.selfplay.run.directory import RunDirectory
from ytrain.selfplay.run.settings import engine_name
from ytrain.selfplay.training.launch import TrainResult


def final_summary(config: TrainConfig, result: TrainResult) -> str:
    """Return how the run ended, with follow-up commands that work when pasted into a shell."""
    run = str(result.run)
    # The folder gets the prefix ./ if a command would otherwise read its name as something else:
    # a model that comes with ytrain, the value null, quoted text, or a home folder.
    run = f"./{run}" if is_shipped(run) or run == "null" or run[0] in "'\"~" else run
    more: dict[str, object] = {}
    if result.minutes >= round(config.minutes, 3):
        more["minutes"] = math.ceil(2 * round(result.minutes, 1)) or 1
    if config.steps and result.step >= config.steps:
        more["steps"] = 2 * result.step

    if (engine := engine_name(config.strength.opponent)) in config.engines:
        more[f"engines.{engine}.command"] = config.engines[engine].command

    def command(name: str, **options: object) -> str:
        words = as_arguments(options | ({"plugins": config.plugins} if config.plugins else {}))
        words = [
            re.sub(r"'([\w./-]+)'", r"\1", w) if w.startswith("plugins=") else w for w in words
        ]
        pairs = (word.partition("=") for word in words)
        return " ".join(["ytrain", name, *(f"{key}={shlex.quote(text)}" for key, _, text in pairs)])

    return (
        f"{'Finished' if result.finished else 'Stopped and saved'} at step {result.step:,},"
        f" after {result.minutes:.1f} minutes and {result.games:,} games.\n"
        f"{run_verdict(RunDirectory(result.run))}\n"
        f"The model is {result.model}\n"
        f"The report is {result.run / REPORT_NAME}\n"
        f"  Train on:  {command('train', run=run, **more)}\n"
        f"  Rate it:   {command('ladder', run=run)}\n"
        f"  Play it:   {command('play', model=run)}"
    )
