"""Start a run, or resume it, and see it through."""

from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ytrain.allocator import reuse_large_blocks
from ytrain.errors import YtrainError
from ytrain.hydra_options import as_arguments
from ytrain.selfplay.checkpoints import Checkpoint, load_newest_checkpoint
from ytrain.selfplay.config import TrainConfig
from ytrain.selfplay.placement import open_source, place_learner
from ytrain.selfplay.progress import say
from ytrain.selfplay.run_directory import RunDirectory
from ytrain.selfplay.settings import read_settings
from ytrain.selfplay.signals import Stop


@dataclass(frozen=True)
class TrainResult:
    run: Path
    model: Path
    step: int
    minutes: float
    games: int
    finished: bool  # False if a signal stopped it


def train(run: str | Path, **options: Any) -> TrainResult:
    """Train in the directory `run`, or resume there, as `ytrain train` does.

    Options are the command's, with nested ones as dicts: `learner={"batch": 64}`.
    """
    return run_training(read_settings(as_arguments({**options, "run": run})))


def run_training(config: TrainConfig) -> TrainResult:
    reuse_large_blocks()
    run, stop = RunDirectory(config.run), Stop()
    with ExitStack() as stack:
        stack.enter_context(stop.listening())
        stack.enter_context(run.locked())
        checkpoint = _last_checkpoint(run)
        resumed = checkpoint is not None
        done = checkpoint and config.is_finished(checkpoint.step, checkpoint.facts["seconds"])
        # Ray starts first, in the seconds that JAX takes to load.
        source = None if done else stack.enter_context(closing(open_source(config)))
        learner = stack.enter_context(place_learner(config))
        from ytrain.selfplay.leg import open_state, train_leg

        state = open_state(config, learner, checkpoint)
        del checkpoint  # it holds a second copy of the replay window
        if source:
            train_leg(config, run, state, source, stop, resumed)
        else:
            run.rewind(state.learner.step)
            state.model().save(run.model)
    step, minutes, games = state.learner.step, state.seconds / 60, state.replay.tally.games
    finished = config.is_finished(step, state.seconds)
    return TrainResult(run.path, run.model, step, round(minutes, 3), games, finished)


def _last_checkpoint(run: RunDirectory) -> Checkpoint | None:
    checkpoint, damaged = load_newest_checkpoint(run.checkpoints)
    if checkpoint is None and run.model.exists():
        raise YtrainError(
            f"{run.path} has no checkpoint left; start a new run with init={run.path}"
        )
    for path in damaged:
        say(f"A damaged checkpoint was set aside as {path}.")
    return checkpoint
