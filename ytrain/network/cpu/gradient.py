"""This module computes Ginny's gradient on a CPU, for any losses.

A first forward pass gives a batch's outputs, which JAX turns into losses and the outputs'
gradients. Each position then has a second forward pass, followed at once by its backward pass while
its activations are still in the CPU's cache. That is faster than keeping the first pass's
activations, which fall out of the cache. A run with only the default losses skips the first pass;
see default_losses.py. Variables are named as in blocks.py.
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
    OutputRows,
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
from ytrain.network.objective import Chunk, Objective, Targets, make_chunk
from ytrain.network.shapes import ANY_LOAD, Load, Shapes

# A smaller gradient counts as 0, which keeps slow denormal numbers out of the backward pass.
_LEAST_GRADIENT = 1e-13

_Shard = tuple[Examples, Targets | None]


class KernelGradient:
    """This back end computes the gradient with the CPU kernel, on one thread for each shard.

    A shard is one part of a batch, and `scales` are the loss weights. With `int16`, the blocks'
    matrix products round their operands.
    """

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
        self._objective = Objective(architecture, shape.output_names, scales)
        self._differentiate = jax.jit(partial(_differentiate, self._objective))
        self._shapes = Shapes.for_kernel(load or ANY_LOAD)
        self._has_compiled_losses = {*self._objective.names} == {
            *DEFAULT_LOSSES
        } and not shape.outputs
        self._names = DEFAULT_LOSSES if self._has_compiled_losses else self._objective.names
        self._scales = np.array([scales[name] for name in self._names], float)

    def place(self, arrays: Any) -> Any:
        return arrays

    def prepare(self, shards: Sequence[Examples]) -> list[_Shard]:
        """Compute the losses' targets. Each shard's own thread computes its features later."""
        if self._has_compiled_losses:
            return [(examples, None) for examples in shards]
        return [(examples, self._objective.targets(examples)) for examples in shards]

    def __call__(self, weights: Weights, prepared: Any) -> tuple[Weights, dict[str, float]]:
        w, blocks = to_kernel(self._shape, {k: np.asarray(array) for k, array in weights.items()})
        of_shard = partial(self._shard_gradient, w, blocks)
        parts = (self._threads.map if len(prepared) > 1 else map)(of_shard, prepared)
        outer, inner, losses = reduce(partial(jax.tree.map, operator.add), parts)
        totals = dict(zip(self._names, losses.tolist(), strict=True))
        return from_kernel(self._shape, outer, inner), totals

    def _shard_gradient(
        self, w: OuterWeights, blocks: BlockWeights, shard: _Shard
    ) -> tuple[OuterWeights, BlockWeights, np.ndarray]:
        """Return one shard's gradient for `w`, its gradient for `blocks`, and its losses."""
        (examples, targets), link_width = shard, self._shape.group_channels
        gradient = jax.tree.map(lambda array: aligned(np.zeros_like(array)), (w, blocks))
        blocks, blocks_back = for_learning(blocks, self._int16)
        back = w._replace(head=aligned(w.head.T), cell_out=aligned(w.cell_out.T))
        features = compute_features(examples.batch, self._objective.architecture.features)
        rows, losses = OutputRows.zeros(self._shape, 0, 0), np.zeros(len(self._names))
        if targets:
            rows = OutputRows.zeros(self._shape, len(examples.policy), len(examples.value))
            forward(w, blocks, link_width, examples.batch, features, rows)
            losses += self._differentiate_in_jax(examples.batch, features, targets, rows)
        weights = (w, blocks), (back, blocks_back)
        _accumulate(*weights, link_width, examples, features, rows, self._scales, gradient, losses)
        return gradient[0], gradient[1], losses

    def _differentiate_in_jax(
        self, batch: Batch, features: Features, targets: Targets, rows: OutputRows
    ) -> np.ndarray:
        """Return the losses, and replace the outputs in `rows` by their gradients."""
        losses = np.zeros(len(self._names))
        with jax.default_device(jax.local_devices(backend="cpu")[0]):
            for positions, shape in self._shapes.fitting(batch).split(batch):
                chunk, cells = make_chunk(batch, features, targets, positions, shape)
                outputs = OutputRows.zeros(self._shape, shape.cells, shape.positions)
                for whole, part, places in zip(rows, outputs, (cells, positions), strict=True):
                    part[:, : len(places)] = whole[:, places]
                gradients, own = self._differentiate(outputs, chunk)
                for whole, part, places in zip(rows, gradients, (cells, positions), strict=True):
                    whole[:, places] = np.asarray(part)[:, : len(places)]
                losses += np.asarray(own)
        return losses


