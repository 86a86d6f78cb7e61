"""Optimise the network with Optax, and keep a running average of its weights."""

import math
import operator
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial, reduce
from typing import Any, NamedTuple

import jax
import numpy as np
import optax

from ytrain.batch import Batch
from ytrain.errors import YtrainError
from ytrain.features import compute_features
from ytrain.learner_config import LearnerConfig
from ytrain.model import Model
from ytrain.network.architecture import Weights
from ytrain.network.kernel_gradient import kernel_gradient
from ytrain.network.targets import LOSS_NAMES, Targets

Shard = tuple[Batch, Targets]

_ORTHOGONALISED = ("embed", "message", "context", "update", "head", "value")
_MAX_GRADIENT_NORM = 5.0


class State(NamedTuple):
    weights: Weights
    average: Weights
    optimiser: Any


class Learner:
    """Its schedules depend on the step alone, so a run is reproducible and can be extended."""

    def __init__(self, start: Model, config: LearnerConfig, earlier_steps: int = 0) -> None:
        self.architecture, self.config, self.step = start.architecture, config, 0
        self._earlier_steps = earlier_steps
        try:
            devices = jax.local_devices(backend=config.device)
        except RuntimeError:
            raise YtrainError("learner.device=gpu, but JAX finds no GPU") from None
        if config.engine == "flax" or config.device == "gpu":
            from ytrain.network.flax_gradient import FlaxGradient

            self._flax = FlaxGradient(start.architecture, config.losses, devices[: config.batch])
            self._gradient, shards = self._flax_gradient, len(devices)
        else:
            self._gradient, shards = self._kernel_gradient, config.threads or 1
        self.shards = min(shards, config.batch)
        self._threads = ThreadPoolExecutor(self.shards)
        moments = _initial_moments(config.weight_decay, start.weights)
        self._state = State(start.weights, start.weights, moments)

    @property
    def rate(self) -> float:
        config = self.config
        warm = min(1, (self.step + 1) / config.warmup_steps)
        age = (self._earlier_steps + self.step) / config.halving_steps
        return config.rate * warm / math.sqrt(1 + 3 * age)

    @property
    def average(self) -> Weights:
        """The weights that play: averaging removes most of the optimiser's noise."""
        return jax.device_get(self._state.average)

    def train(self, shards: Sequence[Shard]) -> dict[str, float]:
        """One step on a batch in `self.shards` parts. Returns the mean losses."""
        positions = sum(len(batch.to_move) for batch, _ in shards)
        gradient, totals = self._gradient(shards)
        # Early weights are soon outdated, so the average starts with a short memory.
        memory = min(self.config.average_steps, 1 + (self._earlier_steps + self.step) / 30)
        state, norm = _update(
            self.config.weight_decay, self._state, gradient, 1 / positions, self.rate, 1 / memory
        )
        losses = dict(zip(LOSS_NAMES, (np.asarray(totals) / positions).tolist(), strict=True))
        loss = sum(getattr(self.config.losses, name) * value for name, value in losses.items())
        if not math.isfinite(loss + float(norm)):
            raise YtrainError(f"the loss is not finite at step {self.step + 1}; lower learner.rate")
        self._state, self.step = state, self.step + 1
        return {"loss": loss, **{f"{name}_loss": value for name, value in losses.items()}}

    def to_arrays(self) -> dict[str, np.ndarray]:
        leaves = jax.tree.leaves_with_path(self._state)
        return {_name(path): np.asarray(leaf) for path, leaf in leaves}

    def restore(self, arrays: dict[str, np.ndarray], step: int, earlier_steps: int) -> None:
        self._state = jax.tree.map_with_path(lambda path, _: arrays[_name(path)], self._state)
        self.step, self._earlier_steps = step, earlier_steps

    def _kernel_gradient(self, shards: Sequence[Shard]) -> tuple[Weights, np.ndarray]:
        design, weights = self.architecture, jax.device_get(self._state.weights)

        def of_shard(shard: Shard) -> tuple[Weights, np.ndarray]:
            features = compute_features(shard[0], design.features)
            return kernel_gradient(
                design, weights, shard[0], features, shard[1], self.config.losses
            )

        parts = self._threads.map(of_shard, shards) if len(shards) > 1 else map(of_shard, shards)
        return reduce(partial(jax.tree.map, operator.add), parts)

    def _flax_gradient(self, shards: Sequence[Shard]) -> tuple[Weights, np.ndarray]:
        sets = self.architecture.features
        examples = self._threads.map(lambda s: (s[0], compute_features(s[0], sets), s[1]), shards)
        return self._flax(self._state.weights, list(examples))


def _name(path: jax.tree_util.KeyPath) -> str:
    """A leaf's name in checkpoints, without the optimiser's nesting, which Optax may change."""
    parts = [jax.tree_util.keystr((key,), simple=True) for key in path]
    return "/".join(part for part in parts if not part.isdigit() and not part.startswith("inner_"))


@partial(jax.jit, static_argnums=0)
def _initial_moments(weight_decay: float, weights: Weights) -> Any:
    return _optimiser(weight_decay).init(weights)


def _optimiser(weight_decay: float) -> optax.GradientTransformation:
    """Muon for the matrices and Adam for the rest, at a rate of 1: `_update` applies the rate."""

    def axes(weights: Weights) -> dict[str, Any]:
        matrix = optax.contrib.MuonDimensionNumbers(reduction_axis=-2, output_axis=-1)
        return {name: matrix if name in _ORTHOGONALISED else None for name in weights}

    muon = optax.contrib.muon(
        1.0,
        beta=0.9,
        weight_decay=weight_decay,
        adam_b2=0.99,
        muon_weight_dimension_numbers=axes,
        consistent_rms=0.2,
    )
    return optax.chain(optax.clip_by_global_norm(_MAX_GRADIENT_NORM), muon)


@partial(jax.jit, static_argnums=0)
def _update(
    weight_decay: float,
    state: State,
    gradient: Weights,
    scale: float,
    rate: float,
    blend: float,
) -> tuple[State, jax.Array]:
    gradient = optax.tree.scale(scale, gradient)
    updates, moments = _optimiser(weight_decay).update(gradient, state.optimiser, state.weights)
    weights = optax.tree.add_scale(state.weights, rate, updates)
    average = optax.incremental_update(weights, state.average, blend)
    return State(weights, average, moments), optax.tree.norm(weights)
