"""A self-play search: look one move ahead at the policy's likeliest moves.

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
        # Adding Gumbel noise and taking the best draws moves from the policy without repeats.
        logits = outputs["policy"]
        drawn = np.argsort(-logits - rng.gumbel(size=len(logits)))[:moves]
        tried = drawn[np.isfinite(logits[drawn])]
        replies = evaluate([position.play(move) for move in tried])
        # An untried move counts as being as good as the position. Each reply is the opponent's.
        values, visits = np.full(len(logits), np.tanh(outputs["value"] / 2)), np.zeros(len(logits))
        values[tried], visits[tried] = [-np.tanh(reply["value"] / 2) for reply in replies], 1
        policy = softmax(logits + sharpness * values)
        move = rng.choice(len(policy), p=policy)
        results.append(ytrain.SearchResult(move, policy, policy @ values, visits, values))
    return results
