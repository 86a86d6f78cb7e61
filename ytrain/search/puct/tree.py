"""This module grows the player's search trees, which are kept from one move to the next."""

import time
from collections.abc import Sequence

import numpy as np

from ytrain.batch import pack
from ytrain.network.evaluator import Evaluator, evaluate
from ytrain.rules import EMPTY, Position
from ytrain.search.puct.nodes import NODE, NONE, WAITING, descend, expand, likeliest, mark_subtree

# Leaves are evaluated in batches. A batch's leaves are all chosen before any of them is evaluated.
# In a small tree one evaluation can change which line is best, so a small tree gets small batches.
MAX_LEAVES, VISITS_PER_LEAF = 32, 24
MAX_TREE_BYTES = 1 << 30  # a search stops early rather than outgrow this
MAX_CACHE_BYTES = 32 << 20
_ENTRY_BYTES = 400  # the size of an entry in the cache, besides five bytes for each cell


class Tree:
    """A tree holds the nodes below one position, their priors, and a cache of evaluations."""

    def __init__(self, position: Position) -> None:
        self.position = position
        self.nodes = np.zeros(1, NODE)
        self.priors = np.empty((1, position.board.num_cells), np.float32)
        self.size = 1
        # About a quarter of the leaves are transpositions, reached before by other move orders.
        self.cache: dict[bytes, tuple[np.ndarray, float, int]] = {}
        for link in ("parent", "child", "sibling"):
            self.nodes[link] = NONE
        self.nodes["untried"], self.nodes["pending"] = WAITING, 1

    @property
    def root(self) -> np.void:
        return self.nodes[0]

    def children(self, index: int = 0) -> list[int]:
        """Return the indices of a node's children, oldest first."""
        found, child = [], self.nodes["child"][index]
        while child != NONE:
            found.append(int(child))
            child = self.nodes["sibling"][child]
        return found[::-1]

    def root_priors(self) -> np.ndarray:
        priors, children = np.maximum(self.priors[0], 0), self.nodes[self.children()]
        priors[children["move"]] = children["prior"]
        return priors

    def set_root_priors(self, priors: np.ndarray) -> None:
        children = self.children()
        self.nodes["prior"][children] = priors[self.nodes["move"][children]]
        self.priors[0] = np.where(self.priors[0] >= 0, priors, -1)
        self.root["untried"] = likeliest(self.priors[0])

    def advance(self, position: Position) -> bool:
        """Move the root to `position` if the tree holds it, and return whether it does."""
        old = self.position
        if old.board is not position.board:
            return False
        changed = old.stones != position.stones
        if (old.stones[changed] != EMPTY).any():
            return False
        index, mover = 0, old.to_move
        for _ in range(changed.sum()):
            fitting = [
                child
                for child in self.children(index)
                if position.stones[self.nodes["move"][child]] == mover
            ]
            if not fitting:
                return False
            index, mover = max(fitting, key=lambda child: self.nodes["visits"][child]), 1 - mover
        if mover != position.to_move:
            return False
        self._keep(index)
        self.position = position
        return True

    def _keep(self, root: int) -> None:
        inside = np.zeros(self.size, bool)
        mark_subtree(self.nodes, root, inside)
        renumbered = np.append(np.where(inside, np.cumsum(inside) - 1, NONE), NONE)
        self.nodes, self.priors = self.nodes[: self.size][inside], self.priors[: self.size][inside]
        for link in ("parent", "child", "sibling"):
            self.nodes[link] = renumbered[self.nodes[link]]
        self.size = len(self.nodes)

    def make_room(self) -> bool:
        """Make room for a batch of leaves, or return False if the tree may grow no further."""
        if len(self.cache) * (_ENTRY_BYTES + 5 * self.priors.shape[1]) > MAX_CACHE_BYTES:
            self.cache.clear()
        if self.size + MAX_LEAVES > len(self.nodes):
            if 2 * (self.priors.nbytes + self.nodes.nbytes) > MAX_TREE_BYTES:
                return False
            spare = self.size + 4 * MAX_LEAVES
            self.nodes = np.concatenate([self.nodes, np.zeros(spare, NODE)])
            self.priors = np.pad(self.priors, [(0, spare), (0, 0)])
        return True


def evaluate_roots(evaluator: Evaluator, trees: Sequence[Tree]) -> None:
    """Evaluate the roots that have no evaluation yet, in one batch."""
    if new := [tree for tree in trees if tree.root["untried"] == WAITING]:
        batch = pack([tree.position for tree in new])
        logits, values, proofs = evaluate(evaluator, batch)
        for row, tree in enumerate(new):
            expand(tree.nodes, tree.priors, 0, logits[batch.cells(row)], values[row], proofs[row])


def grow(
    evaluator: Evaluator, trees: Sequence[Tree], simulations: int, deadline: float
) -> list[int]:
    """Search trees side by side, and return the simulations that each got.

    The roots must have been evaluated. A tree stops once its root is proven, and all stop by
    `deadline`, which is a reading of `time.monotonic`.
    """
    rows = _batch_size(max(int(tree.root["visits"]) for tree in trees) + simulations)
    batch = pack([tree.position for tree in trees for _ in range(rows)])
    done, now, seconds_per_leaf = [0] * len(trees), time.monotonic(), 0.0
    while True:
        batch.wanted[:] = False
        leaves: list[tuple[Tree, int, int, bytes]] = []
        for number, tree in enumerate(trees):
            if tree.root["proof"] or not tree.make_room():
                continue
            count = min(_batch_size(int(tree.root["visits"])), rows)
            for row in range(number * rows, number * rows + count):
                late = now + seconds_per_leaf * (len(leaves) + 1) >= deadline
                if late or done[number] >= simulations:
                    break
                stones = batch.stones[batch.cells(row)]
                stones[:] = tree.position.stones
                mover = descend(tree.nodes, tree.priors, tree.size, stones, tree.position.to_move)
                if mover == NONE:
                    break
                key = stones.tobytes()  # within a tree, the stones tell whose turn it is
                batch.to_move[row], batch.wanted[row] = mover, key not in tree.cache
                leaves.append((tree, tree.size, row, key))
                tree.size += 1
                done[number] += 1
        if not leaves:
            return done
        if batch.wanted.any():
            logits, values, proofs = evaluate(evaluator, batch)
        for tree, node, row, key in leaves:
            if batch.wanted[row]:
                tree.cache[key] = logits[batch.cells(row)].copy(), values[row], proofs[row]
            expand(tree.nodes, tree.priors, node, *tree.cache[key])
        before, now = now, time.monotonic()
        seconds_per_leaf = (now - before) / len(leaves)


def _batch_size(visits: int) -> int:
    return min(1 + visits // VISITS_PER_LEAF, MAX_LEAVES)
