"""This module grows the trees of Gumbel search and of PUCT, for many games at once.

Each game goes at its own pace. `find_leaves` runs its simulations until one reaches a position that
needs the network, and `expand_leaves` then stores the network's answers for all the games.

A game keeps its previous move's tree beside the current one. The visit counts start afresh at every
move, because Gumbel search's schedule of visits starts from zero; see gumbel.py. The previous tree
is only a cache: a position that either tree has evaluated is not sent to the network again.
"""

from typing import NamedTuple

import numpy as np

from ytrain.batch import Batch
from ytrain.boards.board import MAX_CELLS
from ytrain.compiled import compiled_in_place
from ytrain.search.selfplay.gumbel import improve_logits, inner_move, root_move, to_policy
from ytrain.search.selfplay.puct import add_noise, draw_move, puct_move

NONE = -1
NODE = np.dtype(
    [
        ("key", "i8"),  # a Zobrist hash of the stones placed since the game began
        ("estimate", "f8"),  # the network's value, for the player about to move
        ("total", "f8"),  # the sum of the values of all visits, for the same player
        ("visits", "i4"),
        ("parent", "i4"),
        ("child", "i4"),  # the first child, or NONE
        ("sibling", "i4"),  # the parent's next child, or NONE
        ("move", "i4"),  # the move that leads here from the parent
        ("decided", "?"),  # whether the result is certain, so that the search goes no deeper
    ],
    align=True,
)
STONE_KEYS = np.random.default_rng(0).integers(-(2**63), 2**63, (2, MAX_CELLS))


class Forest(NamedTuple):
    """A forest holds the search state of all the games, in arrays that are indexed by game.

    Where an array's second axis has length 2, it holds the current and the previous tree.
    """

    nodes: np.ndarray  # [game, 2, node]
    logits: np.ndarray  # [game, 2, node, cell], the network's policy logits
    sizes: np.ndarray  # [game, 2], the number of nodes in each tree
    half: np.ndarray  # which of a game's two trees is the current one
    stones: np.ndarray  # [game, cell], the stones at the root
    to_move: np.ndarray  # the player to move at the root
    key: np.ndarray  # the root's hash
    noise: np.ndarray  # [game, cell], the Gumbel noise by which the move is drawn
    gammas: np.ndarray  # [game, cell], the gamma variates for PUCT's Dirichlet noise
    # Each game has a table from `halving_schedule` in gumbel.py, with NONE after the last
    # simulation.
    schedule: np.ndarray
    # The remaining arrays hold the results, once a game's search has ended.
    move: np.ndarray
    # This is [game, 3]. It holds the root's value, the chosen move's value, and a flag that is 1
    # if that move wins at once.
    root_results: np.ndarray
    policy: np.ndarray  # [game, cell]
    visits: np.ndarray  # [game, cell]; during a search, the current node's visits to each move
    values: np.ndarray  # [game, cell], the mean value of each move that has visits


class Rule(NamedTuple):
    """A rule says how a simulation chooses its moves: by Gumbel search or by PUCT."""

    is_puct: bool
    value_scale: float = 0.0  # for Gumbel search only
    least_spread: float = 0.0  # for Gumbel search only
    exploration: float = 0.0  # for PUCT only
    noise_share: float = 0.0  # for PUCT only


@compiled_in_place
def find_leaves(forest: Forest, batch: Batch, rule: Rule) -> None:
    """Search each game until it needs the network, and put that position into `batch`.

    If `batch.wanted` is False for a game afterwards, its search has ended and its results are
    ready.
    """
    for game in range(len(forest.half)):
        stones = batch.stones[batch.starts[game] : batch.starts[game + 1]]
        mover = _search(forest, game, stones, rule)
        batch.wanted[game], batch.to_move[game] = mover != NONE, max(mover, 0)


