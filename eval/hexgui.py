"""HexGui's names for the cells of a triangle, which stands on its base there."""

from ytrain.boards import Board
from ytrain.boards.grids import grid_name


def hexgui_names(board: Board) -> tuple[str, ...]:
    if board.family != "triangle" or board.shape is None:
        return board.cell_names
    side = board.shape[0]
    return tuple(grid_name(x, x + y) for y in range(side) for x in range(side - y))
