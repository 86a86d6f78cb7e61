"""This module rates many players at once with the Bradley-Terry model.

The model gives each player a strength, and the chance that one player beats another is the logistic
function of the difference. The strengths are fitted by maximum likelihood. Games are played in
pairs that share an opening, with the colours exchanged. The two games are not independent, so the
confidence intervals treat a pair as one observation.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from jaxtyping import Float, Int
from scipy.optimize import brentq
from scipy.sparse.csgraph import connected_components, shortest_path
from scipy.special import expit, log_expit

from ytrain.eval.ratings.elo import ELO_PER_LOGIT, Z_95

# How many pairs the first player lost, split and won against the second.
Tallies = Int[np.ndarray, "player opponent 3"]
Strengths = Float[np.ndarray, " player"]  # each player's strength, in logits
Square = Float[np.ndarray, "player player"]

# A prior with this precision keeps a player's strength finite after a clean sweep (winning every
# game), but is too weak to move any other estimate.
_NO_PRIOR = 1e-8
_SWEEP_CHANCE = 0.025  # the tail that one end of a 95% interval leaves out
# `_covariance` measures how much the results between each two players vary (their spread), and
# shrinks that towards the spread of all results. This sets how strongly. Two even players' own
# spread has the greater weight once they have played about four pairs.
_PRIOR_VARIANCE = 2.0


@dataclass(frozen=True)
class Fit:
    """A fit holds each player's Elo against the anchor, with the ends of its 95% interval.

    The anchor is the player whose rating is fixed at 0. A player that is joined to the anchor only
    by clean sweeps has no finite estimate: its `elo` is nan, and one end of its interval is
    infinite. For a player that no chain of wins joins to the anchor, both ends are infinite.
    """

    elo: Float[np.ndarray, " player"]
    low: Float[np.ndarray, " player"]
    high: Float[np.ndarray, " player"]
    # Two players have the same group label if a chain of wins leads from each to the other.
    group: Int[np.ndarray, " player"]
    within_group: Float[np.ndarray, " player"]  # Elo against one member of the player's group
    covariance: Square  # the covariance of the ratings in `within_group`

    def confidence(self, better: int, worse: int) -> float | None:
        """Return the confidence, from 0 to 1, that player `better` is stronger than `worse`.

        The error that the two ratings share cancels out. Players in different groups cannot be
        compared in this way, and give None.
        """
        if self.group[better] != self.group[worse]:
            return None
        gap = self.within_group[better] - self.within_group[worse]
        return NormalDist().cdf(gap / math.sqrt(gap_variance(self.covariance)[better, worse]))


def wins_of(tallies: Tallies) -> Square:
    """Return the number of games that each player won against each opponent."""
    return tallies @ np.arange(3.0)


def fit(tallies: Tallies, anchor: int) -> Fit:
    """Fit every player's Elo and 95% interval, relative to the player at index `anchor`.

    The likelihood has a finite maximum only within a strongly connected component of the graph of
    wins, so each such group is fitted separately. A player outside the anchor's group gets a
    one-sided bound if a chain of wins leads from it to the anchor, or from the anchor to it.
    """
    wins, players = wins_of(tallies), len(tallies)
    _, group = connected_components(wins > 0, connection="strong")
    within_group, covariance = np.zeros(players), np.zeros((players, players))
    for label in np.unique(group):
        members = np.flatnonzero(group == label)
        among, free = np.ix_(members, members), members != members[np.argmax(members == anchor)]
        strengths = most_likely(wins[among], np.zeros(len(members)), free)
        within_group[members] = ELO_PER_LOGIT * strengths
        covariance[among] = ELO_PER_LOGIT**2 * _covariance(tallies[among], strengths, free)

    # One player counts as beating another if it does so directly or through a chain of wins.
    beats = np.isfinite(shortest_path(wins > 0, unweighted=True))
    above, below = beats[:, anchor], beats[anchor]
    elo = np.where(above & below, within_group, np.nan)
    margin = Z_95 * np.sqrt(covariance.diagonal())
    low = np.where(np.isnan(elo), -np.inf, elo - margin)
    high = np.where(np.isnan(elo), np.inf, elo + margin)
    for player in np.flatnonzero(above & ~below).tolist():
        low[player] = _lower_bound(wins, anchor, player)
    for player in np.flatnonzero(below & ~above).tolist():
        high[player] = -_lower_bound(wins.T, anchor, player)
    return Fit(elo, low, high, group, within_group, covariance)


def most_likely(
    wins: Square, start: Strengths, free: np.ndarray, precision: float = _NO_PRIOR
) -> Strengths:
    """Return the most probable strengths, under a normal prior with mean 0 and this precision.

    Only the strengths that the mask `free` selects are fitted, and the others stay as in `start`.
    The fit uses Newton's method, and halves any step that would make the result worse.
    """
    strengths, games = start.copy(), wins + wins.T

    def cost(trial: Strengths) -> float:
        return precision / 2 * (trial @ trial) - _log_likelihood(wins, trial)

    for _ in range(200):
        gradient = (wins - games * _chances(strengths)).sum(1) - precision * strengths
        curvature = laplacian(games * game_variance(strengths)) + precision * np.eye(len(wins))
        step = np.zeros_like(strengths)
        step[free] = np.linalg.solve(curvature[np.ix_(free, free)], gradient[free])
        if step @ gradient < 1e-7:
            return strengths + step
        before = cost(strengths)
        while cost(strengths + step) > before:
            step /= 2
        strengths += step
    return strengths


def game_variance(strengths: Strengths) -> Square:
    """Return the variance of one game's result between each two players.

    This is also the Fisher information that the game gives about the gap in their strengths.
    """
    chances = _chances(strengths)
    return chances * chances.T


def laplacian(weights: Square) -> Square:
    """Return the Laplacian of the graph with these edge weights.

    Given the information about the gap between each two players, the result is the Fisher
    information matrix of their strengths.
    """
    return np.diag(weights.sum(1)) - weights


def gap_variance(covariance: Square) -> Square:
    """Return the variance of each player's strength minus each other player's."""
    own = covariance.diagonal()
    return own[:, None] + own[None, :] - 2 * covariance


def _chances(strengths: Strengths) -> Square:
    return expit(strengths[:, None] - strengths[None, :])


def _log_likelihood(wins: Square, strengths: Strengths) -> float:
    return float((wins * log_expit(strengths[:, None] - strengths[None, :])).sum())


def _covariance(tallies: Tallies, strengths: Strengths, free: np.ndarray) -> Square:
    """Return the sandwich (robust) estimate of the strengths' covariance, with pairs as the unit.

    The usual estimate, the inverse of the information matrix, assumes independent games. But an
    opening that favours one colour makes a pair's result steadier than that of two independent
    games. So each pairing's information is scaled by its spread: its squared residuals divided by
    those expected of independent games. That spread is shrunk towards the spread of all the
    results. Otherwise a few pairs that all ended one game each would give a variance of zero.
    """
    pairs, pair_variance = tallies.sum(2), 2 * game_variance(strengths)
    information = pairs * pair_variance
    inverse = np.zeros_like(information)
    inverse[np.ix_(free, free)] = np.linalg.inv(laplacian(information)[np.ix_(free, free)])

    squares = (tallies * (np.arange(3) - 2 * _chances(strengths)[..., None]) ** 2).sum(2)
    # The strengths were fitted to these same results, which makes the residuals smaller. The
    # expected squares are reduced by the same share (the leverage).
    expected = information * (1 - pair_variance * gap_variance(inverse))
    pooled = (squares.sum() / 2 + _PRIOR_VARIANCE) / (expected.sum() / 2 + _PRIOR_VARIANCE)
    spread = (squares + pooled * _PRIOR_VARIANCE) / (expected + _PRIOR_VARIANCE)
    return inverse @ laplacian(information * spread) @ inverse


def _lower_bound(wins: Square, anchor: int, player: int) -> float:
    """Return a lower bound on the Elo of a player that has no finite estimate.

    The bound is the Elo at which the results are 40 times less likely than at their best, with the
    other players refitted (a profile likelihood). For a single clean sweep, that is the gap at
    which the sweep has a chance of 2.5%.
    """
    free = np.arange(len(wins)) != anchor
    strengths = most_likely(wins, np.zeros(len(wins)), free)
    cutoff = _log_likelihood(wins, strengths) + math.log(_SWEEP_CHANCE)
    free[player], high = False, strengths[player]

    def excess(strength: float) -> float:
        start = np.zeros(len(wins))
        start[player] = strength
        return _log_likelihood(wins, most_likely(wins, start, free)) - cutoff

    low = -1.0
    while excess(low) > 0:
        low *= 2
    return ELO_PER_LOGIT * brentq(excess, low, high, xtol=1e-4)
