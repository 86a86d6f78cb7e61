"""This module reads game records of every supported kind, which it tells apart by content.

A collection of games is read as a stream, one game at a time.
"""

import io
import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TextIO

from ytrain.boards import Board
from ytrain.errors import YtrainError
from ytrain.records import move_lists, sgf_syntax
from ytrain.records.record import Record
from ytrain.records.sgf_reader import read_game
from ytrain.system.files import open_text, user_path

MAX_BYTES = 8_000_000  # the limit on the size of one game
SUFFIXES = (".sgf", ".hsgf", ".trmph", ".txt")  # the kinds of file that are read from a folder

# Calling a stored game replays it, or raises an error that says what is wrong with it. The work is
# deferred so that one bad game does not block the others.
StoredGame = Callable[[], Record]

_LINE_OF_SGF = re.compile(r"^[ \t]*\(\s*;", re.M)
_TOO_LARGE = f"a game is over the limit of {MAX_BYTES:,} bytes"


def read_record(source: str | Path, board: Board | None = None, game: int = 1) -> Record:
    """Read the main line of one game from a file, a link or a list of moves.

    Args:
        source: The path of a file, a hexworld or trmph link, or a list of moves as text. A link is
            only parsed, and never fetched.
        board: The board, for a record that cannot name its own, such as a list of moves or a game
            of Y from HexGui.
        game: The game to read from a file that holds several, counting from 1.

    Returns:
        The game, as a `Record`.

    Raises:
        YtrainError: If the source cannot be read or has no such game, or the game is malformed, has
            an illegal move or was not played on `board`.

    Example:
        >>> record = ytrain.read_record("https://hexworld.org/board/#9,b3:sc6")
        >>> [move.name for move in record.moves]
        ['b3', 'swap-pieces', 'c6']
    """
    return pick_game(stored_games(source, board), game, error_prefix(source, board))


def parse_record(text: str, board: Board | None = None, game: int = 1) -> Record:
    """Read the main line of one game from text.

    Args:
        text: SGF, one or more hexworld or trmph links, or a list of moves.
        board: The board, for a record that cannot name its own, as in `read_record`.
        game: The game to read from a text that holds several, counting from 1.

    Returns:
        The game, as a `Record`.

    Raises:
        YtrainError: If the text has no such game, or the game is malformed, has an illegal move or
            was not played on `board`.

    Example:
        >>> ytrain.parse_record("b2 a1", ytrain.make_board("triangle:4")).position
        <Position on triangle:4, 2 stones, black to move>
    """
    return pick_game(_games(io.StringIO(text, None), board), game, "")


def stored_games(source: str | Path, board: Board | None = None) -> Iterator[StoredGame]:
    """Yield each game of a file, a link or a list of moves, without replaying it yet.

    At least one game is yielded, though it may raise an error when it is called.
    """
    if _is_text(source, board):
        yield from _games(io.StringIO(str(source)), board)
    elif "://" in str(source):
        raise YtrainError(
            f"{str(source)[:80]} is not a hexworld link or a trmph link; save the record as a file"
        )
    else:
        with open_text(source, "record") as file:
            yield from _games(file, board)


def _is_text(source: str | Path, board: Board | None) -> bool:
    """Say whether `source` is itself a link or a list of moves, rather than a file's path."""
    pasted = board and isinstance(source, str) and not os.path.exists(user_path(source))
    return move_lists.is_link(str(source)) or bool(pasted and move_lists.bare_moves(str(source)))


def error_prefix(source: str | Path, board: Board | None) -> str:
    """Return the text that names the source in an error, which is empty unless it is a file."""
    return "" if _is_text(source, board) else f"{source}: "


def pick_game(games: Iterator[StoredGame], number: int, where: str) -> Record:
    """Replay the game with this number, counting from 1, and leave the later ones in `games`.

    Any error's message begins with `where`.
    """
    count = 0
    for count, game in enumerate(games, 1):
        if count == number:
            try:
                return game()
            except YtrainError as error:
                raise YtrainError(f"{where}{error}") from None
    raise YtrainError(f"{where}there is no game {number}: the record holds {count}")


def _games(file: TextIO, board: Board | None) -> Iterator[StoredGame]:
    text = file.read(MAX_BYTES + 1)
    if sgf_syntax.find_game(text) is not None:
        yield from _sgf_games(text, file, board)
    elif any(move_lists.links(text)):
        while text:
            for link in move_lists.links(text + file.readline(move_lists.MAX_LINK)):
                yield partial(move_lists.read_link, *link, board)
            text = file.read(MAX_BYTES)
    elif move_lists.has_game_on_each_line(text, board):
        while text:
            lines = (text + file.readline(MAX_BYTES)).splitlines()
            yield from (_listed_game(line, board) for line in lines if line.strip())
            text = file.read(MAX_BYTES)
    else:
        yield _listed_game(text, board)


def _listed_game(text: str, board: Board | None) -> StoredGame:
    """Return the stored game for a list of moves.

    For any other text, return a stored game that raises an error to say what is wrong.
    """
    if len(text) > MAX_BYTES:
        return _refusal(_TOO_LARGE)
    if words := move_lists.bare_moves(text):
        return partial(move_lists.read_bare, words, board)
    if move_lists.is_too_long(text):
        hint = "; if each line is a game, give their board, as in board=hex:11" * (board is None)
        limit = f"the list of moves is over the limit of {move_lists.MAX_LINK:,} characters"
        return _refusal(limit + hint)
    if text.strip():
        return _refusal("this is not SGF, a Little Golem record, a link or a list of moves")
    return _refusal("the record is empty")


def _sgf_games(text: str, file: TextIO, board: Board | None) -> Iterator[StoredGame]:
    """Yield the games of an SGF collection that starts with `text` and continues in `file`.

    `text` is a sliding window on the file. It is refilled so that it always reaches past the end of
    the largest game allowed. After a syntax error, reading resumes at the next game's root node.
    """
    offset, next_root, line, counted = 0, 0, 1, 0
    while True:
        start = sgf_syntax.find_game(text, offset)
        offset = max(offset, len(text) - 100) if start is None else start
        if len(text) - offset <= MAX_BYTES and (more := file.read(MAX_BYTES)):
            line += text.count("\n", counted, offset)
            text, offset, next_root, counted = text[offset:] + more, 0, 0, 0
            continue
        if start is None:
            return
        if next_root <= start:
            next_root = (
                root.start() if (root := sgf_syntax.ROOT.search(text, start + 1)) else len(text)
            )
        end = min(next_root, start + MAX_BYTES)
        try:
            items, offset = sgf_syntax.parse_game(text, start, end)
            game: StoredGame = partial(read_game, items, board)
        except sgf_syntax.SgfError as error:
            cause = _TOO_LARGE if end < next_root and "cut short" in str(error) else str(error)
            if error.offset is not None:
                line, counted = line + text.count("\n", counted, error.offset), error.offset
                cause = f"bad SGF on line {line}: {cause}"
            # If no later root was found, the best guess is the next line that opens a game tree.
            again = _LINE_OF_SGF.search(text, max(start + 1, counted))
            game, offset = (
                _refusal(cause),
                again.start() if again and next_root == len(text) else next_root,
            )
        yield game


def _refusal(cause: str) -> StoredGame:
    """Return a stored game that raises a `YtrainError` with this message when it is called."""

    def refuse() -> Record:
        raise YtrainError(cause)

    return refuse
