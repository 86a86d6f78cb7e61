"""Self-play with no search: a regularised update from the policy and Q, as in KLENT.

The target maximises the expected Q, plus `entropy` times its entropy, less `kl` times its
divergence from the network's policy. That has the closed form below (arXiv 2602.10894). Q learns
from the moves that were played, whose values come from the rest of their games.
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
