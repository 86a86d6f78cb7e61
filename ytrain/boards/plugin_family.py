"""Board families that users register."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from ytrain.boards.board import Board
from ytrain.boards.board_file import board_from_json
from ytrain.boards.families import FAMILIES, Family
from ytrain.errors import YtrainError
from ytrain.plugins import users_code

Describe = TypeVar("Describe", bound=Callable[..., dict[str, Any]])


def register_family(
    name: str, sizes: range, seeded: bool = False
) -> Callable[[Describe], Describe]:
    """Name a function from a size, and a seed if `seeded`, to the contents of a board file."""
    if not (isinstance(sizes, range) and sizes and sizes.step == 1):
        raise YtrainError(f"sizes must be a range with a step of 1, not {sizes!r}")

    def register(describe: Describe) -> Describe:
        make = partial(_make, name, describe)
        family = Family(make, sizes, partial(_cells, make, seeded), "size", seeded)
        FAMILIES.add(name, family, describe)
        return describe

    return register


def _make(family: str, describe: Callable[..., dict[str, Any]], *size: int) -> Board:
    """It gets the checks of a board file, so it is a true Y board."""
    name = ":".join(map(str, (family, *size)))
    with users_code(f"the board {name}"):
        plain = json.loads(json.dumps(describe(*size), default=lambda array: array.tolist()))
        board = board_from_json(plain, name)
    return replace(board, family=family) if board.family == "file" else board


def _cells(make: Callable[..., Board], seeded: bool, size: int) -> int:
    return (make(size, 0) if seeded else make(size)).num_cells
