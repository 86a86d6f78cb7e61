"""Set a run up, or resume it, and see it through."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from ytrain.allocator import reuse_large_blocks
from ytrain.errors import YtrainError
from ytrain.learner import Learner
from ytrain.model import Model, load_model
from ytrain.selfplay.actor import Actor, Recipe
from ytrain.selfplay.board_mix import BoardMix
from ytrain.selfplay.checkpoints import load_newest_checkpoint
from ytrain.selfplay.config import TrainConfig
from ytrain.selfplay.examples import make_examples
from ytrain.selfplay.loop import Loop, is_finished, measure_strength
from ytrain.selfplay.placement import open_source, place_learner
from ytrain.selfplay.progress import Progress, say
from ytrain.selfplay.run_directory import RunDirectory
from ytrain.selfplay.run_state import RunState
from ytrain.selfplay.wandb_mirror import wandb_mirror


@dataclass(frozen=True)
class TrainResult:
    run: Path
    model: Path
    step: int
    minutes: float
    games: int
    finished: bool  # False if a signal stopped it


def run_training(config: TrainConfig) -> TrainResult:
    reuse_large_blocks()
    run = RunDirectory(config.run)
    recipe = Recipe(config.network, BoardMix(config.boards), config.search, config.selfplay)
    with run.locked():
        state, resumed = _open_state(config, run)
        if is_finished(config, state):
            state.model().save(run.model)
        else:
            _warm_up(config, recipe, state)
            _train(config, recipe, run, state, resumed)
    minutes, games = round(state.seconds / 60, 3), state.replay.tally.games
    finished = is_finished(config, state)
    return TrainResult(run.path, run.model, state.learner.step, minutes, games, finished)


def _open_state(config: TrainConfig, run: RunDirectory) -> tuple[RunState, bool]:
    checkpoint, damaged = load_newest_checkpoint(run.checkpoints)
    if checkpoint is None and run.model.exists():
        raise YtrainError(
            f"{run.path} has no checkpoint left; start a new run with init={run.path}"
        )
    start = Model(
        config.network, config.network.initial_weights(np.random.default_rng(config.seed))
    )
    if config.init and checkpoint is None:
        start = load_model(config.init)
    state = RunState(start, place_learner(config), config.replay, config.seed)
    if checkpoint:
        state.restore(checkpoint)
        for path in damaged:
            say(f"A damaged checkpoint was set aside as {path}.")
        say(
            f"Resuming {run.path} at step {state.learner.step:,}, {state.seconds / 60:.1f} minutes in."
        )
    run.rewind(state.learner.step)
    return state, checkpoint is not None


def _warm_up(config: TrainConfig, recipe: Recipe, state: RunState) -> None:
    """Try every part once: a bad option fails at once, and actors find the code compiled."""
    model = state.model()
    measure_strength(model, replace(config.strength, pairs=min(config.strength.pairs, 1)))
    small = replace(recipe, selfplay=replace(recipe.selfplay, games=1, engine="kernel"))
    actor, games = Actor(small, model.weights, 0, (0,)), []
    while not games:
        games = actor.play(1)
    learner = Learner(
        model, replace(state.learner.config, engine="kernel", device="cpu", threads=1)
    )
    learner.train([make_examples([(games[0], 0)], np.random.default_rng(0))])


def _train(
    config: TrainConfig, recipe: Recipe, run: RunDirectory, state: RunState, resumed: bool
) -> None:
    progress = Progress(config.minutes, f"{config.strength.opponent} on {config.strength.board}")
    weights, seeds = state.learner.average, state.actor_seeds()
    with (
        _stop_on_signals() as stopped,
        open_source(config, recipe, weights, state.total_steps, seeds) as source,
        wandb_mirror(config.wandb, run.path, asdict(config)) as mirror,
    ):
        run.save_config(config)
        loop = Loop(config, run, state, [mirror, progress.show])
        if not resumed:
            loop.save()
            run.save_snapshot(state.model(), "")
        with progress:
            loop.train(source, stopped)


@contextmanager
def _stop_on_signals() -> Iterator[Callable[[], bool]]:
    """Ctrl-C and SIGTERM only raise a flag, so that the loop saves a consistent state."""
    stop = threading.Event()
    on_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if on_main else ()
    before = [signal.signal(number, lambda *_: stop.set()) for number in numbers]
    try:
        yield stop.is_set
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)
