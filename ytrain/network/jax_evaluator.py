"""Evaluate batches with any design, on JAX's default device."""

import jax
import numpy as np

from ytrain.batch import Batch
from ytrain.errors import YtrainError
from ytrain.features.compute import Features
from ytrain.network.architecture import Architecture
from ytrain.network.ginny_shape import Weights
from ytrain.network.graph import to_graph
from ytrain.network.jax_network import jax_network

_LEAST_CELLS, _LEAST_SLOTS = 128, 8
_CELLS_PER_POSITION = 8  # the room for positions follows the cells', and so adds no shapes


class JaxEvaluator:
    def __init__(self, architecture: Architecture, weights: Weights) -> None:
        self.architecture, self._network = architecture, jax_network(architecture)
        if {name: array.shape for name, array in weights.items()} != self._network.shapes:
            raise YtrainError(
                f"the model's weights do not fit the design {architecture.design};"
                " has its code changed since the model was trained?"
            )
        self.set_weights(weights)

    def set_weights(self, weights: Weights) -> None:
        self._weights = jax.device_put(weights)

    def __reduce__(self) -> tuple[type, tuple[Architecture, Weights]]:
        return type(self), (self.architecture, jax.device_get(self._weights))

    def __call__(self, batch: Batch, features: Features) -> tuple[np.ndarray, np.ndarray]:
        logits = np.zeros(len(batch.stones), np.float32)
        values = np.zeros(len(batch.to_move), np.float32)
        if batch.wanted.any():
            asked, rows = batch.only_wanted()
            found = Features._make(array[rows] for array in features)
            count = len(asked.to_move)
            graph = to_graph(asked, found, *_shape(len(rows), count, asked.neighbours.shape[1]))
            answers = jax.device_get(self._network.evaluate(self._weights, graph))
            logits[rows], values[batch.wanted] = answers[0][: len(rows)], answers[1][:count]
        return logits, values


def _shape(cells: int, positions: int, slots: int) -> tuple[int, int, int]:
    """Each shape costs seconds to compile, so sizes go up by doubling."""
    cells = max(_LEAST_CELLS, 1 << cells.bit_length())
    positions = max(1 << positions.bit_length(), cells // _CELLS_PER_POSITION)
    return cells, positions, max(_LEAST_SLOTS, 1 << (slots - 1).bit_length())
