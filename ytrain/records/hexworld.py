"""hexworld links, which carry a whole game of Hex after the #."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from ytrain.boards import builtin_board
from ytrain.errors import YtrainError
from ytrain.records.record import Record, Replay
from ytrain.rules import BLACK, WHITE

MAX_LINK = 20_000  # characters

_ADDRESS = re.compile(r"\s*(?:(?:https?://)?(?:www\.)?hexworld\.org/\S*#|#[0-9])", re.I)
# A link ends at a blank, a quote or a bracket, except for a blank typed after its first comma.
_LINK = re.compile(
    r"(?:hexworld\.org[\w/.]{0,40}|^)#([0-9]\w*(?:,[ \t]+)?[^\s\"'<>()\[\].]*)", re.I | re.M
)
# The size, then the view's rotation, mirroring, numbering and colours, which do not concern us.
_HEAD = re.compile(r"([0-9]{1,9}(?:x[0-9]{1,9})?)(?:[rc][0-9]+|[mn])*", re.I)
_MOVE = re.compile(r":[sp]|:[rf][bw]|[a-z]+[0-9]+|(.+)", re.I | re.S)


def is_link(text: str) -> bool:
    return _ADDRESS.match(text) is not None


def links(text: str) -> Iterator[str]:
    """What follows the # of each link in the text."""
    return (match[1] for match in _LINK.finditer(text.strip()))


def read_link(fragment: str) -> Record:
    """The moves that the link shows. Those that were taken back, after a second comma, are not."""
    if len(fragment) > MAX_LINK:
        raise YtrainError(f"the link is over the limit of {MAX_LINK:,} characters")
    head, played, *_ = f"{unquote(fragment)},".split(",")
    if not (size := _HEAD.fullmatch(head)):
        raise YtrainError(f"cannot read the link's board: {head[:20]!r}")
    replay = Replay(builtin_board(f"hex:{size[1]}"), pie=True)
    for move in _MOVE.finditer(played.strip()):
        colour, text = replay.position.to_move, move[0].lower()
        with replay.naming_move(colour, move[0]):
            if move[1]:
                raise YtrainError("it is not a move")
            if move[0] == ":S":
                replay.swap_sides(colour)
            elif text == ":s":
                replay.swap_pieces(colour)
            elif text == ":p":
                replay.skip(colour)
            elif text[0] == ":":
                winner = WHITE if text[2] == "b" else BLACK
                replay.end(winner, "resign" if text[1] == "r" else "forfeit")
            else:
                replay.place(colour, replay.position.board.cell(text))
    return replay.record()
