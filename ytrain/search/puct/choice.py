"""This module chooses a move from a searched tree."""

import numpy as np
from jaxtyping import Bool, Float

from ytrain.batch import pack
from ytrain.features.compute import ON_SHORTEST_WIN, compute_features
from ytrain.rules import Position
from ytrain.search.puct.nodes import POLICY_TEMPERATURE
from ytrain.search.puct.tree import Tree

WON = 0.9  # above this value, a player prefers the moves that finish the game
HASTE_TOLERANCE = 0.01  # the most value that a player gives up in order to finish sooner
VALUE_WEIGHT = 14.0  # a move's score is its value times this, plus the logarithm of its visits


def _on_shortest_win(position: Position) -> Bool[np.ndarray, " cell"]:
    """Return a mask of the moves that reduce the number of stones that the mover needs to win."""
    return compute_features(pack([position]), ["distance"]).columns[:, ON_SHORTEST_WIN] == 1


def prefer_fastest_win(tree: Tree) -> None:
    """If the root's value is above `WON`, raise the priors of the moves on a shortest way to win.

    In such a position most moves have nearly the same value, so values alone would not lead the
    search to finish the game.
    """
    if tree.root["value"] > WON and not tree.root["proof"]:
        priors = tree.root_priors().astype(np.float64)
        finishing = np.sqrt(priors) * _on_shortest_win(tree.position)
        if finishing.any():
            tree.set_root_priors((priors + finishing / finishing.sum()) / 2)


def move_scores(tree: Tree) -> Float[np.ndarray, " cell"]:
    """Return a logit for each of the root's moves, which is -inf if it must not be played."""
    scores = np.full(tree.position.board.num_cells, -np.inf)
    root, children = tree.root, tree.nodes[tree.children()]
    standing = children[children["proof"] == 0]
    if root["proof"] and len(children):  # Only the soonest win or the latest loss is played.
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
    else:  # Either no move was searched or all searched moves lose, so the policy decides.
        priors = tree.priors[0].astype(np.float64)
        scores[priors >= 0] = POLICY_TEMPERATURE * np.log(priors[priors >= 0] + 1e-30)
    return scores


def pick(scores: np.ndarray, temperature: float, rng: np.random.Generator) -> int:
    """Draw a move from the softmax of the scores at this temperature. At 0, take the best."""
    if temperature > 0:
        scores = scores / temperature + rng.gumbel(size=len(scores))
    return int(scores.argmax())


def main_line(tree: Tree, move: int) -> tuple[int, ...]:
    """Return `move`, followed by the play that the search expects after it."""
    line, nodes = [move], tree.nodes
    node = next((child for child in tree.children() if nodes["move"][child] == move), None)
    while node is not None and (children := tree.children(node)):
        proofs, visits = nodes["proof"][children], nodes["visits"][children]
        node = children[np.lexsort((visits, -np.sign(proofs)))[-1]]
        line.append(int(nodes["move"][node]))
    if node is not None and nodes["proof"][node] == 1:
        line.append(int(nodes["untried"][node]))
    return tuple(line)
