"""This module builds the optimiser and its learning-rate schedule from the learner's options."""

import inspect
import json
import math
from functools import cache, partial
from typing import Any

import optax

from ytrain.errors import YtrainError
from ytrain.network.ginny_shape import Weights
from ytrain.network.learner_config import LearnerConfig
from ytrain.network.shampoo import shampoo
from ytrain.plugins import users_code

_MAX_GRADIENT_NORM = 5.0
# Shampoo and Muon suit hidden layers, so they update only matrices with at least this many rows and
# columns. Adam updates the narrower ones, such as output layers.
_LEAST_MATRIX_SIDE = 5
# Shampoo's time grows with the cube of a side's length, so it leaves longer matrices to Adam too.
_MOST_SHAMPOO_SIDE = 2048


def learning_rate(config: LearnerConfig, step: int, earlier_steps: int) -> float:
    """Return the learning rate at a step of the run, including the linear warm-up.

    If the run started from a trained model, `earlier_steps` is the number of steps for which that
    model was trained. Only the `inverse_sqrt` schedule adds those steps to `step`.
    """
    left = 1 - min(step / config.decay_steps, 1)
    shape = {"constant": 1, "linear": left, "cosine": math.sin(left * math.pi / 2) ** 2}
    if config.schedule == "inverse_sqrt":
        share = 1 / math.sqrt(1 + 3 * (earlier_steps + step) / config.halving_steps)
    else:
        share = config.final_share + (1 - config.final_share) * shape[config.schedule]
    return config.rate * min(1, (step + 1) / config.warmup_steps) * share


def make_optimiser(config: LearnerConfig) -> optax.GradientTransformation:
    """Return the optimiser, with gradient clipping and a learning rate of 1.

    The learner multiplies the updates by the real learning rate. Equal options give the same
    object, so that learners share compiled code.
    """
    return _optimiser(config.optimiser, json.dumps(config.optimiser_options), config.weight_decay)


@cache
def _optimiser(name: str, options: str, weight_decay: float) -> optax.GradientTransformation:
    make = getattr(optax, name, None) or getattr(optax.contrib, name, None)
    make = shampoo if name == "shampoo" else make
    known = inspect.signature(make).parameters if inspect.isfunction(make) else {}
    if not make or "learning_rate" not in known:
        raise YtrainError(
            "learner.optimiser must be shampoo, or name one of Optax's, such as muon, adamw or sgd,"
            f" not {name!r}"
        )
    settings: dict[str, Any] = {"weight_decay": weight_decay} if "weight_decay" in known else {}
    if name == "shampoo":
        settings["is_matrix"] = partial(_is_matrix, most_side=_MOST_SHAMPOO_SIDE)
    if name == "muon":
        settings |= {"beta": 0.9, "adam_b2": 0.99, "consistent_rms": 0.2}
        settings["muon_weight_dimension_numbers"] = _muon_axes
    with users_code(f"learner.optimiser={name}"):
        optimiser = make(learning_rate=1.0, **settings | json.loads(options))
    return optax.chain(optax.clip_by_global_norm(_MAX_GRADIENT_NORM), optimiser)


def _is_matrix(weights: Weights, most_side: float = math.inf) -> dict[str, bool]:
    """Return for each weight whether Shampoo or Muon updates it, and not Adam."""

    def is_matrix(name: str) -> bool:
        sides = getattr(weights[name], "shape", ())[-2:]
        fits = all(_LEAST_MATRIX_SIDE <= side <= most_side for side in sides)
        return len(sides) == 2 and fits and not name.endswith("bias")

    return {name: is_matrix(name) for name in weights}


def _muon_axes(weights: Weights) -> dict[str, Any]:
    axes = optax.contrib.MuonDimensionNumbers(reduction_axis=-2, output_axis=-1)
    return {name: axes if flag else None for name, flag in _is_matrix(weights).items()}
