"""This module builds the triangle and Hex, whose cells are regular hexagons numbered by row."""

import re

import numpy as np

from ytrain.boards.board import Arcs, Board, pad_neighbours, y_sides

_STEPS = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, -1), (-1, 1))
_TURNS = np.radians(np.arange(-90, 270, 60))
_HEXAGON = np.stack([np.cos(_TURNS), np.sin(_TURNS)], axis=1) / 3**0.5


def grid_name(x: int, y: int) -> str:
    """Return a cell's name, as in "b2": a letter for x, with `aa` after `z`, and then y + 1."""
    letters = chr(97 + x) if x < 26 else chr(96 + x // 26) + chr(97 + x % 26)
    return f"{letters}{y + 1}"


def grid_place(name: str) -> tuple[int, int] | None:
    """Return the x and y of a name that `grid_name` could have made, or None for any other."""
    if not (match := re.fullmatch("([a-z]?)([a-z])([1-9][0-9]?)", name)):
        return None
    high = ord(match[1]) - 96 if match[1] else 0
    return 26 * high + ord(match[2]) - 97, int(match[3]) - 1


def triangle(side: int) -> Board:
    places = [(x, y) for y in range(side) for x in range(side - y)]
    x, y = np.array(places).T
    arcs = (_arc(y == 0), _arc(x + y == side - 1), _arc(x == 0)[::-1])
    sides = y_sides(len(places), arcs)
    return _grid(f"triangle:{side}", "triangle", places, sides, arcs, (side, side))


def hex_board(columns: int, rows: int) -> Board:
    """Return a Hex board, with side bits that let the rules of Y play it.

    In Y each of the three sides has a bit, and a group wins when its cells have all three. Here one
    of a player's edges has one bit and the opposite edge has the other two, so joining them wins.
    """
    places = [(x, y) for y in range(rows) for x in range(columns)]
    x, y = np.array(places).T
    sides = np.array([(y == 0) | (y == rows - 1) * 6, (x == 0) | (x == columns - 1) * 6], np.uint8)
    name = f"hex:{columns}" if columns == rows else f"hex:{columns}x{rows}"
    arcs = (_arc(y == 0), _arc(x == columns - 1), _arc(y == rows - 1)[::-1], _arc(x == 0)[::-1])
    return _grid(name, "hex", places, sides, arcs, (columns, rows))


def _arc(on_side: np.ndarray) -> tuple[int, ...]:
    return tuple(np.flatnonzero(on_side).tolist())


def _grid(
    name: str,
    family: str,
    places: list[tuple[int, int]],
    sides: np.ndarray,
    arcs: Arcs,
    shape: tuple[int, int],
) -> Board:
    cells = {place: cell for cell, place in enumerate(places)}
    rows = [
        [cells[x + dx, y + dy] for dx, dy in _STEPS if (x + dx, y + dy) in cells] for x, y in places
    ]
    points = np.array([(x + y / 2, y * 3**0.5 / 2) for x, y in places])
    names = tuple(grid_name(x, y) for x, y in places)
    outlines = tuple(points[:, None] + _HEXAGON)
    return Board(name, family, pad_neighbours(rows), sides, points, names, shape, arcs, outlines)
