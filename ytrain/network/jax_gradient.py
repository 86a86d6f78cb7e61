"""The losses and their gradient by autodiff, with the batch sharded over the local devices."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxtyping import Array

from ytrain.errors import YtrainError
from ytrain.features.compute import compute_features
from ytrain.network.architecture import Architecture
from ytrain.network.examples import Examples
from ytrain.network.ginny_shape import Weights
from ytrain.network.graph import expand
from ytrain.network.jax_network import jax_network
from ytrain.network.losses import LOSSES, Loss
from ytrain.network.packing import BoardTable, Packed
from ytrain.network.shapes import Load, Shape, Shapes
from ytrain.plugins import users_code

_ANY_LOAD = Load(cells=2048, most_cells=255, most_neighbours=10)
_CHUNKS = 3  # in a usual batch, at least: the last is half empty on average

Chunk = tuple[Packed, np.ndarray, dict[str, np.ndarray]]  # with its boards, and targets by loss
Sums = tuple[Weights, dict[str, Array]]  # of the gradient, and of each loss


class JaxGradient:
    """A batch is cut into chunks of a few fixed shapes, so no board makes it compile again.

    Each device takes a chunk of whole positions at a time, so only the gradient crosses devices.
    """

    def __init__(
        self,
        architecture: Architecture,
        scales: Mapping[str, float],
        devices: Sequence[jax.Device],
        kind: str = "float32",
        load: Load | None = None,
    ) -> None:
        self.shards, self._features, self._kind = len(devices), architecture.features, kind
        self._network, self._losses = jax_network(architecture), _trainable(architecture, scales)
        self._cold, load = load is not None, load or _ANY_LOAD
        device = "cpu" if devices[0].platform == "cpu" else "gpu"
        shapes = Shapes.for_load(load._replace(cells=load.cells // _CHUNKS // self.shards), device)
        self._shapes = replace(shapes, sizes=shapes.sizes[::-2][::-1])
        mesh, whole, split = (
            Mesh(np.array(devices), ("shard",)),
            PartitionSpec(),
            PartitionSpec("shard"),
        )
        self._everywhere = NamedSharding(mesh, whole)

        def objective(weights: Weights, chunk: Chunk) -> tuple[Array, dict[str, Array]]:
            each = self._measure(weights, *chunk)
            return jnp.stack([scales[name] * loss for name, loss in each.items()]).sum(), each

        @partial(
            jax.shard_map, mesh=mesh, in_specs=(whole, split), out_specs=whole, check_vma=False
        )
        def of_chunks(weights: Weights, chunks: Chunk) -> Sums:
            own = jax.tree.map(lambda x: x[0], chunks)
            return jax.lax.psum(jax.grad(objective, has_aux=True)(weights, own), "shard")

        self._add = jax.jit(
            lambda sums, weights, chunks: jax.tree.map(jnp.add, sums, of_chunks(weights, chunks)),
            in_shardings=(self._everywhere, self._everywhere, NamedSharding(mesh, split)),
        )
        zeros = {name: np.zeros(shape, np.float32) for name, shape in self._network.shapes.items()}
        self._zeros = jax.device_put(
            (zeros, dict.fromkeys(self._losses, np.float32(0))), self._everywhere
        )

    def place(self, arrays: Any) -> Any:
        return jax.device_put(arrays, self._everywhere)

    def prepare(self, shards: Sequence[Examples]) -> list[Chunk]:
        """Each is stacked over the devices. One that has run out of positions gets none."""
        for batch, *_ in shards:
            if not self._shapes.fits(batch):  # boards from before the options were changed
                cells = 1 << int(np.diff(batch.starts).max()).bit_length()
                sizes = tuple(sorted({*self._shapes.sizes, max(cells, self._shapes.sizes[-1])}))
                slots = max(batch.neighbours.shape[1], self._shapes.slots)
                self._shapes = replace(self._shapes, sizes=sizes, slots=slots)
        by_shape: dict[Shape, list[Chunk]] = {}
        for examples in shards:
            for shape, chunk in self._chunks(examples):
                by_shape.setdefault(shape, []).append(chunk)
        self._cold = False
        rounds = []
        for chunks in by_shape.values():
            chunks += [jax.tree.map(np.zeros_like, chunks[0])] * (-len(chunks) % self.shards)
            rounds += [chunks[k : k + self.shards] for k in range(0, len(chunks), self.shards)]
        return [jax.tree.map(lambda *parts: np.stack(parts), *one) for one in rounds]

    def __call__(self, weights: Weights, prepared: list[Chunk]) -> tuple[Weights, dict[str, float]]:
        sums, weights = self._zeros, self.place(weights)
        for chunks in prepared:
            sums = self._add(sums, weights, chunks)
        losses = jax.device_get(sums[1])
        return sums[0], {name: float(losses[name]) for name in self._losses}

    def _chunks(self, examples: Examples) -> Iterator[tuple[Shape, Chunk]]:
        batch, targets = examples.batch, {}
        for name, loss in self._losses.items():
            with users_code(f"the target of the loss {name}"):
                targets[name] = np.asarray(loss.target(examples))
                if len(targets[name]) not in (len(batch.stones), len(batch.to_move)):
                    raise YtrainError("it must have a row for each cell, or for each position")
        features = compute_features(batch, self._features, compact=True)
        # The first batch has an empty chunk of every shape, so that all are compiled at once.
        empty = [(np.arange(0), shape) for shape in self._shapes if self._cold]
        for positions, shape in [*self._shapes.split(batch), *empty]:
            table = BoardTable(shape.cells, shape.slots)
            packed, origins = table.pack(batch, features, positions, shape)
            rows = {
                len(batch.stones): (origins, shape.cells),
                len(batch.to_move): (positions, shape.positions),
            }
            yield (
                shape,
                (packed, table.rows, {k: _padded(v, *rows[len(v)]) for k, v in targets.items()}),
            )

    def _measure(
        self, weights: Weights, packed: Packed, table: Any, targets: dict[str, Any]
    ) -> dict[str, Array]:
        graph, count = expand(packed, table, self._features), jnp.count_nonzero(packed.sizes)
        outputs, totals = self._network(weights, graph, self._kind), {}
        masks = (graph.position < count, jnp.arange(len(graph.sizes)) < count)
        real = {mask.shape: mask for mask in masks}
        for name, loss in self._losses.items():
            with users_code(f"the loss {name}"):
                each = loss.measure(outputs[loss.output], targets[name], graph)
                if each.shape not in real:
                    raise YtrainError("it must return one number for each cell, or each position")
            totals[name] = jnp.sum(each, where=real[each.shape])
        return totals


def _padded(array: np.ndarray, rows: np.ndarray, length: int) -> np.ndarray:
    padded = np.zeros((length, *array.shape[1:]), array.dtype)
    padded[: len(rows)] = array[rows]
    return padded


def _trainable(architecture: Architecture, scales: Mapping[str, float]) -> dict[str, Loss]:
    """A design may leave out the outputs that only help Ginny to learn."""
    outputs, losses = jax_network(architecture).outputs, {}
    for name, scale in scales.items():
        if (loss := LOSSES[name]).output in outputs:
            losses[name] = loss
        elif scale and name not in LOSSES.built_in:
            raise YtrainError(
                f"the loss {name} trains the output {loss.output!r},"
                f" which the design {architecture.design} does not return"
            )
    return losses
