"""One leg of a run: from a checkpoint, or from nothing, until the run ends or is stopped."""

from dataclasses import asdict, replace

import numpy as np

from ytrain.errors import YtrainError
from ytrain.learner_config import LearnerConfig
from ytrain.model import Model, load_model
from ytrain.selfplay.actor import Actor
from ytrain.selfplay.checkpoints import Checkpoint
from ytrain.selfplay.config import TrainConfig
from ytrain.selfplay.examples import make_examples
from ytrain.selfplay.loop import Loop, measure_strength
from ytrain.selfplay.placement import make_recipe
from ytrain.selfplay.progress import Progress, say
from ytrain.selfplay.run_directory import RunDirectory
from ytrain.selfplay.run_state import RunState
from ytrain.selfplay.signals import Stop
from ytrain.selfplay.source import GameSource
from ytrain.selfplay.wandb_mirror import wandb_mirror


def open_state(
    config: TrainConfig, learner: LearnerConfig, checkpoint: Checkpoint | None
) -> RunState:
    if config.init and checkpoint is None:
        start = load_model(config.init)
    else:
        weights = config.network.initial_weights(np.random.default_rng(config.seed))
        start = Model(config.network, weights)
    state = RunState(start, learner, config.replay, config.seed)
    if checkpoint:
        stored = checkpoint.part("learner")
        for name, array in state.learner.to_arrays().items():
            if name not in stored or stored[name].shape != array.shape:
                raise YtrainError(
                    f"the checkpoints of {config.run} do not fit the network in its config.yaml"
                )
        state.restore(checkpoint)
    return state


def train_leg(
    config: TrainConfig,
    run: RunDirectory,
    state: RunState,
    source: GameSource,
    stop: Stop,
    resumed: bool,
) -> None:
    """Nothing is written or said until the options have been tried and the cluster has answered."""
    with stop.at_once():
        _warm_up(config, state)
        source.connect()
    run.save_config(config)
    run.rewind(state.learner.step)
    if resumed:
        minutes = state.seconds / 60
        say(f"Resuming {run.path} at step {state.learner.step:,}, {minutes:.1f} minutes in.")
    opponent = f"{config.strength.opponent} on {config.strength.board}"
    progress = Progress(config.minutes, opponent, config.steps)
    with wandb_mirror(config.wandb, run.path, asdict(config)) as mirror, progress:
        loop = Loop(config, run, state, source, progress, mirror)
        if not resumed:
            loop.save()
            run.save_snapshot(state.model(), "")
        loop.train(stop.requested)


def _warm_up(config: TrainConfig, state: RunState) -> None:
    """Try every part once: a bad option fails at once, and nothing compiles on the run's clock."""
    model, learner, recipe = state.model(), state.learner, make_recipe(config)
    measure_strength(model, replace(config.strength, pairs=min(config.strength.pairs, 1)))
    engine = "kernel" if config.actors.gpus else recipe.selfplay.engine  # their GPU is not ours
    small = replace(recipe, selfplay=replace(recipe.selfplay, games=1, engine=engine))
    actor = Actor(small, model.weights, 0, (0,))
    while not (games := actor.play(1)):
        pass
    before, step = learner.to_arrays(), learner.step
    learner.train([make_examples([(games[0], 0)], np.random.default_rng(0))] * learner.shards)
    learner.restore(before, step, state.earlier["steps"])
