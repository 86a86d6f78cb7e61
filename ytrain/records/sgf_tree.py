"""This module adds remarks and variations to a game's SGF, and leaves the rest unchanged."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ytrain.records.sgf_syntax import Item, Node, main_line
from ytrain.rules import SWAP

# Ginny, ytrain's player, adds remarks to a game when it reviews it. Each remark is a comment line
# that starts with this text, by which a later review can find and replace it.
SIGNATURE = "Ginny (sims={}): "
_REMARK = re.compile(r"\n*^Ginny \(sims=[0-9]+\): .*", re.M)


def own_words(comment: str) -> str:
    """Return a comment without the remarks that a review by Ginny added to it."""
    return _REMARK.sub("", comment)


@dataclass(frozen=True)
class Variation:
    """A variation is a line of play to show as an alternative to one move of the game."""

    colour: int  # the player who makes its first move
    moves: Sequence[int]  # each a cell's index or SWAP
    remark: str


@dataclass(frozen=True)
class SgfTree:
    """This class holds a game's whole SGF, with the dialect of the program that wrote it.

    Anything that is added to the game follows that dialect.
    """

    items: Sequence[Item]
    places: Sequence[int]  # the index in `items` of each move of the main line
    cell_names: Sequence[str]
    swap: str | None  # the word for swap-pieces, if the dialect has one
    tags: str  # the tags of Black's and White's moves: "BW" or "WB"

    def annotated(
        self, remarks: Mapping[int, str], variations: Mapping[int, Variation]
    ) -> list[Item]:
        """Return the game's items with remarks and variations added, in place of earlier remarks.

        Both mappings are keyed by move number, from 1. Remark 0 is on the whole game. A variation
        branches off as an alternative to its move.
        """
        items, line = list(self.items), main_line(self.items)
        places = [min(line), *self.places]
        added: dict[int, list[str]] = defaultdict(list)
        for number, remark in remarks.items():
            added[places[number]].append(remark)
        for place, node in line.items():
            items[place] = _commented(node, added[place])

        known = {text for item in items if isinstance(item, dict) for text in item.get("C", ())}
        opened, closed = _enclosing(items)
        before: dict[int, list[Item]] = defaultdict(list)
        # The last move is handled first, because a later move's variation is nested more deeply and
        # its parentheses must close before those of an earlier move.
        for number, variation in sorted(variations.items(), reverse=True):
            place = places[number]
            if variation.remark in known or place == places[0] or not _is_one_move(line[place]):
                continue
            branch, start = ["(", *self._nodes(variation), ")"], opened[place]
            if start == place - 1:  # the move has variations already, and the new one goes last
                before[closed[opened[start]]] += branch
            else:
                before[place].append("(")
                before[closed[start]] += [")", *branch]
        return [each for place, item in enumerate(items) for each in (*before[place], item)]

    def _nodes(self, variation: Variation) -> list[Item]:
        nodes: list[Node] = []
        for turn, move in enumerate(variation.moves, variation.colour):
            name = self.swap if move == SWAP else self.cell_names[move]
            nodes.append({self.tags[turn % 2]: [name or "swap-sides"]})
            # This dialect has only swap-sides. The line's later moves assume swap-pieces, which
            # leaves a different position, so they are left out.
            if name is None:
                break
        return [{**nodes[0], "C": [variation.remark]}, *nodes[1:]]


def _commented(node: Node, remarks: list[str]) -> Node:
    """Return the node with `remarks` in its comment, in place of Ginny's earlier remarks."""
    parts = [*map(own_words, node.get("C", ())), "\n".join(remarks)]
    rest = {name: values for name, values in node.items() if name != "C"}
    return {**rest, "C": ["\n\n".join(filter(None, parts))]} if any(parts) else rest


def _is_one_move(node: Node) -> bool:
    """Say whether a node holds exactly one move and no set-up stones.

    A variation beside any other node would start from the wrong position.
    """
    moves = len(node.get("B", ())) + len(node.get("W", ()))
    return moves == 1 and node.keys().isdisjoint(("AB", "AW", "AE"))


def _enclosing(items: Sequence[Item]) -> tuple[dict[int, int], dict[int, int]]:
    """Return two maps of indices: from each item to its enclosing "(", and from "(" to its ")"."""
    opened, closed, stack = {}, {}, [0]
    for place, item in enumerate(items):
        opened[place] = stack[-1]
        if item == "(":
            stack.append(place)
        elif item == ")":
            closed[stack.pop()] = place
    return opened, closed
