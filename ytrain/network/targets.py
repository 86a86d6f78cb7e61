"""What the network learns to predict."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from jaxtyping import Float32

LOSS_NAMES = ("policy", "value", "reply", "owner")


class Targets(NamedTuple):
    """All from the mover's point of view."""

    policy: Float32[np.ndarray, " cell"]  # the search's improved policy
    value: Float32[np.ndarray, " position"]  # the chance of winning
    reply: Float32[np.ndarray, " cell"]  # the opponent's next policy; all zero after the last move
    owner: Float32[np.ndarray, " cell"]  # the stone there when the game ends: 1, -1 or 0


@dataclass(frozen=True)
class LossWeights:
    policy: float
    value: float
    reply: float
    owner: float
