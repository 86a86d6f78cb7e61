"""The gradient of any losses on a CPU.

A first forward pass gives a batch's outputs, which JAX turns into losses and their gradients. Each
position then goes forward again and back, while its activations are in cache. That is faster than
keeping the first pass's activations, which fall out of the cache. `d_x` is the loss's gradient with
respect to `x`.
"""

import operator
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial, reduce
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ytrain.batch import Batch
from ytrain.compiled import compiled, compiled_in_place
from ytrain.features.compute import Features, compute_features
from ytrain.network.architecture import Architecture
from ytrain.network.cpu.blocks import (
    Activations,
    BlockWeights,
    allocate,
    for_learning,
    run_blocks,
    run_blocks_backward,
)
from ytrain.network.cpu.default_losses import DEFAULT_LOSSES, differentiate_default_losses
from ytrain.network.cpu.kernel import (
    OuterWeights,
    OutputLanes,
    embed,
    forward,
    from_kernel,
    read_out,
    to_kernel,
)
from ytrain.network.cpu.layers import add_rows, normalise_backward, pool_backward, rectify_backward
from ytrain.network.cpu.memory import aligned
from ytrain.network.cpu.products import add_transposed_product, dense, dense_vector_backward
from ytrain.network.examples import Examples
from ytrain.network.ginny_shape import Weights
from ytrain.network.objective import Chunk, Objective, Targets, make_chunk, padded
from ytrain.network.shapes import ANY_LOAD, Load, Shapes
from ytrain.simd import LANES

# A smaller gradient counts as 0, which keeps slow denormal numbers out of the backward pass.
_LEAST_GRADIENT = 1e-13

_Shard = tuple[Examples, Targets | None]


class KernelGradient:
    """Each shard gets a thread. With `int16`, the blocks' products round their operands."""

    def __init__(
        self,
        architecture: Architecture,
        scales: Mapping[str, float],
        shards: int,
        int16: bool = False,
        load: Load | None = None,
    ) -> None:
        self.shards, self._threads, self._int16 = shards, ThreadPoolExecutor(shards), int16
        self._shape = shape = architecture.ginny_shape()
        outputs = (*shape.cell_outputs, *shape.position_outputs)
        self._objective = Objective.of(architecture, outputs, scales)
        self._shapes = Shapes.for_kernel(load or ANY_LOAD)
        self._has_twins = {*self._objective.names} == {*DEFAULT_LOSSES} and not shape.outputs
        self._names = DEFAULT_LOSSES if self._has_twins else self._objective.names
        self._scales = np.array([scales[name] for name in self._names], float)

    def place(self, arrays: Any) -> Any:
        return arrays

    def prepare(self, shards: Sequence[Examples]) -> list[_Shard]:
        """Only the targets are made here. The features are best made in each shard's thread."""
        if self._has_twins:
            return [(examples, None) for examples in shards]
        return [(examples, self._objective.targets(examples)) for examples in shards]

    def __call__(self, weights: Weights, prepared: Any) -> tuple[Weights, dict[str, float]]:
        w, blocks = to_kernel(self._shape, {k: np.asarray(array) for k, array in weights.items()})
        of_shard = partial(self._of_shard, w, blocks)
        parts = (self._threads.map if len(prepared) > 1 else map)(of_shard, prepared)
        outer, inner, losses = reduce(partial(jax.tree.map, operator.add), parts)
        totals = dict(zip(self._names, losses.tolist(), strict=True))
        return from_kernel(self._shape, outer, inner), totals

    def _of_shard(
        self, w: OuterWeights, blocks: BlockWeights, shard: _Shard
    ) -> tuple[OuterWeights, BlockWeights, np.ndarray]:
        (examples, targets), shared = shard, self._shape.group_channels
        gradient = jax.tree.map(lambda array: aligned(np.zeros_like(array)), (w, blocks))
        blocks, blocks_back = for_learning(blocks, self._int16)
        back = w._replace(head=aligned(w.head.T), cell_out=aligned(w.cell_out.T))
        features = compute_features(examples.batch, self._objective.architecture.features)
        lanes, losses = OutputLanes.zeros(0, 0), np.zeros(len(self._names))
        if targets:
            lanes = OutputLanes.zeros(len(examples.policy), len(examples.value))
            forward(w, blocks, shared, examples.batch, features, lanes)
            losses += self._differentiate_in_jax(examples.batch, features, targets, lanes)
        weights = (w, blocks), (back, blocks_back)
        _accumulate(*weights, shared, examples, features, lanes, self._scales, gradient, losses)
        return gradient[0], gradient[1], losses

    def _differentiate_in_jax(
        self, batch: Batch, features: Features, targets: Targets, lanes: OutputLanes
    ) -> np.ndarray:
        """Return the losses, and replace the outputs in `lanes` by their gradients."""
        losses = np.zeros(len(self._names))
        with jax.default_device(jax.local_devices(backend="cpu")[0]):
            for positions, shape in self._shapes.fitting(batch).split(batch):
                chunk, cells = make_chunk(batch, features, targets, positions, shape)
                outputs = OutputLanes(
                    padded(lanes.cells, cells, shape.cells),
                    padded(lanes.positions, positions, shape.positions),
                )
                d_cells, d_positions, own = _differentiate(self._objective, outputs, chunk)
                lanes.cells[cells] = np.asarray(d_cells)[: len(cells)]
                lanes.positions[positions] = np.asarray(d_positions)[: len(positions)]
                losses += np.asarray(own)
        return losses


