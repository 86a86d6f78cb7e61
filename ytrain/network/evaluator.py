"""What a search needs from the network."""

import math
from collections.abc import Callable

import numpy as np
from jaxtyping import Float32

from ytrain.batch import Batch
from ytrain.compiled import compiled_in_place
from ytrain.errors import YtrainError
from ytrain.features.compute import DEAD, THREAT, WINS, Features, compute_features
from ytrain.network.architecture import Architecture
from ytrain.network.ginny_shape import Weights
from ytrain.rules import EMPTY
from ytrain.system.usage import Usage

Logits = Float32[np.ndarray, " cell"]
Values = Float32[np.ndarray, " position"]  # from -1, a sure loss for the mover, to 1
Answer = tuple[Logits, Values]
Evaluation = tuple[Logits, Values, np.ndarray]

OVERFLOW = "the network's output is not finite, as its weights overflow; lower learner.rate"


class Evaluator:
    compact = False  # whether it takes features as bytes

    def __init__(self, architecture: Architecture) -> None:
        self.architecture = architecture
        self.usage = Usage()  # positions and cells evaluated, and where time went

    def set_weights(self, weights: Weights) -> None:
        raise NotImplementedError

    def __call__(self, batch: Batch, features: Features) -> Answer:
        raise NotImplementedError

    def submit(self, batch: Batch, features: Features) -> Callable[[], Answer]:
        """Start on a batch, and return what waits for the answer. A device works meanwhile."""
        answer = self(batch, features)
        return lambda: answer

    def compile_ahead(self) -> None:
        """For every batch on boards like the last."""


def evaluate(evaluator: Evaluator, batch: Batch) -> Evaluation:
    """The network's answer, corrected by what is certain.

    Moves that cannot be best get a logit of -inf. The third result is 1 where the mover wins at
    once, -1 where the opponent has two ways to, and otherwise 0. The network skips the first two.
    """
    return start_evaluating(evaluator, batch)()


def start_evaluating(evaluator: Evaluator, batch: Batch) -> Callable[[], Evaluation]:
    features = compute_features(batch, evaluator.architecture.features, evaluator.compact)
    proofs = np.zeros(len(batch.to_move), np.int8)
    excluded = np.empty(len(batch.stones), np.float32)
    _apply_tactics(batch.starts, batch.stones, batch.wanted, features.tactics, proofs, excluded)
    asked = batch.wanted & (proofs == 0)
    evaluator.usage["evaluations"] += int(np.count_nonzero(asked))
    evaluator.usage["cells"] += int((batch.starts[1:] - batch.starts[:-1]) @ asked)
    wait = evaluator.submit(batch._replace(wanted=asked), features)

    def finish() -> Evaluation:
        logits, values = wait()
        if not math.isfinite(logits.sum() + values.sum()):
            raise YtrainError(OVERFLOW)
        return logits + excluded, np.where(proofs, proofs, values), proofs

    return finish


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
