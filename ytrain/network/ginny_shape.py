"""This module describes Ginny's size, outputs and weights, without importing JAX."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from ytrain.errors import YtrainError
from ytrain.plugins import require_plain_name
from ytrain.simd import LANES

Weights = dict[str, np.ndarray]  # a network's parameters, with nested names joined by /
OutputKind = Literal["cell", "position"]  # an output has one number for each of these

MESSAGE_SCALE = 0.25  # This scales a sum of about six neighbours' messages to roughly 1.
NORM_EPSILON = 1e-6

# Every Ginny has these outputs. Play uses the policy and the value, and the others help training.
CELL_OUTPUTS, POSITION_OUTPUTS = ("policy", "reply", "owner"), ("value",)
# The CPU kernel keeps a cell's outputs, or a position's, in one SIMD vector. That leaves room for
# this many outputs to be added to the built-in ones.
MAX_ADDED_OUTPUTS = 12
# An exported model uses these names for its inputs and outputs, so no added output may have them.
ONNX_NAMES = ("features", "neighbours", "following", "groups", "logits")

# These are the names of the weights in the embedding and in the blocks.
EMBEDDING = ("embed", "embed_bias")
BLOCKS = ("message", "message_bias", "context", "update")


def output_weight(output: str) -> str:
    """Return the name of the weight vector that computes an added output."""
    return f"{output}_output"


def link_channels(width: int) -> int:
    """Return how many of a message's channels come along a link, that is, from one neighbour.

    If that neighbour is a stone, they come from its whole group. The remaining channels come from a
    triangle, which is two neighbours that touch each other.
    """
    return max(1, width // (2 * LANES)) * LANES


@dataclass(frozen=True)
class GinnyShape:
    """A shape gives the dimensions of one Ginny network, and from them those of its weights."""

    width: int
    depth: int
    inputs: int  # the number of feature columns
    outputs: Mapping[str, OutputKind] = field(default_factory=dict)  # the added outputs only

    def __post_init__(self) -> None:
        if self.width % LANES or not LANES <= self.width <= 1024:
            raise YtrainError(
                f"network.width must be a multiple of {LANES} up to 1024, not {self.width}"
            )
        if not 1 <= self.depth <= 128:
            raise YtrainError(f"network.depth must be from 1 to 128, not {self.depth}")
        if len(self.outputs) > MAX_ADDED_OUTPUTS:
            raise YtrainError(f"network.outputs can add at most {MAX_ADDED_OUTPUTS} outputs")
        for name, kind in self.outputs.items():
            _check_output(name, kind)

    @property
    def group_channels(self) -> int:
        return link_channels(self.width)

    def added_outputs(self, kind: OutputKind) -> list[str]:
        return sorted(name for name, own in self.outputs.items() if own == kind)

    @cached_property
    def cell_outputs(self) -> tuple[str, ...]:
        return (*CELL_OUTPUTS, *self.added_outputs("cell"))

    @cached_property
    def position_outputs(self) -> tuple[str, ...]:
        return (*POSITION_OUTPUTS, *self.added_outputs("position"))

    @cached_property
    def output_names(self) -> tuple[str, ...]:
        return self.cell_outputs + self.position_outputs

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Return each weight's shape.

        The blocks' weights are stacked, which lets the optimiser update them in one operation.
        """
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
            "cell_out": (width, len(CELL_OUTPUTS)),
            "value": (2 * width, width),
            "value_bias": (width,),
            "value_out": (width,),
        } | {output_weight(name): (width,) for name in sorted(self.outputs)}

    @property
    def flops_per_cell(self) -> int:
        """Count the multiplications and additions in the matrix products for one cell."""
        per_cell = ["embed", "message", "update", "head", "cell_out"]
        per_cell += map(output_weight, self.added_outputs("cell"))
        return 2 * sum(int(np.prod(self.shapes[name])) for name in per_cell)

    def initial_scale(self, name: str) -> float:
        """Return the standard deviation with which the named weight is initialised."""
        if name.endswith("bias"):
            return 0.0
        shape, is_output = self.shapes[name], name.endswith(("_out", "_output"))
        gain = 0.05 if is_output else {"update": self.depth**-0.5, "context": 0.2}.get(name, 1.0)
        return gain / shape[max(len(shape) - 2, 0)] ** 0.5

    def initial_weights(self, rng: np.random.Generator) -> Weights:
        return {
            name: rng.normal(0, self.initial_scale(name), shape).astype(np.float32)
            for name, shape in self.shapes.items()
        }


def _check_output(name: str, kind: str) -> None:
    require_plain_name("an output", name)
    if name in (*CELL_OUTPUTS, *POSITION_OUTPUTS, *ONNX_NAMES):
        raise YtrainError(f"network.outputs cannot add {name}, since ytrain uses that name already")
    kinds = ("cell",) if name == "q" else ("cell", "position")
    if kind not in kinds:
        raise YtrainError(f"network.outputs.{name} must be {' or '.join(kinds)}, not {kind!r}")
