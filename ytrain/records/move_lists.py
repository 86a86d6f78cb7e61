"""This module reads lists of moves, either bare or after the # of a hexworld or trmph link."""

import io
import re
import string
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from urllib.parse import unquote

from ytrain.boards import Board, builtin_board
from ytrain.errors import YtrainError
from ytrain.records.record import Record, RecordBuilder, check_same_board
from ytrain.rules import BLACK, WHITE

MAX_LINK = 20_000  # the limit on the characters in a link, or in a bare list of moves

_TRIED_LINES = 10
_SITE = r"(?:hexworld\.org|trmph\.com/hex)"
_ADDRESS = re.compile(rf"\s*(?:(?:https?://)?(?:www\.)?{_SITE}/\S*#|#[0-9])", re.I)
# A link ends at white space, a quotation mark, a bracket or a full stop, but spaces are allowed
# straight after its first comma. In a .trmph file, a letter after the link names the winner: b for
# the first player, or r for the second.
_LINK = re.compile(
    rf"(?:{_SITE}[\w/.-]{{0,40}}|^)#([0-9]\w*(?:,[ \t]+(?![br]\s*$))?[^\s\"'<>()\[\].]*)"
    r"(?:[ \t]+([br])[ \t]*$)?",
    re.I | re.M,
)
# A link's head gives the board's size, and then the view's rotation, mirroring, numbering and
# colours, which are ignored.
_HEAD = re.compile(r"([0-9]{1,9}(?:x[0-9]{1,9})?)(?:[rc][0-9]+|[mn])*", re.I)
_WORD = r"swap(?:-pieces|-sides)?|resign|pass"
_MOVE = re.compile(rf":[sp]|:[rf][bw]|{_WORD}|[a-z]*[0-9]+|(.+)", re.I | re.S)
_NUMBERING = re.compile(r"(?<![a-z0-9])[0-9]+[.)](?=\s*\w)", re.I)
_SEPARATORS = re.compile(r"[\s,;.]+")
_COLOURS = {"b": BLACK, "black": BLACK, "w": WHITE, "white": WHITE}
_BARE = re.compile(rf"(?:{_WORD}|[a-z]{{0,2}}[0-9]++|\b(?:{'|'.join(_COLOURS)})\b| )++", re.I)


def is_link(text: str) -> bool:
    return _ADDRESS.match(text) is not None


def links(text: str) -> Iterator[tuple[str, str]]:
    """Yield a pair for each link: the text after its #, and the letter that names its winner.

    The letter is an empty string if no winner is given.
    """
    return ((match[1], match[2] or "") for match in _LINK.finditer(text.strip()))


def read_link(fragment: str, winner: str, given: Board | None) -> Record:
    """Return the game that a link shows, from the two parts that `links` yields.

    Moves after a second comma were taken back, and are left out.
    """
    if len(fragment) > MAX_LINK:
        raise YtrainError(f"the link is over the limit of {MAX_LINK:,} characters")
    head, played, *_ = f"{unquote(fragment)},".split(",")
    if not (size := _HEAD.fullmatch(head)):
        raise YtrainError(f"cannot read the link's board: {head[:20]!r}")
    builder = _play(builtin_board(f"hex:{size[1]}"), [played.strip()], pie=True)
    check_same_board(builder.position.board, given)
    if winner:
        builder.end(BLACK if winner.lower() == "b" else WHITE, None)
    return builder.record()


def bare_moves(text: str) -> list[str]:
    """Return the words of a list of moves without the move numbers, or [] for any other text."""
    words = _SEPARATORS.sub(" ", _NUMBERING.sub(" ", text[: MAX_LINK + 1]))
    return words.split() if len(text) <= MAX_LINK and _BARE.fullmatch(words) else []


def is_too_long(text: str) -> bool:
    """Say whether the text starts like a list of moves, but is over the limit for one."""
    return len(text) > MAX_LINK and bool(bare_moves(text[:MAX_LINK].rstrip(string.ascii_letters)))


def has_game_on_each_line(text: str, board: Board | None) -> bool:
    """Say whether each line is a game of its own, and not a part of one game.

    That is so if any of the first lines but the last ends a game, or if they repeat several cells.
    """
    lines = [
        bare_moves(line) for line in islice(filter(str.strip, io.StringIO(text)), _TRIED_LINES)
    ]
    if board is None or len(lines) < 2 or not all(lines):
        return False
    cells: Counter[str] = Counter()
    for number, words in enumerate(lines, 1):
        with suppress(YtrainError):
            record = read_bare(words, board)
            if record.winner is not None and len(record.moves) > 1 and number < len(lines):
                return True
            cells.update(move.name for move in record.moves if move.name in board.cell_names)
    return cells.total() - len(cells) > 1


def read_bare(words: list[str], board: Board | None) -> Record:
    """Return the game that the words from `bare_moves` describe."""
    if board is None:
        raise YtrainError("a list of moves does not name its board; give it, as in board=hex:11")
    return _play(board, words, pie="swap" in "".join(words).lower()).record()


def _play(board: Board, words: list[str], pie: bool) -> RecordBuilder:
    """Replay the words. A colour names the next move's player or, at the end, the winner."""
    builder, named = RecordBuilder(board, pie=pie), None
    for move in (move for word in words for move in _MOVE.finditer(word)):
        if (text := move[0].lower()) in _COLOURS:
            named = _COLOURS[text]
            continue
        colour, named = builder.position.to_move if named is None else named, None
        with builder.naming_move(colour, move[0]):
            if move[1]:
                raise YtrainError("it is not a move")
            if move[0] == ":S" or text == "swap-sides":
                builder.swap_sides(colour)
            elif text in (":s", "swap", "swap-pieces"):
                builder.swap_pieces(colour)
            elif text in (":p", "pass"):
                builder.skip(colour)
            elif text == "resign":
                builder.end(1 - colour, "resign")
            elif text[0] == ":":
                winner = WHITE if text[2] == "b" else BLACK
                builder.end(winner, "resign" if text[1] == "r" else "forfeit")
            else:
                builder.place(colour, board.cell(text))
    if named is not None:
        builder.end(named, None)
    return builder
