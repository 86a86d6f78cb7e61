"""This module runs Ginny's residual blocks for one position on a CPU, forward and backward.

`block` in network/ginny.py defines what they compute. Here `w` holds the weights, `a` the
activations and `d` their gradients, and `d_x` is the loss's gradient with respect to `x`.
`link_width` is the number of a message's channels that come from a single neighbour. The remaining
channels come from a triangle, which is a pair of neighbours that touch each other.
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
    """These are the blocks' stacked weights, with `update` already multiplied by `MESSAGE_SCALE`.

    `message` and `update` are arrays, or are `Rounded` for a learner that computes in int16.
    """

    message: Any
    message_bias: np.ndarray
    context: np.ndarray
    update: Any


class Activations(NamedTuple):
    """These arrays are the working memory for one position.

    The backward pass needs `normal`, `scales`, `pooled`, `halves` and `messages` for every layer. A
    forward pass alone reuses a single layer of them.
    """

    state: np.ndarray
    normal: np.ndarray  # the normalised state
    scales: np.ndarray  # the factor that normalised each cell
    pooled: np.ndarray  # the mean over the cells, and then the maximum
    halves: np.ndarray  # each cell's term in the messages to it, then in the messages from it
    messages: np.ndarray  # the sum of the messages to each cell
    bias: np.ndarray  # a linear map of `pooled`, which is added to every message
    head: np.ndarray  # the last hidden layer of each cell
    hidden: np.ndarray  # the last hidden layer of the position
    cell_outputs: np.ndarray  # a SIMD vector for each cell, with one output in each lane
    position_outputs: np.ndarray
    zeros: np.ndarray
    senders: np.ndarray  # the offsets in `halves` that `list_senders` writes


def for_learning(w: BlockWeights, int16: bool) -> tuple[BlockWeights, BlockWeights]:
    """Return the forward pass's weights, and a copy with transposed matrices for the backward pass.

    With `int16`, the matrix products round their operands, and only one thread may use the result.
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
def run_blocks(w: BlockWeights, link_width: int, groups: np.ndarray, a: Activations) -> None:
    """Take `a.state` through every block. `list_senders` must have filled `a.senders`."""
    cells = len(groups)
    for block in range(len(w.context)):
        kept = min(block, len(a.normal) - 1)
        normalise(a.state, a.normal[kept], a.scales[kept], cells)
        pool(a.normal[kept], a.pooled[kept], cells)
        dense_vector(a.pooled[kept], w.context[block], w.message_bias[block], a.bias)
        block_product(a.normal[kept], w.message, block, a.bias, a.halves[kept], cells)
        pass_messages(a.halves[kept], a.senders, groups, link_width, a.messages[kept])
        block_product(a.messages[kept], w.update, block, a.state, a.state, cells)


@compiled_in_place
def run_blocks_backward(
    back: BlockWeights,
    link_width: int,
    groups: np.ndarray,
    a: Activations,
    d: Activations,
    gradient: BlockWeights,
) -> None:
    """Backpropagate `d.state` through every block, and add the weights' gradient to `gradient`."""
    cells, width, g = len(groups), a.state.shape[1], gradient
    d_normal, d_pooled, d_halves, d_messages = d.normal[0], d.pooled[0], d.halves[0], d.messages[0]
    d_bias = d.bias[:width]
    for block in range(len(back.context) - 1, -1, -1):
        add_block_gradient(a.messages[block], d.state, back.update, g.update[block], cells)
        block_product(d.state, back.update, block, a.zeros, d_messages, cells)
        pass_messages_backward(a.halves[block], a.senders, groups, link_width, d_messages, d_halves)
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
