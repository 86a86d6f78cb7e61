"""Ginny in Flax: the network's definition, which the kernels and the export are tested against.

Its three parts are public, so that other designs can be built from them.
"""

from collections.abc import Iterable, Mapping
from functools import partial

import flax.linen as nn
import jax
import jax.numpy as jnp
from flax.core import FrozenDict
from jaxtyping import Array, Float

from ytrain.errors import YtrainError
from ytrain.network.ginny_shape import (
    BLOCKS,
    CELL_OUTPUTS,
    EMBEDDING,
    MESSAGE_SCALE,
    NORM_EPSILON,
    GinnyShape,
    OutputKind,
    link_channels,
    output_weight,
)
from ytrain.network.graph import Graph

State = Float[Array, "cell width"]  # in float32, whatever type the products are computed in


class GinnyEmbedding(nn.Module):
    """Maps each cell's features to its first state, of `width` channels (a multiple of 16)."""

    width: int

    @nn.compact
    def __call__(self, graph: Graph) -> State:
        w = _parameters(self, GinnyShape(self.width, 1, graph.features.shape[1]), EMBEDDING)
        return graph.features @ w["embed"] + w["embed_bias"].astype(jnp.float32)


class GinnyBlocks(nn.Module):
    """Applies `depth` residual blocks, which pass messages over links, triangles and groups.

    Each block also tells every cell the mean and the maximum over its whole board.
    """

    depth: int = 1

    @nn.compact
    def __call__(self, state: State, graph: Graph) -> State:
        if state.shape[:-1] != graph.groups.shape:
            raise YtrainError(f"GinnyBlocks needs a row for each cell, not the shape {state.shape}")
        w = _parameters(self, GinnyShape(state.shape[1], self.depth, 0), BLOCKS)
        return self.compute([w[name] for name in BLOCKS], state.astype(jnp.float32), graph)

    def compute(self, weights: list[Array], state: State, graph: Graph) -> State:
        """Apply the stacked weights. On a CPU, ytrain puts its kernel in this method's place."""
        return jax.lax.scan(lambda state, own: (block(own, state, graph), None), state, weights)[0]


class GinnyHeads(nn.Module):
    """Reads `policy`, `value`, `reply` and `owner` from the last state, and any added `outputs`.

    `outputs` maps each added name to "cell" or "position", as `network.outputs` does.
    """

    outputs: Mapping[str, OutputKind] = FrozenDict()

    @nn.compact
    def __call__(self, state: State, graph: Graph) -> dict[str, Array]:
        shape = GinnyShape(state.shape[1], 1, 0, self.outputs)
        w = _parameters(self, shape, (n for n in shape.shapes if n not in (*EMBEDDING, *BLOCKS)))
        head = nn.relu(_normalise(state) @ w["head"] + w["head_bias"])
        hidden = nn.relu(_pool(head, graph) @ w["value"] + w["value_bias"])
        cells = head @ w["cell_out"]
        outputs = {name: cells[:, column] for column, name in enumerate(CELL_OUTPUTS)}
        outputs["value"] = hidden @ w["value_out"]
        for name, kind in self.outputs.items():
            outputs[name] = (head if kind == "cell" else hidden) @ w[output_weight(name)]
        return outputs


class GinnyNetwork(nn.Module):
    """The three parts in a row. They share one scope, so their weights' names have no prefix."""

    width: int
    depth: int
    outputs: Mapping[str, OutputKind] = FrozenDict()

    @nn.compact
    def __call__(self, graph: Graph) -> dict[str, Array]:
        parts = GinnyEmbedding(self.width), GinnyBlocks(self.depth), GinnyHeads(self.outputs)
        for part in parts:
            nn.share_scope(self, part)
        embedding, blocks, heads = parts
        return heads(blocks(embedding(graph), graph), graph)


def block(weights: Iterable[Array], state: State, graph: Graph) -> State:
    """Apply one block, whose weights come in the order of `BLOCKS`."""
    message, bias, context, update = weights
    normal = _normalise(state).astype(message.dtype)
    context = _pool(normal, graph) @ context + bias.astype(jnp.float32)
    for part, (received, sent) in zip(_parts(state), _halves(normal, message), strict=True):
        received += graph.spread(context[:, part]).astype(received.dtype)
        if part.start:
            heard = graph.triangle_messages(received, sent)
        else:
            heard = graph.link_messages(received, graph.group_max(sent))
        # Joining the two kinds of message first would cost XLA its vector instructions.
        state += _dense(heard, update[part] * MESSAGE_SCALE)
    return state


def _parts(state: State) -> list[slice]:
    """Return the channels of the messages along links, and of any across triangles."""
    width, links = state.shape[1], link_channels(state.shape[1])
    return [slice(0, links), slice(links, width)] if links < width else [slice(0, width)]


def _split(columns: Array, normal: State) -> list[list[Array]]:
    return [[half[:, part] for half in jnp.hsplit(columns, 2)] for part in _parts(normal)]


@jax.custom_vjp
def _halves(normal: State, message: Array) -> list[list[Array]]:
    """Return, for each kind of message, the terms that a cell receives with and that it sends."""
    return _split(normal @ message, normal)


def _halves_separately(normal: State, message: Array) -> list[list[Array]]:
    """One wide product is the faster alone, but XLA differentiates four narrow ones faster."""
    return jax.tree.map(lambda matrix: _dense(normal, matrix), _split(message, normal))


_halves.defvjp(partial(jax.vjp, _halves_separately), lambda pull_back, d: pull_back(d))


def _parameters(module: nn.Module, shape: GinnyShape, names: Iterable[str]) -> dict[str, Array]:
    normal = nn.initializers.normal
    return {n: module.param(n, normal(shape.initial_scale(n)), shape.shapes[n]) for n in names}


def _normalise(state: State) -> State:
    return state * jax.lax.rsqrt(jnp.mean(state**2, axis=1, keepdims=True) + NORM_EPSILON)


def _pool(state: State, graph: Graph) -> Float[Array, "position 2*width"]:
    """Return the mean, and the maximum, which one cell can move however large the board is."""
    return jnp.hstack([graph.pool_mean(state), graph.pool_max(state)])


@jax.custom_vjp
def _dense(x: Array, matrix: Array) -> Array:
    return x @ matrix


def _dense_backward(saved: tuple[Array, Array], gradient: Array) -> tuple[Array, Array]:
    """XLA's fast products on a CPU take no transposed operand, so the transposes are made first."""
    x, matrix = jax.lax.optimization_barrier((saved[0].T, saved[1].T))
    return gradient @ matrix, x @ gradient


_dense.defvjp(lambda *inputs: (_dense(*inputs), inputs), _dense_backward)
