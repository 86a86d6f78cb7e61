"""The forward pass with its blocks in integers, which x86 multiplies faster than floats: int16
twice as fast, and int8 up to four times. The state, the context and the outputs stay in float32.

Nothing is calibrated. The first product's inputs are normalised, so their range is known. Messages
have long tails, and clipping those is what spoils a value, so each position's are scaled to their
own largest. Without VNNI, int8 adds up in int16, and the scales then rule out an overflow.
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

_MOST_TERM = 4000  # of a message, which leaves room in an int16 for their sum

# The inputs of a product, the halves of the messages, their sums, and those sums again as one row.
IntegerMemory = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


class Levels(NamedTuple):
    """How real numbers become the integers that are multiplied."""

    zero: np.integer  # of the inputs, in their type
    unit: float  # what a normalised input of 1 adds to that. Beyond the type's range they saturate
    message: int  # the largest
    weight: np.integer  # the largest in each column, in their type
    short: bool = False  # each result is the total of two int16 sums, which must not overflow


INT8 = Levels(np.uint8(128), 26.0, 255, np.int8(127), SHORT_SUMS)
INT16 = Levels(np.int16(0), 1000.0, 2047, np.int16(2047))


class IntegerWeights(NamedTuple):
    """Each is indexed by block. The first product's results are in the units of its messages."""

    message: np.ndarray
    message_scales: np.ndarray  # with a row that takes the inputs' zero out of the sums
    message_bias: np.ndarray
    context: np.ndarray
    update: np.ndarray
    update_scales: np.ndarray


def _rounded(matrices: np.ndarray, levels: Levels, length: float) -> tuple[np.ndarray, np.ndarray]:
    """Integers and each column's scale, for rows of inputs that are no longer than `length`."""
    scales = np.maximum(np.abs(matrices).max(axis=1), 1e-20) / float(levels.weight)
    if levels.short:  # each pair of products must fit, and each sum, which Cauchy-Schwarz bounds
        pairs = np.abs(matrices[:, ::2] + matrices[:, 1::2]).max(axis=1) / 127
        rounding = (matrices.shape[1] / 2) ** 0.5  # the most that it adds to the inputs' length
        room = (2**15 - 1) / (length + rounding) - rounding / 2
        sums = _by_sum(matrices**2, 2).max(axis=-1) ** 0.5 / room
        scales = np.max([scales, pairs, sums], axis=0)
    return np.rint(matrices / scales[:, None]).astype(levels.weight.dtype), scales


def _by_sum(matrices: np.ndarray, sums: int) -> np.ndarray:
    """`[block, column, sum]`: the totals of a column's terms, which go in pairs to each sum."""
    blocks, _, columns = matrices.shape
    return matrices.reshape(blocks, -1, sums, 2, columns).sum(axis=(1, 3)).swapaxes(1, 2)


def _offsets(message: np.ndarray, levels: Levels) -> np.ndarray:
    """The bits that each column's sums start from."""
    sums, kind = (2, np.int16) if levels.short else (1, np.int32)
    totals = -int(levels.zero) * _by_sum(message.astype(np.int64), sums)
    return totals.astype(kind, order="C").view(np.int32)[..., 0]


def integer_weights(weights: BlockWeights, levels: Levels) -> IntegerWeights:
    width = weights.message.shape[1]
    longest = np.maximum(np.linalg.norm(weights.message, axis=1).max(axis=1), 1e-3)
    steps = (longest * width**0.5 / _MOST_TERM)[:, None, None]  # by Cauchy-Schwarz
    length = levels.unit * width**0.5  # of a normalised row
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
    """Normalise, pool and round it, in one pass."""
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
    """For short sums, the length of the longest row."""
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
    """Returns what 1 now stands for. The casts let the compiler keep to 16-bit lanes."""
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
    shared: int,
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
        pass_messages(halves, a.senders, groups, shared, messages)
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
    shared: int,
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
            run_integer_blocks(q, levels, shared, features.groups[rows], a, integers)
            read_out(w, rows.stop - rows.start, a)
            store_outputs(a, batch.starts, position, outputs)


class QuantisedEvaluator(KernelEvaluator):
    def __init__(self, architecture: Architecture, weights: Weights, levels: Levels) -> None:
        self.levels = levels
        super().__init__(architecture, weights)

    def set_weights(self, weights: Weights) -> None:
        super().set_weights(weights)
        self._integers = integer_weights(self._blocks, self.levels)

    def _fill(self, batch: Batch, features: Features, rows: OutputRows) -> None:
        shared = self._shape.group_channels
        _evaluate(self._outer, self._integers, self.levels, shared, batch, features, rows)
