"""What a network design is called with."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from ytrain.features.compute import LEADS_OF_BYTES, byte_columns
from ytrain.features.connections import FAR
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

    def gather(self, x: Float[Array, "cell width"]) -> Float[Array, "cell slot width"]:
        """Each neighbour's row, and zeros in spare slots."""
        return x[jnp.maximum(self.neighbours, 0)] * self.linked[..., None].astype(x.dtype)

    def group_mean(self, x: Float[Array, "cell width"]) -> Float[Array, "cell width"]:
        """For a stone, the mean over its group. An empty cell keeps its own row."""
        total = jax.ops.segment_sum(x.astype(jnp.float32), self.groups, len(x))
        counts = jnp.maximum(jnp.bincount(self.groups, length=len(x)), 1)
        return take(total / counts[:, None], self.groups).astype(x.dtype)

    def pool_mean(self, x: Float[Array, "cell width"]) -> Float[Array, "position width"]:
        total = jax.ops.segment_sum(x.astype(jnp.float32), self.position, len(self.sizes))
        return (total / self.sizes[:, None]).astype(x.dtype)

    def pool_max(self, x: Float[Array, "cell width"]) -> Float[Array, "position width"]:
        return segment_max(x, self.position, len(self.sizes))

    def spread(self, x: Float[Array, "position width"]) -> Float[Array, "cell width"]:
        """Give each cell its position's row."""
        return x[self.position]


@partial(jax.custom_vjp, nondiff_argnums=(2,))
def segment_max(x: Float[Array, "cell width"], ids: Int[Array, " cell"], count: int) -> Array:
    """With 0 for an empty segment, and a cheaper gradient than JAX's own."""
    most = jax.ops.segment_max(x, ids, count)
    return jnp.where(jnp.isneginf(most), 0, most)


def _max_forward(x: Array, ids: Array, count: int) -> tuple[Array, tuple[Array, Array]]:
    most = segment_max(x, ids, count)
    return most, (x == take(most, ids), ids)


def _max_backward(count: int, saved: tuple[Array, Array], slope: Array) -> tuple[Array, None]:
    is_most, ids = saved
    ties = jax.ops.segment_sum(is_most.astype(slope.dtype), ids, count)
    return jnp.where(is_most, take(slope / jnp.maximum(ties, 1), ids), 0), None


segment_max.defvjp(_max_forward, _max_backward)


def take(rows: Array, indices: Array) -> Array:
    """For indices that are known to be in range."""
    return rows.at[indices].get(mode="promise_in_bounds", wrap_negative_indices=False)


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
