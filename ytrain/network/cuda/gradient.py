"""This module computes the default losses and their gradient with the CUDA kernels.

A step has two stages. First, one thread block takes each position forward and backward, and writes
every layer's inputs and gradients to a buffer called the tape; see tape.cu. Then `multiply_planes`
multiplies those inputs by those gradients over the whole batch, which gives the weights' gradient.
All the buffers are JAX's arrays.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from ytrain.batch import pack
from ytrain.network.architecture import Architecture
from ytrain.network.cpu.default_losses import DEFAULT_LOSSES
from ytrain.network.cuda.checks import passes_check, require_close, trial_positions, trial_weights
from ytrain.network.cuda.gpu import Gpu, address, find_obstacle
from ytrain.network.cuda.source import (
    PLANES,
    WIDTH,
    aligned_size,
    leaf_fields,
    program_source,
    read_source,
    sizes_up_to,
    structure,
)
from ytrain.network.cuda.weights import (
    arrange,
    feature_places,
    learning_weight_fields,
    weight_fields,
)
from ytrain.network.examples import Examples
from ytrain.network.ginny_shape import CELL_OUTPUTS, MESSAGE_SCALE, Weights
from ytrain.network.jax_gradient import JaxGradient
from ytrain.network.learner_config import LearnerConfig
from ytrain.network.shapes import Load
from ytrain.rules import EMPTY

_GRADIENT_SCALE = 16  # This loss scaling keeps small gradients within float16's range.
_SPLITS = 16  # the number of thread blocks that share one product of two planes
_ARRAYS = "order first_rows starts neighbours sides stones to_move targets value"
_EXAMPLES = structure((f"positions cells rows slots {_ARRAYS}", "i4"), ("scales", "f4", 4))

_NORMAL, _HEARD, _GRADIENT, _RECEIVED, _SENT, _MEAN, _MOST, _CONTEXT = range(len(PLANES))
_ONES = -1
# The tape is divided into planes, which are matrices with 64 columns. Each weight's gradient is
# made of 64×64 squares, and each square is the product of a plane of inputs and a plane of
# gradients. These tables list that pair of planes for each square.
_POOLED = [(_MEAN, _CONTEXT), (_MOST, _CONTEXT)]
_OF_BLOCKS = {
    "message": [(_NORMAL, _RECEIVED), (_NORMAL, _SENT)],
    "message_bias": [(_ONES, _CONTEXT)],
    "context": _POOLED,
    "update": [(_HEARD, _GRADIENT)],
}
_OF_HEADS = {
    "head": [(_NORMAL, _RECEIVED)],
    "head_bias": [(_ONES, _RECEIVED)],
    "cell_out": [(_HEARD, _GRADIENT)],
    "value": _POOLED,
    "value_bias": [(_ONES, _CONTEXT)],
}
_OF_THE_REST = {
    "embed": [(_NORMAL, _GRADIENT), (_HEARD, _GRADIENT)],
    "embed_bias": [(_ONES, _GRADIENT)],
    "value_out": [(_ONES, _CONTEXT)],
}


class _Prepared(NamedTuple):
    examples: jax.Array  # the bytes of the `Examples` structure, followed by its arrays
    counts: list[int]  # the number of positions that each size of kernel handles
    rows: int  # the total number of cells, once each position is padded to its kernel's size


def gradient_obstacle(
    architecture: Architecture, config: LearnerConfig, devices: Sequence[jax.Device], load: Load
) -> str | None:
    """Return the reason why the kernels cannot compute this run's gradient, or None if they can."""
    if others := [name for name in config.losses if name not in DEFAULT_LOSSES]:
        return f"the loss {others[0]} on a GPU"
    if architecture.is_ginny and architecture.options["outputs"]:
        return "the gradient of added outputs on a GPU"
    return "on several GPUs" if devices[1:] else find_obstacle(architecture, config.precision, load)


