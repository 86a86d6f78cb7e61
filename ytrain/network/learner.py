"""The learner optimises a network with Optax, and keeps a moving average of its weights."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import numpy as np
import optax

from ytrain.errors import Diverged
from ytrain.network.architecture import Architecture
from ytrain.network.backends import make_gradient
from ytrain.network.examples import Examples
from ytrain.network.ginny_shape import Weights
from ytrain.network.learner_config import LearnerConfig
from ytrain.network.optimiser import learning_rate, make_optimiser
from ytrain.network.shapes import Load
from ytrain.plugins import users_code


class Prepared(NamedTuple):
    """This is a batch that is ready for `Learner.train`, with its size."""

    positions: int
    cells: int
    batch: Any  # the examples, in the back end's own format


class _State(NamedTuple):
    weights: Weights
    average: Weights
    optimiser: Any


class Learner:
    """A learner holds a network's weights and the optimiser's state, and takes training steps.

    The learning rate and the moving average depend on the number of steps taken, and not on the
    clock or on when the run will stop. A run is therefore reproducible, and can be extended.
    `earlier_steps` is the number of steps that trained the model from which the run started.
    """

    def __init__(
        self,
        architecture: Architecture,
        weights: Weights,
        config: LearnerConfig,
        earlier_steps: int = 0,
        load: Load | None = None,
    ) -> None:
        self.architecture, self.config, self.step = architecture, config, 0
        self._earlier_steps = earlier_steps
        self._gradient, self._optimiser = (
            make_gradient(architecture, config, load),
            make_optimiser(config),
        )
        self.shards = self._gradient.shards
        with users_code(f"learner.optimiser={config.optimiser}"):
            moments = _initial_moments(self._optimiser, weights)
            self._state: _State = self._gradient.place(_State(weights, weights, moments))
            # A trial update, whose result is discarded, reports bad options of the optimiser early.
            _update(self._optimiser, self._state, self._state.weights, 1.0, 1.0, 1.0)

    @property
    def rate(self) -> float:
        """Return the learning rate for the next step."""
        return learning_rate(self.config, self.step, self._earlier_steps)

    @property
    def average(self) -> Weights:
        """Return the exponential moving average of the weights, which is the model that plays.

        Averaging removes most of the optimiser's noise.
        """
        return jax.device_get(self._state.average)

    def prepare(self, shards: Sequence[Examples]) -> Prepared:
        """Prepare a batch that comes in `self.shards` parts.

        This reads no weights, so it can run while an earlier step is still in progress.
        """
        positions, cells = np.sum([(len(s.value), len(s.policy)) for s in shards], axis=0).tolist()
        return Prepared(positions, cells, self._gradient.prepare(shards))

    def train(self, batch: Prepared) -> dict[str, float]:
        """Take one optimiser step, and return the batch's mean losses and the gradient's norm."""
        positions, _, prepared = batch
        gradient, totals = self._gradient(self._state.weights, prepared)
        # Early weights are soon outdated, so the average starts with a short memory.
        memory = min(self.config.average_steps, 1 + (self._earlier_steps + self.step) / 30)
        state, gradient_norm, norm = _update(
            self._optimiser, self._state, gradient, 1 / positions, self.rate, 1 / memory
        )
        losses = {name: total / positions for name, total in totals.items()}
        loss = sum(self.config.losses[name] * value for name, value in losses.items())
        if not math.isfinite(loss + float(norm)):
            raise Diverged(f"the loss is not finite at step {self.step + 1}; lower learner.rate")
        self._state, self.step = state, self.step + 1
        named = {f"{name}_loss": value for name, value in losses.items()}
        return {"loss": loss, **named, "gradient_norm": float(gradient_norm)}

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return the weights, their average and the optimiser's state, named for a checkpoint."""
        leaves = map(np.asarray, jax.tree.leaves(self._state))
        return dict(zip(_names(self._state), leaves, strict=True))

    def fits(self, arrays: dict[str, np.ndarray]) -> bool:
        """Return whether a checkpoint has every array that this learner needs, in its shape."""
        own = self.to_arrays()
        return all(name in arrays and arrays[name].shape == own[name].shape for name in own)

    def restore(self, arrays: dict[str, np.ndarray], step: int, earlier_steps: int) -> None:
        """Continue from the arrays that `to_arrays` returned at this step."""
        leaves = [arrays[name] for name in _names(self._state)]
        self._state = self._gradient.place(
            jax.tree.unflatten(jax.tree.structure(self._state), leaves)
        )
        self.step, self._earlier_steps = step, earlier_steps


def _names(state: _State) -> list[str]:
    """Return the name in a checkpoint of each array of the state.

    The names leave out the nesting of the optimiser's state, which Optax may change.
    """
    names, seen = [], Counter[str]()
    for path, _ in jax.tree.leaves_with_path(state):
        parts = [jax.tree_util.keystr((key,), simple=True) for key in path]
        name = "/".join(p for p in parts if not p.isdigit() and not p.startswith("inner_"))
        # The optimiser's step counters are all equal, so they can share one name.
        repeated = seen[name] and parts[-1] != "count"
        names.append(f"{name}#{seen[name]}" if repeated else name)
        seen[name] += 1
    return names


@partial(jax.jit, static_argnums=0)
def _initial_moments(optimiser: optax.GradientTransformation, weights: Weights) -> Any:
    return optimiser.init(weights)


@partial(jax.jit, static_argnums=0)
def _update(
    optimiser: optax.GradientTransformation,
    state: _State,
    gradient: Weights,
    scale: float,
    rate: float,
    blend: float,
) -> tuple[_State, jax.Array, jax.Array]:
    """Apply the gradient times `scale`, and return the new state and two norms.

    The norms are those of the scaled gradient, before it is clipped, and of the new weights. The
    moving average moves the share `blend` of the way towards the new weights.
    """
    gradient = optax.tree.scale(scale, gradient)
    updates, moments = optimiser.update(gradient, state.optimiser, state.weights)
    weights = optax.tree.add_scale(state.weights, rate, updates)
    average = optax.incremental_update(weights, state.average, blend)
    return _State(weights, average, moments), optax.tree.norm(gradient), optax.tree.norm(weights)
