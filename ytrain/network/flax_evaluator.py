"""Evaluate batches with the Flax network, on JAX's default device."""

import jax
import jax.numpy as jnp
import numpy as np

from ytrain.batch import Batch
from ytrain.features import Features
from ytrain.network.architecture import POLICY, Architecture, Weights
from ytrain.network.flax_network import Graph, Network, round_up, to_graph


class FlaxEvaluator:
    def __init__(self, architecture: Architecture, weights: Weights) -> None:
        self.architecture = architecture
        self.set_weights(weights)

        def apply(weights: Weights, graph: Graph) -> tuple[jax.Array, jax.Array]:
            outputs, odds = Network(architecture).apply({"params": weights}, graph)
            return outputs[:, POLICY], jnp.tanh(odds / 2)

        self._apply = jax.jit(apply)
        self._slots = 0

    def set_weights(self, weights: Weights) -> None:
        self._weights = jax.device_put(weights)

    def __call__(self, batch: Batch, features: Features) -> tuple[np.ndarray, np.ndarray]:
        cells, positions = len(batch.stones), len(batch.to_move)
        self._slots = max(self._slots, round_up(batch.neighbours.shape[1]))
        graph = to_graph(batch, features, round_up(cells + 1), round_up(positions + 1), self._slots)
        logits, values = self._apply(self._weights, graph)
        return np.array(logits)[:cells], np.array(values)[:positions]
