"""Read records of any kind that we know. A collection is read as a stream, a game at a time."""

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

MAX_BYTES = 8_000_000  # of one game
SUFFIXES = (".sgf", ".hsgf", ".trmph", ".txt")  # of the files in a folder that are read

# Replays a game, or says what is wrong with it. So a bad game blocks no other.
StoredGame = Callable[[], Record]

_LINE_OF_SGF = re.compile(r"^[ \t]*\(\s*;", re.M)
_TOO_LARGE = f"a game is over the limit of {MAX_BYTES:,} bytes"


def read_record(source: str | Path, board: Board | None = None, game: int = 1) -> Record:
    """The main line of a file, a link or a list of moves. A link is only read, never fetched.

    `board` is for records that cannot name theirs, such as HexGui's games of Y.
    `game` picks one from a file that holds several, counting from 1.
    """
    return pick_game(stored_games(source, board), game, error_prefix(source, board))


def parse_record(text: str, board: Board | None = None, game: int = 1) -> Record:
    """As `read_record`, from the text itself."""
    return pick_game(_games(io.StringIO(text, None), board), game, "")


def stored_games(source: str | Path, board: Board | None = None) -> Iterator[StoredGame]:
    """At least one, though it may be unreadable."""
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
    pasted = board and isinstance(source, str) and not os.path.exists(user_path(source))
    return move_lists.is_link(str(source)) or bool(pasted and move_lists.bare_moves(str(source)))


def error_prefix(source: str | Path, board: Board | None) -> str:
    return "" if _is_text(source, board) else f"{source}: "


def pick_game(games: Iterator[StoredGame], number: int, where: str) -> Record:
    """The later games are left in `games`."""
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
    elif len(text) > MAX_BYTES:
        yield _refusal(_TOO_LARGE)
    elif words := move_lists.bare_moves(text):
        yield partial(move_lists.read_bare, words, board)
    elif text.strip():
        yield _refusal("this is not SGF, a Little Golem record, a link or a list of moves")
    else:
        yield _refusal("the record is empty")


def _sgf_games(text: str, file: TextIO, board: Board | None) -> Iterator[StoredGame]:
    """`text` is a window on the file, which always reaches past the largest game."""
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
            # Without a root to go on from, the next line that opens a tree is the best guess.
            again = _LINE_OF_SGF.search(text, max(start + 1, counted))
            game, offset = (
                _refusal(cause),
                again.start() if again and next_root == len(text) else next_root,
            )
        yield game


def _refusal(cause: str) -> StoredGame:
    def refuse() -> Record:
        raise YtrainError(cause)

    return refuse
