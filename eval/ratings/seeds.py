"""This module estimates the Elo gap between two training recipes, each run with several seeds.

A recipe is a training run's options, apart from its seed.
"""

import math

import numpy as np
from jaxtyping import Float
from scipy.sparse.csgraph import connected_components
from scipy.stats import t as student

from ytrain.eval.ratings.bradley_terry import Square, Tallies, fit, wins_of
from ytrain.eval.ratings.elo import Z_95
from ytrain.metrics import Estimate

# Each run is represented by one of the players. Its row has 1 for that player, and 0 for the
# others.
Models = Float[np.ndarray, "run player"]


def common_scale(tallies: Tallies, anchor: int) -> tuple[Float[np.ndarray, " player"], Square]:
    """Return every player's Elo against the anchor, and the covariance of those ratings.

    The anchor is the player whose rating is fixed at 0. A rating is finite if any chain of games
    joins the player to the anchor, and nan otherwise. If one player won every game against another,
    and no chain of wins leads back, their gap would be infinite. In that case each of the two is
    credited with one further win, which makes the gap finite but understates it.
    """
    _, group = connected_components(wins_of(tallies) > 0, connection="strong")
    padded = tallies.copy()
    padded[..., 1] += (group[:, None] != group) & (tallies.sum(2) > 0)
    fitted = fit(padded, anchor)
    return fitted.elo, fitted.covariance


def measured_gap(tallies: Tallies, ours: Models, theirs: Models, head_start: float = 0) -> Estimate:
    """Return the gap between two recipes, from the games of a ladder that includes their models.

    `head_start` is the most Elo that `ours` can owe to having had more compute, and is negative if
    they had less. The interval is widened by that much on one side.

    If only clean sweeps join some of the models, the games say that the gap is large but not how
    large. The estimate then understates it, and the far end of the interval is infinite.
    """
    players = np.flatnonzero(ours.any(axis=0) | theirs.any(axis=0))
    fitted = fit(tallies, int(players[0]))
    if not np.isnan(fitted.elo[players]).any():
        gap, low, high = recipe_gap(fitted.elo, fitted.covariance, ours, theirs)
    else:
        gap, low, high = recipe_gap(*common_scale(tallies, players[0]), ours, theirs)
        # With more games of the same results, the wins that `common_scale` adds would count for
        # less. The gap then moves towards the side on which it has no bound.
        drift = recipe_gap(*common_scale(100 * tallies, players[0]), ours, theirs).elo - gap
        low, high = (-math.inf, high) if drift < 0 else (low, math.inf)
    return Estimate(gap, low - max(head_start, 0), high - min(head_start, 0))


def recipe_gap(elo: np.ndarray, covariance: Square, ours: Models, theirs: Models) -> Estimate:
    """Return the mean rating of the runs `ours` minus that of `theirs`, with its 95% interval.

    The interval is Welch's, with each seed as one observation, so one seed makes it infinite. The
    spread of a recipe's runs already includes the sampling error of each run's own games. The
    spread leaves out any error that the runs share, such as the error in a common opponent's
    rating. That shared error is computed from `covariance`, and widens the interval.
    """
    contrast = ours.mean(axis=0) - theirs.mean(axis=0)
    if np.isnan(elo[ours.any(axis=0) | theirs.any(axis=0)]).any():
        return Estimate(math.nan, -math.inf, math.inf)
    elo = np.nan_to_num(elo)
    gap = float(contrast @ elo)
    if min(len(ours), len(theirs)) < 2:
        return Estimate(gap, -math.inf, math.inf)
    shared, spreads, welch_denominator = float(contrast @ covariance @ contrast), 0.0, 0.0
    for models in (ours, theirs):
        seeds, apart = len(models), models - models.mean(axis=0)
        spread = np.var(models @ elo, ddof=1) / seeds
        shared -= np.trace(apart @ covariance @ apart.T) / (seeds - 1) / seeds
        spreads, welch_denominator = spreads + spread, welch_denominator + spread**2 / (seeds - 1)
    degrees = spreads**2 / welch_denominator if welch_denominator else math.inf
    margin = math.sqrt(student.ppf(0.975, degrees) ** 2 * spreads + Z_95**2 * max(shared, 0))
    return Estimate(gap, gap - margin, gap + margin)
