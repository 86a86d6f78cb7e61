"""This plug-in adds a feature set: the share of each cell's neighbours that each player holds.

ytrain train plugins=[examples/contact.py] network.features=[groups,distance,contact]
"""

import numpy as np

import ytrain


@ytrain.register_features("contact", columns=2)
def contact(
    neighbours: np.ndarray, sides: np.ndarray, stones: np.ndarray, to_move: int
) -> np.ndarray:
    linked = neighbours >= 0
    held = [(stones[neighbours] == colour) & linked for colour in (to_move, 1 - to_move)]
    return np.stack(held, axis=-1).sum(axis=1) / linked.sum(axis=1, keepdims=True)
