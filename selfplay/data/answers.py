"""A network's own answers on examples: to score it, or to teach another."""

import numpy as np
from scipy.special import log_softmax

from ytrain.features.compute import compute_features
from ytrain.network.evaluator import Evaluator
from ytrain.network.examples import Examples
from ytrain.rules import EMPTY


def _answers(evaluator: Evaluator, examples: Examples) -> tuple[np.ndarray, np.ndarray]:
    """The logarithm of its policy over the empty cells, and its chances of winning."""
    batch = examples.batch
    features = compute_features(batch, evaluator.architecture.features, evaluator.compact)
    logits, values = evaluator(batch, features)
    parts = np.split(np.where(batch.stones == EMPTY, logits, -1e9), batch.starts[1:-1])
    return np.concatenate([log_softmax(part) for part in parts]), (1 + values) / 2


def score(evaluator: Evaluator, examples: Examples) -> dict[str, float]:
    logs, chances = _answers(evaluator, examples)
    chances, cuts = chances.clip(1e-6, 1 - 1e-6), examples.batch.starts[1:-1]
    pairs = zip(np.split(logs, cuts), np.split(examples.policy, cuts), strict=True)
    value = examples.value * np.log(chances) + (1 - examples.value) * np.log(1 - chances)
    return {
        "held_out_policy_loss": float(-(examples.policy @ logs) / len(chances)),
        "held_out_value_loss": float(-value.mean()),
        "held_out_accuracy": float(
            np.mean([target[own.argmax()] == target.max() for own, target in pairs])
        ),
    }


def taught(teacher: Evaluator, examples: Examples) -> Examples:
    """With the teacher's own policy and value as the targets."""
    logs, chances = _answers(teacher, examples)
    return examples._replace(policy=np.exp(logs).astype(np.float32), value=chances)
