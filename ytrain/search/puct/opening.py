"""This module finds Black's first move under the pie rule, which should leave the game even."""

import time

import numpy as np

from ytrain.network.evaluator import Evaluator
from ytrain.rules import Position
from ytrain.search.puct.tree import Tree, evaluate_roots, grow

FEWEST_CANDIDATES = 24  # needed even with no search, as the policy favours unfair moves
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

    The chosen move's tree comes first. Half of the budget goes on one evaluation each of random
    first moves, and the rest on searching the fairest of them.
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
    """Return what an opening costs Black, given that White will take the better side."""
    return float(abs(tree.root["value"]))
