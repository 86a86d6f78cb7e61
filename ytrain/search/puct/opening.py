"""This module finds Black's first move under the pie rule, which should leave the game even."""

import time

import numpy as np

from ytrain.network.evaluator import Evaluator
from ytrain.rules import Position
from ytrain.search.puct.tree import Tree, evaluate_roots, grow

# At least this many first moves are evaluated, even with no simulations. The network's policy
# cannot choose the move, because it favours strong openings, which White would take by swapping.
FEWEST_CANDIDATES = 24
FINALISTS = 4
_TOGETHER = 8  # the number of first moves that are evaluated between two looks at the clock


def fair_opening(
    evaluator: Evaluator,
    start: Position,
    simulations: int,
    deadline: float,
    rng: np.random.Generator,
) -> tuple[list[Tree], int]:
    """Return a tree for each first move that was tried, and the number of simulations used.

    The chosen move's tree comes first. Half of the simulations are spent on evaluating random first
    moves, once each. The rest are spent on searching the `FINALISTS` moves whose values are nearest
    to even.
    """
    cells = rng.permutation(start.board.num_cells)[: max(FEWEST_CANDIDATES, simulations // 2)]
    trees: list[Tree] = []
    while len(trees) < len(cells) and (
        len(trees) < FEWEST_CANDIDATES or time.monotonic() < deadline
    ):
        trees += [Tree(start.play(cell)) for cell in cells[len(trees) : len(trees) + _TOGETHER]]
        evaluate_roots(evaluator, trees)
    finalists = sorted(trees, key=imbalance)[:FINALISTS]
    done = grow(evaluator, finalists, max(simulations - len(trees), 0) // FINALISTS, deadline)
    best = min(finalists, key=imbalance)
    return sorted(trees, key=lambda tree: tree is not best), len(trees) + sum(done)


def imbalance(tree: Tree) -> float:
    """Return how far an opening's value is from even.

    White can choose the better side by swapping or not, so this distance is White's advantage.
    """
    return float(abs(tree.root["value"]))
