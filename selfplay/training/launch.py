"""Start a run, or resume it: take its folder, its cores and its cluster, and call the trainer."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ytrain.config.arguments import as_arguments
from ytrain.selfplay.config import TrainConfig
from ytrain.selfplay.run.directory import RunDirectory
from ytrain.selfplay.run.settings import read_settings
from ytrain.selfplay.training.placement import open_source, place_learner
from ytrain.selfplay.training.reporter import check_callbacks
from ytrain.system.allocator import reuse_large_blocks
from ytrain.system.process import require_supported_platform
from ytrain.system.signals import Stop


@dataclass(frozen=True)
class TrainResult:
    run: Path
    model: Path
    step: int
    minutes: float
    games: int
    finished: bool  # False if a signal or a callback stopped it


def train(run: str | Path, *, callbacks: Sequence[object] = (), **options: Any) -> TrainResult:
    """Train in the directory `run`, or resume there, as `ytrain train` does.

    Options are the command's, with nested ones as dicts: `learner={"batch": 64}`. A callback is a
    function of a metrics row, or an object with `on_metrics(row)`, `on_snapshot(model)` or both.
    By returning True it stops the run, which saves.
    """
    check_callbacks(callbacks)
    return run_training(read_settings(as_arguments({**options, "run": run})), callbacks)


def run_training(config: TrainConfig, callbacks: Sequence[object] = ()) -> TrainResult:
    require_supported_platform()
    reuse_large_blocks()
    run, stop = RunDirectory(config.run), Stop()
    with ExitStack() as stack:
        stack.enter_context(stop.listening())
        stack.enter_context(run.locked())
        checkpoint = run.last_checkpoint()
        done = checkpoint and config.is_finished(checkpoint.step, checkpoint.facts["seconds"])
        # Ray starts first, in the seconds that JAX takes to load.
        source = None if done else stack.enter_context(closing(open_source(config)))
        learner = stack.enter_context(place_learner(config))
        from ytrain.selfplay.training.trainer import Trainer

        trainer = Trainer(config, learner, run, checkpoint)
        del checkpoint  # it holds a second copy of the replay window
        if source:
            trainer.train(source, stop, callbacks)
        else:
            run.rewind(trainer.learner.step)
            trainer.model().save(run.model)
    step, games = trainer.learner.step, trainer.replay.totals.games
    finished = config.is_finished(step, trainer.seconds)
    return TrainResult(run.path, run.model, step, round(trainer.seconds / 60, 3), games, finished)
