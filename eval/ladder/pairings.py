"""This module chooses which of a ladder's players should meet next."""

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
# A prior with a standard deviation of 5 logits, about 870 Elo, gives a finite strength to newcomers
# and to players with clean sweeps.
_PRECISION = 1 / 5.0**2
# A pairing's gain is scaled by this if a player has had its share of games and lost, or won, them
# all.
_SETTLED_WEIGHT = 1e-3


def budget(players: int, pairs: int) -> int:
    """Return the number of pairs that a ladder of this many players plays on one board.

    Each player after the first adds `pairs`, so two players play a match of that length.
    """
    return pairs * (players - 1)


def next_pairings(
    tallies: Tallies, anchor: int, pairs: int, most: int = 1, at_a_time: int = PAIRS_AT_A_TIME
) -> list[tuple[int, int, int]]:
    """Return up to `most` tuples (player, opponent, pairs to play), or none if play is complete.

    The choice is greedy. The ratings' covariance is approximated by the inverse of the information
    in the games so far. More games between two players are a rank-one update of that information,
    so the Sherman-Morrison formula gives the fall in every variance. Each pairing chosen is the one
    that cuts the ratings' variances by the greatest total share, measured both against the anchor
    and against the mean of all players.

    That favours close opponents, and the weak links in a chain of players. Counting shares keeps a
    hopeless player, whose variance stays huge, from taking all the games.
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
        # Every player is owed half of `pairs`, so a newcomer plays even if the others' stored games
        # already exceed the budget.
        owed = np.maximum(math.ceil(pairs / 2) - played.sum(1), 0)
        if owed.sum() >= left:
            allowed &= owed[:, None] > 0
        if not allowed.any():
            break
        information = laplacian(played * pair_information) + _PRECISION * np.eye(players)
        covariance = np.zeros_like(information)
        covariance[np.ix_(free, free)] = np.linalg.inv(information[np.ix_(free, free)])
        added = at_a_time * pair_information
        shares = _explained(covariance, np.eye(players)[free]) + _explained(
            covariance, against_field
        )
        gain = added * shares / (1 + added * gap_variance(covariance))
        gain[settled[:, None] | settled] *= _SETTLED_WEIGHT
        a, b = divmod(int(np.argmax(np.where(allowed, gain.round(9), -1))), players)
        count = int(min(at_a_time, owed[a] if owed.sum() >= left else left - owed.sum()))
        chosen.append((a, b, count))
        played[[a, b], [b, a]] += count
    return chosen


def _explained(covariance: Square, contrasts: np.ndarray) -> Square:
    """Return a measure of how much the gap between each two players says about the contrasts.

    A contrast is a row of coefficients for the players' strengths. The measure is the share of each
    contrast's variance that the gap explains, summed over the contrasts, and multiplied by the
    gap's own variance.
    """
    shared = contrasts @ covariance
    return gap_variance(shared.T @ (shared / (shared * contrasts).sum(1, keepdims=True)))
