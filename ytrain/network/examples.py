"""Positions to learn from."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float32

from ytrain.batch import Batch

# The fields that some positions lack, each with the field that says which positions have it.
OPTIONAL_FIELDS = {"visits": "has_visits", "move_values": "has_move_values"}


class Examples(NamedTuple):
    """What self-play found out about a batch, all from the mover's point of view."""

    batch: Batch
    policy: Float32[np.ndarray, " cell"]  # the search's improved policy
    value: Float32[np.ndarray, " position"]  # the chance of winning
    reply: Float32[np.ndarray, " cell"]  # the opponent's next policy; all zero after the last move
    owner: Float32[np.ndarray, " cell"]  # the stone there when the game ends: 1, -1 or 0
    won: Float32[np.ndarray, " position"]  # 1 or 0
    moves_left: Float32[np.ndarray, " position"]  # until the game ended or was cut short
    move: Float32[np.ndarray, " cell"]  # 1 at the move that was played, and 0 elsewhere
    visits: Float32[np.ndarray, " cell"]  # how often the search tried each move
    move_values: Float32[np.ndarray, " cell"]  # from -1 to 1, and 0 for a move with no visits
    has_visits: Bool[np.ndarray, " position"]  # False in a game that was stored without them
    has_move_values: Bool[np.ndarray, " position"]  # also False if the search gave only visits
