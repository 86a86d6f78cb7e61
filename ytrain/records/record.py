"""This module represents recorded games, which may hold steps that the rules do not allow.

A record may pass, move out of turn, add and remove stones, and play on after a win. After any such
step, the position's `moves` are cleared, as if its stones had just been set up. A position's
`moves` therefore hold only moves that the rules allow.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from ytrain.boards import Board
from ytrain.errors import YtrainError
from ytrain.records.sgf_tree import SgfTree
from ytrain.rules import BLACK, COLOUR_NAMES, EMPTY, SWAP, WHITE, Position

Ending = Literal["resign", "time", "forfeit"]

MAX_STEPS = 2_500  # the limit on the moves and set-ups in a main line
_STONES_TO_SUSPECT_Y = 8


@dataclass(frozen=True)
class Move:
    """This class holds one move of a record, with the positions before and after it."""

    colour: int
    name: str  # a cell's name, "swap-pieces", "swap-sides" or "pass"
    before: Position  # the position before the move, with `colour` to move
    after: Position
    comment: str = ""


@dataclass(frozen=True)
class Record:
    """A record holds the main line of one game. `read_record` and `parse_record` make one.

    Attributes:
        moves: The moves in order. Each has a `colour`, a `name`, the positions `before` and `after`
            it, and a `comment`.
        position: The position at the end of the main line.
        black: The name of the player of Black, or "" if it is unknown.
        white: The name of the player of White, or "" if it is unknown.
        winner: `BLACK` or `WHITE`, or None if the game has no result.
        ending: "resign", "time" or "forfeit" if the record says that the game ended off the board,
            and otherwise None.
        comment: The comment on the game as a whole, or before its first move.
        sgf: The whole SGF tree, with its variations, if the record was read from SGF.

    Example:
        >>> record = ytrain.parse_record("(;GM[11]SZ[5]PB[Ann]RE[B+Resign];B[c3];W[b4])")
        >>> record.black, record.winner == ytrain.BLACK, record.ending
        ('Ann', True, 'resign')
    """

    moves: tuple[Move, ...]
    position: Position
    black: str = ""
    white: str = ""
    winner: int | None = None
    ending: Ending | None = None
    comment: str = ""
    sgf: SgfTree | None = field(default=None, repr=False, compare=False)

    @property
    def board(self) -> Board:
        """Return the board that the game was played on."""
        return self.position.board


def suspected_y_board(record: Record) -> str | None:
    """If a game that was read as Hex looks like Y, return the name of its triangular board.

    The program HexGui marks its games of Y as Hex, but their stones keep to one half of the
    rhombus.
    """
    columns, rows = record.board.shape or (0, 0)
    if record.board.family != "hex" or columns != rows or record.position.winner is not None:
        return None
    y, x = np.divmod(np.flatnonzero(record.position.stones != EMPTY), columns)
    return f"triangle:{columns}" if len(x) >= _STONES_TO_SUSPECT_Y and (x <= y).all() else None


def check_same_board(own: Board, given: Board | None) -> None:
    """Raise a `YtrainError` if the user has given a board that differs from the record's own."""
    if given is not None and given.digest != own.digest:
        raise YtrainError(f"the game was played on {own.name}, not on {given.name}")


class RecordBuilder:
    """This class builds a `Record`, one move or set-up at a time."""

    def __init__(self, board: Board, *, pie: bool) -> None:
        self.position = Position.start(board, pie=pie)
        self._moves: list[Move] = []
        self._steps = 0
        self._result: tuple[int, Ending | None] | None = None

    @property
    def moves(self) -> Sequence[Move]:
        return self._moves

    @contextmanager
    def naming_move(self, colour: int, text: str) -> Iterator[None]:
        """Add the next move's number, colour and text to any `YtrainError` from the block."""
        number = len(self._moves) + 1
        try:
            yield
        except YtrainError as error:
            shown = "".join(filter(str.isprintable, text[:20]))
            raise YtrainError(
                f"move {number} ({COLOUR_NAMES[colour]} {shown}) is illegal: {error}"
            ) from None

    def set_up(self, changes: Sequence[tuple[int, int]], to_move: int | None) -> None:
        """Put a colour or EMPTY on each listed cell, and set `to_move` unless it is None."""
        stones = self.position.stones.copy()
        for cell, colour in changes:
            stones[cell] = colour
        to_move = self.position.to_move if to_move is None else to_move
        if to_move != self.position.to_move or (stones != self.position.stones).any():
            self._count_step()
            self.position = self._arranged(stones, to_move)

    def place(self, colour: int, cell: int) -> None:
        """Play a stone, even out of turn or after the game has been won."""
        before = self._turn(colour)
        if before.winner is None:
            after = before.play(cell)
        else:
            after = replace(before, winner=None).play(cell)
            after = replace(after, winner=before.winner, moves=(), pie=False)
        self._add(before.board.cell_names[cell], before, after)

    def swap_pieces(self, colour: int) -> None:
        """Play the swap in which `colour` takes the first stone, and the opponent moves next."""
        before, first = self._turn(colour), self._stone_to_swap(colour)
        if (cell := before.board.swapped(first)) is None:
            raise YtrainError("pieces cannot be swapped on an oblong board")
        stones = np.full_like(before.stones, EMPTY)
        stones[cell] = colour
        after = before.play(SWAP) if before.can_swap else self._arranged(stones, 1 - colour)
        self._add("swap-pieces", before, after)

    def swap_sides(self, colour: int) -> None:
        """Play the swap in which the players exchange colours, so `colour` is still to move."""
        self._stone_to_swap(colour)
        before = self._turn(colour)
        self._add("swap-sides", before, replace(before, moves=(), pie=False))

    def skip(self, colour: int) -> None:
        """Record a pass."""
        before = self._turn(colour)
        self._add("pass", before, replace(before, to_move=1 - colour, moves=(), pie=False))

    def end(self, winner: int, ending: Ending | None) -> None:
        """Note a result. Later results are ignored, and a win on the board overrides this one."""
        self._result = self._result or (winner, ending)

    def record(self, black: str = "", white: str = "") -> Record:
        on_board = self.position.winner
        winner, ending = self._result if self._result and on_board is None else (on_board, None)
        return Record(tuple(self._moves), self.position, black, white, winner, ending)

    def _turn(self, colour: int) -> Position:
        """Return the position with `colour` to move, as a fresh set-up if that is out of turn."""
        if colour == self.position.to_move:
            return self.position
        return replace(self.position, to_move=colour, moves=(), pie=False)

    def _stone_to_swap(self, colour: int) -> int:
        taken = np.flatnonzero(self.position.stones != EMPTY)
        if len(self._moves) > 1 or len(taken) != 1 or self.position.stones[taken[0]] == colour:
            raise YtrainError("a swap can only answer the first stone")
        return int(taken[0])

    def _arranged(self, stones: np.ndarray, to_move: int) -> Position:
        black, white = (np.flatnonzero(stones == colour).tolist() for colour in (BLACK, WHITE))
        return Position.setup(self.position.board, black, white, to_move)

    def _add(self, name: str, before: Position, after: Position) -> None:
        self._count_step()
        self._moves.append(Move(before.to_move, name, before, after))
        self.position = after

    def _count_step(self) -> None:
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise YtrainError(f"the main line is over the limit of {MAX_STEPS:,} moves and set-ups")
