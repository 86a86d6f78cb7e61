"""The losses and their gradient on a CPU: each position goes forward and back while in cache."""

import operator
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from typing import Any

import numpy as np

from ytrain.compiled import compiled, compiled_in_place
from ytrain.features.compute import Features, compute_features
from ytrain.network.architecture import Architecture
from ytrain.network.cpu.block_products import Matrices, add_block_gradient, block_product, rounded
from ytrain.network.cpu.kernel import Activations, KernelWeights, allocate, forward, kernel_weights
from ytrain.network.cpu.layers import (
    add_rows,
    normalise_backward,
    pool_backward,
    rectify_backward,
)
from ytrain.network.cpu.memory import aligned
from ytrain.network.cpu.messages import pass_messages_backward
from ytrain.network.cpu.products import add_transposed_product, dense, dense_vector_backward
from ytrain.network.examples import Examples
from ytrain.network.ginny_shape import CELL_OUTPUTS, MESSAGE_SCALE, OWNER, POLICY, REPLY, Weights
from ytrain.rules import EMPTY

LOSS_NAMES = ("policy", "value", "reply", "owner")


class KernelGradient:
    """Each shard gets a thread. With `int16`, the blocks' products round their operands."""

    def __init__(
        self,
        architecture: Architecture,
        scales: Mapping[str, float],
        shards: int,
        int16: bool = False,
    ) -> None:
        self._convert: Callable[[np.ndarray], Matrices] = rounded if int16 else np.asarray
        self.shards, self._threads = shards, ThreadPoolExecutor(shards)
        self._features, self._shared = (
            architecture.features,
            architecture.ginny_shape().group_channels,
        )
        self._scales = np.array([scales[name] for name in LOSS_NAMES], float)

    def place(self, arrays: Any) -> Any:
        return arrays

    def prepare(self, shards: Sequence[Examples]) -> Sequence[Examples]:
        """Nothing: the features are best made in each shard's own thread."""
        return shards

    def __call__(
        self, weights: Weights, prepared: Sequence[Examples]
    ) -> tuple[Weights, dict[str, float]]:
        w = kernel_weights({name: np.asarray(array) for name, array in weights.items()})
        matrices = (w.message, w.update, w.head, w.cell_out)
        message_t, update_t, head_t, cell_out_t = (aligned(m.swapaxes(-1, -2)) for m in matrices)
        convert = self._convert

        def of_shard(examples: Examples) -> tuple[np.ndarray, ...]:
            features = compute_features(examples.batch, self._features)
            g = KernelWeights._make(aligned(np.zeros_like(array)) for array in w)
            own = w._replace(message=convert(w.message), update=convert(w.update))
            flipped = convert(message_t), convert(update_t), head_t, cell_out_t
            return *g, _accumulate(own, flipped, self._shared, features, examples, self._scales, g)

        parts = (self._threads.map if len(prepared) > 1 else map)(of_shard, prepared)
        *sums, losses = (reduce(operator.add, arrays) for arrays in zip(*parts, strict=True))
        g = KernelWeights._make(sums)
        g = g._replace(cell_out=g.cell_out[:, :CELL_OUTPUTS], update=g.update * MESSAGE_SCALE)
        return g._asdict(), dict(zip(LOSS_NAMES, losses.tolist(), strict=True))


@compiled
def _accumulate(
    w: KernelWeights,
    flipped: tuple[Matrices, Matrices, np.ndarray, np.ndarray],
    shared: int,
    features: Features,
    targets: Examples,
    scale: np.ndarray,
    gradient: KernelWeights,
) -> np.ndarray:
    batch = targets.batch
    slots, width = batch.neighbours.shape[1], len(w.head)
    a = allocate(batch.starts, slots, width, len(w.context) + 1)
    d = allocate(batch.starts, slots, width, 1)
    d.outputs.fill(0)
    losses = np.zeros(4)
    for position in range(len(batch.to_move)):
        rows = slice(batch.starts[position], batch.starts[position + 1])
        columns, groups, stones = features.columns[rows], features.groups[rows], batch.stones[rows]
        odds = forward(w, shared, columns, batch.neighbours[rows], groups, a)
        losses[0] += _cross_entropy(a.outputs, POLICY, targets.policy[rows], stones, scale[0], d)
        losses[1] += np.logaddexp(0, odds) - targets.value[position] * odds
        losses[2] += _cross_entropy(a.outputs, REPLY, targets.reply[rows], stones, scale[2], d)
        losses[3] += _squared_error(a.outputs, OWNER, targets.owner[rows], stones, scale[3], d)
        d_odds = scale[1] * (0.5 + 0.5 * np.tanh(odds / 2) - targets.value[position])
        _backward(w, flipped, shared, columns, groups, d_odds, a, d, gradient)
    return losses


