"""This module lists the families of boards, and reads the names that pick a board from one."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from ytrain.boards.bent import bent
from ytrain.boards.board import Board
from ytrain.boards.grids import hex_board, triangle
from ytrain.errors import YtrainError
from ytrain.plugins import Registry

SEEDS = 2**32  # the number of possible seeds

# A board's name is FAMILY:SIZE, FAMILY:COLUMNSxROWS or FAMILY:SIZE:SEED.
_NAME = re.compile(r"([a-z][a-z0-9_]*):(-?[0-9]{1,30})(?:x([0-9]{1,30})|:(-?[0-9]{1,30}))?")


@dataclass(frozen=True, eq=False)
class Family:
    """A family is a kind of board, such as the triangle, that can be made in a range of sizes."""

    # `make` takes a size. It also takes a seed if the family is `seeded`, or a number of rows if
    # the family is `oblong`.
    make: Callable[..., Board]
    sizes: range
    cells: Callable[[int], int]  # the number of cells at a size, which rises with the size
    counted: str = "side"  # what the size counts, for error messages
    seeded: bool = False  # whether a seed picks among many boards of each size
    oblong: bool = False  # whether the rows may differ in number from the columns


def _bent_cells(side: int) -> int:
    core, rings = side // 2 + 1, (side - 1) // 2
    return core * (core + 1) // 2 + sum(3 * (core - 1 + ring) for ring in range(1, rings + 1))


def _mudcrack(cells: int, seed: int) -> Board:
    from ytrain.boards.mudcrack import mudcrack  # SciPy is slow to import

    return mudcrack(cells, seed)


FAMILIES = Registry(
    "board family",
    {
        "triangle": Family(triangle, range(2, 38), lambda side: side * (side + 1) // 2),
        "bent": Family(bent, range(3, 25), _bent_cells),
        "mudcrack": Family(_mudcrack, range(9, 1001), int, "number of cells", seeded=True),
        "hex": Family(hex_board, range(2, 33), lambda side: side * side, oblong=True),
    },
)


def _parsed(name: str) -> re.Match[str] | None:
    match = _NAME.fullmatch(name.strip().lower())
    return match if match and match[1] in FAMILIES else None


def is_builtin(name: str) -> bool:
    """Say whether `name` was meant as a family's board, even if mistyped, rather than as a file."""
    if _parsed(name):
        return True
    looks_like_path = name.lower().endswith(".json") or "/" in name or "\\" in name
    return not looks_like_path and not os.path.isfile(name)


def is_seedless(name: str) -> bool:
    """Say whether `name` lacks the seed that its family takes, and so gives a random board."""
    match = _parsed(name)
    return match is not None and FAMILIES[match[1]].seeded and match[4] is None


def builtin_board(name: str, rng: np.random.Generator | None = None) -> Board:
    """Return the board of this name, from a built-in or a registered family.

    Unlike `make_board`, this never opens a file, so it suits names that come from game records or
    from other machines.
    """
    match = _parsed(name)
    family = FAMILIES[match[1]] if match else None
    if not (
        match and family and (family.oblong or not match[3]) and (family.seeded or not match[4])
    ):
        raise YtrainError(
            f"unknown board {name[:60]!r}; boards are written as triangle:9, bent:9, hex:11,"
            " hex:7x9, mudcrack:120, mudcrack:120:7 or FILE.json, and plugins= adds families"
        )
    size, rows = int(match[2]), int(match[3] or match[2])
    if size not in family.sizes or rows not in family.sizes:
        limits = f"from {family.sizes[0]} to {family.sizes[-1]:,}"
        raise YtrainError(f"no board {match[0]}: the {family.counted} must be {limits}")
    if not family.seeded:
        return _fixed_board(family, size, rows) if family.oblong else _fixed_board(family, size)
    seed = int(match[4] or np.random.default_rng(rng).integers(SEEDS))
    if not 0 <= seed < SEEDS:
        raise YtrainError(f"no board {match[0]}: the seed must be from 0 to {SEEDS - 1}")
    return family.make(size, seed)


@cache
def _fixed_board(family: Family, *size: int) -> Board:
    return family.make(*size)
