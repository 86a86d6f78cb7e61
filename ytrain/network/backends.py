"""This module is the one place that chooses which back end computes a network.

A kernel is hand-written code that replaces JAX for Ginny, the built-in network design. On a CPU,
the Numba kernel evaluates Ginny and trains it with any losses. It also computes the `GinnyBlocks`
within any other design. On some GPUs, the CUDA kernels train Ginny. JAX serves everything else, and
is imported only when it is needed, because it takes seconds to load.
"""

from collections.abc import Collection, Sequence
from typing import Any, Protocol

import numpy as np

from ytrain.batch import pack
from ytrain.boards import make_board
from ytrain.errors import YtrainError
from ytrain.features.compute import compute_features
from ytrain.network.architecture import Architecture
from ytrain.network.cpu.kernel import KernelEvaluator
from ytrain.network.cpu.quantised import INT8, INT16, Levels, QuantisedEvaluator
from ytrain.network.cpu.tiles import CPU_FEATURES
from ytrain.network.devices import Device, find_devices, players_device
from ytrain.network.evaluator import Evaluator
from ytrain.network.examples import Examples
from ytrain.network.ginny_shape import Weights
from ytrain.network.learner_config import Engine, LearnerConfig, Precision
from ytrain.network.shapes import Load
from ytrain.rules import Position

# These are the largest mean absolute errors that quantisation may cause in the logits and in the
# values, respectively.
_TOLERANCE = (0.25, 0.03)
# This CPU multiplies these integer formats faster than floats. The fastest comes first.
INTEGER_LEVELS = [INT8, INT16] if "+avx2" in CPU_FEATURES else []


class Gradient(Protocol):
    """A back end implements this interface to compute the learner's losses and their gradient."""

    shards: int  # the number of parts into which a batch must be split

    def place(self, arrays: Any) -> Any:
        """Move arrays, such as the learner's state, to the device that computes the gradient."""

    def prepare(self, shards: Sequence[Examples]) -> Any:
        """Do the host's share of the work on a batch. Another thread may call this in advance."""

    def __call__(self, weights: Weights, prepared: Any) -> tuple[Weights, dict[str, float]]:
        """Return the weighted loss's gradient and each loss, all summed over the positions."""


def initial_weights(architecture: Architecture, seed: int) -> Weights:
    if architecture.is_ginny:
        return architecture.ginny_shape().initial_weights(np.random.default_rng(seed))
    from ytrain.network.jax_network import jax_network

    return jax_network(architecture).initial_weights(seed)


def weight_names(architecture: Architecture) -> Collection[str]:
    """Return the names of a network's weights, in the order in which it first uses them."""
    if architecture.is_ginny:
        return architecture.ginny_shape().shapes
    from ytrain.network.jax_network import jax_network

    return jax_network(architecture).shapes


def flops_per_cell(architecture: Architecture) -> float:
    if architecture.is_ginny:
        return architecture.ginny_shape().flops_per_cell
    from ytrain.network.jax_network import jax_network

    return jax_network(architecture).flops_per_cell


def output_names(architecture: Architecture) -> Collection[str]:
    if architecture.is_ginny:
        return architecture.ginny_shape().output_names
    from ytrain.network.jax_network import jax_network

    return jax_network(architecture).outputs


def make_evaluator(
    architecture: Architecture,
    weights: Weights,
    engine: Engine = "auto",
    precision: Precision | None = None,
    device: Device | None = None,
    load: Load | None = None,
    all_outputs: bool = False,
) -> Evaluator:
    """Return an evaluator for a model. The defaults suit a player, and use float32 on a CPU.

    With `precision="auto"`, the CPU kernel uses the fastest integer format whose outputs stay close
    to those of float32 on some trial positions. A `load` lets JAX compile in advance for the
    expected batches. Without `all_outputs`, the evaluator may return only the policy and the value.
    """
    device = device or players_device()
    precision = precision or ("auto" if device == "gpu" else "float32")
    kernel = uses_kernel(engine, _obstacle(architecture, device, precision))

    def make(levels: Levels | None, load: Load | None = None) -> Evaluator:
        if kernel and architecture.is_ginny:
            if levels:
                return QuantisedEvaluator(architecture, weights, levels)
            return KernelEvaluator(architecture, weights)
        from ytrain.network.jax_evaluator import JaxEvaluator
        from ytrain.network.jax_network import Arithmetic

        arithmetic = Arithmetic(_jax_type(precision, device), kernel, levels)
        return JaxEvaluator(architecture, weights, device, arithmetic, load, all_outputs)

    candidates = INTEGER_LEVELS if kernel and precision == "auto" else ()
    return make(next((own for own in candidates if _agree(make(None), make(own))), None), load)


def make_gradient(architecture: Architecture, config: LearnerConfig, load: Load | None) -> Gradient:
    """Return the back end that computes the gradient, as the learner's options select it."""
    from ytrain.network.cpu.gradient import KernelGradient
    from ytrain.network.cuda.gradient import checked_gradient, gradient_obstacle
    from ytrain.network.jax_gradient import JaxGradient
    from ytrain.network.jax_network import Arithmetic

    devices, kernel = find_devices(config.device, "learner.device=gpu")[: config.batch], False
    if config.device == "cpu":
        kernel = uses_kernel(config.engine, _obstacle(architecture, "cpu", config.precision))
        if kernel and architecture.is_ginny:
            int16 = config.precision == "auto" and bool(INTEGER_LEVELS)
            shards = min(config.threads or 1, config.batch)
            return KernelGradient(architecture, config.losses, shards, int16, load)
    elif load:
        suits = uses_kernel(config.engine, gradient_obstacle(architecture, config, devices, load))
        if suits and (gradient := checked_gradient(architecture, config, devices[0], load)):
            return gradient
    arithmetic = Arithmetic(_jax_type(config.precision, config.device), kernel)
    return JaxGradient(architecture, config.losses, devices, arithmetic, load)


def _jax_type(precision: Precision, device: Device) -> str:
    return precision if precision != "auto" else "bfloat16" if device == "gpu" else "float32"


def _obstacle(architecture: Architecture, device: Device, precision: Precision) -> str | None:
    """Return why the CPU kernel cannot compute a network's blocks, or None if it can.

    The reason is a phrase that follows "cannot compute" in an error message.
    """
    if not architecture.is_ginny:
        from ytrain.network.jax_network import jax_network

        if not jax_network(architecture).has_ginny_blocks:
            return f"the design {architecture.design}"
    return "on a GPU" if device == "gpu" else "in bfloat16" if precision == "bfloat16" else None


def uses_kernel(engine: Engine, obstacle: str | None) -> bool:
    """Return whether to use a kernel in place of JAX, given any obstacle to doing so.

    An obstacle is an error if the user asked for `engine=kernel`.
    """
    if engine == "kernel" and obstacle:
        raise YtrainError(f"engine=kernel cannot compute {obstacle}; use auto or flax")
    return engine != "flax" and not obstacle


def _agree(exact: Evaluator, fast: Evaluator) -> bool:
    """Return whether two evaluators agree, within the tolerance, on a fixed set of positions."""
    board, rng = make_board("triangle:10"), np.random.default_rng(0)
    draws = (rng.permutation(board.num_cells)[:stones] for stones in range(1, 17, 2))
    batch = pack([Position.setup(board, cells[::2], cells[1::2], 1) for cells in draws])
    features = compute_features(batch, exact.architecture.features)
    answers = zip(exact(batch, features), fast(batch, features), _TOLERANCE, strict=True)
    return all(np.abs(a - b).mean() <= tolerance for a, b, tolerance in answers)
