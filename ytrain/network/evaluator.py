"""This module defines how a search evaluates positions, with the network and exact tactics.

The tactics correct the network where a player can win at once, and rule out moves on dead cells,
which are cells that can never affect who wins.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from jaxtyping import Float32

from ytrain.batch import Batch, pack
from ytrain.compiled import compiled_in_place
from ytrain.errors import Diverged
from ytrain.features.compute import DEAD, THREAT, WINS, Features, compute_features
from ytrain.network.architecture import Architecture
from ytrain.network.ginny_shape import Weights
from ytrain.rules import EMPTY, Position
from ytrain.system.usage import Usage

Logits = Float32[np.ndarray, " cell"]
Values = Float32[np.ndarray, " position"]  # from -1, a sure loss for the mover, to 1
Evaluation = tuple[Logits, Values, np.ndarray]
# This maps each output's name to an array with a row for each cell, or for each position.
Outputs = dict[str, np.ndarray]

SEARCH_OUTPUTS = ("policy", "value")  # the only outputs that the built-in tree searches read
CERTAIN = 20.0  # the log-odds of a proven win, large enough for its value to round to 1 in float32
OVERFLOW = "the network's output is not finite, as its weights overflow; lower learner.rate"


class Evaluator:
    """An evaluator computes a network's outputs for batches. Each back end has a subclass."""

    compact = False  # whether the evaluator takes its features as bytes

    def __init__(self, architecture: Architecture) -> None:
        self.architecture = architecture
        self.usage = Usage()  # counts of the positions and cells evaluated, and timings

    def set_weights(self, weights: Weights) -> None:
        raise NotImplementedError

    def outputs(self, batch: Batch, features: Features) -> Outputs:
        """Return the network's raw outputs, with zeros where `batch.wanted` is False."""
        raise NotImplementedError

    def submit(self, batch: Batch, features: Features) -> Callable[[], Outputs]:
        """Start evaluating a batch, and return a function that waits for the outputs.

        A back end that has a device computes while the caller does other work.
        """
        outputs = self.outputs(batch, features)
        return lambda: outputs

    def __call__(self, batch: Batch, features: Features) -> tuple[Logits, Values]:
        """Return the policy's logits, and the values on a scale from -1 to 1."""
        outputs = self.outputs(batch, features)
        return outputs["policy"], np.tanh(outputs["value"] / 2)

    def compile_ahead(self) -> None:
        """Compile the code for every size of batch, on boards like those of the last batch."""


def evaluate(evaluator: Evaluator, batch: Batch) -> Evaluation:
    """Return a batch's logits, values and proofs, corrected by exact tactics.

    Moves that cannot be best get a logit of -inf. A position's proof is 1 if the mover can win at
    once, -1 if instead the opponent threatens to win in two places, and otherwise 0. The network
    skips a proven position, whose value is its proof.
    """
    return start_evaluating(evaluator, batch)()


def start_evaluating(evaluator: Evaluator, batch: Batch) -> Callable[[], Evaluation]:
    """Start what `evaluate` does, and return a function that waits for the result."""
    wait = _submit(evaluator, batch, skip_proven=True)

    def finish() -> Evaluation:
        outputs, proofs = wait()
        return outputs["policy"], np.where(proofs, proofs, np.tanh(outputs["value"] / 2)), proofs

    return finish


def evaluate_positions(evaluator: Evaluator, positions: Sequence[Position]) -> list[Outputs]:
    """Return each position's outputs, with the policy and the value corrected by exact tactics.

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
            raise Diverged(OVERFLOW)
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
    """Fill in `proofs`, and set `excluded` to -inf for moves that cannot be best and 0 for others.

    A mover who can win at once must do so. Otherwise the mover must block any immediate threat. If
    there is neither, every empty cell that is not dead is allowed.
    """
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
