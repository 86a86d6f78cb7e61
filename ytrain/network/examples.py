"""This module defines the training examples that the learner receives."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float32

from ytrain.batch import Batch

# Some positions lack these fields. Each maps to the name of a mask of the positions that have it.
OPTIONAL_FIELDS = {
    "visits": "has_visits",
    "move_values": "has_move_values",
    "value": "has_value",
    "won": "has_result",
}


class Examples(NamedTuple):
    """These are a batch's positions and training targets, all from the mover's point of view."""

    batch: Batch
    policy: Float32[np.ndarray, " cell"]  # the search's improved policy
    value: Float32[np.ndarray, " position"]  # the chance of winning
    reply: Float32[np.ndarray, " cell"]  # the opponent's next policy; all zero after the last move
    owner: Float32[np.ndarray, " cell"]  # at the end: 1 the mover's, -1 the opponent's, 0 empty
    won: Float32[np.ndarray, " position"]  # 1 if the mover won the game, and otherwise 0
    moves_left: Float32[np.ndarray, " position"]  # the moves until the game ended or was cut short
    move: Float32[np.ndarray, " cell"]  # 1 at the move that was played, and 0 elsewhere
    visits: Float32[np.ndarray, " cell"]  # how often the search tried each move
    move_values: Float32[np.ndarray, " cell"]  # from -1 to 1, and 0 for a move with no visits
    has_visits: Bool[np.ndarray, " position"]  # False if the game was stored without visits
    has_move_values: Bool[np.ndarray, " position"]  # False if the search's values were not stored

    # `value` and `won` are NaN in a game that was lost on time or by forfeit.
    @property
    def has_value(self) -> Bool[np.ndarray, " position"]:
        return ~np.isnan(self.value)

    @property
    def has_result(self) -> Bool[np.ndarray, " position"]:
        return ~np.isnan(self.won)