@compiled_in_place
def _search(forest: Forest, game: int, stones: np.ndarray, rule: Rule) -> int:
    """Run one game's simulations until one of them reaches a leaf that needs the network.

    Return the player to move at that leaf, whose position is left in `stones`. If no simulation is
    left, store the results in the forest and return NONE.
    """
    half, cells = forest.half[game], len(stones)
    nodes, logits = forest.nodes[game, half], forest.logits[game, half]
    policy, noise = forest.policy[game, :cells], forest.noise[game, :cells]
    visits, values = forest.visits[game, :cells], forest.values[game, :cells]
    while True:
        for cell in range(cells):
            stones[cell] = forest.stones[game, cell]
        mover, key = int(forest.to_move[game]), forest.key[game]
        parent, move, index = NONE, NONE, 0 if forest.sizes[game, half] else NONE
        while index != NONE and (index == 0 or not nodes[index].decided):
            most, node = _read_children(nodes, index, visits, values), nodes[index]
            prior = logits[index, :cells]
            level = 0 if index else _scheduled_visits(forest.schedule[game], node, prior)
            if rule.is_puct:
                assumed = node.total / node.visits
                for cell in range(cells):
                    policy[cell] = prior[cell]
                to_policy(policy)
                if level == NONE:
                    move = draw_move(policy, visits, noise)
                else:
                    if index == 0:
                        add_noise(policy, forest.gammas[game], rule.noise_share)
                    move = puct_move(policy, visits, values, node.visits, assumed, rule.exploration)
            else:
                scale, spread = rule.value_scale, rule.least_spread
                assumed = improve_logits(
                    prior, node.estimate, visits, values, scale, spread, policy
                )
                if index == 0:
                    move = root_move(policy, noise, visits, most if level == NONE else level)
                if index or level == NONE:
                    to_policy(policy)
                if index:
                    move = inner_move(policy, visits)
            if level == NONE:
                value, root_results = 0.0, forest.root_results[game]
                for cell in range(cells):
                    value += policy[cell] * (values[cell] if visits[cell] else assumed)
                forest.move[game], root_results[0] = move, value
                root_results[1] = values[move] if visits[move] else assumed
                root_results[2] = node.decided and value > 0
                return NONE
            stones[move], key = mover, key ^ STONE_KEYS[mover, move]
            parent, index, mover = index, _child(nodes, index, move), 1 - mover
        if index == NONE:
            index = forest.sizes[game, half]
            _attach(nodes, index, parent, move, key)
            known = _reuse_evaluation(forest, game, index, cells)
            forest.sizes[game, half] += 1
            if not known:
                return mover
        _back_up(nodes, index)


@compiled_in_place
def _scheduled_visits(schedule: np.ndarray, root: np.record, logits: np.ndarray) -> int:
    """Return how many visits a root move must already have for the next simulation to try it.

    Return NONE if no simulation is left. A root with only one move gets one simulation, and a root
    whose result is certain gets none.
    """
    moves, done = 0, root["visits"] - 1
    for cell in range(len(logits)):
        moves += logits[cell] > -np.inf
    budget = 0 if root["decided"] else 1 if moves == 1 else schedule.shape[1]
    return schedule[min(moves, len(schedule) - 1), done] if done < budget else NONE


@compiled_in_place
def _read_children(nodes: np.ndarray, index: int, visits: np.ndarray, values: np.ndarray) -> int:
    """Fill in each move's visits and mean value at a node, and return the most visits of any."""
    for cell in range(len(visits)):
        visits[cell] = 0
    most, other = 0, nodes[index].child
    while other != NONE:
        child = nodes[other]
        visits[child.move], values[child.move] = child.visits, -child.total / child.visits
        most, other = max(most, child.visits), child.sibling
    return most


@compiled_in_place
def _child(nodes: np.ndarray, index: int, move: int) -> int:
    child = nodes[index].child
    while child != NONE and nodes[child].move != move:
        child = nodes[child].sibling
    return child


@compiled_in_place
def _attach(nodes: np.ndarray, index: int, parent: int, move: int, key: int) -> None:
    leaf = nodes[index]
    leaf.key, leaf.move, leaf.parent = key, move, parent
    leaf.child, leaf.sibling, leaf.visits, leaf.total = NONE, NONE, 0, 0.0
    if parent != NONE:
        leaf.sibling, nodes[parent].child = nodes[parent].child, index


@compiled_in_place
def _reuse_evaluation(forest: Forest, game: int, index: int, cells: int) -> bool:
    """Copy to a new node the evaluation of the same position in either tree, if there is one.

    Return whether there was one.
    """
    leaf = forest.nodes[game, forest.half[game], index]
    logits = forest.logits[game, forest.half[game], index]
    for half in range(2):
        for other in range(forest.sizes[game, half]):
            known = forest.nodes[game, half, other]
            if known.key == leaf.key:
                leaf.estimate, leaf.decided = known.estimate, known.decided
                for cell in range(cells):
                    logits[cell] = forest.logits[game, half, other, cell]
                return True
    return False


@compiled_in_place
def _back_up(nodes: np.ndarray, index: int) -> None:
    """Add a node's estimate to it and to its ancestors, changing the sign at each step up."""
    value = nodes[index].estimate
    while index != NONE:
        nodes[index].visits += 1
        nodes[index].total += value
        index, value = nodes[index].parent, -value


@compiled_in_place
def expand_leaves(
    forest: Forest, batch: Batch, logits: np.ndarray, values: np.ndarray, proofs: np.ndarray
) -> None:
    """Store the network's answers in the leaves that `find_leaves` chose, and back them up.

    `proofs` is not 0 for the leaves whose result is certain.
    """
    for game in range(len(values)):
        if batch.wanted[game]:
            half, start = forest.half[game], batch.starts[game]
            nodes, index = forest.nodes[game, half], forest.sizes[game, half] - 1
            for cell in range(batch.starts[game + 1] - start):
                forest.logits[game, half, index, cell] = logits[start + cell]
            nodes[index].estimate, nodes[index].decided = values[game], proofs[game] != 0
            _back_up(nodes, index)
