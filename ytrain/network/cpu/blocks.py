"""Ginny's blocks for one position on a CPU, forward and backward.

`d_x` is the loss's gradient with respect to `x`.
"""

from typing import Any, NamedTuple

import numpy as np

from ytrain.compiled import compiled, compiled_in_place
from ytrain.network.cpu.block_products import add_block_gradient, block_product, rounded
from ytrain.network.cpu.layers import add_rows, normalise, normalise_backward, pool, pool_backward
from ytrain.network.cpu.memory import aligned, lines
from ytrain.network.cpu.messages import pass_messages, pass_messages_backward
from ytrain.network.cpu.products import dense_vector, dense_vector_backward
from ytrain.simd import LANES


class BlockWeights(NamedTuple):
    """The stacked weights of the blocks, in which `update` is multiplied by `MESSAGE_SCALE`.

    `message` and `update` are arrays, or for a learner their `Rounded` form.
    """

    message: Any
    message_bias: np.ndarray
    context: np.ndarray
    update: Any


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
    cell_outputs: np.ndarray  # each output has a lane of a vector
    position_outputs: np.ndarray
    zeros: np.ndarray
    senders: np.ndarray


def for_learning(w: BlockWeights, int16: bool) -> tuple[BlockWeights, BlockWeights]:
    """Return the weights for the forward pass, and with transposed matrices for the backward pass.

    With `int16` their products round their operands, and the result serves only one thread.
    """
    back = w._replace(message=aligned(w.message.mT), update=aligned(w.update.mT))
    return (_rounded(w), _rounded(back)) if int16 else (w, back)


def _rounded(w: BlockWeights) -> BlockWeights:
    return w._replace(message=rounded(w.message), update=rounded(w.update))


@compiled
def allocate(starts: np.ndarray, slots: int, width: int, layers: int) -> Activations:
    """Return activations that are large enough for each position of a batch in turn."""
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
        lines(rows * LANES).reshape(rows, LANES),
        np.empty(LANES, np.float32),
        np.zeros(2 * width, np.float32),
        np.empty((2, rows, max(slots, 6) + 2), np.uint32),
    )


@compiled_in_place
def run_blocks(w: BlockWeights, shared: int, groups: np.ndarray, a: Activations) -> None:
    """Take `a.state` through every block. `a.senders` must have been listed."""
    cells = len(groups)
    for block in range(len(w.context)):
        kept = min(block, len(a.normal) - 1)
        normalise(a.state, a.normal[kept], a.scales[kept], cells)
        pool(a.normal[kept], a.pooled[kept], cells)
        dense_vector(a.pooled[kept], w.context[block], w.message_bias[block], a.bias)
        block_product(a.normal[kept], w.message, block, a.bias, a.halves[kept], cells)
        pass_messages(a.halves[kept], a.senders, groups, shared, a.messages[kept])
        block_product(a.messages[kept], w.update, block, a.state, a.state, cells)


@compiled_in_place
def run_blocks_backward(
    back: BlockWeights,
    shared: int,
    groups: np.ndarray,
    a: Activations,
    d: Activations,
    gradient: BlockWeights,
) -> None:
    """Carry `d.state` from the last block's output to the first one's input. Adds to `gradient`."""
    cells, width, g = len(groups), a.state.shape[1], gradient
    d_normal, d_pooled, d_halves, d_messages = d.normal[0], d.pooled[0], d.halves[0], d.messages[0]
    d_bias = d.bias[:width]
    for block in range(len(back.context) - 1, -1, -1):
        add_block_gradient(a.messages[block], d.state, back.update, g.update[block], cells)
        block_product(d.state, back.update, block, a.zeros, d_messages, cells)
        pass_messages_backward(a.halves[block], a.senders, groups, shared, d_messages, d_halves)
        for channel in range(width):
            d_bias[channel] = 0
        add_rows(d_halves, d_bias, cells)
        for channel in range(width):
            g.message_bias[block, channel] += d_bias[channel]
        context = back.context[block]
        dense_vector_backward(a.pooled[block], context, d_bias, d_pooled, g.context[block])
        add_block_gradient(a.normal[block], d_halves, back.message, g.message[block], cells)
        block_product(d_halves, back.message, block, a.zeros, d_normal, cells)
        pool_backward(a.normal[block], a.pooled[block], d_pooled, d_normal, cells)
        normalise_backward(a.normal[block], a.scales[block], d_normal, d.state, cells)
