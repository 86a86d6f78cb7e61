"""Ginny in Flax: the network's definition, which the CPU kernel and ONNX are tested against."""

from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from ytrain.batch import Batch
from ytrain.features import Features
from ytrain.network.architecture import MESSAGE_SCALE, NORM_EPSILON, Architecture


class Graph(NamedTuple):
    """A batch with cells numbered throughout. Padding cells belong to the last position."""

    features: Float[Array, "cell feature"]
    neighbours: Int[Array, "cell slot"]  # -1 in spare slots
    following: Int[Array, "cell slot"]  # see `Batch.following`
    groups: Int[Array, " cell"]
    position: Int[Array, " cell"]
    sizes: Float[Array, " position"]


def round_up(count: int) -> int:
    """The next of a few fixed sizes, four to a doubling, so that JAX compiles for few shapes."""
    step = 1 << max(count.bit_length() - 3, 0)
    return -(-count // step) * step


def pad(array: np.ndarray, length: int, value: float = 0) -> np.ndarray:
    spare = [(0, length - len(array))] + [(0, 0)] * (array.ndim - 1)
    return np.pad(array, spare, constant_values=value)


def to_graph(batch: Batch, features: Features, cells: int, positions: int, slots: int) -> Graph:
    """Pad a batch to a fixed shape, which must leave at least one position spare."""
    sizes = np.diff(batch.starts)
    position = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    first, wanted = batch.starts[position].astype(np.int32), batch.wanted[position]

    def numbered(rows: np.ndarray) -> np.ndarray:
        padded = np.full((cells, slots), -1, np.int32)
        np.add(rows, first[:, None], out=padded[: len(rows), : rows.shape[1]], where=rows >= 0)
        return padded

    groups = np.arange(cells, dtype=np.int32)
    np.add(features.groups, first, out=groups[: len(position)], where=wanted)
    arrays = (
        pad(np.where(wanted[:, None], features.columns, 0), cells),
        numbered(batch.neighbours),
        numbered(batch.following()),
        groups,
        pad(position, cells, positions - 1),
        pad(sizes.astype(np.float32), positions, cells),
    )
    return Graph._make(arrays)


class Network(nn.Module):
    """Residual message passing over links, triangles, groups and the whole board."""

    architecture: Architecture

    @nn.compact
    def __call__(
        self, graph: Graph
    ) -> tuple[Float[Array, "cell output"], Float[Array, " position"]]:
        """Each cell's outputs, and the log-odds that the mover wins."""
        design = self.architecture
        w = {
            name: self.param(name, nn.initializers.normal(design.initial_scale(name)), shape)
            for name, shape in design.shapes.items()
        }
        state = graph.features @ w["embed"] + w["embed_bias"]
        for block in range(design.depth):
            normal = _normalise(state)
            context = _pool(normal, graph) @ w["context"][block] + w["message_bias"][block]
            received, sent = jnp.split(normal @ w["message"][block], 2, axis=1)
            received += context[graph.position]
            messages = _pass_messages(received, sent, graph, design.group_channels)
            state += messages @ w["update"][block]
        head = nn.relu(_normalise(state) @ w["head"] + w["head_bias"])
        hidden = nn.relu(_pool(head, graph) @ w["value"] + w["value_bias"])
        return head @ w["cell_out"], hidden @ w["value_out"]


def _normalise(state: Float[Array, "cell width"]) -> Float[Array, "cell width"]:
    return state * jax.lax.rsqrt(jnp.mean(state**2, axis=1, keepdims=True) + NORM_EPSILON)


def _pool(state: Float[Array, "cell width"], graph: Graph) -> Float[Array, "position 2*width"]:
    """The mean, and the maximum, which one cell can move however large the board is."""
    count = len(graph.sizes)
    total = jax.ops.segment_sum(state, graph.position, count, indices_are_sorted=True)
    most = jax.ops.segment_max(state, graph.position, count, indices_are_sorted=True)
    return jnp.hstack([total / graph.sizes[:, None], jnp.where(jnp.isneginf(most), 0, most)])


def _pass_messages(
    received: Float[Array, "cell width"],
    sent: Float[Array, "cell width"],
    graph: Graph,
    shared: int,
) -> Float[Array, "cell width"]:
    """The first `shared` channels come from a neighbour's group, the rest from a triangle."""
    of_group = jax.ops.segment_max(sent[:, :shared], graph.groups, len(sent))[graph.groups]

    def gather(rows: Array, cells: Array) -> Array:
        """A spare slot sends what the ReLU silences."""
        return jnp.where(cells[:, None] >= 0, rows.at[cells].get(mode="promise_in_bounds"), -1e30)

    def add_slot(total: Array, cells: tuple[Array, Array]) -> tuple[Array, None]:
        triangle = gather(sent[:, shared:], cells[0]) + gather(sent[:, shared:], cells[1])
        return total + nn.relu(jnp.hstack([gather(of_group, cells[0]), triangle]) + received), None

    # One slot at a time is faster than one large gather.
    slots = (graph.neighbours.T, graph.following.T)
    return jax.lax.scan(add_slot, jnp.zeros_like(received), slots)[0] * MESSAGE_SCALE
