"""This module notices when an edit to a plug-in has changed what a trained model computes.

A model file holds weights, but a plug-in's code stays outside it. So the file also records the
model's answers on a few fixed positions, and those are computed again whenever it is opened.
"""

import numpy as np

from ytrain.boards import make_board
from ytrain.features.sets import is_compact
from ytrain.network.architecture import Architecture
from ytrain.network.ginny_shape import Weights
from ytrain.rules import Position

# Stored fingerprints depend on these boards and stones, so they must never change.
_POSITIONS = (
    ("triangle:7", (9, 3, 16), (10, 20), 1),
    ("bent:4", (0, 7), (4, 12), 0),
    ("hex:5", (6, 12, 13), (7, 11, 18), 0),
)
_TOLERANCE = 2e-3  # this allows for the rounding of float32 on another CPU


def uses_plugins(architecture: Architecture) -> bool:
    """Say whether a network depends on a plug-in's design or features."""
    return not (architecture.is_ginny and is_compact(architecture.features))


def fingerprint(architecture: Architecture, weights: Weights) -> list[float]:
    """Return the network's policy logits and values on the fixed positions."""
    # These modules import Numba, which is slow. They are imported here so that a model without
    # plug-ins, which has no fingerprint, can be opened without them.
    from ytrain.batch import pack
    from ytrain.features.compute import compute_features
    from ytrain.network.backends import make_evaluator

    batch = pack(
        [
            Position.setup(make_board(name), black, white, mover)
            for name, black, white, mover in _POSITIONS
        ]
    )
    evaluator = make_evaluator(architecture, weights, precision="float32", device="cpu")
    features = compute_features(batch, architecture.features, evaluator.compact)
    logits, values = evaluator(batch, features)
    # Adding a constant to a position's logits does not change its policy.
    centred = [own - own.max() for own in np.split(logits, batch.starts[1:-1])]
    return np.concatenate([*centred, values], dtype=float).round(5).tolist()


def has_changed(stored: list[float], architecture: Architecture, weights: Weights) -> bool:
    """Say whether the network now gives other answers than its stored fingerprint."""
    found = fingerprint(architecture, weights)
    return not np.allclose(found, stored, _TOLERANCE, _TOLERANCE, equal_nan=True)
