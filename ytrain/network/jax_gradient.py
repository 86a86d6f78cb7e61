"""The losses and their gradient by autodiff, with the batch sharded over the local devices."""

from collections.abc import Mapping, Sequence
from functools import partial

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
from ytrain.network.graph import Graph, pad, round_up, to_graph
from ytrain.network.jax_network import jax_network
from ytrain.network.losses import LOSSES, Loss
from ytrain.plugins import users_code

Padded = tuple[Graph, dict[str, Array], Array]  # the targets by loss, and the true positions


class JaxGradient:
    """Each device takes one shard of whole positions, so only the gradient crosses devices."""

    def __init__(
        self, architecture: Architecture, scales: Mapping[str, float], devices: Sequence[jax.Device]
    ) -> None:
        self.shards, self._features = len(devices), architecture.features
        self._network, self._shape = jax_network(architecture), np.zeros(3, int)
        self._losses = _trainable(architecture, scales)
        mesh = Mesh(np.array(devices), ("shard",))
        whole, split = PartitionSpec(), PartitionSpec("shard")

        @partial(jax.shard_map, mesh=mesh, in_specs=(whole, split), out_specs=whole)
        def summed_losses(weights: Weights, shards: Padded) -> dict[str, Array]:
            shard = jax.tree.map(lambda x: x[0], shards)
            return jax.lax.psum(self._measure(weights, *shard), "shard")

        def objective(weights: Weights, shards: Padded) -> tuple[Array, dict[str, Array]]:
            each = summed_losses(weights, shards)
            return jnp.stack([scales[name] * loss for name, loss in each.items()]).sum(), each

        self._gradient = jax.jit(
            jax.grad(objective, has_aux=True),
            in_shardings=(NamedSharding(mesh, whole), NamedSharding(mesh, split)),
        )

    def __call__(
        self, weights: Weights, shards: Sequence[Examples]
    ) -> tuple[Weights, dict[str, float]]:
        for batch, *_ in shards:  # the shape only grows, so it is compiled for a few times
            needed = (len(batch.stones) + 1, len(batch.to_move) + 1, batch.neighbours.shape[1])
            self._shape = np.maximum(self._shape, [round_up(count) for count in needed])
        # Rows are told apart by their number, so there are always more cells than positions.
        self._shape[0] = max(self._shape[0], round_up(int(self._shape[1]) + 1))
        padded = jax.tree.map(lambda *x: np.stack(x), *map(self._pad, shards))
        gradient, losses = self._gradient(weights, padded)
        return gradient, {name: float(losses[name]) for name in self._losses}

    def _pad(self, examples: Examples) -> tuple[Graph, dict[str, np.ndarray], int]:
        batch, (cells, positions, slots) = examples.batch, self._shape.tolist()
        graph = to_graph(batch, compute_features(batch, self._features), cells, positions, slots)
        room, targets = {len(batch.stones): cells, len(batch.to_move): positions}, {}
        for name, loss in self._losses.items():
            with users_code(f"the target of the loss {name}"):
                target = np.asarray(loss.target(examples))
                if len(target) not in room:
                    raise YtrainError("it must have a row for each cell, or for each position")
            targets[name] = pad(target, room[len(target)])
        return graph, targets, len(batch.to_move)

    def _measure(
        self, weights: Weights, graph: Graph, targets: dict[str, Array], count: Array
    ) -> dict[str, Array]:
        outputs, totals = self._network(weights, graph), {}
        masks = (graph.position < count, jnp.arange(len(graph.sizes)) < count)
        real = {mask.shape: mask for mask in masks}
        for name, loss in self._losses.items():
            with users_code(f"the loss {name}"):
                each = loss.measure(outputs[loss.output], targets[name], graph)
                if each.shape not in real:
                    raise YtrainError("it must return one number for each cell, or each position")
            totals[name] = jnp.sum(each, where=real[each.shape])
        return totals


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
