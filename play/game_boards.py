"""Boards as online games carry them: a built-in board's name, or a board file's contents."""

from typing import Any

import numpy as np

from ytrain.boards import Board, board_from_json, board_to_json, builtin_board
from ytrain.boards.families import FAMILIES
from ytrain.errors import YtrainError
from ytrain.play.messages import Refusal

Described = str | dict[str, Any]


def board_of(described: Described, rng: np.random.Generator | None = None) -> Board:
    """Unlike `make_board`, this never lets a client name a file on the server."""
    if isinstance(described, str):
        return builtin_board(described, rng)
    return board_from_json(described)


def settle(asked: Described, rng: np.random.Generator) -> tuple[Described, Board]:
    """The board asked for, and a description that gives everybody exactly that one."""
    try:
        board = board_of(asked, rng)
    except YtrainError as error:
        raise Refusal("bad_board", str(error)) from None
    return board.name if board.family in FAMILIES.built_in else board_to_json(board), board


def unseeded(described: Described) -> Described:
    """The same kind of board: for Mudcrack, a fresh one."""
    return ":".join(described.split(":")[:2]) if isinstance(described, str) else described
