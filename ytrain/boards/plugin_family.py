"""This module lets plug-ins register families of boards."""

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
    """Return a decorator that registers a family of boards.

    The decorated function takes a size, and returns the contents of a board file as a dict. A
    larger size must have more cells. `NAME:SIZE` then names a board.

    Args:
        name: The family's name, in lower-case letters, digits and `_`.
        sizes: The sizes that the function accepts, as a range with a step of 1.
        seeded: Whether the function also takes a seed, as in `NAME:SIZE:SEED`. The seed must not
            change the number of cells.

    Raises:
        YtrainError: If the name is taken or malformed, or `sizes` is empty or not such a range.

    Example:
        >>> @ytrain.register_family("example_wheel", sizes=range(2, 10))
        ... def wheel(size):
        ...     n = 3 * size  # cells 0 to n - 1 are the rim, and cell n is the hub
        ...     rim = [[(cell - 1) % n, (cell + 1) % n, n] for cell in range(n)]
        ...     sides = [[(s * size + k) % n for k in range(size + 1)] for s in range(3)]
        ...     return {"neighbours": [*rim, list(range(n))], "sides": sides}
        >>> ytrain.make_board("example_wheel:2")
        <Board example_wheel:2, 7 cells>
    """
    if not (isinstance(sizes, range) and sizes and sizes.step == 1):
        raise YtrainError(f"sizes must be a range with a step of 1, not {sizes!r}")

    def register(describe: Describe) -> Describe:
        make = partial(_make, name, describe)
        family = Family(make, sizes, partial(_cells, make, seeded), "size", seeded)
        FAMILIES.add(name, family, describe)
        return describe

    return register


def _make(family: str, describe: Callable[..., dict[str, Any]], *size: int) -> Board:
    """Return the board that a plug-in describes, after checking it as a board file is checked."""
    name = ":".join(map(str, (family, *size)))
    with users_code(f"the board {name}"):
        plain = json.loads(json.dumps(describe(*size), default=lambda array: array.tolist()))
        board = board_from_json(plain, name)
    return replace(board, family=family) if board.family == "file" else board


def _cells(make: Callable[..., Board], seeded: bool, size: int) -> int:
    return (make(size, 0) if seeded else make(size)).num_cells
