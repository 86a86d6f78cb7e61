"""This module runs Ginny's forward pass on a CPU, one position at a time to stay in cache.

It needs no padding and no compilation for each shape, and does not import JAX. Variables are named
as in blocks.py.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float32

from ytrain.batch import Batch
from ytrain.compiled import compiled, compiled_in_place
from ytrain.features.compute import Features
from ytrain.network.architecture import Architecture
from ytrain.network.cpu.blocks import Activations, BlockWeights, allocate, run_blocks
from ytrain.network.cpu.layers import normalise, pool, rectify
from ytrain.network.cpu.memory import aligned
from ytrain.network.cpu.messages import list_senders
from ytrain.network.cpu.products import dense, dense_vector
from ytrain.network.evaluator import Evaluator, Outputs
from ytrain.network.ginny_shape import (
    BLOCKS,
    CELL_OUTPUTS,
    MESSAGE_SCALE,
    GinnyShape,
    OutputKind,
    Weights,
    output_weight,
)
from ytrain.simd import LANES


class OuterWeights(NamedTuple):
    """These are the embedding's and heads' weights.

    Each of the network's outputs has one column in `cell_out` or in `value_out`.
    """

    embed: np.ndarray
    embed_bias: np.ndarray
    head: np.ndarray
    head_bias: np.ndarray
    cell_out: Float32[np.ndarray, "width lane"]
    value: np.ndarray
    value_bias: np.ndarray
    value_out: Float32[np.ndarray, "width lane"]


class OutputRows(NamedTuple):
    """These arrays hold a batch's outputs or their gradients, with a row for each output.

    The rows are in the order of `GinnyShape.cell_outputs` and `GinnyShape.position_outputs`.
    """

    cells: Float32[np.ndarray, "output cell"]
    positions: Float32[np.ndarray, "output position"]

    @classmethod
    def zeros(cls, shape: GinnyShape, cells: int, positions: int) -> "OutputRows":
        return cls(
            np.zeros((len(shape.cell_outputs), cells), np.float32),
            np.zeros((len(shape.position_outputs), positions), np.float32),
        )

    def named(self, shape: GinnyShape) -> Outputs:
        return dict(zip(shape.output_names, (*self.cells, *self.positions), strict=True))


def to_kernel(shape: GinnyShape, weights: Weights) -> tuple[OuterWeights, BlockWeights]:
    """Arrange a model's weights as the kernel reads them."""
    arrays = {**weights, "update": weights["update"] * MESSAGE_SCALE}
    kinds: dict[str, OutputKind] = {"cell_out": "cell", "value_out": "position"}
    for matrix, kind in kinds.items():
        added = [weights[output_weight(name)] for name in shape.added_outputs(kind)]
        columns = np.column_stack([weights[matrix], *added])
        arrays[matrix] = np.zeros((shape.width, LANES), np.float32)
        arrays[matrix][:, : columns.shape[1]] = columns
    ready = {name: aligned(np.asarray(array, np.float32)) for name, array in arrays.items()}
    blocks = BlockWeights._make(ready[name] for name in BLOCKS)
    return OuterWeights._make(ready[name] for name in OuterWeights._fields), blocks


def from_kernel(shape: GinnyShape, outer: OuterWeights, blocks: BlockWeights) -> Weights:
    """Turn the gradient of the kernel's weights into the gradient of the model's."""
    columns = dict(zip(shape.cell_outputs, outer.cell_out.T, strict=False))
    columns |= zip(shape.position_outputs, outer.value_out.T, strict=False)
    return {
        **outer._asdict(),
        **blocks._asdict(),
        "update": blocks.update * MESSAGE_SCALE,
        "cell_out": outer.cell_out[:, : len(CELL_OUTPUTS)],
        "value_out": columns["value"],
        **{output_weight(name): columns[name] for name in shape.outputs},
    }


@compiled_in_place
def embed(
    w: OuterWeights, columns: np.ndarray, neighbours: np.ndarray, groups: np.ndarray, a: Activations
) -> None:
    """Prepare `a` for the blocks, from one position's features and graph."""
    list_senders(neighbours, columns, groups, len(w.head), a.senders)
    dense(columns, w.embed, w.embed_bias, a.state, len(groups))


@compiled_in_place
def read_out(w: OuterWeights, cells: int, a: Activations) -> None:
    """Compute one position's outputs from the last block's state."""
    width, last = len(w.head), len(a.normal) - 1
    normalise(a.state, a.normal[last], a.scales[last], cells)
    dense(a.normal[last], w.head, w.head_bias, a.head, cells)
    rectify(a.head, cells * width)
    dense(a.head, w.cell_out, a.zeros, a.cell_outputs, cells)
    pool(a.head, a.pooled[last], cells)
    dense_vector(a.pooled[last], w.value, w.value_bias, a.hidden)
    rectify(a.hidden, width)
    dense_vector(a.hidden, w.value_out, a.zeros, a.position_outputs)


@compiled_in_place
def store_outputs(a: Activations, starts: np.ndarray, position: int, outputs: OutputRows) -> None:
    """Copy one position's outputs from `a` to their places in the batch's `outputs`."""
    for lane in range(len(outputs.cells)):
        row = outputs.cells[lane, starts[position] : starts[position + 1]]
        for cell in range(len(row)):
            row[cell] = a.cell_outputs[cell, lane]
    for lane in range(len(outputs.positions)):
        outputs.positions[lane, position] = a.position_outputs[lane]


@compiled
def forward(
    w: OuterWeights,
    blocks: BlockWeights,
    link_width: int,
    batch: Batch,
    features: Features,
    outputs: OutputRows,
) -> None:
    """Fill `outputs` for the positions that `batch.wanted` marks."""
    a = allocate(batch.starts, batch.neighbours.shape[1], len(w.head), 1)
    for position in range(len(batch.wanted)):
        if batch.wanted[position]:
            rows = slice(batch.starts[position], batch.starts[position + 1])
            embed(w, features.columns[rows], batch.neighbours[rows], features.groups[rows], a)
            run_blocks(blocks, link_width, features.groups[rows], a)
            read_out(w, rows.stop - rows.start, a)
            store_outputs(a, batch.starts, position, outputs)


class KernelEvaluator(Evaluator):
    """This evaluator computes Ginny with the CPU kernel, in float32."""

    def __init__(self, architecture: Architecture, weights: Weights) -> None:
        super().__init__(architecture)
        self._shape = architecture.ginny_shape()
        self.set_weights(weights)

    def set_weights(self, weights: Weights) -> None:
        self._outer, self._blocks = to_kernel(self._shape, weights)

    def outputs(self, batch: Batch, features: Features) -> Outputs:
        rows = OutputRows.zeros(self._shape, len(batch.stones), len(batch.wanted))
        self._fill(batch, features, rows)
        return rows.named(self._shape)

    def _fill(self, batch: Batch, features: Features, rows: OutputRows) -> None:
        forward(self._outer, self._blocks, self._shape.group_channels, batch, features, rows)
