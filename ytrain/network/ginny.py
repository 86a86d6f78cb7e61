"""This module defines Ginny, the built-in graph neural network, in Flax.

The hand-written CPU and CUDA kernels, and the ONNX export, are tested against this definition.
Ginny's three parts are public, so that other designs can be built from them.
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

# Each cell's state is in float32, whatever type the matrix products are computed in.
State = Float[Array, "cell width"]


class GinnyEmbedding(nn.Module):
    """This Flax module, Ginny's first part, maps each cell's features linearly to its first state.

    Attributes:
        width: The number of channels in a cell's state, which is a multiple of 16 up to 1024.

    Example:
        >>> import flax.linen as nn
        >>> class WithoutBlocks(nn.Module):
        ...     @nn.compact
        ...     def __call__(self, graph):
        ...         state = ytrain.GinnyEmbedding(width=16)(graph)
        ...         return ytrain.GinnyHeads()(state, graph)
    """

    width: int

    @nn.compact
    def __call__(self, graph: Graph) -> State:
        """Compute each cell's first state.

        Args:
            graph: The batch of positions.

        Returns:
            The state, as a float32 array `[cell, width]`.

        Raises:
            YtrainError: If the width is not allowed.
        """
        w = _parameters(self, GinnyShape(self.width, 1, graph.features.shape[1]), EMBEDDING)
        return graph.features @ w["embed"] + w["embed_bias"].astype(jnp.float32)


class GinnyBlocks(nn.Module):
    """This Flax module, Ginny's middle part, applies residual blocks of message passing.

    In each block, a cell gets a message from each neighbour, and from each pair of neighbours that
    touch each other. A neighbouring stone's own message comes from its whole group. The block also
    tells every cell the mean and the maximum of the normalised state over the cell's whole board.

    Attributes:
        depth: The number of blocks, from 1 to 128.

    Example:
        >>> import flax.linen as nn
        >>> class WithDenseLayer(nn.Module):
        ...     @nn.compact
        ...     def __call__(self, graph):
        ...         state = ytrain.GinnyEmbedding(width=16)(graph)
        ...         state = ytrain.GinnyBlocks(depth=2)(state, graph)
        ...         state += nn.Dense(16)(nn.relu(state))
        ...         return ytrain.GinnyHeads()(state, graph)
    """

    depth: int = 1

    @nn.compact
    def __call__(self, state: State, graph: Graph) -> State:
        """Take the state through every block.

        Args:
            state: An array `[cell, width]`, whose width is a multiple of 16 up to 1024.
            graph: The batch of positions.

        Returns:
            The new state, in float32 and of the same shape.

        Raises:
            YtrainError: If the state lacks a row for each cell, or the width or the depth is
                not allowed.
        """
        if state.shape[:-1] != graph.groups.shape:
            raise YtrainError(f"GinnyBlocks needs a row for each cell, not the shape {state.shape}")
        w = _parameters(self, GinnyShape(state.shape[1], self.depth, 0), BLOCKS)
        return self.compute([w[name] for name in BLOCKS], state.astype(jnp.float32), graph)

    def compute(self, weights: list[Array], state: State, graph: Graph) -> State:
        """Apply the blocks' stacked weights. On a CPU, ytrain's kernel replaces this method."""
        return jax.lax.scan(lambda state, own: (block(own, state, graph), None), state, weights)[0]


class GinnyHeads(nn.Module):
    """This Flax module, Ginny's last part, computes the network's outputs from the final state.

    Attributes:
        outputs: Up to twelve outputs to add to the built-in ones. As in `network.outputs`, each
            name maps to "cell" or "position". The output has one number for each cell or for each
            position, respectively.

    Example:
        >>> import flax.linen as nn
        >>> class WithMoveValues(nn.Module):
        ...     @nn.compact
        ...     def __call__(self, graph):
        ...         state = ytrain.GinnyEmbedding(width=16)(graph)
        ...         state = ytrain.GinnyBlocks()(state, graph)
        ...         return ytrain.GinnyHeads(outputs={"q": "cell"})(state, graph)
    """

    outputs: Mapping[str, OutputKind] = FrozenDict()

    @nn.compact
    def __call__(self, state: State, graph: Graph) -> dict[str, Array]:
        """Compute the outputs.

        Args:
            state: An array `[cell, width]`, whose width is a multiple of 16 up to 1024.
            graph: The batch of positions.

        Returns:
            A dict of the built-in outputs and any added ones. For each cell, `policy` is the
            mover's logit, `reply` is the logit of the opponent's next move, and `owner` predicts
            the final stone. For each position, `value` is the mover's log-odds of winning.

        Raises:
            YtrainError: If the width or an added output is not allowed.
        """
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
    """This module applies Ginny's three parts in order.

    The parts share this module's Flax scope, so the weights' names have no prefix for their part.
    """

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
    """Apply one residual block, whose weights come in the order of `BLOCKS`.

    A linear map of the normalised state gives each cell two vectors. `sent` is the cell's term in
    the messages to its neighbours. `received` is its term in the messages to itself, and includes a
    context that is pooled over the whole board. A message is the ReLU of the sum of its terms. Each
    cell adds up its messages, and a linear map of that sum is added to its state.
    """
    message, bias, context, update = weights
    normal = _normalise(state).astype(message.dtype)
    context = _pool(normal, graph) @ context + bias.astype(jnp.float32)
    for part, (received, sent) in zip(_parts(state), _halves(normal, message), strict=True):
        received += graph.spread(context[:, part]).astype(received.dtype)
        if part.start:
            heard = graph.triangle_messages(received, sent)
        else:
            heard = graph.link_messages(received, graph.group_max(sent))
        # Each kind of message has its own product with `update`, since XLA would not vectorise the
        # code if the two kinds were concatenated first.
        state += _dense(heard, update[part] * MESSAGE_SCALE)
    return state


def _parts(state: State) -> list[slice]:
    """Return the slices of channels for messages along links and for messages from triangles.

    The narrowest network has no channels for triangles, so it gets only the first slice.
    """
    width, links = state.shape[1], link_channels(state.shape[1])
    return [slice(0, links), slice(links, width)] if links < width else [slice(0, width)]


def _split(columns: Array, normal: State) -> list[list[Array]]:
    return [[half[:, part] for half in jnp.hsplit(columns, 2)] for part in _parts(normal)]


@jax.custom_vjp
def _halves(normal: State, message: Array) -> list[list[Array]]:
    """Return the `received` and `sent` terms of each cell, for each kind of message."""
    return _split(normal @ message, normal)


def _halves_separately(normal: State, message: Array) -> list[list[Array]]:
    """Compute the same terms as `_halves` with four narrow products, for use in its gradient.

    One wide product is faster in a forward pass alone, but XLA differentiates narrow ones faster.
    """
    return jax.tree.map(lambda matrix: _dense(normal, matrix), _split(message, normal))


_halves.defvjp(partial(jax.vjp, _halves_separately), lambda pull_back, d: pull_back(d))


def _parameters(module: nn.Module, shape: GinnyShape, names: Iterable[str]) -> dict[str, Array]:
    normal = nn.initializers.normal
    return {n: module.param(n, normal(shape.initial_scale(n)), shape.shapes[n]) for n in names}


def _normalise(state: State) -> State:
    return state * jax.lax.rsqrt(jnp.mean(state**2, axis=1, keepdims=True) + NORM_EPSILON)


def _pool(state: State, graph: Graph) -> Float[Array, "position 2*width"]:
    """Return each position's mean and maximum over its cells, side by side.

    Unlike the mean, the maximum responds to a single cell however large the board is.
    """
    return jnp.hstack([graph.pool_mean(state), graph.pool_max(state)])


@jax.custom_vjp
def _dense(x: Array, matrix: Array) -> Array:
    return x @ matrix


def _dense_backward(saved: tuple[Array, Array], gradient: Array) -> tuple[Array, Array]:
    """Return a product's gradients, with the transposes computed in a separate step.

    On a CPU, XLA's fast matrix product does not accept a transposed operand. The barrier keeps XLA
    from folding the transposes into the products, which would make it use a slower routine.
    """
    x, matrix = jax.lax.optimization_barrier((saved[0].T, saved[1].T))
    return gradient @ matrix, x @ gradient


_dense.defvjp(lambda *inputs: (_dense(*inputs), inputs), _dense_backward)
