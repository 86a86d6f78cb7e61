"""What a network design is called with."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from ytrain.batch import Batch
from ytrain.features.compute import Features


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
        total = jax.ops.segment_sum(x, self.groups, len(x))[self.groups]
        return total / jnp.bincount(self.groups, length=len(x))[self.groups, None]

    def pool_mean(self, x: Float[Array, "cell width"]) -> Float[Array, "position width"]:
        total = jax.ops.segment_sum(x, self.position, len(self.sizes), indices_are_sorted=True)
        return total / self.sizes[:, None]

    def pool_max(self, x: Float[Array, "cell width"]) -> Float[Array, "position width"]:
        most = jax.ops.segment_max(x, self.position, len(self.sizes), indices_are_sorted=True)
        return jnp.where(jnp.isneginf(most), 0, most)

    def spread(self, x: Float[Array, "position width"]) -> Float[Array, "cell width"]:
        """Give each cell its position's row."""
        return x[self.position]


def round_up(count: int) -> int:
    """The next of a few fixed sizes, four to a doubling, so that JAX compiles for few shapes."""
    step = 1 << max(count.bit_length() - 3, 0)
    return -(-count // step) * step


def pad(array: np.ndarray, length: int, value: float = 0) -> np.ndarray:
    spare = [(0, length - len(array))] + [(0, 0)] * (array.ndim - 1)
    return np.pad(array, spare, constant_values=value)


def to_graph(batch: Batch, features: Features, cells: int, positions: int, slots: int) -> Graph:
    """Pad a batch of wanted positions to a shape that leaves at least one position spare."""
    sizes = np.diff(batch.starts)
    position = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    first = batch.starts[position].astype(np.int32)

    def numbered(rows: np.ndarray) -> np.ndarray:
        padded = np.full((cells, slots), -1, np.int32)
        np.add(rows, first[:, None], out=padded[: len(rows), : rows.shape[1]], where=rows >= 0)
        return padded

    groups = np.arange(cells, dtype=np.int32)
    np.add(features.groups, first, out=groups[: len(position)])
    arrays = (
        pad(features.columns, cells),
        numbered(batch.neighbours),
        numbered(batch.following()),
        groups,
        pad(position, cells, positions - 1),
        pad(sizes.astype(np.float32), positions, cells),
    )
    return Graph._make(arrays)
