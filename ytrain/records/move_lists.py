"""This module reads lists of moves, either bare or after the # of a hexworld or trmph link."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from ytrain.boards import Board, builtin_board
from ytrain.errors import YtrainError
from ytrain.records.record import Record, RecordBuilder, check_same_board
from ytrain.rules import BLACK, WHITE

MAX_LINK = 20_000  # the limit on the characters in a link, or in a bare list of moves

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
_BARE = re.compile(rf"(?:{_WORD}|[a-z]{{0,2}}[0-9]++| )++", re.I)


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


def read_bare(words: list[str], board: Board | None) -> Record:
    """Return the game that the words from `bare_moves` describe."""
    if board is None:
        raise YtrainError("a list of moves does not name its board; give it, as in board=hex:11")
    return _play(board, words, pie="swap" in "".join(words).lower()).record()


def _play(board: Board, words: list[str], pie: bool) -> RecordBuilder:
    builder = RecordBuilder(board, pie=pie)
    for move in (move for word in words for move in _MOVE.finditer(word)):
        colour, text = builder.position.to_move, move[0].lower()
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
    return builder
