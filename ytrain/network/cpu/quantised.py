"""This module runs Ginny's forward pass with the blocks quantised to int8 or int16.

x86 multiplies int16 twice as fast as floats, and int8 up to four times as fast. To quantise is to
divide real numbers by a scale and round them. A product of two quantised matrices is computed in
integers, and multiplied by both scales afterwards. Each column of weights has its own scale. The
state, the context and the outputs stay in float32.

The scales need no calibration on sample data. Each block has three steps:

1. The first product reads the normalised state, whose range is known, so its scale is fixed. The
   int8 instructions take unsigned inputs, so a zero point of 128 is added to them. Each sum starts
   from an offset that cancels what the zero point contributes.
2. The results are the terms that are added up to make the messages between cells. They are rounded
   to int16, with a scale that keeps each term within `_MOST_TERM` until its bias is added. The
   messages are passed and summed in int16.
3. The second product reads the summed messages. A few of these are far larger than the rest, and
   clipping them spoils the network's value output. Each position therefore has its own scale, which
   fits its largest summed message. The result is added to the state in float32.

A CPU without the VNNI instructions adds up products of int8 in int16, which could overflow. By the
Cauchy-Schwarz inequality, a sum is at most the norm of its inputs times the norm of its weights.
On such a CPU, the scales are chosen to limit both norms, so that every sum fits.
"""

from typing import NamedTuple

import numpy as np

from ytrain.batch import Batch
from ytrain.compiled import compiled, compiled_in_place
from ytrain.features.compute import Features
from ytrain.network.architecture import Architecture
from ytrain.network.cpu.blocks import Activations, BlockWeights, allocate
from ytrain.network.cpu.kernel import (
    KernelEvaluator,
    OuterWeights,
    OutputRows,
    embed,
    read_out,
    store_outputs,
)
from ytrain.network.cpu.layers import measure_scales
from ytrain.network.cpu.memory import aligned
from ytrain.network.cpu.messages import pass_messages
from ytrain.network.cpu.products import dense_vector, interleaved, product
from ytrain.network.cpu.tiles import SHORT_SUMS
from ytrain.network.ginny_shape import Weights
from ytrain.simd import (
    LANES,
    fma,
    lane_sum,
    load,
    load_splat,
    load_squares,
    maximum,
    splat,
    store,
    store_rounded,
)

# One term of a message is scaled to at most this, which leaves room in an int16 for sums of terms.
_MOST_TERM = 4000

# These buffers hold a product's inputs, the terms of the messages, the summed messages, and a flat
# view of the summed messages.
IntegerMemory = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


class Levels(NamedTuple):
    """These settings say how real numbers are quantised to the integers that are multiplied."""

    zero: np.integer  # the zero point of the normalised inputs, in their integer type
    unit: float  # normalised inputs are multiplied by this, and clipped to their integer type
    message: int  # the largest integer for a summed message
    weight: np.integer  # the largest integer for a weight, in the weights' integer type
    short: bool = False  # whether each result comes from two int16 sums, which must not overflow


INT8 = Levels(np.uint8(128), 26.0, 255, np.int8(127), SHORT_SUMS)
INT16 = Levels(np.int16(0), 1000.0, 2047, np.int16(2047))


class IntegerWeights(NamedTuple):
    """These are the blocks' quantised weights and their scales, each indexed by block.

    The first product's results, `message_bias` and `context` are in the messages' integer units.
    """

    message: np.ndarray
    message_scales: np.ndarray  # a row of scales, and a row of offsets that cancel the zero point
    message_bias: np.ndarray
    context: np.ndarray
    update: np.ndarray
    update_scales: np.ndarray


