"""SGF's grammar: trees of nodes of properties, as programs and mail really leave them."""

import itertools
import re
from collections.abc import Iterable

from ytrain.errors import YtrainError

Node = dict[str, list[str]]
# A game is a flat list of its nodes and parentheses, as it may nest too deep for recursion.
Item = Node | str

MAX_DEPTH = 2_000  # some programs open a variation for every move
MAX_TOKENS = 500_000  # nodes, names and values in one game

# A root node. Inside a comment, its bracket would be escaped.
ROOT = re.compile(r"\(\s*+;\s*+(?:[A-Z]++\[[^\]]{0,200}+\]\s*+){0,8}?FF\[\d\]")

_OPENING = re.compile(r"\(\s*+[;(][\s;(]*+([A-Za-z]++\s*+\[|\)|\Z)?")
# A remark in parentheses, a mark, a name, or anything else.
_TOKEN = re.compile(r"\([^;()\[\]]*+\)|([();\[\]])|([A-Za-z]++)(\s*+\[)?|[^();\[\]A-Za-z]++")
_VALUE = re.compile(r"(?:[^\\\]]++|\\.)*+", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:\r?\n|(.))", re.DOTALL)
_PROPERTY = r"[\s;()]*+[A-Z]{1,2}\[[^\\\[\]]*+\]"
_END_OF_GAME = r"\s*+\)[\s)]*+(?:\Z|\(\s*;)"
# Where a value should have closed. In GBK and Shift-JIS, half of a character can be a backslash,
# which hides the bracket; and in a misjudged encoding the bracket can be half of a character.
_HIDDEN_END = re.compile(
    rf"(?<=[^\x00-\x7f])(?:\\\])?(?={_PROPERTY}|{_END_OF_GAME})|\\\](?=(?:PW|SZ)\[\w*\])"
)
# Little Golem does not escape a ] in a name, and half of a character can be one too.
_REST_OF_TEXT = re.compile(r"(?!\s*\))[^\[]*\]")
_LOST_MOVE = re.compile(r"[^(]*?;\s*+[BW]\[")
_OF_CELLS = ("B", "W", "AB", "AW", "AE")


class SgfError(YtrainError):
    """`offset` is where in the text."""

    def __init__(self, cause: str, offset: int | None = None) -> None:
        super().__init__(cause)
        self.offset = offset


def escape(value: str) -> str:
    return value.replace("\\", "\\\\").replace("]", "\\]")


def find_game(text: str, offset: int = 0) -> int | None:
    """Text around the games, such as a mail header or a smiley, is skipped."""
    return next((m.start() for m in _OPENING.finditer(text, offset) if m[1] is not None), None)


def main_line(items: Iterable[Item]) -> dict[int, Node]:
    """The nodes of the first variation, by their places among the items."""
    first = itertools.takewhile(lambda item: item != ")", items)
    return {place: item for place, item in enumerate(first) if isinstance(item, dict)}


def game_text(items: Iterable[Item]) -> str:
    """With a node to a line."""
    lines = (item if isinstance(item, str) else _node_text(item) + "\n" for item in items)
    return "".join(lines) + "\n"


def _node_text(node: Node) -> str:
    return ";" + "".join(
        name + "".join(f"[{escape(value)}]" for value in values)
        for name, values in node.items()
        if name  # stray words leave a property with none
    )


def parse_game(text: str, offset: int, end: int) -> tuple[list[Item], int]:
    """A game with all its variations, and the offset of its end."""
    items: list[Item] = []
    node: Node | None = None
    name, depth = None, 0
    for _ in range(MAX_TOKENS):
        if not (token := _TOKEN.match(text, offset, end)):
            raise SgfError("the SGF is cut short: a bracket is never closed")
        (mark, word, opens), offset = token.groups(), token.end()
        if opens or mark == "[":
            name = _property_name(word) if word else name
            if node is None or name is None:
                raise SgfError(f"unexpected {token[0][:20]!r}", token.start())
            value, offset = _value(text, offset, end, name)
            node.setdefault(name, []).append(value)
        elif mark == "]":
            raise SgfError("unexpected ']'", token.start())
        elif word in ("B", "W") and node == {}:
            raise SgfError(f"{word} has no move", token.start())
        elif mark:
            node, name = {} if mark == ";" else None, None
            items.append(mark if node is None else node)
            depth += (mark == "(") - (mark == ")")
            if depth > MAX_DEPTH:
                raise SgfError(f"variations are nested past the limit of {MAX_DEPTH:,}")
            if depth == 0 and _LOST_MOVE.match(text, offset, end):
                raise SgfError("')' ends the game before its last move", token.start())
            if depth == 0:
                return items, offset
    raise SgfError(f"the game is over the limit of {MAX_TOKENS:,} SGF items")


def _value(text: str, start: int, end: int, name: str) -> tuple[str, int]:
    """The value that begins at `start`, and the offset after it."""
    body = _VALUE.match(text, start, end)
    assert body is not None
    close = body.end()
    if name not in _OF_CELLS:
        if hidden := _HIDDEN_END.search(text, start, min(close + 1, end)):
            return _ESCAPE.sub(r"\1", text[start : hidden.start()]), hidden.end()
        if rest := _REST_OF_TEXT.match(text, close + 1, end):
            close = close if _has_node(rest[0], name) else rest.end() - 1
    if text[close : min(close + 1, end)] != "]":
        raise SgfError("the SGF is cut short: a bracket is never closed")
    return _ESCAPE.sub(r"\1", text[start:close]), close + 1


def _has_node(text: str, name: str) -> bool:
    """Then its last bracket may be that of a damaged move."""
    return name not in ("PB", "PW") and re.search(r";\s*[BW]?\w*\]$", text, re.ASCII) is not None


def _property_name(name: str) -> str:
    """Old files spell names out, as in AddBlack, where only the capitals count."""
    return name.upper() if len(name) <= 2 else "".join(filter(str.isupper, name))
