"""The losses and their gradient by autodiff, with the batch sharded over the local devices."""

from collections.abc import Sequence
from dataclasses import astuple
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxtyping import Array, Bool, Float

from ytrain.batch import Batch
from ytrain.features import Features
from ytrain.network.architecture import OWNER, POLICY, REPLY, Architecture, Weights
from ytrain.network.flax_network import Graph, Network, pad, round_up, to_graph
from ytrain.network.targets import LossWeights, Targets
from ytrain.rules import EMPTY

Examples = tuple[Batch, Features, Targets]


class FlaxGradient:
    """Each device takes one shard of whole positions, so only the gradient crosses devices."""

    def __init__(
        self, architecture: Architecture, loss_weights: LossWeights, devices: Sequence[jax.Device]
    ) -> None:
        mesh = Mesh(np.array(devices), ("shard",))
        whole, split = PartitionSpec(), PartitionSpec("shard")
        losses = partial(_losses, Network(architecture))
        scale = np.array(astuple(loss_weights), np.float32)

        @partial(jax.shard_map, mesh=mesh, in_specs=(whole, split), out_specs=whole)
        def summed_losses(weights: Weights, shards: tuple[Graph, Targets, Array]) -> Array:
            return jax.lax.psum(losses(weights, *jax.tree.map(lambda x: x[0], shards)), "shard")

        def objective(
            weights: Weights, shards: tuple[Graph, Targets, Array]
        ) -> tuple[Array, Array]:
            each = summed_losses(weights, shards)
            return each @ scale, each

        self._gradient = jax.jit(
            jax.grad(objective, has_aux=True),
            in_shardings=(NamedSharding(mesh, whole), NamedSharding(mesh, split)),
        )
        self._shape = np.zeros(3, int)

    def __call__(self, weights: Weights, shards: Sequence[Examples]) -> tuple[Weights, np.ndarray]:
        """The weighted loss's gradient, and each loss, summed over the positions."""
        for batch, _, _ in shards:  # the shape only grows, so it is compiled for a few times
            needed = (len(batch.stones) + 1, len(batch.to_move) + 1, batch.neighbours.shape[1])
            self._shape = np.maximum(self._shape, [round_up(count) for count in needed])
        padded = [_pad_examples(shard, *self._shape.tolist()) for shard in shards]
        return self._gradient(weights, jax.tree.map(lambda *x: np.stack(x), *padded))


def _pad_examples(
    examples: Examples, cells: int, positions: int, slots: int
) -> tuple[Graph, Targets, np.ndarray]:
    batch, features, targets = examples
    padded = Targets(
        pad(targets.policy, cells),
        pad(targets.value, positions, -1),
        pad(targets.reply, cells),
        pad(targets.owner, cells),
    )
    empty = pad(batch.stones == EMPTY, cells)
    return to_graph(batch, features, cells, positions, slots), padded, empty


def _losses(
    network: Network, weights: Weights, graph: Graph, targets: Targets, empty: Bool[Array, " cell"]
) -> Float[Array, " loss"]:
    outputs, odds = network.apply({"params": weights}, graph)

    def cross_entropy(logits: Array, target: np.ndarray) -> Array:
        count, masked = len(graph.sizes), jnp.where(empty, logits, -1e9)
        most = jax.ops.segment_max(jax.lax.stop_gradient(masked), graph.position, count)
        shifted = masked - most[graph.position]
        total = jax.ops.segment_sum(jnp.exp(shifted), graph.position, count)
        return -jnp.sum(target * (shifted - jnp.log(total[graph.position])))

    value = optax.sigmoid_binary_cross_entropy(odds, targets.value)
    owner = (outputs[:, OWNER] - targets.owner) ** 2 / graph.sizes[graph.position]
    return jnp.stack(
        [
            cross_entropy(outputs[:, POLICY], targets.policy),
            jnp.sum(value, where=targets.value >= 0),
            cross_entropy(outputs[:, REPLY], targets.reply),
            jnp.sum(owner, where=empty),
        ]
    )