def _differentiate(objective: Objective, outputs: OutputRows, chunk: Chunk) -> Any:
    """Return the outputs' gradients, and each loss."""

    def loss(outputs: OutputRows) -> tuple[jax.Array, jax.Array]:
        named: Any = outputs.named(objective.architecture.ginny_shape())
        return objective(named, objective.graph(chunk), chunk)

    gradients, losses = jax.grad(loss, has_aux=True)(outputs)
    return [jnp.where(jnp.abs(x) < _LEAST_GRADIENT, 0, x) for x in gradients], losses


@compiled
def _accumulate(
    forward_weights: tuple[OuterWeights, BlockWeights],
    backward_weights: tuple[OuterWeights, BlockWeights],
    link_width: int,
    examples: Examples,
    features: Features,
    d_outputs: OutputRows,
    scales: np.ndarray,
    gradient: tuple[OuterWeights, BlockWeights],
    losses: np.ndarray,
) -> None:
    """Run each position forward and backward, and add its gradient to `gradient`.

    `d_outputs` holds the outputs' gradients. If it is empty, the compiled default losses compute
    those gradients instead, and the losses' values are added to `losses`.
    """
    (w, blocks), (back, blocks_back), (g, blocks_g) = forward_weights, backward_weights, gradient
    batch, width = examples.batch, len(w.head)
    a = allocate(batch.starts, batch.neighbours.shape[1], width, len(blocks.context) + 1)
    d = allocate(batch.starts, batch.neighbours.shape[1], width, 1)
    for position in range(len(batch.to_move)):
        rows = slice(batch.starts[position], batch.starts[position + 1])
        columns, groups = features.columns[rows], features.groups[rows]
        embed(w, columns, batch.neighbours[rows], groups, a)
        run_blocks(blocks, link_width, groups, a)
        read_out(w, len(groups), a)
        # The outputs are overwritten with their gradients. The unused lanes hold zeros.
        if d_outputs.positions.size:
            _load_gradients(d_outputs, rows.start, len(groups), position, a)
        else:
            cells, whole = a.cell_outputs, a.position_outputs
            differentiate_default_losses(examples, position, scales, cells, whole, losses)
        _read_out_backward(back, len(groups), a, d, g)
        run_blocks_backward(blocks_back, link_width, groups, a, d, blocks_g)
        add_rows(d.state, g.embed_bias, len(groups))
        add_transposed_product(columns, d.state, g.embed, len(groups))


@compiled_in_place
def _load_gradients(
    d_outputs: OutputRows, start: int, cells: int, position: int, a: Activations
) -> None:
    for lane in range(len(d_outputs.cells)):
        for cell in range(cells):
            a.cell_outputs[cell, lane] = d_outputs.cells[lane, start + cell]
    for lane in range(len(d_outputs.positions)):
        a.position_outputs[lane] = d_outputs.positions[lane, position]


@compiled_in_place
def _read_out_backward(
    back: OuterWeights, cells: int, a: Activations, d: Activations, g: OuterWeights
) -> None:
    """Set `d.state` from the outputs' gradients. `back` has `head` and `cell_out` transposed."""
    d_cells, d_position = a.cell_outputs, a.position_outputs
    width, last = len(back.head), len(a.normal) - 1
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
