"""The arithmetic of Gumbel search (Danihelka et al., "Policy improvement by planning with Gumbel").

Each function takes one node: its logits (-inf for excluded moves), its children's visits, and
their values from the node's point of view.
"""

import math

import numpy as np

from ytrain.compiled import compiled_in_place

VISIT_OFFSET = 50.0


def halving_schedule(most_candidates: int, simulations: int) -> np.ndarray:
    """`[candidates, simulation]`: the visits that the move chosen for a simulation must have."""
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
    """Add a bonus for each move's value. Returns the value assumed for unvisited moves.

    Values are scaled to their spread, or to `least_spread` where they differ by less: without
    that floor, the noise in a decided position would look like a strong preference.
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
    """The best of the moves that have been visited exactly `level` times."""
    best, best_score = -1, -np.inf
    for cell in range(len(improved)):
        if visits[cell] == level and improved[cell] + noise[cell] > best_score:
            best, best_score = cell, improved[cell] + noise[cell]
    return best


@compiled_in_place
def inner_move(policy: np.ndarray, visits: np.ndarray) -> int:
    """The move that brings the visits closest to the improved policy."""
    total = 1
    for cell in range(len(policy)):
        total += visits[cell]
    best, best_score = -1, -np.inf
    for cell in range(len(policy)):
        if policy[cell] > 0 and policy[cell] - visits[cell] / total > best_score:
            best, best_score = cell, policy[cell] - visits[cell] / total
    return best
