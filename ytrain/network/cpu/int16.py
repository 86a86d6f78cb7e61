"""The forward pass with its blocks in 16-bit integers, which x86 multiplies twice as fast.

Scales come from the weights' norms, so nothing is calibrated: by Cauchy-Schwarz no sum of products
can overflow its int32. The state, the context and the outputs stay in float32.
"""

from typing import NamedTuple

import numpy as np

from ytrain.batch import Batch
from ytrain.compiled import compiled, compiled_in_place
from ytrain.features.compute import Features
from ytrain.network.architecture import Architecture
from ytrain.network.cpu.kernel import (
    Activations,
    KernelWeights,
    aligned,
    allocate,
    kernel_weights,
    read_out,
)
from ytrain.network.cpu.layers import normalise, pool
from ytrain.network.cpu.messages import list_senders, pass_messages
from ytrain.network.cpu.products import dense, dense_vector
from ytrain.network.evaluator import Evaluator
from ytrain.network.ginny_shape import POLICY, Weights
from ytrain.simd import LANES, fma, load, shift_to_shorts, splat, store, to_floats, to_shorts

_NORM = 32000  # of a cell's normalised state, and of the longest column of message weights
_SHIFT = 18  # a message's terms keep 12 bits, which leaves room for their sum
_MOST_BIAS = 2.0**30


class _IntegerWeights(NamedTuple):
    message: np.ndarray
    update: np.ndarray
    message_scales: np.ndarray  # for each block, from a real number to a sum of products
    update_scales: np.ndarray  # and back again


def _quantised(matrices: np.ndarray, norm: float) -> tuple[np.ndarray, np.ndarray]:
    """Each matrix with its longest column scaled to `norm` and its rows paired; and the scales."""
    scales = norm / np.maximum(np.linalg.norm(matrices, axis=1).max(axis=1), 1e-3)
    shorts = np.round(matrices * scales[:, None, None]).astype(np.int16)
    pairs = np.stack([shorts[:, ::2], shorts[:, 1::2]], axis=-1).view(np.int32)[..., 0]
    return aligned(pairs, np.int32), scales


def _integer_weights(w: KernelWeights) -> _IntegerWeights:
    root = len(w.head) ** 0.5
    message, message_scales = _quantised(w.message, _NORM)
    update, update_scales = _quantised(w.update, 2 * _NORM / root)
    message_scales *= _NORM / root
    scales = (message_scales, 2**_SHIFT / message_scales / update_scales)
    return _IntegerWeights(message, update, *(scale.astype(np.float32) for scale in scales))


@compiled_in_place
def _run_blocks(
    w: KernelWeights,
    q: _IntegerWeights,
    shared: int,
    groups: np.ndarray,
    a: Activations,
    shorts: tuple[np.ndarray, np.ndarray],
    ints: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
) -> None:
    """`pairs` is the memory of `inputs`, as the products read it."""
    (inputs, halves), (pairs, sums, bias, zeros) = shorts, ints
    cells, width, normal = len(groups), len(w.head), a.normal[0]
    to_norm = splat(_NORM / np.sqrt(width))
    for block in range(len(w.update)):
        normalise(a.state, normal, a.scales[0], cells)
        pool(normal, a.pooled[0], cells)
        dense_vector(a.pooled[0], w.context[block], w.message_bias[block], a.bias)
        for channel in range(2 * width):
            scaled = min(max(a.bias[channel] * q.message_scales[block], -_MOST_BIAS), _MOST_BIAS)
            bias[channel] = scaled + 2 ** (_SHIFT - 1)  # so that the shift rounds
        for at in range(0, cells * width, LANES):
            store(inputs, at, to_shorts(load(normal, at) * to_norm))
        dense(pairs, q.message[block], bias, sums, cells)
        for at in range(0, 2 * cells * width, LANES):
            store(halves, at, shift_to_shorts(load(sums, at), _SHIFT))
        pass_messages(halves, a.senders, groups, shared, inputs)
        dense(pairs, q.update[block], zeros, sums, cells)
        scale = splat(q.update_scales[block])
        for at in range(0, cells * width, LANES):
            store(a.state, at, fma(to_floats(load(sums, at)), scale, load(a.state, at)))


@compiled
def _evaluate(
    w: KernelWeights,
    q: _IntegerWeights,
    shared: int,
    starts: np.ndarray,
    neighbours: np.ndarray,
    wanted: np.ndarray,
    columns: np.ndarray,
    groups: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    logits, values = np.zeros(len(groups), np.float32), np.zeros(len(wanted), np.float32)
    width = len(w.head)
    a = allocate(starts, neighbours.shape[1], width, 1)
    # The integers live in buffers that the float32 blocks would have used.
    inputs = a.head.view(np.int16).reshape(-1, width)
    shorts = (inputs, a.messages[0].view(np.int16))
    ints = (
        inputs.view(np.int32),
        a.halves[0].view(np.int32),
        np.empty(2 * width, np.int32),
        a.zeros.view(np.int32),
    )
    for position in range(len(wanted)):
        if wanted[position]:
            start, end = starts[position], starts[position + 1]
            features, labels = columns[start:end], groups[start:end]
            list_senders(neighbours[start:end], features, labels, width, a.senders)
            dense(features, w.embed, w.embed_bias, a.state, end - start)
            _run_blocks(w, q, shared, labels, a, shorts, ints)
            values[position] = np.tanh(read_out(w, end - start, a) / 2)
            for cell in range(end - start):
                logits[start + cell] = a.outputs[cell, POLICY]
    return logits, values


class Int16Evaluator(Evaluator):
    def __init__(self, architecture: Architecture, weights: Weights) -> None:
        super().__init__(architecture)
        self._shared = architecture.ginny_shape().group_channels
        self.set_weights(weights)

    def set_weights(self, weights: Weights) -> None:
        self._floats = kernel_weights(weights)
        self._integers = _integer_weights(self._floats)

    def __call__(self, batch: Batch, features: Features) -> tuple[np.ndarray, np.ndarray]:
        return _evaluate(
            self._floats, self._integers, self._shared, batch.starts,
            batch.neighbours, batch.wanted, features.columns, features.groups,
        )  # fmt: skip
