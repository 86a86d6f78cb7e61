"""Black's first move under the pie rule: the one that leaves the game nearest to even."""

import time

import numpy as np

from ytrain.network.evaluator import Evaluator
from ytrain.rules import Position
from ytrain.search.puct.tree import Tree, evaluate_roots, grow

FEWEST_CANDIDATES = 24  # even with no search, since the policy points at the strongest move
FINALISTS = 4
_TOGETHER = 8  # glances between two looks at the clock


def fair_opening(
    evaluator: Evaluator,
    start: Position,
    simulations: int,
    deadline: float,
    rng: np.random.Generator,
) -> tuple[list[Tree], int]:
    """The trees after the first moves that were tried, the choice first; and the simulations.

    Half the budget goes on a glance at random cells, and the rest on searching the fairest.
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
    """White takes the better side, so this is what the opening costs Black."""
    return float(abs(tree.root["value"]))
