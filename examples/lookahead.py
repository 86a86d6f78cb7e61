"""This plug-in adds a self-play search that looks one move ahead at moves drawn from the policy.

ytrain train plugins=[examples/lookahead.py] search.method=lookahead search.options.moves=6
"""

from collections.abc import Callable

import numpy as np
from scipy.special import softmax

import ytrain


@ytrain.register_search("lookahead")
def lookahead(
    positions: list[ytrain.Position],
    evaluate: Callable[[list[ytrain.Position]], list[dict[str, np.ndarray]]],
    rng: np.random.Generator,
    *,
    moves: int = 8,
    sharpness: float = 6.0,
) -> list[ytrain.SearchResult]:
    results = []
    for position, outputs in zip(positions, evaluate(positions), strict=True):
        # Taking the best logits after adding Gumbel noise samples moves without replacement.
        logits = outputs["policy"]
        drawn = np.argsort(-logits - rng.gumbel(size=len(logits)))[:moves]
        tried = drawn[np.isfinite(logits[drawn])]
        replies = evaluate([position.play(move) for move in tried])
        # An untried move is assumed to be as good as the position. The value after a tried move is
        # from the opponent's point of view, so it is negated.
        values, visits = np.full(len(logits), np.tanh(outputs["value"] / 2)), np.zeros(len(logits))
        values[tried], visits[tried] = [-np.tanh(reply["value"] / 2) for reply in replies], 1
        policy = softmax(logits + sharpness * values)
        move = rng.choice(len(policy), p=policy)
        results.append(ytrain.SearchResult(move, policy, policy @ values, visits, values))
    return results
