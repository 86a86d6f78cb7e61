"""The network's forward pass on a CPU, one position at a time so that it stays in cache.

It needs no padding and no compilation for each shape, and does not import JAX.
"""

from typing import Any, NamedTuple

import numpy as np

from ytrain.batch import Batch
from ytrain.compiled import compiled, compiled_in_place
from ytrain.features.compute import Features
from ytrain.network.architecture import Architecture
from ytrain.network.cpu.block_products import block_product
from ytrain.network.cpu.layers import normalise, pool, rectify
from ytrain.network.cpu.memory import aligned, lines
from ytrain.network.cpu.messages import list_senders, pass_messages
from ytrain.network.cpu.products import dense, dense_vector
from ytrain.network.evaluator import Evaluator
from ytrain.network.ginny_shape import CELL_OUTPUTS, MESSAGE_SCALE, POLICY, Weights
from ytrain.simd import LANES


class KernelWeights(NamedTuple):
    """`GinnyShape.shapes`, with `cell_out` widened to a vector and `update` scaled as a message.

    `message` and `update` are arrays, which a learner may replace by their `Rounded` form.
    """

    embed: np.ndarray
    embed_bias: np.ndarray
    message: Any
    message_bias: np.ndarray
    context: np.ndarray
    update: Any
    head: np.ndarray
    head_bias: np.ndarray
    cell_out: np.ndarray
    value: np.ndarray
    value_bias: np.ndarray
    value_out: np.ndarray


class Activations(NamedTuple):
    """One position's working memory. A gradient needs every layer's; play reuses a single one."""

    state: np.ndarray
    normal: np.ndarray
    scales: np.ndarray
    pooled: np.ndarray
    halves: np.ndarray
    messages: np.ndarray
    bias: np.ndarray
    head: np.ndarray
    hidden: np.ndarray
    outputs: np.ndarray
    zeros: np.ndarray
    senders: np.ndarray


def kernel_weights(weights: Weights) -> KernelWeights:
    widened = np.pad(weights["cell_out"], [(0, 0), (0, LANES - CELL_OUTPUTS)])
    arrays = {**weights, "cell_out": widened, "update": weights["update"] * MESSAGE_SCALE}
    return KernelWeights(
        **{name: aligned(np.asarray(array, np.float32)) for name, array in arrays.items()}
    )


@compiled
def allocate(starts: np.ndarray, slots: int, width: int, layers: int) -> Activations:
    rows = 0
    for position in range(len(starts) - 1):
        rows = max(rows, starts[position + 1] - starts[position] + 1)
    return Activations(
        lines(rows * width).reshape(rows, width),
        lines(layers * rows * width).reshape(layers, rows, width),
        np.empty((layers, rows), np.float32),
        np.empty((layers, 2 * width), np.float32),
        lines(layers * rows * 2 * width).reshape(layers, rows, 2 * width),
        lines(layers * rows * width).reshape(layers, rows, width),
        np.zeros(2 * width, np.float32),
        lines(rows * width).reshape(rows, width),
        np.empty(width, np.float32),
        np.empty((rows, LANES), np.float32),
        np.zeros(2 * width, np.float32),
        np.empty((2, rows, max(slots, 6) + 2), np.uint32),
    )


@compiled_in_place
def forward(
    w: KernelWeights,
    shared: int,
    columns: np.ndarray,
    neighbours: np.ndarray,
    groups: np.ndarray,
    a: Activations,
) -> float:
    """Fill `a.outputs`, and return the log-odds that the mover wins."""
    cells, width, last = len(groups), len(w.head), len(a.normal) - 1
    list_senders(neighbours, columns, groups, width, a.senders)
    dense(columns, w.embed, w.embed_bias, a.state, cells)
    for block in range(len(w.context)):
        kept = min(block, last)
        normalise(a.state, a.normal[kept], a.scales[kept], cells)
        pool(a.normal[kept], a.pooled[kept], cells)
        dense_vector(a.pooled[kept], w.context[block], w.message_bias[block], a.bias)
        block_product(a.normal[kept], w.message, block, a.bias, a.halves[kept], cells)
        pass_messages(a.halves[kept], a.senders, groups, shared, a.messages[kept])
        block_product(a.messages[kept], w.update, block, a.state, a.state, cells)
    return read_out(w, cells, a)


@compiled_in_place
def read_out(w: KernelWeights, cells: int, a: Activations) -> float:
    """The end of `forward`, from the last block's state."""
    width, last = len(w.head), len(a.normal) - 1
    normalise(a.state, a.normal[last], a.scales[last], cells)
    dense(a.normal[last], w.head, w.head_bias, a.head, cells)
    rectify(a.head, cells * width)
    dense(a.head, w.cell_out, a.zeros, a.outputs, cells)
    pool(a.head, a.pooled[last], cells)
    dense_vector(a.pooled[last], w.value, w.value_bias, a.hidden)
    rectify(a.hidden, width)
    odds = 0.0
    for channel in range(width):
        odds += a.hidden[channel] * w.value_out[channel]
    return odds


@compiled
def _evaluate(
    w: KernelWeights,
    shared: int,
    starts: np.ndarray,
    neighbours: np.ndarray,
    wanted: np.ndarray,
    columns: np.ndarray,
    groups: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    logits, values = np.zeros(len(groups), np.float32), np.zeros(len(wanted), np.float32)
    a = allocate(starts, neighbours.shape[1], len(w.head), 1)
    for position in range(len(wanted)):
        if wanted[position]:
            start, end = starts[position], starts[position + 1]
            odds = forward(
                w, shared, columns[start:end], neighbours[start:end], groups[start:end], a
            )
            values[position] = np.tanh(odds / 2)
            for cell in range(end - start):
                logits[start + cell] = a.outputs[cell, POLICY]
    return logits, values


class KernelEvaluator(Evaluator):
    def __init__(self, architecture: Architecture, weights: Weights) -> None:
        super().__init__(architecture)
        self._shared = architecture.ginny_shape().group_channels
        self.set_weights(weights)

    def set_weights(self, weights: Weights) -> None:
        self._weights = kernel_weights(weights)

    def __call__(self, batch: Batch, features: Features) -> tuple[np.ndarray, np.ndarray]:
        return _evaluate(
            self._weights, self._shared, batch.starts, batch.neighbours, batch.wanted,
            features.columns, features.groups,
        )  # fmt: skip
