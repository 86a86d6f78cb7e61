"""This module defines `Graph`, the batch of positions that a network design is called with."""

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
    """A graph holds a batch of positions, on any boards, as one array of cells.

    Cells are numbered through the whole batch. The batch is padded to a fixed shape, and the
    padding cells belong to the last position. A design that combines cells only through the methods
    of this class can be exported to ONNX.

    Attributes:
        features: Each cell's feature columns, for the sets in `network.features`.
        neighbours: Each cell's neighbours, in order around it, with -1 in spare slots.
        following: The neighbour that comes after each of `neighbours`, going around the cell. It
            is -1 in spare slots, and after the last neighbour of a cell on the rim.
        groups: For a stone, the lowest cell of its group. For an empty cell, the cell itself.
        position: The index of the position that each cell belongs to.
        sizes: The number of cells in each position.

    Example:
        ytrain builds the graphs that a design receives. This one has three cells that all touch.

        >>> import jax.numpy as jnp
        >>> graph = ytrain.Graph(
        ...     features=jnp.ones((3, 9)),
        ...     neighbours=jnp.array([[1, 2], [2, 0], [0, 1]]),
        ...     following=jnp.array([[2, -1], [0, -1], [1, -1]]),
        ...     groups=jnp.array([0, 1, 2]),
        ...     position=jnp.array([0, 0, 0]),
        ...     sizes=jnp.array([3.0]),
        ... )
        >>> x = jnp.array([[1.0], [2.0], [4.0]])
        >>> graph.gather(x).sum(axis=1).tolist()
        [[6.0], [5.0], [3.0]]
        >>> graph.spread(graph.pool_max(x)).tolist()
        [[4.0], [4.0], [4.0]]
    """

    features: Float[Array, "cell feature"]
    neighbours: Int[Array, "cell slot"]
    following: Int[Array, "cell slot"]
    groups: Int[Array, " cell"]
    position: Int[Array, " cell"]
    sizes: Float[Array, " position"]

    @property
    def empty(self) -> Bool[Array, " cell"]:
        """Return a mask of the empty cells, which leaves out the padding."""
        return self.features[:, 0] > 0

    @property
    def linked(self) -> Bool[Array, "cell slot"]:
        """Return a mask of the slots that hold a neighbour."""
        return self.neighbours >= 0

    def gather(self, x: Rows) -> Float[Array, "cell slot width"]:
        """Return the rows of `x` for each cell's neighbours, with zeros in spare slots."""
        return take(x, jnp.maximum(self.neighbours, 0)) * self.linked[..., None].astype(x.dtype)

    def group_mean(self, x: Rows) -> Rows:
        """Give each stone the mean of `x` over its group. An empty cell keeps its own row."""
        total = jax.ops.segment_sum(x.astype(jnp.float32), self.groups, len(x))
        counts = jnp.maximum(jnp.bincount(self.groups, length=len(x)), 1)
        return take(total / counts[:, None], self.groups).astype(x.dtype)

    def group_max(self, x: Rows) -> Rows:
        """Give each stone the maximum of `x` over its group. An empty cell keeps its own row."""
        return take(segment_max(x, self.groups, len(x)), self.groups)

    def pool_mean(self, x: Rows) -> Float[Array, "position width"]:
        """Return the mean of `x` over each position's cells."""
        total = jax.ops.segment_sum(x.astype(jnp.float32), self.position, len(self.sizes))
        return (total / self.sizes[:, None]).astype(x.dtype)

    def pool_max(self, x: Rows) -> Float[Array, "position width"]:
        """Return the maximum of `x` over each position's cells."""
        return segment_max(x, self.position, len(self.sizes))

    def spread(self, x: Float[Array, "position width"]) -> Rows:
        """Give each cell its position's row of `x`."""
        return take(x, self.position)

    def link_messages(self, received: Rows, sent: Rows) -> Rows:
        """For each cell, add up `relu(received[cell] + sent[a])` over its neighbours `a`."""
        return along_links(received, sent, self.neighbours.T)

    def triangle_messages(self, received: Rows, sent: Rows) -> Rows:
        """For each cell, add up `relu(received[cell] + sent[a] + sent[b])` over its triangles.

        A triangle is a pair of the cell's neighbours, `a` and `b`, that touch each other.
        """
        ring = jnp.vstack([self.neighbours.T[:1], self.following.T])
        return across_triangles(received, sent, ring)


def expand(packed: Packed, table: Int[Array, "row slot"], sets: Sequence[str]) -> Graph:
    """Build a graph from packed positions, the rows of their `BoardTable` and their feature sets.

    This runs on the device, so that the host sends only compact arrays, such as features in bytes.
    """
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