def checked_gradient(
    architecture: Architecture, config: LearnerConfig, device: jax.Device, load: Load
) -> "CudaGradient | None":
    """Return the CUDA back end, or None if it cannot run or disagrees with JAX on the CPU."""
    made = []

    def check() -> None:
        made.append(CudaGradient(architecture, config.losses, device, load))
        reference = JaxGradient(architecture, config.losses, jax.local_devices(backend="cpu")[:1])
        weights, examples = trial_weights(architecture), _trial_examples(load)
        (found, losses), (wanted, wanted_losses) = (
            jax.device_get(gradient(gradient.place(weights), gradient.prepare([examples])))
            for gradient in (made[0], reference)
        )
        for name in DEFAULT_LOSSES:
            require_close(f"{name} loss", losses[name], wanted_losses[name], 0.02)
        # Rounding to float16 flips some ReLUs and maxima, which moves a gradient far more than a
        # loss.
        for name in weights:
            require_close(f"gradient of {name}", found[name], wanted[name], 0.25)

    return made[0] if passes_check(config.engine, "the gradient", check) else None


def _trial_examples(load: Load) -> Examples:
    batch, rng = pack(trial_positions(load)), np.random.default_rng(0)
    cells, positions = len(batch.stones), len(batch.to_move)
    shares = rng.random((2, cells), np.float32) ** 4 * (batch.stones == EMPTY)
    totals = np.add.reduceat(shares, batch.starts[:-1], axis=1)
    policy, reply = shares / np.repeat(totals, np.diff(batch.starts), axis=1)
    owner, value = rng.integers(-1, 2, cells).astype(np.float32), rng.random(positions, np.float32)
    targets = {"batch": batch, "policy": policy, "value": value, "reply": reply, "owner": owner}
    # The fields that no default loss reads are None.
    return Examples._make(map(targets.get, Examples._fields))