def _rounded(matrices: np.ndarray, levels: Levels, length: float) -> tuple[np.ndarray, np.ndarray]:
    """Quantise matrices, and return the integers and each column's scale.

    `length` bounds the Euclidean norm of a row of inputs, which matters only for int16 sums.
    """
    scales = np.maximum(np.abs(matrices).max(axis=1), 1e-20) / float(levels.weight)
    # With int16 sums, each pair of products must fit in an int16, and so must each whole sum. The
    # scales are raised until the Cauchy-Schwarz bound on every sum fits.
    if levels.short:
        pairs = np.abs(matrices[:, ::2] + matrices[:, 1::2]).max(axis=1) / 127
        rounding = (matrices.shape[1] / 2) ** 0.5  # the most that rounding adds to the inputs' norm
        room = (2**15 - 1) / (length + rounding) - rounding / 2
        sums = _by_sum(matrices**2, 2).max(axis=-1) ** 0.5 / room
        scales = np.max([scales, pairs, sums], axis=0)
    return np.rint(matrices / scales[:, None]).astype(levels.weight.dtype), scales


def _by_sum(matrices: np.ndarray, sums: int) -> np.ndarray:
    """Split each column's entries into `sums` sets, and total each set, as `[block, column, sum]`.

    The sets match the separate sums that the CPU keeps for a column. The first two entries go to
    the first sum, the next two to the next sum, and so on in rotation.
    """
    blocks, _, columns = matrices.shape
    return matrices.reshape(blocks, -1, sums, 2, columns).sum(axis=(1, 3)).swapaxes(1, 2)


def _offsets(message: np.ndarray, levels: Levels) -> np.ndarray:
    """Return the starting value of each column's sums, which cancels the inputs' zero point.

    Each is 32 bits, which hold either one int32 or two int16.
    """
    sums, kind = (2, np.int16) if levels.short else (1, np.int32)
    totals = -int(levels.zero) * _by_sum(message.astype(np.int64), sums)
    return totals.astype(kind, order="C").view(np.int32)[..., 0]


def integer_weights(weights: BlockWeights, levels: Levels) -> IntegerWeights:
    """Quantise the blocks' weights."""
    width = weights.message.shape[1]
    longest = np.maximum(np.linalg.norm(weights.message, axis=1).max(axis=1), 1e-3)
    # `steps` is the real value that the integer 1 stands for in a message. By the Cauchy-Schwarz
    # inequality, no term exceeds the largest norm of a column of weights times the norm of a cell's
    # normalised state. The second of those norms is the square root of the width.
    steps = (longest * width**0.5 / _MOST_TERM)[:, None, None]
    length = levels.unit * width**0.5  # the norm of a normalised row, once quantised
    message, scales = _rounded(weights.message / steps / levels.unit, levels, length)
    update, update_scales = _rounded(weights.update * steps, levels, levels.message)
    rows = scales.astype(np.float32), _offsets(message, levels).view(np.float32)
    floats = np.stack(rows, 1), weights.message_bias / steps[:, 0], weights.context / steps
    message_scales, bias, context, update_scales = (
        aligned(array.astype(np.float32)) for array in (*floats, update_scales)
    )
    return IntegerWeights(
        interleaved(message), message_scales, bias, context, interleaved(update), update_scales
    )


@compiled_in_place
def _round_state(a: Activations, levels: Levels, inputs: np.ndarray, cells: int) -> None:
    """Normalise the state, pool it, and quantise it into `inputs`, all in one pass."""
    width, state, pooled, norms = a.state.shape[1], a.state, a.pooled[0], a.scales[0]
    unit, zero = splat(levels.unit), splat(levels.zero)
    measure_scales(state, norms, cells)
    for column in range(0, width, LANES):
        total, most = splat(0), splat(-np.inf)
        for cell in range(cells):
            value = load(state, cell * width + column) * load_splat(norms, cell)
            total, most = total + value, maximum(most, value)
            store_rounded(inputs, cell * width + column, fma(value, unit, zero))
        store(pooled, column, total * splat(1 / cells))
        store(pooled, width + column, most)


