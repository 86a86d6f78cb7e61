"""Boards, and the BOARD notation that names them."""

import numpy as np

from ytrain.boards.board import Board
from ytrain.boards.board_file import board_from_json, board_to_json, read_board
from ytrain.boards.families import builtin_board, is_builtin

__all__ = ["Board", "board_from_json", "board_to_json", "builtin_board", "make_board"]


def make_board(name: str, rng: np.random.Generator | None = None) -> Board:
    """The board of this name or file. `rng` picks the seed of a Mudcrack board that has none."""
    name = str(name)
    return builtin_board(name, rng) if is_builtin(name) else read_board(name)