class CudaGradient:
    """This back end computes Ginny's gradient with the CUDA kernels, on one GPU.

    It falls back on JAX for any batch whose boards are too large for the kernels, which are
    compiled to suit `load`. Such boards can come from stored games.
    """

    shards = 1

    def __init__(
        self,
        architecture: Architecture,
        scales: Mapping[str, float],
        device: jax.Device,
        load: Load,
        gpu: Gpu | None = None,
    ) -> None:
        self._architecture, self._scales, self._device = architecture, scales, device
        self._sizes, self._slots = sizes_up_to(load.most_cells), load.most_neighbours
        self._depth = depth = architecture.ginny_shape().depth
        self._leaf = structure(*leaf_fields(self._sizes[-1], self._slots))
        self._fields = structure(*learning_weight_fields(depth))
        self._programs = (gpu or Gpu()).compile(map(self._source, self._sizes))
        layers = (range(depth), _OF_BLOCKS), ([depth], _OF_HEADS), ([depth + 1], _OF_THE_REST)
        self._products = {
            name: [(layer, *planes) for layer in numbers for planes in squares]
            for numbers, weights in layers
            for name, squares in weights.items()
        }
        self._table = self.place(np.concatenate([*self._products.values()], dtype=np.int32))
        self._spaces: dict[str, jax.Array] = {}
        # Memory is reserved generously here, because growing it later would make JAX compile.
        self._reserve(2 * load.cells, load.cells // 32)
        self._stage, self._assemble = jax.jit(self._staged), jax.jit(self._assembled)

    def place(self, arrays: Any) -> Any:
        return jax.device_put(arrays, self._device)

    def prepare(self, shards: Sequence[Examples]) -> Any:
        (examples,) = shards
        batch, cells = examples.batch, np.diff(examples.batch.starts)
        if cells.max() > self._sizes[-1] or batch.neighbours.shape[1] > self._slots:
            return self._fallback.prepare(shards)
        sizes = np.searchsorted(self._sizes, cells)
        first_rows = np.append(0, np.take(self._sizes, sizes).cumsum())
        arrays = [
            *(x.astype(np.int32) for x in (sizes.argsort(), first_rows, batch.starts)),
            *batch[1:5],
            np.concatenate([examples.policy, examples.reply, examples.owner], dtype=np.float32),
            examples.value.astype(np.float32),
        ]
        ends = np.cumsum([_EXAMPLES.itemsize, *(aligned_size(array.nbytes) for array in arrays)])
        figures = len(cells), len(batch.stones), first_rows[-1], batch.neighbours.shape[1]
        scales = [_GRADIENT_SCALE * self._scales[name] for name in DEFAULT_LOSSES]
        packed = np.empty(ends[-1], np.uint8)
        packed[: ends[0]].view(_EXAMPLES)[0] = (*figures, *ends[:-1], scales)
        for start, array in zip(ends, arrays, strict=False):
            packed[start : start + array.nbytes] = array.reshape(-1).view(np.uint8)
        counts = np.bincount(sizes, minlength=len(self._sizes)).tolist()
        return _Prepared(self.place(packed).block_until_ready(), counts, int(first_rows[-1]))

    def __call__(self, weights: Weights, prepared: Any) -> tuple[Weights, dict[str, float]]:
        if not isinstance(prepared, _Prepared):
            gradient, totals = self._fallback(weights, prepared)
            return self.place(gradient), totals
        examples, counts, rows = prepared
        first = positions = sum(counts)
        tape, leaves = self._reserve(rows, positions)
        arranged, sums, losses = jax.block_until_ready(self._stage(weights))
        arguments = [address(x) for x in (examples, leaves, arranged, tape, losses)]
        for program, count in zip(self._programs[::-1], counts[::-1], strict=True):
            first -= count
            for name in ("features", "gradients") if count else ():
                program.launch(name, count, [*arguments, first])
        for program in self._programs:
            program.wait()
        arguments = [address(x) for x in (examples, tape, self._table, sums)]
        program.launch("multiply_planes", len(sums) * _SPLITS, arguments)
        program.wait()
        return self._assemble(sums), dict(
            zip(DEFAULT_LOSSES, np.asarray(losses).tolist(), strict=True)
        )

    @cached_property
    def _fallback(self) -> JaxGradient:
        return JaxGradient(self._architecture, self._scales, [self._device])

    def _source(self, size: int) -> str:
        constants = {"ROWS": 2, "RESIDENT": max(1, 256 // size), "SPLITS": _SPLITS}
        structures = {
            "Leaf": self._leaf,
            "Examples": _EXAMPLES,
            "Weights": structure(*weight_fields(self._depth)),
            "LearningWeights : Weights": self._fields,
        }
        own = read_source(__package__, "tape.cu", "backward.cu", "learning.cu")
        constants |= {"SLOTS": self._slots, "DEPTH": self._depth}
        return program_source(size, constants, structures, own)

    def _reserve(self, rows: int, positions: int) -> tuple[jax.Array, jax.Array]:
        """Return device memory for the tape, and for a `Leaf` structure for each position."""
        tape_rows = (self._depth + 2) * (_MEAN * rows + (len(PLANES) - _MEAN) * positions)
        tape = self._space("tape", 2 * WIDTH * tape_rows)
        return tape, self._space("leaves", positions * self._leaf.itemsize)

    def _space(self, name: str, size: int) -> jax.Array:
        """Return the named buffer, enlarged if need be to at least `size` bytes.

        It is allocated through JAX, which has reserved most of the GPU's memory.
        """
        if name not in self._spaces or self._spaces[name].nbytes < size:
            shape = (size * 5 // 4 >> 12) + 1, 1 << 10
            self._spaces[name] = jnp.zeros(shape, np.uint32, device=self._device)
        return self._spaces[name].block_until_ready()

    def _staged(self, weights: Weights) -> tuple[jax.Array, jax.Array, jax.Array]:
        """Return the weights in the kernels' layout, and zeroed sums for products and losses."""
        arranged = arrange(self._architecture, weights, back=True)
        fields = [
            arranged[k].astype(self._fields[k].base).ravel() for k in self._fields.names or ()
        ]
        packed = jnp.concatenate([field.view(np.uint16) for field in fields])
        return packed, jnp.zeros((len(self._table), WIDTH, WIDTH)), jnp.zeros(len(DEFAULT_LOSSES))

    def _assembled(self, sums: jax.Array) -> dict[str, jax.Array]:
        """Turn the products of the planes into a gradient with the shapes of the weights."""
        ends = np.cumsum([len(products) for products in self._products.values()])
        found = dict(zip(self._products, jnp.split(sums / _GRADIENT_SCALE, ends[:-1]), strict=True))
        found["message"] = found["message"].reshape(-1, 2, WIDTH, WIDTH).swapaxes(1, 2)
        found["update"] *= MESSAGE_SCALE
        found["cell_out"] = found["cell_out"][..., : len(CELL_OUTPUTS)]
        found["embed"] = found["embed"].reshape(-1, WIDTH)[feature_places(self._architecture)]
        for name, products in self._products.items():
            if products[0][1] == _ONES:
                found[name] = found[name][:, 0]
        shapes = self._architecture.ginny_shape().shapes
        return {name: found[name].reshape(shape) for name, shape in shapes.items()}
