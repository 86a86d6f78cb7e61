"""From a searched tree to a move."""

import numpy as np
from jaxtyping import Bool, Float

from ytrain.batch import pack
from ytrain.features.compute import ON_SHORTEST_WIN, compute_features
from ytrain.rules import Position
from ytrain.search.puct.tree import Tree

WON = 0.9  # above this value a player makes haste
HASTE_TOLERANCE = 0.01  # the value that it will give up to do so
VALUE_WEIGHT = 5.0  # in a move's score, against the logarithm of its visits


def _on_shortest_win(position: Position) -> Bool[np.ndarray, " cell"]:
    """The cells that would leave the mover needing one stone fewer."""
    return compute_features(pack([position]), ["distance"]).columns[:, ON_SHORTEST_WIN] == 1


def prefer_fastest_win(tree: Tree) -> None:
    """In a won game all moves look alike, so have the search try those that finish it."""
    if tree.root["value"] > WON and not tree.root["proof"]:
        priors = tree.root_priors().astype(np.float64)
        finishing = np.sqrt(priors) * _on_shortest_win(tree.position)
        if finishing.any():
            tree.set_root_priors((priors + finishing / finishing.sum()) / 2)


def move_scores(tree: Tree) -> Float[np.ndarray, " cell"]:
    """Log-preferences for the root's moves; -inf for those that must not be played."""
    scores = np.full(tree.position.board.num_cells, -np.inf)
    root, children = tree.root, tree.nodes[tree.children()]
    standing = children[children["proof"] == 0]
    if root["proof"] and len(children):  # the soonest win, or the latest loss
        best = children[children["proof"] == (1 if root["proof"] > 0 else -1) - root["proof"]]
        scores[best["move"]] = np.log(best["visits"])
    elif len(standing):
        visits, values = standing["visits"], -standing["value"]
        cautious = (visits * values + root["value"]) / (visits + 1)
        scores[standing["move"]] = np.log(visits) + VALUE_WEIGHT * cautious
        if root["value"] > WON:
            bar = values[scores[standing["move"]].argmax()] - HASTE_TOLERANCE
            finishing = _on_shortest_win(tree.position)[standing["move"]] & (values >= bar)
            if finishing.any():
                scores[standing["move"][~finishing]] = -np.inf
    else:  # no search, or all that it tried is refuted
        untried = tree.priors[0] >= 0
        scores[untried] = np.log(tree.priors[0][untried].astype(np.float64) + 1e-30)
    return scores


def pick(scores: np.ndarray, temperature: float, rng: np.random.Generator) -> int:
    if temperature > 0:
        scores = scores / temperature + rng.gumbel(size=len(scores))
    return int(scores.argmax())


def main_line(tree: Tree, move: int) -> tuple[int, ...]:
    """`move`, and the play that the search expects after it."""
    line, nodes = [move], tree.nodes
    node = next((child for child in tree.children() if nodes["move"][child] == move), None)
    while node is not None and (children := tree.children(node)):
        proofs, visits = nodes["proof"][children], nodes["visits"][children]
        node = children[np.lexsort((visits, -np.sign(proofs)))[-1]]
        line.append(int(nodes["move"][node]))
    if node is not None and nodes["proof"][node] == 1:
        line.append(int(nodes["untried"][node]))
    return tuple(line)
