"""What a search needs from the network."""

from typing import Protocol

import numpy as np
from jaxtyping import Float32

from ytrain.batch import Batch
from ytrain.compiled import compiled_in_place
from ytrain.errors import YtrainError
from ytrain.features.compute import DEAD, THREAT, WINS, Features, compute_features
from ytrain.network.architecture import Architecture
from ytrain.network.ginny_shape import Weights
from ytrain.rules import EMPTY

Logits = Float32[np.ndarray, " cell"]
Values = Float32[np.ndarray, " position"]  # from -1, a sure loss for the mover, to 1


class Evaluator(Protocol):
    architecture: Architecture

    def set_weights(self, weights: Weights) -> None: ...

    def __call__(self, batch: Batch, features: Features) -> tuple[Logits, Values]: ...


def evaluate(evaluator: Evaluator, batch: Batch) -> tuple[Logits, Values, np.ndarray]:
    """The network's answer, corrected by what is certain.

    Moves that cannot be best get a logit of -inf. The third result is 1 where the mover wins at
    once, -1 where the opponent has two ways to, and otherwise 0. The network skips the first two.
    """
    features = compute_features(batch, evaluator.architecture.features)
    proofs = np.zeros(len(batch.to_move), np.int8)
    excluded = np.empty(len(batch.stones), np.float32)
    _apply_tactics(batch.starts, batch.stones, batch.wanted, features.tactics, proofs, excluded)
    logits, values = evaluator(batch._replace(wanted=batch.wanted & (proofs == 0)), features)
    if not np.isfinite(logits.sum(dtype=float) + values.sum()):
        raise YtrainError(
            "the network's output is not finite, as its weights overflow; lower learner.rate"
        )
    return logits + excluded, np.where(proofs, proofs, values), proofs


@compiled_in_place
def _apply_tactics(
    starts: np.ndarray,
    stones: np.ndarray,
    wanted: np.ndarray,
    tactics: np.ndarray,
    proofs: np.ndarray,
    excluded: np.ndarray,
) -> None:
    for position in range(len(wanted)):
        wins = threats = 0
        for cell in range(starts[position], starts[position + 1]):
            wins += tactics[cell] & WINS != 0
            threats += tactics[cell] & THREAT != 0
        if wanted[position]:
            proofs[position] = 1 if wins else -1 if threats > 1 else 0
        forced = WINS if wins else THREAT if threats else 0
        for cell in range(starts[position], starts[position + 1]):
            alive = (stones[cell] == EMPTY) & (tactics[cell] & DEAD == 0)
            excluded[cell] = 0 if (tactics[cell] & forced != 0 if forced else alive) else -np.inf