@compiled_in_place
def _largest_message(messages: np.ndarray, width: int, short: bool) -> int:
    """Return the largest summed message, or with `short` a bound on the norm of any cell's row."""
    if short:
        longest = np.float32(0)
        for row in range(0, len(messages), width):
            squares = splat(0)
            for at in range(row, row + width, LANES):
                squares = squares + load_squares(messages, at)
            longest = max(longest, lane_sum(squares))
        return int(np.sqrt(longest)) + 1
    most = np.int16(0)
    for at in range(len(messages)):
        most = max(most, messages[at])
    return int(most)


@compiled_in_place
def _round_messages(messages: np.ndarray, width: int, levels: Levels, inputs: np.ndarray) -> float:
    """Rescale the summed messages into `inputs`, and return the number they were divided by.

    The division is a fixed-point multiplication, and the casts let the compiler use 16-bit lanes.
    """
    most = max(_largest_message(messages, width, levels.short), levels.message + 1)
    factor = np.uint16((levels.message << 16) // most)
    half = np.uint16((1 << 15) // factor)
    for at in range(len(messages)):
        raised = np.uint16(np.uint16(messages[at]) + half)
        inputs[at] = np.uint32(np.uint32(raised) * np.uint32(factor)) >> np.uint32(16)
    return (1 << 16) / float(factor)


@compiled
def integer_memory(a: Activations, levels: Levels) -> IntegerMemory:
    """Return room for the integers, in the buffers that the float32 blocks would have used."""
    inputs = a.head.ravel().view(np.asarray(levels.zero).dtype)
    flat = a.messages.ravel().view(np.int16)
    return inputs, a.halves[0].view(np.int16), flat.reshape(-1, a.state.shape[1]), flat


@compiled_in_place
def run_integer_blocks(
    q: IntegerWeights,
    levels: Levels,
    link_width: int,
    groups: np.ndarray,
    a: Activations,
    integers: IntegerMemory,
) -> None:
    """Take `a.state` through every block, as `run_blocks` does in float32."""
    inputs, halves, messages, flat = integers
    cells, width, words = len(groups), a.state.shape[1], q.update.shape[1]
    for block in range(len(q.update)):
        _round_state(a, levels, inputs, cells)
        dense_vector(a.pooled[0], q.context[block], q.message_bias[block], a.bias)
        matrix, scales = q.message[block], q.message_scales[block]
        product(inputs, words, 1, matrix, 2 * width, scales, a.bias, 0, halves, cells, words)
        pass_messages(halves, a.senders, groups, link_width, messages)
        step = splat(_round_messages(flat[: cells * width], width, levels, inputs))
        matrix, scales = q.update[block], a.hidden
        for column in range(0, width, LANES):
            store(scales, column, load(q.update_scales[block], column) * step)
        product(inputs, words, 1, matrix, width, scales, a.state, width, a.state, cells, words)


@compiled
def _evaluate(
    w: OuterWeights,
    q: IntegerWeights,
    levels: Levels,
    link_width: int,
    batch: Batch,
    features: Features,
    outputs: OutputRows,
) -> None:
    a = allocate(batch.starts, batch.neighbours.shape[1], len(w.head), 1)
    integers = integer_memory(a, levels)
    for position in range(len(batch.wanted)):
        if batch.wanted[position]:
            rows = slice(batch.starts[position], batch.starts[position + 1])
            embed(w, features.columns[rows], batch.neighbours[rows], features.groups[rows], a)
            run_integer_blocks(q, levels, link_width, features.groups[rows], a, integers)
            read_out(w, rows.stop - rows.start, a)
            store_outputs(a, batch.starts, position, outputs)


class QuantisedEvaluator(KernelEvaluator):
    """This evaluator computes Ginny with the CPU kernel, with the blocks in integers."""

    def __init__(self, architecture: Architecture, weights: Weights, levels: Levels) -> None:
        self.levels = levels
        super().__init__(architecture, weights)

    def set_weights(self, weights: Weights) -> None:
        super().set_weights(weights)
        self._integers = integer_weights(self._blocks, self.levels)

    def _fill(self, batch: Batch, features: Features, rows: OutputRows) -> None:
        link_width = self._shape.group_channels
        _evaluate(self._outer, self._integers, self.levels, link_width, batch, features, rows)
