"""This module gives the names that HexGui and GoGui use for a board's cells."""

from typing import Literal

from ytrain.boards import Board
from ytrain.boards.grids import grid_name, grid_place

Cells = Literal["ytrain", "hexgui", "gogui"]

_GO_LETTERS = "abcdefghjklmnopqrstuvwxyz"


def cell_names(board: Board, style: Cells) -> tuple[str, ...]:
    """Return each cell's name in the given program's style.

    HexGui puts a triangle's longest row last, whereas ytrain puts it first. GoGui has no column i,
    and counts rows upwards. A board without rows and columns always keeps its own names.
    """
    if style == "ytrain" or board.shape is None:
        return board.cell_names
    places = [place for name in board.cell_names if (place := grid_place(name))]
    if style == "gogui":
        return tuple(f"{_go_column(x)}{board.shape[1] - y}" for x, y in places)
    return tuple(grid_name(x, x + y if board.family == "triangle" else y) for x, y in places)


def _go_column(x: int) -> str:
    high, low = divmod(x, len(_GO_LETTERS))
    return (_GO_LETTERS[high - 1] if high else "") + _GO_LETTERS[low]
