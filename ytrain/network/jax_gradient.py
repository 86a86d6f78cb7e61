"""This module computes the gradient by autodiff, with the batch sharded over the local devices."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxtyping import Array

from ytrain.features.compute import compute_features
from ytrain.network.architecture import Architecture
from ytrain.network.examples import Examples
from ytrain.network.ginny_shape import Weights
from ytrain.network.jax_network import Arithmetic, jax_network
from ytrain.network.objective import Chunk, Objective, make_chunk
from ytrain.network.shapes import ANY_LOAD, Load, Shape, Shapes

# Chunks are sized so that a typical batch fills roughly this many or more. On average, half of the
# last chunk is padding, so larger chunks would waste more work.
_CHUNKS = 3
# On a CPU, a chunk is limited to this many cells, so that its activations stay in cache. The limit
# gives way if a single board needs more.
_MOST_CPU_CELLS = 1024

Sums = tuple[Weights, Array]  # the running totals of the gradient and of each loss


class JaxGradient:
    """This back end uses JAX to compute any network's gradient. `scales` are the loss weights.

    A batch is cut into chunks of a few fixed shapes, so that a change of boards needs no new
    compilation. Each device takes a chunk of whole positions at a time, so only the gradient
    crosses between devices.
    """

    def __init__(
        self,
        architecture: Architecture,
        scales: Mapping[str, float],
        devices: Sequence[jax.Device],
        arithmetic: Arithmetic = Arithmetic(),  # noqa: B008
        load: Load | None = None,
    ) -> None:
        self.shards, network = len(devices), jax_network(architecture)
        self._objective = objective = Objective(architecture, network.outputs, scales)
        self._compile_all, load = load is not None, load or ANY_LOAD
        device = "cpu" if devices[0].platform == "cpu" else "gpu"
        cells = load.cells // _CHUNKS // self.shards
        cells = min(cells, _MOST_CPU_CELLS) if device == "cpu" else cells
        shapes = Shapes.for_load(load._replace(cells=cells), device)
        self._shapes = replace(shapes, sizes=shapes.sizes[::-3][::-1])
        mesh = Mesh(np.array(devices), ("shard",))
        whole, split = PartitionSpec(), PartitionSpec("shard")
        self._everywhere = NamedSharding(mesh, whole)

        def loss(weights: Weights, chunk: Chunk) -> tuple[Array, Array]:
            graph = objective.graph(chunk)
            return objective(network(weights, graph, arithmetic), graph, chunk)

        @partial(
            jax.shard_map, mesh=mesh, in_specs=(whole, split), out_specs=whole, check_vma=False
        )
        def of_chunks(weights: Weights, chunks: Chunk) -> Sums:
            own = jax.tree.map(lambda x: x[0], chunks)
            return jax.lax.psum(jax.grad(loss, has_aux=True)(weights, own), "shard")

        self._add = jax.jit(
            lambda sums, weights, chunks: jax.tree.map(jnp.add, sums, of_chunks(weights, chunks)),
            in_shardings=(self._everywhere, self._everywhere, NamedSharding(mesh, split)),
        )
        zeros = {name: np.zeros(shape, np.float32) for name, shape in network.shapes.items()}
        self._zeros = self.place((zeros, np.zeros(len(objective.names), np.float32)))

    def place(self, arrays: Any) -> Any:
        return jax.device_put(arrays, self._everywhere)

    def prepare(self, shards: Sequence[Examples]) -> list[Chunk]:
        """Cut a batch into chunks, and stack them into rounds of one chunk per device.

        If a round has too few chunks, the remaining devices get chunks without positions.
        """
        for examples in shards:
            self._shapes = self._shapes.fitting(examples.batch)
        by_shape: dict[Shape, list[Chunk]] = {}
        for examples in shards:
            batch, targets = examples.batch, self._objective.targets(examples)
            features = compute_features(batch, self._objective.architecture.features, compact=True)
            # The first batch has an empty chunk of every shape, so that all are compiled at once.
            empty = [(np.arange(0), shape) for shape in self._shapes if self._compile_all]
            for positions, shape in [*self._shapes.split(batch), *empty]:
                chunk, _ = make_chunk(batch, features, targets, positions, shape)
                by_shape.setdefault(shape, []).append(chunk)
        self._compile_all = False
        rounds = []
        for chunks in by_shape.values():
            chunks += [jax.tree.map(np.zeros_like, chunks[0])] * (-len(chunks) % self.shards)
            rounds += [chunks[k : k + self.shards] for k in range(0, len(chunks), self.shards)]
        return [jax.tree.map(lambda *parts: np.stack(parts), *one) for one in rounds]

    def __call__(self, weights: Weights, prepared: list[Chunk]) -> tuple[Weights, dict[str, float]]:
        sums, weights = self._zeros, self.place(weights)
        for chunks in prepared:
            sums = self._add(sums, weights, chunks)
        return sums[0], dict(zip(self._objective.names, sums[1].tolist(), strict=True))
