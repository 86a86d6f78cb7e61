"""Small models and random positions for tests."""

import numpy as np

from ytrain.features.sets import BUILT_IN_SETS
from ytrain.model import Model
from ytrain.network.architecture import Architecture
from ytrain.rules import Position


def tiny_model(seed=0, width=16, depth=2, features=tuple(BUILT_IN_SETS)):
    """Random weights, with no bias left at zero and outputs that differ visibly between cells."""
    architecture, rng = (
        Architecture("ginny", {"width": width, "depth": depth}, features),
        np.random.default_rng(seed),
    )
    weights = architecture.ginny_shape().initial_weights(rng)
    for name, array in weights.items():
        if name.endswith(("bias", "out")):
            array += rng.normal(0, 0.1, array.shape).astype(np.float32)
    return Model(architecture, weights)


def random_position(board, rng, fill=0.3):
    """An undecided position with up to this share of its cells taken."""
    position = Position.start(board)
    for cell in rng.permutation(board.num_cells)[: int(fill * board.num_cells)]:
        if (after := position.play(cell)).winner is None:
            position = after
    return position
