"""A game's whole SGF, kept so that remarks and variations can be added and nothing else changes."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ytrain.records.sgf_syntax import Item, Node, main_line
from ytrain.rules import SWAP

# Our remarks are lines of a comment that start like this, so a later review can replace them.
SIGNATURE = "Ginny (sims={}): "
_REMARK = re.compile(r"\n*^Ginny \(sims=[0-9]+\): .*", re.M)


def own_words(comment: str) -> str:
    return _REMARK.sub("", comment)


@dataclass(frozen=True)
class Variation:
    colour: int  # who starts it
    moves: Sequence[int]  # cells or SWAP
    remark: str


@dataclass(frozen=True)
class SgfTree:
    """What is added follows the dialect of the program that wrote the rest."""

    items: Sequence[Item]
    places: Sequence[int]  # among the items, of each move of the main line
    cell_names: Sequence[str]
    swap: str | None  # the word for swap-pieces, if the dialect has one
    tags: str  # for Black and White

    def annotated(
        self, remarks: Mapping[int, str], variations: Mapping[int, Variation]
    ) -> list[Item]:
        """Both are by move number. Remark 0 is on the game, and a variation replaces its move."""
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
        # A later move's variation closes first.
        for number, variation in sorted(variations.items(), reverse=True):
            place = places[number]
            if variation.remark in known or place == places[0] or not _is_one_move(line[place]):
                continue
            branch, start = ["(", *self._nodes(variation), ")"], opened[place]
            if start == place - 1:  # the move has variations already, and ours goes last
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
            if name is None:  # the rest would be a mirror image
                break
        return [{**nodes[0], "C": [variation.remark]}, *nodes[1:]]


def _commented(node: Node, remarks: list[str]) -> Node:
    parts = [*map(own_words, node.get("C", ())), "\n".join(remarks)]
    rest = {name: values for name, values in node.items() if name != "C"}
    return {**rest, "C": ["\n\n".join(filter(None, parts))]} if any(parts) else rest


def _is_one_move(node: Node) -> bool:
    """Otherwise a variation beside it would start from another position."""
    moves = len(node.get("B", ())) + len(node.get("W", ()))
    return moves == 1 and node.keys().isdisjoint(("AB", "AW", "AE"))


def _enclosing(items: Sequence[Item]) -> tuple[dict[int, int], dict[int, int]]:
    """Where the parenthesis around each item opens, and where each one that opens closes."""
    opened, closed, stack = {}, {}, [0]
    for place, item in enumerate(items):
        opened[place] = stack[-1]
        if item == "(":
            stack.append(place)
        elif item == ")":
            closed[stack.pop()] = place
    return opened, closed
