"""Where the learner and self-play run."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ytrain.learner_config import LearnerConfig
from ytrain.network.architecture import Weights
from ytrain.ray_cluster import connect
from ytrain.selfplay.actor import Recipe
from ytrain.selfplay.config import TrainConfig
from ytrain.selfplay.source import GameSource, InlineSource, Seeds

_LEARNER_SHARE = 0.45  # of the work on a CPU, at the default reuse and simulations


def place_learner(config: TrainConfig) -> LearnerConfig:
    """Settle the learner's threads and its share of a GPU. Call this before JAX starts."""
    learner = config.learner
    os.environ.setdefault("XLA_PYTHON_CLIENT_MEM_FRACTION", str(learner.gpu_memory))
    if learner.threads is not None or config.cluster == "inline":
        return learner
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return replace(learner, threads=max(1, round(_LEARNER_SHARE * (cores or 1))))


@contextmanager
def open_source(
    config: TrainConfig, recipe: Recipe, weights: Weights, step: int, seeds: Seeds
) -> Iterator[GameSource]:
    if config.cluster == "inline":
        yield InlineSource(recipe, weights, step, seeds)
        return
    with connect(config.cluster):
        from ytrain.selfplay.ray_actors import RaySource

        yield RaySource(recipe, weights, step, seeds, config.actors)
