"""The CPU kernel's blocks as a JAX operation, for designs that are built from `GinnyBlocks`.

XLA calls back into Python with its own buffers, which the kernel reads and writes in place.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.buffer_callback import buffer_callback

from ytrain.compiled import compiled, compiled_in_place
from ytrain.features.sets import BASE_COLUMNS
from ytrain.network.cpu.blocks import (
    Activations,
    BlockWeights,
    allocate,
    for_learning,
    run_blocks,
    run_blocks_backward,
)
from ytrain.network.cpu.messages import list_senders
from ytrain.network.cpu.quantised import (
    IntegerWeights,
    Levels,
    integer_memory,
    integer_weights,
    run_integer_blocks,
)
from ytrain.network.ginny_shape import MESSAGE_SCALE, link_channels
from ytrain.network.graph import Graph

_MOST_REMEMBERED = 256  # blocks, whose weights are kept with their integer forms

# Columns that `is_on_rim` can read; the neighbours and the groups, with each position's cells
# numbered from 0; and the first cell of each position. The padding begins at the last of those.
LocalGraph = tuple[Any, Any, Any, Any]

_remembered: dict[tuple[int, bytes], tuple[BlockWeights, IntegerWeights]] = {}


def kernel_blocks(
    weights: Sequence[jax.Array], state: jax.Array, graph: Graph, levels: Levels | None
) -> jax.Array:
    """Compute what `GinnyBlocks.compute` does. With `levels` the forward pass is in integers."""
    stacked = BlockWeights._make(weights)
    starts = jnp.searchsorted(graph.position, jnp.arange(len(graph.sizes)), method="compare_all")
    # Compiled code checks no index, and a design may have changed the graph, so none may stray.
    first, last = graph.spread(starts), graph.spread(jnp.diff(starts, append=len(state))) - 1
    neighbours = jnp.clip(graph.neighbours - first[:, None], 0, last[:, None])
    neighbours = jnp.where(graph.linked, neighbours, -1).astype(jnp.int16)
    groups = jnp.clip(graph.groups - first, 0, last).astype(jnp.int16)
    on_rim = (graph.linked & (graph.following < 0)).any(axis=1, keepdims=True)
    columns = jnp.repeat(on_rim.astype(jnp.float32), BASE_COLUMNS, axis=1)
    scaled = stacked._replace(update=stacked.update * MESSAGE_SCALE)
    return _blocks(levels, scaled, state, (columns, neighbours, groups, starts))


def _call(function: Callable[..., None], like: Any, *arguments: Any) -> Any:
    """Have XLA call `function(results, *arguments)`, with NumPy's views of its buffers."""

    def callback(_: Any, *buffers: Any) -> None:
        function(*jax.tree.map(np.asarray, buffers))

    shapes = jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype), like)
    return buffer_callback(callback, shapes, vmap_method="sequential")(*arguments)


@partial(jax.custom_vjp, nondiff_argnums=(0,))
def _blocks(levels: Levels | None, w: BlockWeights, state: Any, graph: LocalGraph) -> jax.Array:
    def forward(result: np.ndarray, w: BlockWeights, state: np.ndarray, graph: LocalGraph) -> None:
        shared = link_channels(state.shape[1])
        if levels:
            _forward_in_integers(_integers(w, levels), levels, shared, graph, state, result)
        else:
            _forward(w, shared, graph, state, result)

    return _call(forward, state, w, state, graph)


def _blocks_backward(_: Levels | None, saved: Any, d_result: jax.Array) -> Any:
    """The forward pass is run again, so that each position's activations stay in cache."""

    def backward(results: Any, w: BlockWeights, state: Any, graph: Any, d_result: Any) -> None:
        gradient, d_state = results
        for array in gradient:
            array.fill(0)
        shared = link_channels(state.shape[1])
        _backward(*for_learning(w, False), shared, graph, state, d_result, d_state, gradient)

    return *_call(backward, saved[:2], *saved, d_result), None


_blocks.defvjp(lambda levels, *inputs: (_blocks(levels, *inputs), inputs), _blocks_backward)


def _integers(w: BlockWeights, levels: Levels) -> IntegerWeights:
    """Rounding takes longer than a batch does, so it is done again only when the weights change."""
    key = levels.message, w.message[0, 0].tobytes()
    known = _remembered.get(key)
    if known is None or not all(map(np.array_equal, known[0], w)):
        if sum(len(kept.context) for kept, _ in [*_remembered.values()]) >= _MOST_REMEMBERED:
            _remembered.clear()
        known = _remembered[key] = BlockWeights(*map(np.copy, w)), integer_weights(w, levels)
    return known[1]


@compiled_in_place
def _copy(source: np.ndarray, target: np.ndarray, rows: int) -> None:
    for row in range(rows):
        for channel in range(source.shape[1]):
            target[row, channel] = source[row, channel]


@compiled_in_place
def _begin(graph: LocalGraph, start: int, end: int, state: np.ndarray, a: Activations) -> None:
    columns, neighbours, groups, _ = graph
    width = state.shape[1]
    list_senders(neighbours[start:end], columns[start:end], groups[start:end], width, a.senders)
    _copy(state[start:end], a.state, end - start)


@compiled
def _forward(
    w: BlockWeights, shared: int, graph: LocalGraph, state: np.ndarray, result: np.ndarray
) -> None:
    _, neighbours, groups, starts = graph
    a = allocate(starts, neighbours.shape[1], state.shape[1], 1)
    for start, end in zip(starts[:-1], starts[1:]):  # noqa: B905, RUF007
        if end > start:
            _begin(graph, start, end, state, a)
            run_blocks(w, shared, groups[start:end], a)
            _copy(a.state, result[start:], end - start)
    _copy(state[starts[-1] :], result[starts[-1] :], len(state) - starts[-1])


@compiled
def _forward_in_integers(
    w: IntegerWeights,
    levels: Levels,
    shared: int,
    graph: LocalGraph,
    state: np.ndarray,
    result: np.ndarray,
) -> None:
    _, neighbours, groups, starts = graph
    a = allocate(starts, neighbours.shape[1], state.shape[1], 1)
    for start, end in zip(starts[:-1], starts[1:]):  # noqa: B905, RUF007
        if end > start:
            _begin(graph, start, end, state, a)
            run_integer_blocks(w, levels, shared, groups[start:end], a, integer_memory(a, levels))
            _copy(a.state, result[start:], end - start)
    _copy(state[starts[-1] :], result[starts[-1] :], len(state) - starts[-1])


@compiled
def _backward(
    w: BlockWeights,
    back: BlockWeights,
    shared: int,
    graph: LocalGraph,
    state: np.ndarray,
    d_result: np.ndarray,
    d_state: np.ndarray,
    gradient: BlockWeights,
) -> None:
    _, neighbours, groups, starts = graph
    a = allocate(starts, neighbours.shape[1], state.shape[1], len(w.context))
    d = allocate(starts, neighbours.shape[1], state.shape[1], 1)
    for start, end in zip(starts[:-1], starts[1:]):  # noqa: B905, RUF007
        if end > start:
            _begin(graph, start, end, state, a)
            run_blocks(w, shared, groups[start:end], a)
            _copy(d_result[start:], d.state, end - start)
            run_blocks_backward(back, shared, groups[start:end], a, d, gradient)
            _copy(d.state, d_state[start:], end - start)
    _copy(d_result[starts[-1] :], d_state[starts[-1] :], len(state) - starts[-1])
