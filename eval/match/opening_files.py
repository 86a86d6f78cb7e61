"""This module reads a user's file of openings, which holds lines of moves, a table or records."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial, reduce

from ytrain.boards import Board, make_board
from ytrain.errors import YtrainError
from ytrain.records import Record, move_lists, parse_record, sgf_syntax
from ytrain.records.reader import MAX_BYTES, StoredGame, stored_games
from ytrain.records.sgf_reader import read_game
from ytrain.rules import Position
from ytrain.system.files import read_text

Rows = list[tuple[int, dict[str, str]]]  # each row's line number, and its cells by column name

_HEADER = re.compile(r'^(?:[^#\n]*[\t,;])?[ "]*+moves[ "]*(?:[\t,;].*)?$', re.I | re.M)


def read_openings(path: str, board: Board) -> list[tuple[int, ...]]:
    """Return the moves of each distinct opening in a file, skipping rows for other boards."""
    found = {}
    for where, stored in _entries(path, board):
        try:
            if (record := stored()) is None:
                continue
            position = record.position
            if len(position.moves) != len(record.moves) or not _is_from_empty(position):
                raise YtrainError("its moves must alternate from the empty board")
            if position.winner is not None:
                raise YtrainError("the game is already over")
        except YtrainError as error:
            raise YtrainError(f"the openings in {path}, {where}: {error}") from None
        found[position.moves] = True
    if not found:
        raise YtrainError(f"{path} has no opening for {board.name}")
    return list(found)


def _is_from_empty(position: Position) -> bool:
    """Return whether replaying the position's moves on an empty board gives its stones."""
    replayed = reduce(
        Position.play, position.moves, Position.start(position.board, pie=position.pie)
    )
    return bool((replayed.stones == position.stones).all())


def _entries(path: str, board: Board) -> Iterator[tuple[str, Callable[[], Record | None]]]:
    """Yield each opening's place in the file (for error messages) and a function to parse it."""
    text = read_text(path, "file of openings", MAX_BYTES)
    if sgf_syntax.find_game(text) is not None or any(move_lists.links(text)):
        for number, game in enumerate(stored_games(path, board), 1):
            yield from ((f"game {number}", line) for line in _variations(game, board))
        return
    for number, row in _table(text) or _lines(text):
        yield f"line {number}", partial(_read_row, row, board)


def _variations(game: StoredGame, board: Board) -> list[StoredGame]:
    """Return a game for each leaf of an SGF tree, as an opening book is often a single tree."""
    with suppress(YtrainError):  # The caller meets the error again, and says where it lies.
        if tree := game().sgf:
            return [partial(read_game, line, board) for line in sgf_syntax.every_line(tree.items)]
    return [game]


def _lines(text: str) -> Rows:
    lines = enumerate(text.splitlines(), 1)
    return [(number, {"moves": line}) for number, line in lines if not _is_remark(line)]


def _table(text: str) -> Rows:
    """Return the rows of a table that is separated by tabs, commas or semicolons.

    The header is the first line that has a `moves` column, so a title may come before it. Text
    without such a line gives no rows.
    """
    if not (header := _HEADER.search(text)):
        return []
    above = text.count("\n", 0, header.start())
    delimiter = max("\t,;", key=header[0].count)
    rows = csv.reader(io.StringIO(text[header.start() :]), delimiter=delimiter)
    try:
        names = [name.strip(' "').lower() for name in next(rows)]
        return [
            (above + rows.line_num, _named(names, cells))
            for cells in rows
            if not _is_remark("".join(cells))
        ]
    except csv.Error as error:
        raise YtrainError(f"the openings, line {above + rows.line_num}: {error}") from None


def _named(names: list[str], cells: list[str]) -> dict[str, str]:
    """Return a row's cells by column. If `moves` is the last column, it takes any surplus cells."""
    names = names[: max(place for place, name in enumerate(names) if name) + 1]
    row, surplus = dict(zip(names, cells, strict=False)), " ".join(cells[len(names) :]).strip()
    if surplus and names[-1] != "moves":
        raise csv.Error("it has more cells than the header; put quotes around its moves")
    return row | {"moves": f"{row['moves']} {surplus}"} if surplus else row


def _is_remark(line: str) -> bool:
    return not line.strip(' \t,;"') or line.lstrip().startswith(("#", "```"))


def _read_row(row: dict[str, str], board: Board) -> Record | None:
    """Parse a row's moves, or return None if the row is for another board.

    A board name that cannot be read raises an error, so that a typing mistake does not silently
    drop the row.
    """
    name = row.get("board", "").strip()
    if name and name.lower() != board.name.lower() and make_board(name).name != board.name:
        return None
    return parse_record(row.get("moves", ""), board)
