"""This module plays without a search, by the regularised policy update of the method KLENT.

Q is the network's value for each move. The policy's target maximises the expected Q, plus `entropy`
times the target's entropy, less `kl` times its KL divergence from the network's policy. The
solution is softmax((Q + kl * logits) / (entropy + kl)) (arXiv 2602.10894). Q is trained only on the
moves that were played. Each such move's target is a blend of the values from the rest of its game.
"""

from collections.abc import Callable, Sequence

import numpy as np

from ytrain.errors import require_range
from ytrain.network.evaluator import CERTAIN, Outputs
from ytrain.rules import Position
from ytrain.search.selfplay.function_search import SearchResult


def regularised_policy(
    positions: Sequence[Position],
    evaluate: Callable[[Sequence[Position]], list[Outputs]],
    rng: np.random.Generator,
    *,
    entropy: float = 0.03,
    kl: float = 0.1,
) -> list[SearchResult]:
    """Return each position's regularised policy and its value, with a move drawn from it."""
    require_range("search.options.entropy", entropy, 0, 1000)
    require_range("search.options.kl", kl, 0.0001, 1000)
    results = []
    for outputs in evaluate(positions):
        q = np.tanh(outputs["q"] / 2)
        logits = (q + kl * outputs["policy"]) / (entropy + kl)
        policy = np.exp(logits - logits.max())
        policy /= policy.sum()
        value = np.sign(outputs["value"]) if abs(outputs["value"]) == CERTAIN else policy @ q
        results.append(
            SearchResult(int((logits + rng.gumbel(size=len(q))).argmax()), policy, float(value))
        )
    return results
