"""Read a record of any kind that we know."""

import re
from contextlib import suppress
from pathlib import Path

from ytrain.boards import Board
from ytrain.errors import YtrainError
from ytrain.files import read_text, user_path
from ytrain.records import hexworld, sgf_syntax
from ytrain.records.record import Record, check_same_board
from ytrain.records.sgf_reader import read_game

MAX_BYTES = 8_000_000

_CHARSET = re.compile(rb"\bCA\s*\[([\w-]{1,20})\]", re.I)


def read_record(source: str | Path, board: Board | None = None, game: int = 1) -> Record:
    """The main line of a file or of a hexworld link. A link is only read, never fetched.

    `board` is for records that cannot name theirs, such as HexGui's games of Y.
    `game` picks one from a file that holds several, counting from 1.
    """
    if hexworld.is_link(str(source)):
        return parse_record(str(source), board, game)
    if "://" in str(source):
        raise YtrainError(f"{str(source)[:80]} is not a hexworld link; save the record as a file")
    text = read_text(source, "record", MAX_BYTES)
    try:
        return parse_record(_as_declared(user_path(source), text), board, game)
    except YtrainError as error:
        raise YtrainError(f"{source}: {error}") from None


def _as_declared(path: Path, guessed: str) -> str:
    """SGF names its character set in CA. In some, half of a character can look like a bracket."""
    data = path.read_bytes() if path.is_file() and not guessed.isascii() else b""
    if charset := _CHARSET.search(data):
        # UTF-8 comes first, since an editor that converts a file leaves CA as it was.
        for encoding in ("utf-8-sig", charset[1].decode()):
            with suppress(LookupError, ValueError):
                return data.decode(encoding)
    return guessed


def parse_record(text: str, board: Board | None = None, game: int = 1) -> Record:
    """As `read_record`, from the text itself."""
    if len(text) > MAX_BYTES:
        raise YtrainError(f"the record is over the limit of {MAX_BYTES:,} bytes")
    count = 0
    if sgf_syntax.is_sgf(text):
        for count, nodes in enumerate(sgf_syntax.main_lines(text), 1):
            if count == game:
                return read_game(nodes, board)
    else:
        for count, link in enumerate(hexworld.links(text), 1):
            if count == game:
                record = hexworld.read_link(link)
                check_same_board(record.board, board)
                return record
    if count:
        raise YtrainError(f"there is no game {game}: the record holds {count}")
    if not text.strip():
        raise YtrainError("the record is empty")
    raise YtrainError("this is not SGF, a Little Golem record or a hexworld link")
