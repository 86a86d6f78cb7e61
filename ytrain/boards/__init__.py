"""Boards, and the BOARD notation that names them."""

import numpy as np

from ytrain.boards.board import Board
from ytrain.boards.grids import hex_board, triangle

__all__ = ["Board", "make_board"]


def make_board(name: str, rng: np.random.Generator | None = None) -> Board:
    """The board of this name. `rng` picks the seed of a Mudcrack board that is given none."""
    family, size = name.split(":")
    return triangle(int(size)) if family == "triangle" else hex_board(int(size), int(size))
