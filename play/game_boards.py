"""This module converts between boards and the descriptions of them that online games carry.

A description is a built-in board's name, or the contents of a board file.
"""

from typing import Any

import numpy as np

from ytrain.boards import Board, board_from_json, board_to_json, builtin_board
from ytrain.boards.families import FAMILIES
from ytrain.errors import YtrainError
from ytrain.play.messages import Refusal

Described = str | dict[str, Any]


def board_of(described: Described, rng: np.random.Generator | None = None) -> Board:
    """Build the described board. Unlike `make_board`, this never treats a name as a file path."""
    if isinstance(described, str):
        return builtin_board(described, rng)
    return board_from_json(described)


def settle(asked: Described, rng: np.random.Generator) -> tuple[Described, Board]:
    """Return an exact description of the board that a client asked for, and the board itself.

    A Mudcrack board is generated at random from a seed in its name. If the client gave no seed, one
    is drawn from `rng`, so that everybody builds the same board.
    """
    try:
        board = board_of(asked, rng)
    except YtrainError as error:
        raise Refusal("bad_board", str(error)) from None
    return board.name if board.family in FAMILIES.built_in else board_to_json(board), board


def unseeded(described: Described) -> Described:
    """Return a description without its seed, so that a new random board can be drawn from it."""
    return ":".join(described.split(":")[:2]) if isinstance(described, str) else described
