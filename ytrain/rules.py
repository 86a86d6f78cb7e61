"""This module implements the rules of Y and of Hex.

For each colour, a cell has three bits, which say which of the board's three sides it lies on. A
player wins with a group whose cells have all three bits between them. In Hex one of a player's
edges has one bit and the opposite edge has the other two, so the same rule serves both games.
"""

import operator
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from jaxtyping import Bool, Int, Int8

from ytrain.boards.board import ALL_SIDES, Board, drawn_by
from ytrain.errors import YtrainError

# These are the contents of a cell. BLACK, who moves first, and WHITE also name the players.
BLACK, WHITE, EMPTY = 0, 1, 2
COLOUR_NAMES = ("black", "white")
SWAP = -1  # the move by which White takes Black's first stone under the pie rule


def group_of(board: Board, own: Bool[np.ndarray, " cell"], start: int) -> list[int]:
    """Return the cells that are connected to `start` through the cells that `own` marks."""
    unseen = [*own.tolist(), False]  # the -1 in a spare neighbour slot indexes this last entry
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
    """Return the group of `own` that touches all three of `colour`'s sides, or [] if none does."""
    starts = set(np.flatnonzero(own & (board.sides[colour] & 1 == 1)).tolist())
    while starts:
        group = group_of(board, own, starts.pop())
        if _touches_all_sides(board, group, colour):
            return sorted(group)
        starts.difference_update(group)
    return []


@dataclass(frozen=True, eq=False, repr=False)
class Position:
    """A position is one moment in a game, made by `Position.start` or `Position.setup`.

    It never changes: `play` returns the next position, so earlier ones can be kept for undo.

    Attributes:
        board: The board that the game is played on.
        stones: `BLACK`, `WHITE`, or 2 for an empty cell, for each cell.
        to_move: The player about to move, `BLACK` or `WHITE`.
        winner: `BLACK` or `WHITE`, or None until the game ends.
        moves: The moves since the start or the set-up, each a cell's index or `SWAP`.
        pie: Whether the game is played under the pie rule, by which White may take Black's first
            stone in place of replying to it.

    Example:
        >>> position = ytrain.Position.start(ytrain.make_board("triangle:2"))
        >>> position.play("a1").play("b1").play("a2")
        <Position on triangle:2, 3 stones, black has won>
    """

    board: Board
    stones: Int8[np.ndarray, " cell"]
    to_move: int
    winner: int | None
    moves: tuple[int, ...]
    pie: bool

    @classmethod
    def start(cls, board: Board, *, pie: bool = False) -> "Position":
        """Return the empty board, with Black to move.

        Args:
            board: The board to play on.
            pie: Whether to play under the pie rule.

        Example:
            >>> ytrain.Position.start(ytrain.make_board("triangle:4"))
            <Position on triangle:4, 0 stones, black to move>
        """
        return cls(board, np.full(board.num_cells, EMPTY, np.int8), BLACK, None, (), pie)

    @classmethod
    def setup(
        cls,
        board: Board,
        black: Iterable[int | str] = (),
        white: Iterable[int | str] = (),
        to_move: int = BLACK,
    ) -> "Position":
        """Return a position with the given stones, no earlier moves and no pie rule.

        Args:
            board: The board to play on.
            black: The cells of Black's stones, by index or by name.
            white: The cells of White's stones, by index or by name.
            to_move: The player about to move, `BLACK` or `WHITE`.

        Raises:
            YtrainError: If a cell does not exist or is given twice, or `to_move` is not a player.

        Example:
            >>> board = ytrain.make_board("triangle:4")
            >>> ytrain.Position.setup(board, ["b2", "c1"], ["a1"], ytrain.WHITE)
            <Position on triangle:4, 3 stones, white to move>
        """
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
        """Say whether `SWAP` may be played.

        It is legal only as White's first move under the pie rule, and not on an oblong Hex board.
        """
        first = self.pie and len(self.moves) == 1 and self.winner is None
        return first and self.board.swapped(self.moves[0]) is not None

    @property
    def opens_under_pie_rule(self) -> bool:
        """Say whether the next move places a first stone that White may then take."""
        return self.pie and not self.moves and self.board.swapped(0) is not None

    @property
    def legal(self) -> Int[np.ndarray, " move"]:
        """Return the indices of the cells that may be played, which are none once the game ends.

        The swap is not among them: see `can_swap`.
        """
        return np.flatnonzero((self.stones == EMPTY) & (self.winner is None))

    def play(self, move: int | str) -> "Position":
        """Return the position after a move.

        Args:
            move: A cell's index or name, or the swap, as `SWAP`, "swap" or "swap-pieces".

        Raises:
            YtrainError: If the game is over, the cell does not exist or is taken, or the swap is
                not allowed.

        Example:
            >>> start = ytrain.Position.start(ytrain.make_board("triangle:4"), pie=True)
            >>> start.play("b2").play(ytrain.SWAP)
            <Position on triangle:4, 1 stones, black to move>
        """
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
        """Return a move's name: its cell's name, or "swap-pieces".

        Args:
            move: A cell's index, or `SWAP`.

        Example:
            >>> ytrain.Position.start(ytrain.make_board("triangle:4")).move_name(5)
            'b2'
        """
        return "swap-pieces" if move == SWAP else self.board.cell_names[move]

    _repr_svg_ = drawn_by("position_svg")

    def __repr__(self) -> str:
        state = f"{COLOUR_NAMES[self.to_move]} to move"
        if self.winner is not None:
            state = f"{COLOUR_NAMES[self.winner]} has won"
        return f"<Position on {self.board.name}, {(self.stones != EMPTY).sum()} stones, {state}>"


def _empty_cell(board: Board, stones: np.ndarray, move: int | str) -> int:
    """Return the index of the cell that `move` names, after checking that it is empty."""
    cell = board.cell(move) if isinstance(move, str) else operator.index(move)
    if not 0 <= cell < board.num_cells:
        raise YtrainError(f"{board.name} has no cell {cell}")
    if stones[cell] != EMPTY:
        raise YtrainError(f"cell {board.cell_names[cell]} is taken")
    return cell
