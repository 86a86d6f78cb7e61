"""What a search needs from the network."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from jaxtyping import Float32

from ytrain.batch import Batch, pack
from ytrain.compiled import compiled_in_place
from ytrain.errors import YtrainError
from ytrain.features.compute import DEAD, THREAT, WINS, Features, compute_features
from ytrain.network.architecture import Architecture
from ytrain.network.ginny_shape import Weights
from ytrain.rules import EMPTY, Position
from ytrain.system.usage import Usage

Logits = Float32[np.ndarray, " cell"]
Values = Float32[np.ndarray, " position"]  # from -1, a sure loss for the mover, to 1
Evaluation = tuple[Logits, Values, np.ndarray]
# A network's outputs by name, each with a row for every cell of the batch or for every position.
Outputs = dict[str, np.ndarray]

SEARCH_OUTPUTS = ("policy", "value")  # all that the built-in tree searches read
CERTAIN = 20.0  # the log-odds that stand for a proven win; their value rounds to 1 in float32
OVERFLOW = "the network's output is not finite, as its weights overflow; lower learner.rate"


class Evaluator:
    compact = False  # whether it takes features as bytes

    def __init__(self, architecture: Architecture) -> None:
        self.architecture = architecture
        self.usage = Usage()  # positions and cells evaluated, and where time went

    def set_weights(self, weights: Weights) -> None:
        raise NotImplementedError

    def outputs(self, batch: Batch, features: Features) -> Outputs:
        """Return the network's own outputs, with zeros for the positions that are not wanted."""
        raise NotImplementedError

    def submit(self, batch: Batch, features: Features) -> Callable[[], Outputs]:
        """Start on a batch, and return what waits for its outputs. A device works meanwhile."""
        outputs = self.outputs(batch, features)
        return lambda: outputs

    def __call__(self, batch: Batch, features: Features) -> tuple[Logits, Values]:
        outputs = self.outputs(batch, features)
        return outputs["policy"], np.tanh(outputs["value"] / 2)

    def compile_ahead(self) -> None:
        """For every batch on boards like the last."""


def evaluate(evaluator: Evaluator, batch: Batch) -> Evaluation:
    """The network's answer, corrected by what is certain.

    Moves that cannot be best get a logit of -inf. The third result is 1 where the mover wins at
    once, -1 where the opponent has two ways to, and otherwise 0. The network skips the first two.
    """
    return start_evaluating(evaluator, batch)()


def start_evaluating(evaluator: Evaluator, batch: Batch) -> Callable[[], Evaluation]:
    wait = _submit(evaluator, batch, skip_proven=True)

    def finish() -> Evaluation:
        outputs, proofs = wait()
        return outputs["policy"], np.where(proofs, proofs, np.tanh(outputs["value"] / 2)), proofs

    return finish


def evaluate_positions(evaluator: Evaluator, positions: Sequence[Position]) -> list[Outputs]:
    """Return each position's outputs, with the policy and the value corrected by what is certain.

    Moves that cannot be best get a logit of -inf. Where the game is over, or will be within two
    moves, the value's log-odds are `CERTAIN` or its negative.
    """
    if not positions:
        return []
    batch = pack(positions)
    outputs, proofs = _submit(evaluator, batch, skip_proven=False)()
    for row, position in enumerate(positions):
        if position.winner is not None:
            proofs[row] = 1 if position.winner == position.to_move else -1
            outputs["policy"][batch.cells(row)] = -np.inf
    outputs["value"] = np.where(proofs, np.float32(CERTAIN) * proofs, outputs["value"])
    return [
        {name: x[row if len(x) == len(positions) else cells] for name, x in outputs.items()}
        for row, cells in enumerate(map(batch.cells, range(len(positions))))
    ]


def _submit(
    evaluator: Evaluator, batch: Batch, skip_proven: bool
) -> Callable[[], tuple[Outputs, np.ndarray]]:
    features = compute_features(batch, evaluator.architecture.features, evaluator.compact)
    proofs = np.zeros(len(batch.to_move), np.int8)
    excluded = np.empty(len(batch.stones), np.float32)
    _apply_tactics(batch.starts, batch.stones, batch.wanted, features.tactics, proofs, excluded)
    asked = batch.wanted & (proofs == 0) if skip_proven else batch.wanted
    evaluator.usage["evaluations"] += int(np.count_nonzero(asked))
    evaluator.usage["cells"] += int((batch.starts[1:] - batch.starts[:-1]) @ asked)
    wait = evaluator.submit(batch._replace(wanted=asked), features)

    def finish() -> tuple[Outputs, np.ndarray]:
        outputs = wait()
        if not math.isfinite(outputs["policy"].sum() + outputs["value"].sum()):
            raise YtrainError(OVERFLOW)
        return outputs | {"policy": outputs["policy"] + excluded}, proofs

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
