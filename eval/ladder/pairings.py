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
# and to players who have won, or lost, every game.
_PRECISION = 1 / 5.0**2
# A player is settled once it has played `pairs` pairs and has won, or lost, every game. More games
# would say little about it, so the gain expected from any pairing with it is multiplied by this.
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
    so the Sherman-Morrison formula gives the fall in every variance. Each fall is taken as a share
    of its variance, and the pairing with the greatest sum of shares is chosen. Every rating counts
    twice in that sum: once relative to the anchor (the player rated 0), and once relative to the
    mean of all players.

    This favours close opponents, and pairings that join sets of players with few games between
    them. Shares are used because a player who loses every game keeps a huge variance, and would get
    all the games if the falls themselves were summed.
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
        # Every player must play at least half of `pairs`. A newcomer therefore plays even if the
        # others' stored games already exceed the budget.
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
