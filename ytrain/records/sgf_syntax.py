"""SGF's grammar: trees of nodes of properties."""

import re
from collections.abc import Iterator

from ytrain.errors import YtrainError

Node = dict[str, list[str]]

MAX_DEPTH = 2_000  # some programs open a variation for every move
MAX_TOKENS = 500_000  # nodes, names and values in one game

_START = re.compile(r"\(\s*+[;(]")
_TOKEN = re.compile(r"\s*+(?:([();])|([A-Za-z]++)|\[((?:[^\\\]]++|\\.)*+)\]|(.)|\Z)", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:\r?\n|(.))", re.DOTALL)


def is_sgf(text: str) -> bool:
    return _START.search(text) is not None


def escape(value: str) -> str:
    return value.replace("\\", "\\\\").replace("]", "\\]")


def main_lines(text: str) -> Iterator[list[Node]]:
    """Each game's first variation. Text around the games, such as a mail header, is skipped."""
    offset = 0
    while start := _START.search(text, offset):
        nodes, offset = _game(text, start.start())
        yield nodes


def _game(text: str, offset: int) -> tuple[list[Node], int]:
    """A game's main line, and the offset of its end. Other variations are only checked."""
    nodes: list[Node] = []
    node: Node | None = None
    values: list[str] | None = None
    depth, on_main_line, wants_value = 0, True, False
    for count, token in enumerate(_TOKEN.finditer(text, offset)):
        mark, name, value, stray = token.groups()
        if count >= MAX_TOKENS:
            raise YtrainError(f"the game is over the limit of {MAX_TOKENS:,} SGF items")
        if stray == "[" or token.lastindex is None:
            break
        if value is not None and values is not None:
            values.append(_ESCAPE.sub(r"\1", value) if "\\" in value else value)
            wants_value = False
        elif name and node is not None and not wants_value:
            values, wants_value = node.setdefault(_property_name(name), []), True
        elif mark and not wants_value:
            node, values = {} if mark == ";" else None, None
            if node is not None and on_main_line:
                nodes.append(node)
            depth += (mark == "(") - (mark == ")")
            on_main_line &= mark != ")"
            if depth > MAX_DEPTH:
                raise YtrainError(f"variations are nested past the limit of {MAX_DEPTH:,}")
            if depth == 0:
                return nodes, token.end()
        else:
            line = text.count("\n", 0, token.start(token.lastindex)) + 1
            raise YtrainError(f"bad SGF on line {line}: unexpected {token[0].strip()[:20]!r}")
    raise YtrainError("the SGF is cut short: a bracket is never closed")


def _property_name(name: str) -> str:
    """Old files spell names out, as in AddBlack, where only the capitals count."""
    return name.upper() if len(name) <= 2 else "".join(filter(str.isupper, name))
