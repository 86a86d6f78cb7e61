"""This package builds boards, from names such as `triangle:9` or from board files."""

import numpy as np

from ytrain.boards.board import Board
from ytrain.boards.board_file import board_from_json, board_to_json, read_board
from ytrain.boards.families import builtin_board, is_builtin

__all__ = ["Board", "board_from_json", "board_to_json", "builtin_board", "make_board"]


def make_board(name: str, rng: np.random.Generator | None = None) -> Board:
    """Return the board that has this name, or that this file describes.

    Args:
        name: A name such as "triangle:9", "bent:9", "hex:11", "hex:7x9" or "mudcrack:120:7", in any
            letter case, or the path of a JSON board file.
        rng: The generator that picks the seed of a board, such as "mudcrack:120", whose name gives
            none. By default that seed is unpredictable.

    Raises:
        YtrainError: If the name is unknown, its size or seed is out of range, or the file cannot be
            read or is not a valid board.

    Example:
        >>> ytrain.make_board("triangle:4")
        <Board triangle:4, 10 cells>
    """
    name = str(name)
    return builtin_board(name, rng) if is_builtin(name) else read_board(name)
