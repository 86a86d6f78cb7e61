"""This module holds the arithmetic of Gumbel search, self-play's default.

Gumbel search (Danihelka et al., "Policy improvement by planning with Gumbel") is built to improve
on the network's policy even with few simulations. At the root it adds Gumbel noise to each move's
logit and takes the best few moves as candidates, which samples them from the policy without
replacement. Sequential halving then spends the simulations in phases. Each phase visits the
remaining candidates equally, and keeps the better half. Candidates are ranked by their noise plus
their improved logit. An improved logit is the move's logit plus a bonus for its value. The best of
the most visited candidates is played. Below the root there is no noise, and moves are chosen so
that their visits follow the improved policy, the softmax of the improved logits. The root's
improved policy, and not its visit counts, is the training target.

The compiled functions each take one node's arrays, indexed by cell: its logits (-inf for excluded
moves), its children's visits, and their values for the player about to move at the node.
"""

import math

import numpy as np

from ytrain.compiled import compiled_in_place

# This is the paper's c_visit. The bonus for a move's value is proportional to the sum of this
# number and the visits of the node's most visited move.
VISIT_OFFSET = 50.0


def halving_schedule(most_candidates: int, simulations: int) -> np.ndarray:
    """Return sequential halving as a table `[candidates, simulation]` of visit counts.

    Each simulation goes to the best root move whose visits so far equal that simulation's entry.
    The entries never decrease, so a move that is passed over soon has too few visits to be chosen
    again. No list of the remaining candidates is therefore needed.
    """
    schedule = np.tile(np.arange(simulations), (most_candidates + 1, 1))
    for candidates in range(2, most_candidates + 1):
        phases, left, level = math.ceil(math.log2(candidates)), candidates, 0
        row: list[int] = []
        while len(row) < simulations:
            for _ in range(max(1, simulations // (phases * left))):
                row += [level] * left
                level += 1
            left = max(2, left // 2)
        schedule[candidates] = row[:simulations]
    return schedule


@compiled_in_place
def improve_logits(
    logits: np.ndarray,
    estimate: float,
    visits: np.ndarray,
    values: np.ndarray,
    value_scale: float,
    least_spread: float,
    improved: np.ndarray,
) -> float:
    """Write the logits plus a bonus for each move's value into `improved`.

    Return the value that is assumed for unvisited moves. It is a blend of the network's `estimate`
    and the mean of the visited moves' values, weighted by their priors. The more visits there are,
    the larger that mean's share of the blend.

    Values are divided by their spread, which is the highest less the lowest, or by `least_spread`
    if that is larger. When one player is far ahead, all moves have nearly the same value. Dividing
    by so small a spread would turn random errors into large bonuses.
    """
    top, total, most = -np.inf, 0, 0
    for cell in range(len(logits)):
        if visits[cell]:
            top, total, most = max(top, logits[cell]), total + visits[cell], max(most, visits[cell])
    weighted, mass, low, high = 0.0, 0.0, np.inf, -np.inf
    for cell in range(len(logits)):
        if visits[cell]:
            prior = np.exp(logits[cell] - top)
            weighted, mass = weighted + prior * values[cell], mass + prior
            low, high = min(low, values[cell]), max(high, values[cell])
    mixed = (estimate + total * weighted / mass) / (total + 1) if total else estimate
    low, high = min(low, mixed), max(high, mixed)
    scale = (VISIT_OFFSET + most) * value_scale / max(high - low, least_spread, 1e-8)
    for cell in range(len(logits)):
        improved[cell] = logits[cell] + scale * ((values[cell] if visits[cell] else mixed) - low)
    return mixed


@compiled_in_place
def to_policy(logits: np.ndarray) -> None:
    """Replace the logits by their softmax, in place."""
    top, total = -np.inf, 0.0
    for cell in range(len(logits)):
        top = max(top, logits[cell])
    for cell in range(len(logits)):
        logits[cell] = np.exp(np.float32(logits[cell] - top))
        total += logits[cell]
    for cell in range(len(logits)):
        logits[cell] *= 1 / total


@compiled_in_place
def root_move(improved: np.ndarray, noise: np.ndarray, visits: np.ndarray, level: int) -> int:
    """Return the move with the best improved logit plus noise, among those with `level` visits."""
    best, best_score = -1, -np.inf
    for cell in range(len(improved)):
        if visits[cell] == level and improved[cell] + noise[cell] > best_score:
            best, best_score = cell, improved[cell] + noise[cell]
    return best


@compiled_in_place
def inner_move(policy: np.ndarray, visits: np.ndarray) -> int:
    """Return the move whose share of the visits is furthest below its improved policy."""
    total = 1
    for cell in range(len(policy)):
        total += visits[cell]
    best, best_score = -1, -np.inf
    for cell in range(len(policy)):
        if policy[cell] > 0 and policy[cell] - visits[cell] / total > best_score:
            best, best_score = cell, policy[cell] - visits[cell] / total
    return best