@compiled_in_place
def _cross_entropy(
    outputs: np.ndarray,
    column: int,
    target: np.ndarray,
    stones: np.ndarray,
    scale: float,
    d: Activations,
) -> float:
    """Of a softmax over the empty cells."""
    most, total, mass, loss = -np.inf, 0.0, 0.0, 0.0
    for cell in range(len(stones)):
        if stones[cell] == EMPTY:
            most = max(most, outputs[cell, column])
    for cell in range(len(stones)):
        # The floor keeps denormal numbers, which are slow, out of the backward pass.
        odds = np.exp(max(outputs[cell, column] - most, -30)) if stones[cell] == EMPTY else 0.0
        d.outputs[cell, column] = odds
        total += odds
        mass += target[cell]
        loss -= target[cell] * (outputs[cell, column] - most)
    for cell in range(len(stones)):
        d.outputs[cell, column] = scale * (mass * d.outputs[cell, column] / total - target[cell])
    return loss + mass * np.log(total)


@compiled_in_place
def _squared_error(
    outputs: np.ndarray,
    column: int,
    target: np.ndarray,
    stones: np.ndarray,
    scale: float,
    d: Activations,
) -> float:
    """Of the empty cells, as a mean over all cells."""
    loss = 0.0
    for cell in range(len(stones)):
        error = (outputs[cell, column] - target[cell]) * (stones[cell] == EMPTY)
        d.outputs[cell, column] = scale * 2 * error / len(stones)
        loss += error * error
    return loss / len(stones)


@compiled_in_place
def _backward(
    w: KernelWeights,
    flipped: tuple[Matrices, Matrices, np.ndarray, np.ndarray],
    shared: int,
    columns: np.ndarray,
    groups: np.ndarray,
    d_odds: float,
    a: Activations,
    d: Activations,
    g: KernelWeights,
) -> None:
    """`forward` in reverse, from `d.outputs` and `d_odds`. Adds to `g`."""
    message_t, update_t, head_t, cell_out_t = flipped
    cells, width, last = len(groups), len(w.head), len(w.context)
    d_normal, d_pooled, d_halves, d_messages = d.normal[0], d.pooled[0], d.halves[0], d.messages[0]
    d_bias = d.bias[:width]

    for channel in range(width):
        g.value_out[channel] += d_odds * a.hidden[channel]
        d.hidden[channel] = d_odds * w.value_out[channel] * (a.hidden[channel] > 0)
        g.value_bias[channel] += d.hidden[channel]
    dense_vector_backward(a.pooled[last], w.value, d.hidden, d_pooled, g.value)
    add_transposed_product(a.head, d.outputs, g.cell_out, cells)
    dense(d.outputs, cell_out_t, a.zeros, d.head, cells)
    pool_backward(a.head, a.pooled[last], d_pooled, d.head, cells)
    rectify_backward(a.head, d.head, cells * width)
    add_rows(d.head, g.head_bias, cells)
    add_transposed_product(a.normal[last], d.head, g.head, cells)
    dense(d.head, head_t, a.zeros, d_normal, cells)
    for cell in range(cells):
        for channel in range(width):
            d.state[cell, channel] = 0
    normalise_backward(a.normal[last], a.scales[last], d_normal, d.state, cells)

    for block in range(last - 1, -1, -1):
        add_block_gradient(a.messages[block], d.state, w.update, g.update[block], cells)
        block_product(d.state, update_t, block, a.zeros, d_messages, cells)
        pass_messages_backward(a.halves[block], a.senders, groups, shared, d_messages, d_halves)
        for channel in range(width):
            d_bias[channel] = 0
        add_rows(d_halves, d_bias, cells)
        for channel in range(width):
            g.message_bias[block, channel] += d_bias[channel]
        dense_vector_backward(a.pooled[block], w.context[block], d_bias, d_pooled, g.context[block])
        add_block_gradient(a.normal[block], d_halves, w.message, g.message[block], cells)
        block_product(d_halves, message_t, block, a.zeros, d_normal, cells)
        pool_backward(a.normal[block], a.pooled[block], d_pooled, d_normal, cells)
        normalise_backward(a.normal[block], a.scales[block], d_normal, d.state, cells)

    add_rows(d.state, g.embed_bias, cells)
    add_transposed_product(columns, d.state, g.embed, cells)
