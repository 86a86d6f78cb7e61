"""This module replays the main line of a parsed SGF game as a `Record`."""

import bisect
import re
from dataclasses import replace
from typing import NamedTuple

from ytrain.boards import Board
from ytrain.errors import YtrainError
from ytrain.records.record import Ending, Record, RecordBuilder
from ytrain.records.sgf_board import Cells, cells_of_game
from ytrain.records.sgf_syntax import Item, Node, main_line
from ytrain.records.sgf_tree import SgfTree, own_words
from ytrain.rules import BLACK, EMPTY, WHITE

MAX_SET_UP = 10_000  # the limit on the cells that one game's set-up properties may name

_SWAPS = ("swap", "swap-pieces", "swap-sides")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_OTHER_RULES = re.compile(r"mis[eè]re|\b(?:reverse|rex|anti)\b", re.I)
_COLOURS = {"b": BLACK, "1": BLACK, "w": WHITE, "2": WHITE}
_ENDINGS: dict[str, Ending] = {"r": "resign", "t": "time", "f": "forfeit"}


class _Tagged(NamedTuple):
    """This class holds a move as the SGF gives it: the colour of its B or W tag, and its text."""

    colour: int
    text: str


def read_game(items: list[Item], given: Board | None) -> Record:
    """Replay a parsed game's main line, allowing for the dialect of the program that wrote it.

    `given` is the user's board, if there is one.
    """
    line = main_line(items)
    nodes = list(line.values())
    # Game information belongs in the root, but some files have it in later nodes. The first value
    # of each property stands.
    root = {name: _plain(values[0]) for node in reversed(nodes) for name, values in node.items()}
    if rule := _OTHER_RULES.search(root.get("RU", "")):
        raise YtrainError(f"the game has the rule RU[{rule[0]}], in which connecting loses")
    moves = [move for node in nodes for move in _moves(node, flip=False)]
    little_golem = _is_little_golem(root, moves)
    cells = cells_of_game(root, given)
    # In the program morat's games of Hex, White moves first and joins the first row to the last.
    # That is Black's role elsewhere, so the colours are exchanged, as they are for Little Golem.
    flip = little_golem or root.get("AP", "").lower().startswith("morat-hex")
    swapped = any(move.text in _SWAPS for move in moves)
    builder = RecordBuilder(
        cells.board, pie=swapped or little_golem or root.get("RU", "").lower() == "pie"
    )

    old_hexgui = re.match(r"hexgui:0\.[0-9](?![0-9])", root.get("AP", "").lower()) is not None
    played = set_up = 0
    places: list[int] = []
    for place, node in line.items():
        if not node.keys().isdisjoint(("AB", "AW", "AE", "PL")):
            changes = _changes(node, cells, MAX_SET_UP - set_up)
            set_up += len(changes)
            builder.set_up(changes, _to_move(node))
        for move in _moves(node, flip):
            played += 1
            again = played < len(moves) and moves[played].colour == moves[played - 1].colour
            with builder.naming_move(*move):
                _play(builder, cells, move, old_hexgui or again)
        places += [place] * (len(builder.moves) - len(places))
    if result := re.match(r"(b|w)(?:lack|hite)?(?:\+(.?)|$)", root.get("RE", "").lower()):
        builder.end(_COLOURS[result[1]], _ENDINGS.get(result[2]))
    record = builder.record(root.get("PB", "")[:100], root.get("PW", "")[:100])

    lettered = any(len(move.text) == 2 and move.text.isalpha() for move in moves[:1])
    swap = None if old_hexgui else "swap" if little_golem else "swap-pieces"
    tree = SgfTree(items, places, cells.names(lettered), swap, "WB" if flip else "BW")
    return _with_comments(replace(record, sgf=tree if line else None), line, places)


def _with_comments(record: Record, line: dict[int, Node], places: list[int]) -> Record:
    """Return the record with each comment attached to the last move at or before its node."""
    found: dict[int, list[str]] = {}
    for place, node in line.items():
        for text in (*node.get("GC", ()), *node.get("C", ())):
            if words := _CONTROL.sub(" ", own_words(text)).strip():
                found.setdefault(bisect.bisect_right(places, place), []).append(words)
    comments = {number: "\n\n".join(texts) for number, texts in found.items()}
    moves = (
        replace(move, comment=comments[number]) if number in comments else move
        for number, move in enumerate(record.moves, 1)
    )
    return replace(record, moves=tuple(moves), comment=comments.get(0, ""))


def _plain(value: str) -> str:
    """Return the value as one line, with no control codes that could reach a terminal."""
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", value).strip()


def _moves(node: Node, flip: bool) -> list[_Tagged]:
    return [
        _Tagged(_COLOURS[name.lower()] ^ flip, _move_text(value))
        for name, values in node.items()
        if name in ("B", "W")
        for value in values
    ]


def _move_text(value: str) -> str:
    text = value.strip()
    return text if len(text) == 2 and text.isalpha() else text.lower()


def _is_little_golem(root: dict[str, str], moves: list[_Tagged]) -> bool:
    """Say whether a game is in Little Golem's dialect.

    The website Little Golem tags the first player's moves W, although that player is Black. It
    writes each cell as two letters.
    """
    if not moves or moves[0].colour != WHITE:
        return False
    from_site = "littlegolem" in root.get("SO", "").lower()
    lettered = re.fullmatch("[a-z]{2}", moves[0].text, re.I) is not None
    if "GM" in root or not root.keys().isdisjoint(("AB", "AW", "PL")):
        return from_site and lettered
    return from_site or lettered


def _changes(node: Node, cells: Cells, allowance: int) -> list[tuple[int, int]]:
    """Return a node's set-up as pairs of a cell and a colour, and refuse more than `allowance`."""
    changes: list[tuple[int, int]] = []
    for name, colour in (("AE", EMPTY), ("AB", BLACK), ("AW", WHITE)):
        for value in node.get(name, ()):
            try:
                changes += [(cell, colour) for cell in cells.many(value)]
            except YtrainError as error:
                raise YtrainError(f"bad set-up in {name}: {error}") from None
            if len(changes) > allowance:
                raise YtrainError(f"the set-up is over the limit of {MAX_SET_UP:,} stones")
    return changes


def _to_move(node: Node) -> int | None:
    if "PL" not in node:
        return None
    value = _plain(node["PL"][0])
    if value[:1].lower() not in _COLOURS:
        raise YtrainError(f"PL[{value[:20]}] names neither B nor W")
    return _COLOURS[value[0].lower()]


def _play(builder: RecordBuilder, cells: Cells, move: _Tagged, keeps_stone: bool) -> None:
    """Add one move to the record. With `keeps_stone`, any word for a swap means swap-sides."""
    colour, text = move
    # Older programs wrote "swap" or "swap-pieces" for swap-sides. The caller sets `keeps_stone` if
    # the record is from an old HexGui, or if the colour that swapped also makes the next move.
    if text == "swap-sides" or (text in _SWAPS and keeps_stone):
        builder.swap_sides(colour)
    elif text in _SWAPS:
        builder.swap_pieces(colour)
    elif text in ("pass", "") or (text == "tt" and max(cells.board.shape or (0,)) < 20):
        builder.skip(colour)
    elif text in ("resign", "forfeit"):
        builder.end(1 - colour, _ENDINGS[text[0]])
    else:
        builder.place(colour, cells.one(text))
