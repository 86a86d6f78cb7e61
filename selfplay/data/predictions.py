"""This module uses a network's predictions to assess it, or as targets for distillation."""

import numpy as np
from scipy.special import log_softmax, xlogy

from ytrain.features.compute import compute_features
from ytrain.network.evaluator import Evaluator
from ytrain.network.examples import Examples
from ytrain.rules import EMPTY


def _predict(evaluator: Evaluator, examples: Examples) -> tuple[np.ndarray, np.ndarray]:
    """Return the logarithm of the policy over the empty cells, and the chances of winning."""
    batch = examples.batch
    features = compute_features(batch, evaluator.architecture.features, evaluator.compact)
    logits, values = evaluator(batch, features)
    parts = np.split(np.where(batch.stones == EMPTY, logits, -1e9), batch.starts[1:-1])
    return np.concatenate([log_softmax(part) for part in parts]), (1 + values) / 2


def score(evaluator: Evaluator, examples: Examples) -> dict[str, float]:
    """Return the network's policy loss, value loss and top-1 accuracy on held-out examples."""
    logs, chances = _predict(evaluator, examples)
    chances, cuts = chances.clip(1e-6, 1 - 1e-6), examples.batch.starts[1:-1]
    pairs = zip(np.split(logs, cuts), np.split(examples.policy, cuts), strict=True)
    value = examples.value * np.log(chances) + (1 - examples.value) * np.log(1 - chances)
    return {
        "held_out_policy_loss": float(-(examples.policy @ logs) / len(chances)),
        "held_out_value_loss": float(-np.nansum(value) / max(examples.has_value.sum(), 1)),
        "held_out_accuracy": float(
            np.mean([target[own.argmax()] == target.max() for own, target in pairs])
        ),
    }


def policy_health(evaluator: Evaluator, examples: Examples) -> dict[str, float]:
    """Return the entropy of the network's policy, and the search's KL divergence from that policy.

    Both are means over the positions, in nats.
    """
    logs, count = _predict(evaluator, examples)[0], len(examples.value)
    figures = {
        "policy_entropy": -(np.exp(logs) @ logs) / count,
        "search_kl": (xlogy(examples.policy, examples.policy).sum() - examples.policy @ logs)
        / count,
    }
    return {name: float(value) for name, value in figures.items() if np.isfinite(value)}


def with_teacher_targets(teacher: Evaluator, examples: Examples) -> Examples:
    """Return the examples with the teacher's policy and value as their targets (distillation)."""
    logs, chances = _predict(teacher, examples)
    return examples._replace(policy=np.exp(logs).astype(np.float32), value=chances)
