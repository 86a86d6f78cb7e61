"""The one place that chooses what computes a network.

The CPU kernel serves the built-in design with the built-in losses. JAX serves everything else, and
is imported only then, as it takes seconds to load.
"""

from collections.abc import Sequence
from typing import Literal, Protocol

import numpy as np

from ytrain.batch import pack
from ytrain.boards import make_board
from ytrain.errors import YtrainError
from ytrain.features.compute import compute_features
from ytrain.network.architecture import Architecture
from ytrain.network.cpu.gradient import LOSS_NAMES, KernelGradient
from ytrain.network.cpu.int16 import Int16Evaluator
from ytrain.network.cpu.kernel import KernelEvaluator
from ytrain.network.cpu.tiles import CPU_FEATURES
from ytrain.network.evaluator import Evaluator
from ytrain.network.examples import Examples
from ytrain.network.ginny_shape import Weights
from ytrain.network.learner_config import Engine, LearnerConfig
from ytrain.rules import Position

Precision = Literal["auto", "float32"]

_INT16_TOLERANCE = (0.25, 0.03)  # in a logit, and in a value


class Gradient(Protocol):
    shards: int  # the parts that it wants a batch in

    def __call__(
        self, weights: Weights, shards: Sequence[Examples]
    ) -> tuple[Weights, dict[str, float]]:
        """The weighted loss's gradient, and each loss, summed over the positions."""


def initial_weights(architecture: Architecture, seed: int) -> Weights:
    if architecture.is_ginny:
        return architecture.ginny_shape().initial_weights(np.random.default_rng(seed))
    from ytrain.network.jax_network import jax_network

    return jax_network(architecture).initial_weights(seed)


def make_evaluator(
    architecture: Architecture,
    weights: Weights,
    engine: Engine = "auto",
    precision: Precision = "float32",
) -> Evaluator:
    if not _uses_kernel(engine, _design_obstacle(architecture)):
        from ytrain.network.jax_evaluator import JaxEvaluator

        return JaxEvaluator(architecture, weights)
    exact = KernelEvaluator(architecture, weights)
    if precision == "auto" and "+avx2" in CPU_FEATURES:
        fast = Int16Evaluator(architecture, weights)
        if _agree(exact, fast):
            return fast
    return exact


def make_gradient(architecture: Architecture, config: LearnerConfig) -> Gradient:
    obstacle = _design_obstacle(architecture)
    if others := [name for name in config.losses if name not in LOSS_NAMES]:
        obstacle = f"the loss {others[0]}"
    if config.device == "gpu":
        obstacle = "on learner.device=gpu"
    if _uses_kernel(config.engine, obstacle):
        return KernelGradient(architecture, config.losses, min(config.threads or 1, config.batch))
    import jax

    from ytrain.network.jax_gradient import JaxGradient

    try:
        devices = jax.local_devices(backend=config.device)
    except RuntimeError:
        raise YtrainError("learner.device=gpu, but JAX finds no GPU") from None
    return JaxGradient(architecture, config.losses, devices[: config.batch])


def _design_obstacle(architecture: Architecture) -> str | None:
    return None if architecture.is_ginny else f"the design {architecture.design}"


def _uses_kernel(engine: Engine, obstacle: str | None) -> bool:
    if engine == "kernel" and obstacle:
        raise YtrainError(f"engine=kernel cannot compute {obstacle}; use auto or flax")
    return engine != "flax" and not obstacle


def _agree(exact: Evaluator, fast: Evaluator) -> bool:
    board, rng = make_board("triangle:10"), np.random.default_rng(0)
    draws = (rng.permutation(board.num_cells)[:stones] for stones in range(1, 17, 2))
    batch = pack([Position.setup(board, cells[::2], cells[1::2], 1) for cells in draws])
    features = compute_features(batch, exact.architecture.features)
    answers = zip(exact(batch, features), fast(batch, features), _INT16_TOLERANCE, strict=True)
    return all(np.abs(a - b).max() <= tolerance for a, b, tolerance in answers)
