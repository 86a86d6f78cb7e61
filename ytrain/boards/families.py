"""The built-in boards by name, and the limits of their sizes."""

import os
import re
from functools import cache

import numpy as np

from ytrain.boards.bent import bent
from ytrain.boards.board import Board
from ytrain.boards.grids import hex_board, triangle
from ytrain.errors import YtrainError

# What each family's size counts, and its least and greatest value.
SIZES = {
    "triangle": ("side", 2, 37),
    "bent": ("side", 3, 24),
    "hex": ("side", 2, 19),
    "mudcrack": ("number of cells", 9, 1000),
}
SEEDS = 2**32

_NAME = re.compile(
    r"(triangle|bent|hex|mudcrack):(-?[0-9]{1,30})(?:x([0-9]{1,30})|:(-?[0-9]{1,30}))?"
)


def is_builtin(name: str) -> bool:
    """Whether `name` was meant as a built-in board, even if mistyped, rather than as a file."""
    if _NAME.fullmatch(name.strip().lower()):
        return True
    looks_like_path = name.lower().endswith(".json") or "/" in name or "\\" in name
    return not looks_like_path and not os.path.isfile(name)


def is_seedless(name: str) -> bool:
    """Whether `name` gives another Mudcrack board each time."""
    match = _NAME.fullmatch(name.strip().lower())
    return match is not None and match[1] == "mudcrack" and match[4] is None


def builtin_board(name: str, rng: np.random.Generator | None = None) -> Board:
    """As `make_board`, but never opens a file: for names that come from records or the network."""
    match = _NAME.fullmatch(name.strip().lower())
    if not match or (match[3] and match[1] != "hex") or (match[4] and match[1] != "mudcrack"):
        raise YtrainError(
            f"unknown board {name[:60]!r}; boards are written as triangle:9, bent:9, hex:11,"
            " hex:7x9, mudcrack:120, mudcrack:120:7 or FILE.json"
        )
    family, size, rows = match[1], int(match[2]), int(match[3] or match[2])
    counted, least, most = SIZES[family]
    if not (least <= size <= most and least <= rows <= most):
        raise YtrainError(f"no board {match[0]}: the {counted} must be from {least} to {most:,}")
    if family != "mudcrack":
        return _fixed_board(family, size, rows)
    seed = int(match[4] or np.random.default_rng(rng).integers(SEEDS))
    if not 0 <= seed < SEEDS:
        raise YtrainError(f"no board {match[0]}: the seed must be from 0 to {SEEDS - 1}")
    from ytrain.boards.mudcrack import mudcrack  # SciPy is slow to import

    return mudcrack(size, seed)


@cache
def _fixed_board(family: str, size: int, rows: int) -> Board:
    if family == "hex":
        return hex_board(size, rows)
    return triangle(size) if family == "triangle" else bent(size)
