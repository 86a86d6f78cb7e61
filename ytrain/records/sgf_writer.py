"""This module writes games as SGF."""

import json

import numpy as np

from ytrain.boards import Board, board_to_json
from ytrain.boards.families import FAMILIES
from ytrain.records.record import Ending, Record
from ytrain.records.sgf_board import VERSION
from ytrain.records.sgf_syntax import Item, Node, escape
from ytrain.records.sgf_tree import SgfTree
from ytrain.rules import BLACK, EMPTY, SWAP, WHITE, Position
from ytrain.version import version

_MOVES_PER_LINE = 10


def game_sgf(
    position: Position,
    *,
    black: str = "",
    white: str = "",
    winner: int | None = None,
    ending: Ending | None = None,
) -> str:
    """Format the game that led to a position as SGF.

    Args:
        position: The game's last position. Its moves since the start or the set-up are written.
        black: The name of the player of Black.
        white: The name of the player of White.
        winner: `BLACK` or `WHITE`, for a game that ended off the board. A win on the board
            overrides this and `ending`.
        ending: How such a game ended: "resign", "time" or "forfeit".

    Returns:
        The SGF text. Several such texts, joined, make an SGF collection.

    Example:
        >>> position = ytrain.Position.start(ytrain.make_board("triangle:4")).play("b2").play("a1")
        >>> ytrain.game_sgf(position).splitlines()[-1]
        ';B[b2];W[a1])'
    """
    if position.winner is not None:
        winner, ending = position.winner, None
    header = _header(Record((), position, black, white, winner, ending))
    lines = ["(;" + "".join(f"{name}[{escape(text)}]" for name, text in header.items())]
    first = (position.to_move + len(position.moves)) % 2
    if set_up := _set_up(position, first):
        lines.append(set_up)
    nodes = [
        f";{'BW'[(first + index) % 2]}[{position.move_name(move)}]"
        for index, move in enumerate(position.moves)
    ]
    for start in range(0, len(nodes), _MOVES_PER_LINE):
        lines.append("".join(nodes[start : start + _MOVES_PER_LINE]))
    return "\n".join(lines) + ")\n"


def record_tree(record: Record) -> SgfTree:
    """Return the record's SGF tree. If it has none, build one from its moves and set-ups."""
    if record.sgf:
        return record.sgf
    items: list[Item] = ["(", {name: [text] for name, text in _header(record).items()}]
    position, places, last = Position.start(record.board), [], None
    for move in record.moves:
        items += _changes(position, move.before, whose_turn=last is None)
        if last and last.name == "swap-pieces" and last.colour == move.colour:
            # The reader takes a swap for swap-sides if the same colour also makes the next move. A
            # pass by the opponent between the two moves prevents that.
            items.append({"BW"[1 - move.colour]: ["pass"]})
        places.append(len(items))
        items.append({"BW"[move.colour]: [move.name]})
        position, last = move.after, move
    items += [*_changes(position, record.position, whose_turn=True), ")"]
    return SgfTree(items, places, record.board.cell_names, "swap-pieces", "BW")


def _changes(old: Position, new: Position, whose_turn: bool) -> list[Node]:
    """Return a list that holds the set-up node from `old` to `new`, or [] if none is needed.

    With `whose_turn`, a node is returned even if only the player to move has changed.
    """
    names, changed = np.array(new.board.cell_names), old.stones != new.stones
    node = {
        name: cells
        for name, colour in (("AE", EMPTY), ("AB", BLACK), ("AW", WHITE))
        if (cells := names[changed & (new.stones == colour)].tolist())
    }
    needed = node or (whose_turn and old.to_move != new.to_move)
    return [{**node, "PL": ["BW"[new.to_move]]}] if needed else []


def _header(record: Record) -> dict[str, str]:
    start = record.moves[0].before if record.moves else record.position
    winner, ending = record.winner, record.ending or ""
    header = {
        "FF": "4",
        "CA": "UTF-8",
        "AP": f"ytrain:{version()}",
        **_board_properties(record.board),
        "RU": "pie" if start.pie else "",
        "PB": record.black,
        "PW": record.white,
        "RE": "" if winner is None else f"{'BW'[winner]}+{ending.capitalize()}",
    }
    return {name: text for name, text in header.items() if text}


def _board_properties(board: Board) -> dict[str, str]:
    columns, rows = board.shape or ("", "")
    if board.family == "hex":
        return {"GM": "11", "SZ": str(columns) if columns == rows else f"{columns}:{rows}"}
    properties = {"GM": "y", "SZ": str(columns), "YV": str(VERSION)}
    # The record carries the whole board, so that it opens without any plug-in or board file.
    if board.family not in FAMILIES.built_in:
        return properties | {"YD": json.dumps(board_to_json(board), separators=(",", ":"))}
    return properties | {"YB": board.name}


def _set_up(position: Position, first: int) -> str:
    """Return a node for the stones and the turn before the first move, or "" if none is needed."""
    if SWAP in position.moves:  # only a game from the empty board has a swap
        return ""
    stones, names = position.stones.copy(), position.board.cell_names
    stones[list(position.moves)] = EMPTY
    added = "".join(
        name + "".join(f"[{names[cell]}]" for cell in np.flatnonzero(stones == colour))
        for name, colour in (("AB", BLACK), ("AW", WHITE))
        if (stones == colour).any()
    )
    return f";{added}PL[{'BW'[first]}]" if added or first == WHITE else ""
