"""The rules of Y, which with side bits for each colour are also the rules of Hex."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from jaxtyping import Bool, Int, Int8

from ytrain.boards.board import ALL_SIDES, Board, drawn_by
from ytrain.errors import YtrainError

BLACK, WHITE, EMPTY = 0, 1, 2
COLOUR_NAMES = ("black", "white")
SWAP = -1  # the move by which White takes Black's first stone


def group_of(board: Board, own: Bool[np.ndarray, " cell"], start: int) -> list[int]:
    """The cells of `own` that are joined to `start`."""
    unseen = [*own.tolist(), False]  # a spare slot's -1 reads the last entry
    unseen[start] = False
    group = [start]
    for cell in group:
        for neighbour in board.neighbours[cell].tolist():
            if unseen[neighbour]:
                unseen[neighbour] = False
                group.append(neighbour)
    return group


def _touches_all_sides(board: Board, group: list[int], colour: int) -> bool:
    return bool(np.bitwise_or.reduce(board.sides[colour, group]) == ALL_SIDES)


def winning_group(board: Board, own: Bool[np.ndarray, " cell"], colour: int) -> list[int]:
    """The group of `own` that touches all three of `colour`'s sides; empty if there is none."""
    starts = set(np.flatnonzero(own & (board.sides[colour] & 1 == 1)).tolist())
    while starts:
        group = group_of(board, own, starts.pop())
        if _touches_all_sides(board, group, colour):
            return sorted(group)
        starts.difference_update(group)
    return []


@dataclass(frozen=True, eq=False, repr=False)
class Position:
    """A moment in a game. `play` returns the next one, so earlier ones serve for undo."""

    board: Board
    stones: Int8[np.ndarray, " cell"]  # BLACK, WHITE or EMPTY
    to_move: int
    winner: int | None
    moves: tuple[int, ...]  # cells or SWAP, since the start or the set-up
    pie: bool  # whether the game is played under the pie rule

    @classmethod
    def start(cls, board: Board, *, pie: bool = False) -> "Position":
        return cls(board, np.full(board.num_cells, EMPTY, np.int8), BLACK, None, (), pie)

    @classmethod
    def setup(
        cls,
        board: Board,
        black: Iterable[int | str] = (),
        white: Iterable[int | str] = (),
        to_move: int = BLACK,
    ) -> "Position":
        """A position from its stones, given by index or by name."""
        if to_move not in (BLACK, WHITE):
            raise YtrainError(f"to_move must be BLACK or WHITE, not {to_move!r}")
        stones = np.full(board.num_cells, EMPTY, np.int8)
        for colour, cells in ((BLACK, black), (WHITE, white)):
            for cell in cells:
                stones[_empty_cell(board, stones, cell)] = colour
        winner = next((c for c in (BLACK, WHITE) if winning_group(board, stones == c, c)), None)
        return cls(board, stones, to_move, winner, (), False)

    @property
    def can_swap(self) -> bool:
        first = self.pie and len(self.moves) == 1 and self.winner is None
        return first and self.board.swapped(self.moves[0]) is not None

    @property
    def opens_under_pie_rule(self) -> bool:
        """Whether the move to be made is a first stone that White may take."""
        return self.pie and not self.moves and self.board.swapped(0) is not None

    @property
    def legal(self) -> Int[np.ndarray, " move"]:
        """The cells that may be played. The swap is not among them: see `can_swap`."""
        return np.flatnonzero((self.stones == EMPTY) & (self.winner is None))

    def play(self, move: int | str) -> "Position":
        """The position after a move: a cell's index or name, or the swap."""
        if self.winner is not None:
            raise YtrainError(f"the game is over: {COLOUR_NAMES[self.winner]} has won")
        stones, mover = self.stones.copy(), self.to_move
        if move == SWAP or str(move).lower() in ("swap", "swap-pieces"):
            if not self.can_swap:
                raise YtrainError(
                    "the swap is allowed only as White's first move under the pie rule,"
                    " and not on oblong Hex boards"
                )
            stones[self.moves[0]] = EMPTY
            stones[self.board.swapped(self.moves[0])] = WHITE
            return replace(self, stones=stones, to_move=BLACK, moves=(*self.moves, SWAP))
        cell = _empty_cell(self.board, stones, move)
        stones[cell] = mover
        won = _touches_all_sides(self.board, group_of(self.board, stones == mover, cell), mover)
        winner = mover if won else None
        return Position(self.board, stones, 1 - mover, winner, (*self.moves, cell), self.pie)

    def move_name(self, move: int) -> str:
        return "swap-pieces" if move == SWAP else self.board.cell_names[move]

    _repr_svg_ = drawn_by("position_svg")

    def __repr__(self) -> str:
        state = f"{COLOUR_NAMES[self.to_move]} to move"
        if self.winner is not None:
            state = f"{COLOUR_NAMES[self.winner]} has won"
        return f"<Position on {self.board.name}, {(self.stones != EMPTY).sum()} stones, {state}>"


def _empty_cell(board: Board, stones: np.ndarray, move: int | str) -> int:
    cell = board.cell(move) if isinstance(move, str) else operator.index(move)
    if not 0 <= cell < board.num_cells:
        raise YtrainError(f"{board.name} has no cell {cell}")
    if stones[cell] != EMPTY:
        raise YtrainError(f"cell {board.cell_names[cell]} is taken")
    return cell
