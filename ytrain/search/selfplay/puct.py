"""This module holds the arithmetic of AlphaZero's search, PUCT (Silver et al., 2018).

Each simulation follows the moves with the best sum of their mean value and an exploration bonus,
which grows with a move's prior and shrinks with its visits. The policy's training target is each
move's share of the root's visits. As in gumbel.py, each function works on one node's arrays.
"""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ytrain.compiled import compiled_in_place
from ytrain.config.ranges import Share, within

_GROWTH_VISITS = 19652  # the exploration coefficient rises by about log(1 + visits / this)


@dataclass(frozen=True)
class PuctOptions:
    """These are the `search.options` of `search.method=puct`.

    Attributes:
        exploration: The coefficient of the exploration bonus. The bonus is added to a move's value
            on a scale from 0 to 1.
        noise_share: The share of the root's prior that is Dirichlet noise.
        noise_concentration: That noise's alpha, times the number of empty cells.
        temperature: The temperature for drawing a move from the visits, on an empty board.
        final_temperature: The temperature that is approached as the board fills.
    """

    exploration: Annotated[float, within(0.001, 1000)] = 1.25
    noise_share: Share = 0.25
    noise_concentration: Annotated[float, within(0.1, 10_000)] = 10.0
    temperature: Annotated[float, within(0, 100)] = 1.0
    final_temperature: Annotated[float, within(0, 100)] = 0.2

    def temperature_at(self, stones: int, cells: int) -> float:
        """Return the temperature for a position with this many stones and cells.

        The gap to the final temperature halves every √cells moves, so the schedule suits any board.
        """
        left = 0.5 ** (stones / math.sqrt(cells))
        return self.final_temperature + (self.temperature - self.final_temperature) * left


@compiled_in_place
def add_noise(prior: np.ndarray, gammas: np.ndarray, share: float) -> None:
    """Mix Dirichlet noise into `prior`, in place.

    The noise is the gamma variates `gammas`, divided by their sum over the moves with a prior.
    """
    total = 0.0
    for cell in range(len(prior)):
        total += gammas[cell] * (prior[cell] > 0)
    for cell in range(len(prior)):
        if prior[cell] > 0 and total > 0:  # with a tiny alpha, every variate may round to 0
            prior[cell] += share * (gammas[cell] / total - prior[cell])


@compiled_in_place
def puct_move(
    prior: np.ndarray,
    visits: np.ndarray,
    values: np.ndarray,
    node_visits: int,
    node_value: float,
    exploration: float,
) -> int:
    """Return the move with the best sum of its value and its exploration bonus.

    An unvisited move is assumed to have the node's own mean value. AlphaZero assumed a loss, but
    with a few dozen simulations that would seldom try a second move.
    """
    weight = (exploration + np.log(1 + (node_visits + 1) / _GROWTH_VISITS)) * np.sqrt(node_visits)
    best, best_score = -1, -np.inf
    for cell in range(len(prior)):
        if prior[cell] > 0:
            value = values[cell] if visits[cell] else node_value
            score = (1 + value) / 2 + weight * prior[cell] / (1 + visits[cell])
            if score > best_score:
                best, best_score = cell, score
    return best


@compiled_in_place
def draw_move(policy: np.ndarray, visits: np.ndarray, noise: np.ndarray) -> int:
    """Replace `policy` by the shares of the visits, if there are any, and draw a move from it.

    `noise` is Gumbel noise times the temperature T. Taking the best sum of the noise and the log of
    the share draws each move in proportion to share^(1/T).
    """
    total, best, best_score = 0, -1, -np.inf
    for cell in range(len(policy)):
        total += visits[cell]
    for cell in range(len(policy)):
        if total:
            policy[cell] = visits[cell] / total
        if policy[cell] > 0 and np.log(policy[cell]) + noise[cell] > best_score:
            best, best_score = cell, np.log(policy[cell]) + noise[cell]
    return best
