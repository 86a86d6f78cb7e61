"""The one place that chooses what computes a network.

Kernels serve the built-in design with the built-in losses: on a CPU, and in training on some GPUs.
JAX serves everything else, and is imported only then, as it takes seconds to load.
"""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from ytrain.batch import pack
from ytrain.boards import make_board
from ytrain.errors import YtrainError
from ytrain.features.compute import compute_features
from ytrain.network.architecture import Architecture
from ytrain.network.cpu.gradient import LOSS_NAMES, KernelGradient
from ytrain.network.cpu.kernel import KernelEvaluator
from ytrain.network.cpu.quantised import INT8, INT16, QuantisedEvaluator
from ytrain.network.cpu.tiles import CPU_FEATURES
from ytrain.network.cuda.gpu import find_obstacle
from ytrain.network.devices import Device, find_devices, players_device
from ytrain.network.evaluator import Evaluator
from ytrain.network.examples import Examples
from ytrain.network.ginny_shape import Weights
from ytrain.network.learner_config import Engine, LearnerConfig, Precision
from ytrain.network.shapes import Load
from ytrain.rules import Position

_TOLERANCE = (0.25, 0.03)  # the mean error that integers may bring to a logit, and to a value
# Those that this CPU multiplies faster than floats, with the fastest first.
INTEGER_LEVELS = [INT8, INT16] if "+avx2" in CPU_FEATURES else []


class Gradient(Protocol):
    shards: int  # the parts that it wants a batch in

    def place(self, arrays: Any) -> Any:
        """Put the learner's state where it computes."""

    def prepare(self, shards: Sequence[Examples]) -> Any:
        """The host's part of the work, which another thread may do ahead."""

    def __call__(self, weights: Weights, prepared: Any) -> tuple[Weights, dict[str, float]]:
        """The weighted loss's gradient, and each loss, summed over the positions."""


def initial_weights(architecture: Architecture, seed: int) -> Weights:
    if architecture.is_ginny:
        return architecture.ginny_shape().initial_weights(np.random.default_rng(seed))
    from ytrain.network.jax_network import jax_network

    return jax_network(architecture).initial_weights(seed)


def flops_per_cell(architecture: Architecture) -> float:
    if architecture.is_ginny:
        return architecture.ginny_shape().flops_per_cell
    from ytrain.network.jax_network import jax_network

    return jax_network(architecture).flops_per_cell


def make_evaluator(
    architecture: Architecture,
    weights: Weights,
    engine: Engine = "auto",
    precision: Precision | None = None,
    device: Device | None = None,
    load: Load | None = None,
) -> Evaluator:
    """The defaults are a player's, which is exact on a CPU."""
    device = device or players_device()
    precision = precision or ("auto" if device == "gpu" else "float32")
    if not uses_kernel(engine, _obstacle(architecture, device, precision)):
        from ytrain.network.jax_evaluator import JaxEvaluator

        return JaxEvaluator(architecture, weights, device, _jax_type(precision, device), load)
    exact = KernelEvaluator(architecture, weights)
    for levels in INTEGER_LEVELS if precision == "auto" else ():
        fast = QuantisedEvaluator(architecture, weights, levels)
        if _agree(exact, fast):
            return fast
    return exact


def make_gradient(architecture: Architecture, config: LearnerConfig, load: Load | None) -> Gradient:
    others = [f"the loss {name}" for name in config.losses if name not in LOSS_NAMES]
    obstacle = others[0] if others else _obstacle(architecture, "cpu", config.precision)
    if config.device == "cpu" and uses_kernel(config.engine, obstacle):
        int16 = config.precision == "auto" and bool(INTEGER_LEVELS)
        shards = min(config.threads or 1, config.batch)
        return KernelGradient(architecture, config.losses, shards, int16)
    from ytrain.network.cuda.gradient import CudaGradient
    from ytrain.network.jax_gradient import JaxGradient

    devices = find_devices(config.device, "learner.device=gpu")[: config.batch]
    if config.device == "gpu" and load:
        obstacle = "on several GPUs" if devices[1:] else obstacle
        obstacle = obstacle or find_obstacle(architecture, config.precision, load)
        if uses_kernel(config.engine, obstacle):
            return CudaGradient(architecture, config.losses, devices[0], load)
    kind = _jax_type(config.precision, config.device)
    return JaxGradient(architecture, config.losses, devices, kind, load)


def _jax_type(precision: Precision, device: Device) -> str:
    return precision if precision != "auto" else "bfloat16" if device == "gpu" else "float32"


def _obstacle(architecture: Architecture, device: Device, precision: Precision) -> str | None:
    """What keeps the kernel from computing this."""
    if not architecture.is_ginny:
        return f"the design {architecture.design}"
    return "on a GPU" if device == "gpu" else "in bfloat16" if precision == "bfloat16" else None


def uses_kernel(engine: Engine, obstacle: str | None) -> bool:
    if engine == "kernel" and obstacle:
        raise YtrainError(f"engine=kernel cannot compute {obstacle}; use auto or flax")
    return engine != "flax" and not obstacle


def _agree(exact: Evaluator, fast: Evaluator) -> bool:
    board, rng = make_board("triangle:10"), np.random.default_rng(0)
    draws = (rng.permutation(board.num_cells)[:stones] for stones in range(1, 17, 2))
    batch = pack([Position.setup(board, cells[::2], cells[1::2], 1) for cells in draws])
    features = compute_features(batch, exact.architecture.features)
    answers = zip(exact(batch, features), fast(batch, features), _TOLERANCE, strict=True)
    return all(np.abs(a - b).mean() <= tolerance for a, b, tolerance in answers)
