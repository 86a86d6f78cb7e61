"""What a network design is called with."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from ytrain.features.compute import LEADS_OF_BYTES, byte_columns
from ytrain.features.connections import FAR
from ytrain.network.indexing import segment_max, take
from ytrain.network.messages import Rows, across_triangles, along_links
from ytrain.network.packing import Packed


class Graph(NamedTuple):
    """A batch with cells numbered throughout. Padding cells belong to the last position.

    A design that combines cells only through these methods can be exported to ONNX.
    """

    features: Float[Array, "cell feature"]
    neighbours: Int[Array, "cell slot"]  # -1 in spare slots
    following: Int[Array, "cell slot"]  # see `Batch.following`
    groups: Int[Array, " cell"]
    position: Int[Array, " cell"]
    sizes: Float[Array, " position"]

    @property
    def empty(self) -> Bool[Array, " cell"]:
        """The cells that may be played. Padding is not among them."""
        return self.features[:, 0] > 0

    @property
    def linked(self) -> Bool[Array, "cell slot"]:
        """The slots that hold a neighbour."""
        return self.neighbours >= 0

    def gather(self, x: Rows) -> Float[Array, "cell slot width"]:
        """Each neighbour's row, and zeros in spare slots."""
        return take(x, jnp.maximum(self.neighbours, 0)) * self.linked[..., None].astype(x.dtype)

    def group_mean(self, x: Rows) -> Rows:
        """For a stone, the mean over its group. An empty cell keeps its own row."""
        total = jax.ops.segment_sum(x.astype(jnp.float32), self.groups, len(x))
        counts = jnp.maximum(jnp.bincount(self.groups, length=len(x)), 1)
        return take(total / counts[:, None], self.groups).astype(x.dtype)

    def group_max(self, x: Rows) -> Rows:
        """For a stone, the maximum over its group. An empty cell keeps its own row."""
        return take(segment_max(x, self.groups, len(x)), self.groups)

    def pool_mean(self, x: Rows) -> Float[Array, "position width"]:
        total = jax.ops.segment_sum(x.astype(jnp.float32), self.position, len(self.sizes))
        return (total / self.sizes[:, None]).astype(x.dtype)

    def pool_max(self, x: Rows) -> Float[Array, "position width"]:
        return segment_max(x, self.position, len(self.sizes))

    def spread(self, x: Float[Array, "position width"]) -> Rows:
        """Give each cell its position's row."""
        return take(x, self.position)

    def link_messages(self, received: Rows, sent: Rows) -> Rows:
        """For each cell, add up `relu(received[cell] + sent[a])` over its neighbours `a`."""
        return along_links(received, sent, self.neighbours.T)

    def triangle_messages(self, received: Rows, sent: Rows) -> Rows:
        """Add up `relu(received[cell] + sent[a] + sent[b])` over touching neighbours `a`, `b`."""
        ring = jnp.vstack([self.neighbours.T[:1], self.following.T])
        return across_triangles(received, sent, ring)


def expand(packed: Packed, table: Int[Array, "row slot"], sets: Sequence[str]) -> Graph:
    """On the device, so that the host sends only bytes."""
    cells, sizes = jnp.arange(len(packed.groups)), jnp.asarray(packed.sizes)
    ends = jnp.cumsum(sizes)
    real = cells < ends[-1]
    position = jnp.zeros_like(cells).at[ends].add(1, mode="drop").cumsum()
    position = jnp.minimum(position, len(sizes) - 1)
    first = (ends - sizes)[position]
    rings = table[jnp.asarray(packed.boards)[position] + cells - first]
    neighbours = jnp.where(real[:, None] & (rings >= 0), rings + first[:, None], -1)
    features = jnp.asarray(packed.columns)
    if features.dtype == jnp.uint8:
        is_distance, is_lead = byte_columns(sets)
        plain = features.astype(jnp.float32)
        closeness = jnp.where(plain < FAR, 2 / (plain + 1), 0)
        plain = jnp.where(is_lead, take(jnp.asarray(LEADS_OF_BYTES), features.astype(int)), plain)
        features = jnp.where(is_distance, closeness, plain) * real[:, None]
    on_rim = features[:, 2:5].sum(axis=1) + features[:, 6:9].sum(axis=1) > 0
    after = jnp.pad(neighbours[:, 1:], [(0, 0), (0, 1)], constant_values=-1)
    closes = (after < 0) & (neighbours >= 0) & ~on_rim[:, None]
    return Graph(
        features,
        neighbours,
        jnp.where(closes, neighbours[:, :1], after),
        jnp.where(real, packed.groups + first, cells),
        position,
        jnp.where(sizes > 0, sizes, len(cells)).astype(jnp.float32),
    )
