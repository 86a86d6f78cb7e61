"""This module helps to compare the CUDA kernels with JAX at start-up, before a run uses them."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ytrain.boards import make_board
from ytrain.errors import YtrainError, first_line
from ytrain.network.architecture import Architecture
from ytrain.network.cuda import gpu
from ytrain.network.cuda.source import sizes_up_to
from ytrain.network.ginny_shape import Weights
from ytrain.network.learner_config import Engine
from ytrain.network.shapes import Load
from ytrain.rules import Position
from ytrain.system.process import say


def passes_check(engine: Engine, job: str, check: Callable[[], None]) -> bool:
    """Return whether this machine can run the kernels, and they pass `check`.

    `check` raises an error if the kernels fail or disagree with JAX. The cause of a failure is
    printed once, or is raised for `engine=kernel`. `job` names what the kernels would compute.
    """
    problem = gpu.machine_obstacle()
    if not problem:
        try:
            check()
            return True
        except YtrainError as error:
            problem = str(error)
        except Exception as error:  # CuPy, NVRTC and the driver each have errors of their own.
            problem = f"they failed with {type(error).__name__}: {first_line(error)}"
    if engine == "kernel":
        raise YtrainError(f"the CUDA kernels cannot compute {job}, as {problem}; use engine=flax")
    _say_once(f"JAX computes {job} in place of the CUDA kernels, as {problem}.")
    return False


_say_once = cache(say)


def require_close(what: str, found: Any, wanted: Any, tolerance: float) -> None:
    """Raise an error if the norm of `found - wanted` exceeds `tolerance` times that of `wanted`."""
    error = np.linalg.norm(found - wanted) / (np.linalg.norm(wanted) + 1e-9)
    if not error <= tolerance:
        raise YtrainError(f"their {what} differed from JAX's by {error:.0%} at start-up")


def trial_weights(architecture: Architecture) -> Weights:
    """Return random weights in which no bias is 0, and whose outputs differ between positions."""
    rng = np.random.default_rng(0)
    weights = architecture.ginny_shape().initial_weights(rng)
    for name in (name for name in weights if name.endswith(("bias", "out"))):
        weights[name] += rng.normal(0, 0.1, weights[name].shape).astype(np.float32)
    return weights


def trial_positions(load: Load) -> list[Position]:
    """Return test positions that exercise every version of the kernels that a run will use.

    The kernels are compiled once for each of several sizes of board.
    """
    rng, positions = np.random.default_rng(0), []
    for cells in sizes_up_to(load.most_cells):
        side = int((2 * min(cells, load.most_cells) + 0.25) ** 0.5 - 0.5)
        board = make_board(f"triangle:{side if load.most_neighbours >= 6 else 2}")
        for share in (0.1, 0.3):
            taken = rng.permutation(board.num_cells)[: int(share * board.num_cells)]
            positions.append(Position.setup(board, taken[::2], taken[1::2], len(taken) % 2))
    return positions
