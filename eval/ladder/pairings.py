"""Which players should meet next."""

import math

import numpy as np

from ytrain.eval.ratings.bradley_terry import (
    Square,
    Tallies,
    game_variance,
    gap_variance,
    laplacian,
    most_likely,
    wins_of,
)

PAIRS_AT_A_TIME = 4
_PRECISION = 1 / 5.0**2  # a prior of 5 logits, some 870 Elo, gives sweeps and newcomers a place
_SETTLED_WEIGHT = 1e-3  # for a player that has had its share of games and lost, or won, them all


def budget(players: int, pairs: int) -> int:
    """Each player after the first adds `pairs`, so two players play a match of that length."""
    return pairs * (players - 1)


def next_pairings(
    tallies: Tallies, anchor: int, pairs: int, most: int = 1, at_a_time: int = PAIRS_AT_A_TIME
) -> list[tuple[int, int, int]]:
    """Up to `most` of (player, opponent, pairs to play); none once the budget is spent.

    Each is the pairing that is expected to cut the ratings' variances by the greatest share, both
    against the anchor and against the field. That favours close opponents and the weak links of a
    chain. Counting shares keeps a hopeless player, whose variance stays huge, from taking them all.
    """
    players, played = len(tallies), tallies.sum(2)
    free = np.arange(players) != anchor
    wins = wins_of(tallies)
    strengths = most_likely(wins, np.zeros(players), free, _PRECISION)
    pair_information = 2 * game_variance(strengths)
    settled = ((wins.sum(0) == 0) | (wins.sum(1) == 0)) & (played.sum(1) >= pairs)
    against_field = np.eye(players) - 1 / players
    chosen: list[tuple[int, int, int]] = []
    while len(chosen) < most:
        left = budget(players, pairs) - played.sum() // 2
        allowed = ~np.eye(players, dtype=bool)
        # The others' stored games may exceed the budget, and a newcomer must play all the same.
        owed = np.maximum(math.ceil(pairs / 2) - played.sum(1), 0)
        if owed.sum() >= left:
            allowed &= owed[:, None] > 0
        if not allowed.any():
            break
        information = laplacian(played * pair_information) + _PRECISION * np.eye(players)
        covariance = np.zeros_like(information)
        covariance[np.ix_(free, free)] = np.linalg.inv(information[np.ix_(free, free)])
        added = at_a_time * pair_information
        reach = _reach(covariance, np.eye(players)[free]) + _reach(covariance, against_field)
        gain = added * reach / (1 + added * gap_variance(covariance))
        gain[settled[:, None] | settled] *= _SETTLED_WEIGHT
        a, b = divmod(int(np.argmax(np.where(allowed, gain.round(9), -1))), players)
        count = int(min(at_a_time, owed[a] if owed.sum() >= left else left - owed.sum()))
        chosen.append((a, b, count))
        played[[a, b], [b, a]] += count
    return chosen


def _reach(covariance: Square, contrasts: np.ndarray) -> Square:
    """The shares of these contrasts' variances that each gap explains, times its own variance."""
    shared = contrasts @ covariance
    return gap_variance(shared.T @ (shared / (shared * contrasts).sum(1, keepdims=True)))