@partial(jax.jit, static_argnums=0)
def _differentiate(objective: Objective, outputs: OutputLanes, chunk: Chunk) -> Sequence[jax.Array]:
    """Return the gradients of the cells' and the positions' outputs, and each loss."""
    shape, graph = objective.architecture.ginny_shape(), objective.graph(chunk)
    gradients, losses = jax.grad(objective, has_aux=True)(outputs.named(shape), graph, chunk)

    def lanes(like: np.ndarray, names: Sequence[str]) -> jax.Array:
        used = jnp.stack([gradients[name] for name in names], axis=1)
        used = jnp.where(jnp.abs(used) < _LEAST_GRADIENT, 0, used)
        return jnp.pad(used, [(0, 0), (0, like.shape[1] - len(names))])

    return *map(lanes, outputs, (shape.cell_outputs, shape.position_outputs)), losses


@compiled
def _accumulate(
    forward_weights: tuple[OuterWeights, BlockWeights],
    backward_weights: tuple[OuterWeights, BlockWeights],
    shared: int,
    examples: Examples,
    features: Features,
    d_outputs: OutputLanes,
    scales: np.ndarray,
    gradient: tuple[OuterWeights, BlockWeights],
    losses: np.ndarray,
) -> None:
    """Add to `gradient`. If `d_outputs` is empty, the default losses' twins stand in for it."""
    (w, blocks), (back, blocks_back), (g, blocks_g) = forward_weights, backward_weights, gradient
    batch, width = examples.batch, len(w.head)
    a = allocate(batch.starts, batch.neighbours.shape[1], width, len(blocks.context) + 1)
    d = allocate(batch.starts, batch.neighbours.shape[1], width, 1)
    all_cells, whole = np.empty((len(a.state), LANES), np.float32), np.empty(LANES, np.float32)
    for position in range(len(batch.to_move)):
        rows = slice(batch.starts[position], batch.starts[position + 1])
        columns, groups = features.columns[rows], features.groups[rows]
        cells = all_cells[: len(groups)]
        embed(w, columns, batch.neighbours[rows], groups, a)
        run_blocks(blocks, shared, groups, a)
        read_out(w, a, cells, whole)
        if len(d_outputs.positions):
            _read_out_backward(back, d_outputs.cells[rows], d_outputs.positions[position], a, d, g)
        else:
            differentiate_default_losses(examples, position, scales, cells, whole, losses)
            _read_out_backward(back, cells, whole, a, d, g)
        run_blocks_backward(blocks_back, shared, groups, a, d, blocks_g)
        add_rows(d.state, g.embed_bias, len(groups))
        add_transposed_product(columns, d.state, g.embed, len(groups))


@compiled_in_place
def _read_out_backward(
    back: OuterWeights,
    d_cells: np.ndarray,
    d_position: np.ndarray,
    a: Activations,
    d: Activations,
    g: OuterWeights,
) -> None:
    """Set `d.state` from the outputs' gradients. `back` has `head` and `cell_out` transposed."""
    cells, width, last = len(d_cells), len(back.head), len(a.normal) - 1
    dense_vector_backward(a.hidden, back.value_out, d_position, d.hidden, g.value_out)
    rectify_backward(a.hidden, d.hidden, width)
    for channel in range(width):
        g.value_bias[channel] += d.hidden[channel]
    dense_vector_backward(a.pooled[last], back.value, d.hidden, d.pooled[0], g.value)
    add_transposed_product(a.head, d_cells, g.cell_out, cells)
    dense(d_cells, back.cell_out, a.zeros, d.head, cells)
    pool_backward(a.head, a.pooled[last], d.pooled[0], d.head, cells)
    rectify_backward(a.head, d.head, cells * width)
    add_rows(d.head, g.head_bias, cells)
    add_transposed_product(a.normal[last], d.head, g.head, cells)
    dense(d.head, back.head, a.zeros, d.normal[0], cells)
    for cell in range(cells):
        for channel in range(width):
            d.state[cell, channel] = 0
    normalise_backward(a.normal[last], a.scales[last], d.normal[0], d.state, cells)
