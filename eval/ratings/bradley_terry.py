"""One Bradley-Terry fit of many players, with intervals that treat a pair of games as the unit."""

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
Strengths = Float[np.ndarray, " player"]  # in logits
Square = Float[np.ndarray, "player player"]

_NO_PRIOR = 1e-8  # enough to keep a sweep finite, and too little to move an estimate
_SWEEP_CHANCE = 0.025  # the tail that one end of a 95% interval leaves out
_PRIOR_VARIANCE = 2.0  # a pairing's own spread outweighs the pooled one after about four even pairs


@dataclass(frozen=True)
class Fit:
    """Elo against the anchor.

    A player that only clean sweeps join to the anchor has no finite estimate: its `elo` is nan and
    one end of its interval is infinite. For a disconnected player both ends are.
    """

    elo: Float[np.ndarray, " player"]
    low: Float[np.ndarray, " player"]
    high: Float[np.ndarray, " player"]
    group: Int[np.ndarray, " player"]  # shared by those with a chain of wins each way between them
    within_group: Float[np.ndarray, " player"]  # Elo against one member of the player's group
    covariance: Square  # of `within_group`

    def confidence(self, better: int, worse: int) -> float | None:
        """How sure it is that one is the stronger. The error that they share cancels out."""
        if self.group[better] != self.group[worse]:
            return None
        gap = self.within_group[better] - self.within_group[worse]
        return NormalDist().cdf(gap / math.sqrt(gap_variance(self.covariance)[better, worse]))


def wins_of(tallies: Tallies) -> Square:
    return tallies @ np.arange(3.0)


def fit(tallies: Tallies, anchor: int) -> Fit:
    wins, players = wins_of(tallies), len(tallies)
    _, group = connected_components(wins > 0, connection="strong")
    within_group, covariance = np.zeros(players), np.zeros((players, players))
    for label in np.unique(group):
        members = np.flatnonzero(group == label)
        among, free = np.ix_(members, members), members != members[np.argmax(members == anchor)]
        strengths = most_likely(wins[among], np.zeros(len(members)), free)
        within_group[members] = ELO_PER_LOGIT * strengths
        covariance[among] = ELO_PER_LOGIT**2 * _covariance(tallies[among], strengths, free)

    beats = np.isfinite(shortest_path(wins > 0, unweighted=True))  # directly or through others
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
    """Newton's method on the `free` strengths, under a normal prior around 0."""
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
    """Of one game's result, which is also the information that it gives about the gap."""
    chances = _chances(strengths)
    return chances * chances.T


def laplacian(weights: Square) -> Square:
    return np.diag(weights.sum(1)) - weights


def gap_variance(covariance: Square) -> Square:
    """The variance of each player's strength minus each other's."""
    own = covariance.diagonal()
    return own[:, None] + own[None, :] - 2 * covariance


def _chances(strengths: Strengths) -> Square:
    return expit(strengths[:, None] - strengths[None, :])


def _log_likelihood(wins: Square, strengths: Strengths) -> float:
    return float((wins * log_expit(strengths[:, None] - strengths[None, :])).sum())


def _covariance(tallies: Tallies, strengths: Strengths, free: np.ndarray) -> Square:
    """The sandwich estimate over pairs.

    An opening that favours one colour makes a pair's result steadier than two independent games.
    Each pairing's spread is measured against that of independent games, and shrunk towards the
    ladder's, so that a few pairs that all split do not claim certainty.
    """
    pairs, pair_variance = tallies.sum(2), 2 * game_variance(strengths)
    information = pairs * pair_variance
    inverse = np.zeros_like(information)
    inverse[np.ix_(free, free)] = np.linalg.inv(laplacian(information)[np.ix_(free, free)])

    squares = (tallies * (np.arange(3) - 2 * _chances(strengths)[..., None]) ** 2).sum(2)
    expected = information * (1 - pair_variance * gap_variance(inverse))  # less what the fit took
    pooled = (squares.sum() / 2 + _PRIOR_VARIANCE) / (expected.sum() / 2 + _PRIOR_VARIANCE)
    spread = (squares + pooled * _PRIOR_VARIANCE) / (expected + _PRIOR_VARIANCE)
    return inverse @ laplacian(information * spread) @ inverse


def _lower_bound(wins: Square, anchor: int, player: int) -> float:
    """The Elo at which the results are 40 times less likely than at their best.

    For one sweep, that is the gap at which it would come about with a chance of 2.5%.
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
