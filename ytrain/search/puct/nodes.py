"""This module holds the inner loops of the player's search: AlphaZero's PUCT, with proofs added.

Each simulation walks down the tree. At every node it takes the move with the highest score, which
is the move's value plus a bonus that grows with its prior and shrinks with its visits. The first
untried move that it takes becomes a new leaf, and the network evaluates that leaf. A node's value
is the mean of the evaluations below it.

A node is proven won if one of its moves is proven to win, and proven lost if all its moves are
proven to lose. Simulations skip proven moves. docs/measurements.md reports the experiments that
chose the constants. The web page has a TypeScript copy of this module, in
play/web/src/engine/puct.ts.
"""

import numpy as np

from ytrain.compiled import compiled_in_place

EXPLORATION, EXPLORATION_GROWTH, EXPLORATION_BASE = 0.75, 0.45, 500
UNTRIED_PENALTY = 0.3  # lowers the value that an untried move is assumed to have
POLICY_TEMPERATURE = 2.3  # flattens the priors, so that the search tries unlikely moves too
NONE, WAITING = -1, -2

# Node 0 is the root, and a child always comes after its parent.
NODE = np.dtype(
    [
        ("value", "f8"),  # the value for the player about to move here
        ("estimate", "f8"),  # the network's value of this position
        ("prior", "f8"),
        ("visits", "i4"),
        ("pending", "i4"),  # the simulations through here whose leaves await the network
        ("parent", "i4"),
        ("child", "i4"),  # the newest child, from which `sibling` leads to the others
        ("sibling", "i4"),
        ("move", "i4"),
        # This is the untried move with the highest prior, or NONE if every move has been tried.
        # It is WAITING until the network has evaluated the node.
        ("untried", "i4"),
        ("proof", "i4"),  # the moves to a proven win, or minus those to a proven loss, or 0
    ],
    align=True,
)


@compiled_in_place
def descend(
    nodes: np.ndarray, priors: np.ndarray, size: int, stones: np.ndarray, to_move: int
) -> int:
    """Play the most promising line on `stones`, and add a leaf at its end as node number `size`.

    Returns the player to move there, or NONE if the line ends in a leaf that is still waiting.
    `priors[node]` holds the priors of the moves not yet tried, and -1 for the others.
    """
    index = 0
    while True:
        node = nodes[index]
        if node.untried == WAITING:
            return NONE
        child = _select(nodes, priors, index)
        stones[node.untried if child == NONE else nodes[child].move] = to_move
        to_move = 1 - to_move
        if child == NONE:
            break
        index = child
    leaf = nodes[size]
    leaf.move, leaf.prior = node.untried, priors[index, node.untried]
    leaf.parent, leaf.sibling, leaf.child, leaf.untried = index, node.child, NONE, WAITING
    leaf.visits, leaf.pending, leaf.proof, leaf.value = 0, 0, 0, 0.0
    node.child = size
    priors[index, leaf.move] = -1
    node.untried = likeliest(priors[index])
    index = size
    while index != NONE:
        nodes[index].pending += 1
        index = nodes[index].parent
    return to_move


@compiled_in_place
def _select(nodes: np.ndarray, priors: np.ndarray, index: int) -> int:
    """Return the child to visit, or NONE if the likeliest untried move scores higher."""
    node = nodes[index]
    visits = node.visits + node.pending
    growth = EXPLORATION_GROWTH * np.log(1 + visits / EXPLORATION_BASE)
    exploration = (EXPLORATION + growth) * np.sqrt(visits)
    best, best_score, tried = NONE, -np.inf, 0.0
    other = node.child
    while other != NONE:
        child = nodes[other]
        tried += child.prior
        if child.proof == 0:
            # Pending simulations count as losses (virtual loss), so that the simulations of one
            # batch tend to follow different lines.
            count = child.visits + child.pending
            score = -(child.value * child.visits + child.pending) / count
            score += exploration * child.prior / (1 + count)
            if score > best_score:
                best, best_score = other, score
        other = child.sibling
    if node.untried != NONE:
        # An untried move is assumed to have the node's value, less a penalty. The penalty shrinks
        # as that value falls, because a player who is losing has less to lose by trying a new move.
        penalty = UNTRIED_PENALTY * (1 + node.value) * np.sqrt(tried)
        if node.value - penalty + exploration * priors[index, node.untried] > best_score:
            return NONE
    return best


@compiled_in_place
def likeliest(priors: np.ndarray) -> int:
    best, most = NONE, -1.0
    for cell in range(len(priors)):
        if priors[cell] > most:
            best, most = cell, priors[cell]
    return best


@compiled_in_place
def expand(
    nodes: np.ndarray, priors: np.ndarray, index: int, logits: np.ndarray, value: float, proof: int
) -> None:
    """Give a waiting leaf its evaluation, and bring its ancestors up to date."""
    most, total = -np.inf, 0.0
    for cell in range(len(logits)):
        most = max(most, logits[cell])
    for cell in range(len(logits)):
        priors[index, cell] = np.exp((logits[cell] - most) / POLICY_TEMPERATURE)
        total += priors[index, cell]
    for cell in range(len(logits)):
        priors[index, cell] = priors[index, cell] / total if logits[cell] > -np.inf else -1
    leaf = nodes[index]
    leaf.untried, leaf.estimate = likeliest(priors[index]), value
    leaf.proof = -2 if proof < 0 else proof
    while index != NONE:
        nodes[index].visits += 1
        nodes[index].pending -= 1
        _revalue(nodes, index)
        index = nodes[index].parent


@compiled_in_place
def _revalue(nodes: np.ndarray, index: int) -> None:
    """Recompute a node's proof and value from its children.

    Moves that are proven to lose drop out of the mean. The network's estimate of the node is also
    blended with -1, a loss, which gets a share equal to the sum of those moves' priors.
    """
    node = nodes[index]
    total, weight, refuted = 0.0, 1, 0.0
    soonest_win, latest_loss, undecided = 0, 0, node.untried != NONE
    other = node.child
    while other != NONE:
        child = nodes[other]
        if child.proof < 0:
            if soonest_win == 0 or 1 - child.proof < soonest_win:
                soonest_win = 1 - child.proof
        elif child.proof > 0:
            latest_loss = max(latest_loss, 1 + child.proof)
            refuted += child.prior
        else:
            undecided = True
            total -= child.value * child.visits
            weight += child.visits
        other = child.sibling
    if soonest_win:
        node.proof = soonest_win
    elif not undecided:
        node.proof = -latest_loss
    if node.proof:
        node.value = np.sign(node.proof)
    else:
        node.value = (total + node.estimate * (1 - refuted) - refuted) / weight


@compiled_in_place
def mark_subtree(nodes: np.ndarray, root: int, inside: np.ndarray) -> None:
    """Set `inside` to True for the node `root` and for all its descendants."""
    inside[root] = True
    for index in range(root + 1, len(inside)):
        inside[index] = inside[nodes[index].parent]
