"""This module chooses which of a ladder's players should meet next."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import shortest_path
from scipy.special import expit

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
# Before any games, a snapshot is treated as having this score against the one before it.
_ASSUMED_WINS = 1.3, 0.7
# Below this expected gain, a pairing is too unlikely to connect its players to be put first.
_LEAST_CONNECTING_GAIN = 0.4


class Hints(NamedTuple):
    """Hints guide the choice of pairings, and have no part in the ratings."""

    # Each of these is two successive snapshots of a run, which are probably close in strength.
    successive: Sequence[tuple[int, int]] = ()
    # Each of these has the players' coefficients in a gap that the ladder is meant to measure.
    gaps: Sequence[np.ndarray] = ()


def budget(players: int, pairs: int) -> int:
    """Return the number of pairs that a ladder of this many players plays on one board.

    Each player after the first adds `pairs`, so two players play a match of that length.
    """
    return pairs * (players - 1)


def next_pairings(
    tallies: Tallies,
    anchor: int,
    pairs: int,
    most: int = 1,
    at_a_time: int = PAIRS_AT_A_TIME,
    hints: Hints | None = None,
) -> list[tuple[int, int, int]]:
    """Return up to `most` tuples (player, opponent, pairs to play), or none if play is complete.

    Players are connected first, as `_connecting_gain` describes, since a player has no finite
    rating until a chain of wins leads from it to the anchor and another leads back.

    After that, the choice is greedy. The ratings' covariance is approximated by the inverse of the
    information in the games so far. More games between two players are a rank-one update of that
    information, so the Sherman-Morrison formula gives the fall in every variance. Each fall is
    taken as a share of its variance, and the pairing with the greatest sum of shares is chosen.
    Every rating counts twice in that sum: once relative to the anchor (the player rated 0), and
    once relative to the mean of all players. The gaps in `hints` count as much as all the ratings
    together.

    This favours close opponents, and pairings that join sets of players with few games between
    them. Shares are used because a player who loses every game keeps a huge variance, and would get
    all the games if the falls themselves were summed.
    """
    players, played = len(tallies), tallies.sum(2)
    free = np.arange(players) != anchor
    wins = wins_of(tallies)
    hints, assumed = hints or Hints(), np.zeros((players, players))
    for earlier, later in hints.successive:
        assumed[later, earlier], assumed[earlier, later] = _ASSUMED_WINS
    strengths = most_likely(wins + assumed, np.zeros(players), free, _PRECISION)
    beats = np.isfinite(shortest_path(wins > 0, unweighted=True))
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
        known = played + (assumed + assumed.T) / 2
        information = laplacian(known * pair_information) + _PRECISION * np.eye(players)
        covariance = np.zeros_like(information)
        covariance[np.ix_(free, free)] = np.linalg.inv(information[np.ix_(free, free)])
        added = at_a_time * pair_information
        shares = _explained(covariance, np.eye(players)[free]) + _explained(
            covariance, against_field
        )
        if hints.gaps:
            shares += 2 * players / len(hints.gaps) * _explained(covariance, np.array(hints.gaps))
        gain = added * shares / (1 + added * gap_variance(covariance))
        gain[settled[:, None] | settled] *= _SETTLED_WEIGHT
        connecting = _connecting_gain(beats, strengths, covariance, at_a_time) * allowed
        connects = connecting.max() >= _LEAST_CONNECTING_GAIN
        gain = connecting if connects else gain
        a, b = divmod(int(np.argmax(np.where(allowed, gain.round(9), -1))), players)
        count = int(min(at_a_time, owed[a] if owed.sum() >= left else left - owed.sum()))
        if connects:
            count = min(count, math.ceil(at_a_time / 2))
            beats |= (beats[:, a] | beats[:, b])[:, None] & (beats[a] | beats[b])  # as it is hoped
        chosen.append((a, b, count))
        played[[a, b], [b, a]] += count
    return chosen


def _connecting_gain(
    beats: np.ndarray, strengths: np.ndarray, covariance: Square, games: int
) -> Square:
    """Return, for each pairing, the number of players that its games are expected to connect.

    `beats[a, b]` says whether a chain of wins leads from a to b, and two players are connected if
    chains lead both ways. So the games must supply a win in each direction that lacks a chain. The
    chance of that is averaged over the gaps in strength that are still plausible.
    """
    points, shares = np.polynomial.hermite_e.hermegauss(9)
    spread = np.sqrt(gap_variance(covariance).clip(0))
    chances = expit((strengths[:, None] - strengths)[..., None] + spread[..., None] * points)
    sweeps = chances**games @ shares / shares.sum()
    success = 1 - sweeps * ~beats.T - sweeps.T * ~beats
    connected = beats & beats.T
    sizes = connected.sum(1)
    return np.where(connected, 0, success * np.minimum.outer(sizes, sizes))


def _explained(covariance: Square, contrasts: np.ndarray) -> Square:
    """Return a measure of how much the gap between each two players says about the contrasts.

    A contrast is a row of coefficients for the players' strengths. The measure is the share of each
    contrast's variance that the gap explains, summed over the contrasts, and multiplied by the
    gap's own variance.
    """
    shared = contrasts @ covariance
    return gap_variance(shared.T @ (shared / (shared * contrasts).sum(1, keepdims=True)))
