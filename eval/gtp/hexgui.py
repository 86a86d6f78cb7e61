"""HexGui's names for the cells of a triangle, which stands on its base there."""

from typing import Literal

from ytrain.boards import Board
from ytrain.boards.grids import grid_name

Cells = Literal["ytrain", "hexgui"]


def cell_names(board: Board, style: Cells) -> tuple[str, ...]:
    if style == "ytrain" or board.family != "triangle" or board.shape is None:
        return board.cell_names
    side = board.shape[0]
    return tuple(grid_name(x, x + y) for y in range(side) for x in range(side - y))
