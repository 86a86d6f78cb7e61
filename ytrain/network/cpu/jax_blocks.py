"""This module makes the CPU kernel's blocks a JAX operation, for designs that use `GinnyBlocks`.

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

_MOST_CACHED_BLOCKS = 256  # the number of blocks at which the cache of quantised weights is cleared

# This is a graph as the kernel reads it, in four arrays. The first stands in for the feature
# columns, and says only which cells are on the board's rim. The next two hold the neighbours and
# the groups, with each position's cells numbered from 0. The fourth holds the index of each
# position's first cell. The last position consists of the batch's padding.
LocalGraph = tuple[Any, Any, Any, Any]

_quantised_cache: dict[tuple[int, bytes], tuple[BlockWeights, IntegerWeights]] = {}


def kernel_blocks(
    weights: Sequence[jax.Array], state: jax.Array, graph: Graph, levels: Levels | None
) -> jax.Array:
    """Compute what `GinnyBlocks.compute` does. With `levels` the forward pass is in integers."""
    stacked = BlockWeights._make(weights)
    starts = jnp.searchsorted(graph.position, jnp.arange(len(graph.sizes)), method="compare_all")
    # A design may have changed the graph, and compiled code does not check its indices. Every index
    # is therefore clipped to the cells of its own position.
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
        link_width = link_channels(state.shape[1])
        if levels:
            _forward_in_integers(_integers(w, levels), levels, link_width, graph, state, result)
        else:
            _forward(w, link_width, graph, state, result)

    return _call(forward, state, w, state, graph)


def _blocks_backward(_: Levels | None, saved: Any, d_result: jax.Array) -> Any:
    """Backpropagate through the blocks.

    Each position's forward pass is repeated first, so that its activations are in the CPU's cache.
    """

    def backward(results: Any, w: BlockWeights, state: Any, graph: Any, d_result: Any) -> None:
        gradient, d_state = results
        for array in gradient:
            array.fill(0)
        link_width = link_channels(state.shape[1])
        _backward(*for_learning(w, False), link_width, graph, state, d_result, d_state, gradient)

    return *_call(backward, saved[:2], *saved, d_result), None


_blocks.defvjp(lambda levels, *inputs: (_blocks(levels, *inputs), inputs), _blocks_backward)


def _integers(w: BlockWeights, levels: Levels) -> IntegerWeights:
    """Return the quantised weights. They are cached, as quantising costs more than one batch."""
    key = levels.message, w.message[0, 0].tobytes()
    known = _quantised_cache.get(key)
    if known is None or not all(map(np.array_equal, known[0], w)):
        if (
            sum(len(kept.context) for kept, _ in [*_quantised_cache.values()])
            >= _MOST_CACHED_BLOCKS
        ):
            _quantised_cache.clear()
        known = _quantised_cache[key] = BlockWeights(*map(np.copy, w)), integer_weights(w, levels)
    return known[1]


@compiled_in_place
def _copy(source: np.ndarray, target: np.ndarray, rows: int) -> None:
    for row in range(rows):
        for channel in range(source.shape[1]):
            target[row, channel] = source[row, channel]


@compiled_in_place
def _begin(graph: LocalGraph, start: int, end: int, state: np.ndarray, a: Activations) -> None:
    """Load the graph and the state of the position in rows `start:end` into `a`."""
    columns, neighbours, groups, _ = graph
    width = state.shape[1]
    list_senders(neighbours[start:end], columns[start:end], groups[start:end], width, a.senders)
    _copy(state[start:end], a.state, end - start)


@compiled
def _forward(
    w: BlockWeights, link_width: int, graph: LocalGraph, state: np.ndarray, result: np.ndarray
) -> None:
    _, neighbours, groups, starts = graph
    a = allocate(starts, neighbours.shape[1], state.shape[1], 1)
    for start, end in zip(starts[:-1], starts[1:]):  # noqa: B905, RUF007
        if end > start:
            _begin(graph, start, end, state, a)
            run_blocks(w, link_width, groups[start:end], a)
            _copy(a.state, result[start:], end - start)
    _copy(state[starts[-1] :], result[starts[-1] :], len(state) - starts[-1])


@compiled
def _forward_in_integers(
    w: IntegerWeights,
    levels: Levels,
    link_width: int,
    graph: LocalGraph,
    state: np.ndarray,
    result: np.ndarray,
) -> None:
    _, neighbours, groups, starts = graph
    a = allocate(starts, neighbours.shape[1], state.shape[1], 1)
    for start, end in zip(starts[:-1], starts[1:]):  # noqa: B905, RUF007
        if end > start:
            _begin(graph, start, end, state, a)
            run_integer_blocks(
                w, levels, link_width, groups[start:end], a, integer_memory(a, levels)
            )
            _copy(a.state, result[start:], end - start)
    _copy(state[starts[-1] :], result[starts[-1] :], len(state) - starts[-1])


@compiled
def _backward(
    w: BlockWeights,
    back: BlockWeights,
    link_width: int,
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
            run_blocks(w, link_width, groups[start:end], a)
            _copy(d_result[start:], d.state, end - start)
            run_blocks_backward(back, link_width, groups[start:end], a, d, gradient)
            _copy(d.state, d_state[start:], end - start)
    _copy(d_result[starts[-1] :], d_state[starts[-1] :], len(state) - starts[-1])
