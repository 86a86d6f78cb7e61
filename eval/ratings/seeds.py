"""The gap between two recipes, each trained with several seeds."""

import math
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy.sparse.csgraph import connected_components
from scipy.stats import t as student

from ytrain.eval.ratings.bradley_terry import Square, Tallies, fit, wins_of
from ytrain.eval.ratings.elo import Z_95

# How each run's rating is made of the players': a row for each seed.
Mixes = Float[np.ndarray, "run player"]


class Gap(NamedTuple):
    """The ends are infinite where a recipe has a single seed."""

    elo: float
    low: float
    high: float


def common_scale(tallies: Tallies, anchor: int) -> tuple[Float[np.ndarray, " player"], Square]:
    """Elo and its covariance, finite for all whom games join to the anchor, and nan for others.

    Where only clean sweeps join two players, one split pair is added, which understates their gap.
    """
    _, group = connected_components(wins_of(tallies) > 0, connection="strong")
    padded = tallies.copy()
    padded[..., 1] += (group[:, None] != group) & (tallies.sum(2) > 0)
    fitted = fit(padded, anchor)
    return fitted.elo, fitted.covariance


def recipe_gap(elo: np.ndarray, covariance: Square, ours: Mixes, theirs: Mixes) -> Gap:
    """Welch's interval over the seeds, widened by the games' luck that the seeds share.

    The spread of a recipe's runs already holds the luck of each one's own games.
    """
    contrast = ours.mean(axis=0) - theirs.mean(axis=0)
    if np.isnan(elo[ours.any(axis=0) | theirs.any(axis=0)]).any():
        return Gap(math.nan, -math.inf, math.inf)
    elo = np.nan_to_num(elo)
    gap = float(contrast @ elo)
    if min(len(ours), len(theirs)) < 2:
        return Gap(gap, -math.inf, math.inf)
    shared, spreads, doubt = float(contrast @ covariance @ contrast), 0.0, 0.0
    for mixes in (ours, theirs):
        seeds, apart = len(mixes), mixes - mixes.mean(axis=0)
        spread = np.var(mixes @ elo, ddof=1) / seeds
        shared -= np.trace(apart @ covariance @ apart.T) / (seeds - 1) / seeds
        spreads, doubt = spreads + spread, doubt + spread**2 / (seeds - 1)
    freedom = spreads**2 / doubt if doubt else math.inf
    margin = math.sqrt(student.ppf(0.975, freedom) ** 2 * spreads + Z_95**2 * max(shared, 0))
    return Gap(gap, gap - margin, gap + margin)
