"""This module starts or resumes a run.

It locks the run's folder, opens the source of games, chooses the learner's device and threads, and
then runs the trainer.
"""

from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ytrain.config.arguments import as_arguments
from ytrain.model import DamagedModel, load_model
from ytrain.selfplay.config import TrainConfig
from ytrain.selfplay.run.directory import RunDirectory
from ytrain.selfplay.run.settings import read_settings, require_unchanged
from ytrain.selfplay.training.compiling import second_compiler
from ytrain.selfplay.training.placement import open_source, place_learner
from ytrain.selfplay.training.reporter import check_callbacks
from ytrain.system.allocator import reuse_large_blocks
from ytrain.system.process import require_supported_platform
from ytrain.system.signals import Stop


@dataclass(frozen=True)
class TrainResult:
    """This result says where a run stood when `train` returned.

    Attributes:
        run: The run directory.
        model: The file that holds the newest model.
        step: The number of gradient steps that the run has taken in all.
        minutes: The run's total training time.
        games: The number of games that the run has stored in its replay buffer in all.
        finished: Whether the run reached its limit on minutes or steps. It is False if a signal or
            a callback stopped the run before that.

    Example:
        >>> result = ytrain.train(
        ...     "runs/one_step",
        ...     steps=1,
        ...     cluster="inline",
        ...     network={"width": 16, "depth": 1},
        ...     boards={"max_cells": 28},
        ...     search={"simulations": 8},
        ...     replay={"min_positions": 50},
        ...     strength={"pairs": 0},
        ...     wandb={"mode": "disabled"},
        ... )
        >>> result.run.name, result.model.name
        ('one_step', 'model.safetensors')
    """

    run: Path
    model: Path
    step: int
    minutes: float
    games: int
    finished: bool


def train(run: str | Path, *, callbacks: Sequence[object] = (), **options: Any) -> TrainResult:
    """Train a network in the directory `run`, or resume the run there, as `ytrain train` does.

    Args:
        run: The run directory, which is made if it does not exist.
        callbacks: Each is a function of a row of the metrics, or an object with `on_metrics(row)`,
            `on_snapshot(model)` or both. If one returns True, the run saves and stops.
        **options: The options of `ytrain train`, with nested ones as dicts, as in
            `learner={"batch": 64}`. `ytrain train --help` lists them all.

    Returns:
        A `TrainResult`, which has the path of the trained model and the run's totals.

    Raises:
        YtrainError: If an option or a callback is invalid, the directory is in use or cannot be
            resumed, a finished run is given other options, or training fails,
            as when the disk is full or the cluster is lost.

    Example:
        >>> result = ytrain.train(
        ...     "runs/tiny",
        ...     steps=3,
        ...     cluster="inline",
        ...     network={"width": 16, "depth": 1},
        ...     boards={"max_cells": 28},
        ...     search={"simulations": 8},
        ...     replay={"min_positions": 50},
        ...     strength={"pairs": 0},
        ...     wandb={"mode": "disabled"},
        ... )
        >>> result.step, result.finished
        (3, True)
    """
    check_callbacks(callbacks)
    return run_training(read_settings(as_arguments({**options, "run": run})), callbacks)


def run_training(config: TrainConfig, callbacks: Sequence[object] = ()) -> TrainResult:
    """Train with options that are already checked. A run that has finished takes no more steps."""
    require_supported_platform()
    reuse_large_blocks()
    run, stop = RunDirectory(config.run), Stop()
    with ExitStack() as stack:
        stack.enter_context(stop.listening())
        stack.enter_context(run.locked())
        checkpoint = run.last_checkpoint()
        done = checkpoint and config.is_finished(checkpoint.step, checkpoint.facts["seconds"])
        if checkpoint and done:
            require_unchanged(config, run, checkpoint.step, checkpoint.facts["seconds"])
        compiled = (lambda: None) if done else stack.enter_context(second_compiler(config))
        # The source is opened first, so that Ray starts up during the seconds that JAX takes to
        # load.
        source = (
            None if done else stack.enter_context(closing(open_source(config, run.cluster_log)))
        )
        learner = stack.enter_context(place_learner(config))
        if checkpoint and run.model.is_file():
            # The model is loaded only as a check, which fails if a plug-in that it needs has
            # changed. A damaged model file is no error, as it is written again from the checkpoint.
            with suppress(DamagedModel):
                load_model(run.model)
        from ytrain.selfplay.training.trainer import Trainer

        trainer = Trainer(config, learner, run, checkpoint)
        del checkpoint  # it holds a second copy of the replay buffer
        if source:
            trainer.train(source, stop, callbacks, compiled)
        else:
            trainer.rewind()
            trainer.model().save(run.model)
    step, games = trainer.learner.step, trainer.replay.totals.games
    finished = config.is_finished(step, trainer.seconds)
    return TrainResult(run.path, run.model, step, round(trainer.seconds / 60, 3), games, finished)
