"""This module parses and formats SGF, in which a game is a tree of nodes that hold properties.

The parser tolerates the faults that real programs and e-mail leave in a file.
"""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

from ytrain.errors import YtrainError

Node = dict[str, list[str]]  # a node's values, by the name of their property
# A game is stored as a flat list of its nodes and parentheses, because its variations may nest too
# deeply for recursion.
Item = Node | str

MAX_DEPTH = 2_000  # some programs open a variation for every move
MAX_TOKENS = 500_000  # the limit on the nodes, names and values in one game

# This matches the start of a root node. It cannot match SGF that is quoted in a comment, because
# the ] of a quoted FF[4] would be escaped.
ROOT = re.compile(r"\(\s*+;\s*+(?:[A-Z]++\[[^\]]{0,200}+\]\s*+){0,8}?FF\[\d\]")

_OPENING = re.compile(r"\(\s*+[;(][\s;(]*+([A-Za-z]++\s*+\[|\)|\Z)?")
# A token is a remark in parentheses, a punctuation mark, a property's name, or a run of other text.
_TOKEN = re.compile(r"\([^;()\[\]]*+\)|([();\[\]])|([A-Za-z]++)(\s*+\[)?|[^();\[\]A-Za-z]++")
_VALUE = re.compile(r"(?:[^\\\]]++|\\.)*+", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:\r?\n|(.))", re.DOTALL)
_PROPERTY = r"[\s;()]*+[A-Z]{1,2}\[[^\\\[\]]*+\]"
_END_OF_GAME = r"\s*+\)[\s)]*+(?:\Z|\(\s*;)"
# This finds the end of a value whose closing bracket was hidden by the text's encoding. In GBK and
# Shift-JIS, the second byte of a character can be a backslash, which escapes the closing bracket.
# If the file was decoded with the wrong encoding, the bracket itself can become half of a two-byte
# character.
_HIDDEN_END = re.compile(
    rf"(?<=[^\x00-\x7f])(?:\\\])?(?={_PROPERTY}|{_END_OF_GAME})|\\\](?=(?:PW|SZ)\[\w*\])"
)
# This matches the rest of a value after a stray ]. The website Little Golem does not escape a ] in
# a player's name, and half of a two-byte character can also be read as a ].
_REST_OF_TEXT = re.compile(r"(?!\s*\))[^\[]*\]")
# This matches a move that comes after a game's closing parenthesis, and would otherwise be ignored.
_LOST_MOVE = re.compile(r"[^(]*?;\s*+[BW]\[")
_CELL_PROPERTIES = ("B", "W", "AB", "AW", "AE")  # the properties whose values are cells


class SgfError(YtrainError):
    """This error reports bad SGF. `offset` is the fault's index in the text, if that is known."""

    def __init__(self, cause: str, offset: int | None = None) -> None:
        super().__init__(cause)
        self.offset = offset


def escape(value: str) -> str:
    """Escape what SGF requires, and any [ that `_HIDDEN_END` could take for a property's start."""
    return re.sub(r"[\\\]]|(?<=[A-Z])\[", r"\\\g<0>", value)


def find_game(text: str, offset: int = 0) -> int | None:
    """Return where the next game starts, at or after `offset`, or None if there is none.

    Text around the games, such as a mail header or a smiley, is skipped.
    """
    return next((m.start() for m in _OPENING.finditer(text, offset) if m[1] is not None), None)


def main_line(items: Iterable[Item]) -> dict[int, Node]:
    """Return the nodes of the first variation, keyed by their indices in `items`."""
    first = itertools.takewhile(lambda item: item != ")", items)
    return {place: item for place, item in enumerate(first) if isinstance(item, dict)}


def every_line(items: Sequence[Item]) -> Iterator[list[Item]]:
    """Yield a game without variations for each leaf of this game's tree."""
    line: list[Item] = []
    branches: list[int] = []
    for before, item in zip(["", *items], items, strict=False):
        if item == "(":
            branches.append(len(line))
        elif item != ")":
            line.append(item)
        else:
            if isinstance(before, dict):
                yield ["(", *line, ")"]
            del line[branches.pop() :]


def game_text(items: Iterable[Item]) -> str:
    """Format a game as SGF text, with one node on each line."""
    lines = (item if isinstance(item, str) else _node_text(item) + "\n" for item in items)
    return "".join(lines) + "\n"


def _node_text(node: Node) -> str:
    return ";" + "".join(
        name + "".join(f"[{escape(value)}]" for value in values)
        for name, values in node.items()
        if name  # stray words can leave a property with no name
    )


def parse_game(text: str, offset: int, end: int) -> tuple[list[Item], int]:
    """Parse the game at `offset`, with all its variations, reading no further than `end`.

    Return its items, and the offset just after it.
    """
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
    """Return the unescaped value that begins at `start`, and the offset just after it."""
    body = _VALUE.match(text, start, end)
    assert body is not None
    close = body.end()
    if name not in _CELL_PROPERTIES:
        if hidden := _HIDDEN_END.search(text, start, min(close + 1, end)):
            return _ESCAPE.sub(r"\1", text[start : hidden.start()]), hidden.end()
        if rest := _REST_OF_TEXT.match(text, close + 1, end):
            close = close if _has_node(rest[0], name) else rest.end() - 1
    if text[close : min(close + 1, end)] != "]":
        raise SgfError("the SGF is cut short: a bracket is never closed")
    return _ESCAPE.sub(r"\1", text[start:close]), close + 1


def _has_node(text: str, name: str) -> bool:
    """Say whether the text after a value ends like a move that has lost its opening bracket.

    If so, its last bracket may belong to that move, and must not be taken for the value's end.
    """
    return name not in ("PB", "PW") and re.search(r";\s*[BW]?\w*\]$", text, re.ASCII) is not None


def _property_name(name: str) -> str:
    """Return a property's short name. Old files spell names out, as in AddBlack for AB."""
    return name.upper() if len(name) <= 2 else "".join(filter(str.isupper, name))
