"""Positions to learn from."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float32

from ytrain.batch import Batch


class Examples(NamedTuple):
    """What self-play found out about a batch, all from the mover's point of view."""

    batch: Batch
    policy: Float32[np.ndarray, " cell"]  # the search's improved policy
    value: Float32[np.ndarray, " position"]  # the chance of winning
    reply: Float32[np.ndarray, " cell"]  # the opponent's next policy; all zero after the last move
    owner: Float32[np.ndarray, " cell"]  # the stone there when the game ends: 1, -1 or 0
    won: Float32[np.ndarray, " position"]  # 1 or 0
    moves_left: Float32[np.ndarray, " position"]  # until the game ended or was cut short
