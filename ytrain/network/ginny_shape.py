"""The size of the built-in design, and the shapes of its weights. This needs no JAX."""

from dataclasses import dataclass

import numpy as np

from ytrain.errors import YtrainError
from ytrain.simd import LANES

Weights = dict[str, np.ndarray]  # nested names are joined by /

MESSAGE_SCALE = 0.25  # keeps a sum over about six neighbours near unit size
NORM_EPSILON = 1e-6

# The outputs for each cell. Only the policy is used in play; the others help training.
POLICY, REPLY, OWNER = range(3)
CELL_OUTPUTS = 3


@dataclass(frozen=True)
class GinnyShape:
    width: int
    depth: int
    inputs: int  # feature columns

    def __post_init__(self) -> None:
        if self.width % LANES or not LANES <= self.width <= 1024:
            raise YtrainError(
                f"network.width must be a multiple of {LANES} up to 1024, not {self.width}"
            )
        if not 1 <= self.depth <= 128:
            raise YtrainError(f"network.depth must be from 1 to 128, not {self.depth}")

    @property
    def group_channels(self) -> int:
        """A message's first channels come along a link, from the neighbour's whole group.

        The rest come from a triangle: from two neighbours that touch each other.
        """
        return max(1, self.width // (2 * LANES)) * LANES

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """The blocks' weights are stacked, which lets the optimiser treat them in one operation."""
        width, depth = self.width, self.depth
        return {
            "embed": (self.inputs, width),
            "embed_bias": (width,),
            "message": (depth, width, 2 * width),
            "message_bias": (depth, width),
            "context": (depth, 2 * width, width),
            "update": (depth, width, width),
            "head": (width, width),
            "head_bias": (width,),
            "cell_out": (width, CELL_OUTPUTS),
            "value": (2 * width, width),
            "value_bias": (width,),
            "value_out": (width,),
        }

    @property
    def flops_per_cell(self) -> int:
        """Multiplications and additions in the matrix products that every cell passes through."""
        per_cell = ("embed", "message", "update", "head", "cell_out")
        return 2 * sum(int(np.prod(self.shapes[name])) for name in per_cell)

    def initial_scale(self, name: str) -> float:
        """The standard deviation of a weight before training."""
        if name.endswith("bias"):
            return 0.0
        shape = self.shapes[name]
        gains = {"update": self.depth**-0.5, "context": 0.2, "cell_out": 0.05, "value_out": 0.05}
        return gains.get(name, 1.0) / shape[max(len(shape) - 2, 0)] ** 0.5

    def initial_weights(self, rng: np.random.Generator) -> Weights:
        return {
            name: rng.normal(0, self.initial_scale(name), shape).astype(np.float32)
            for name, shape in self.shapes.items()
        }
