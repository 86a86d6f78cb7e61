"""This module reads and writes board files, which describe a board in JSON."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from ytrain.boards.board import MAX_CELLS, Board, Points, numbered_board, pad_neighbours
from ytrain.boards.disc import checked_arcs
from ytrain.boards.families import builtin_board
from ytrain.boards.layout import planar_layout
from ytrain.errors import YtrainError
from ytrain.system.files import read_text

VERSION = 1
MAX_BYTES = 2_000_000
MAX_COORDINATE = 1e9

# These are other accepted spellings of the keys. Keys are also read in any letter case.
_KEYS = {"neighbors": "neighbours", "coordinates": "points", "coords": "points"}


def board_to_json(board: Board) -> dict[str, Any]:
    """Return the contents of the board's file as plain lists, ready for `json.dumps`."""
    data = {
        "version": VERSION,
        "name": Path(board.name).name,
        "neighbours": board.adjacent,
        "sides": [list(arc) for arc in board.arcs],
        "points": _rounded(board.points),
    }
    if board.outlines is not None:
        data["outlines"] = [_rounded(outline) for outline in board.outlines]
    return data


def _rounded(points: Points) -> list[list[float]]:
    return [[float(f"{value:.7g}") for value in point] for point in points.round(12).tolist()]


def read_board(path: str | Path) -> Board:
    text = read_text(path, "board file", MAX_BYTES)
    try:
        return board_from_json(parse_json(text), str(path))
    except YtrainError as error:
        raise YtrainError(f"bad board file {path}: {error}") from None


def parse_json(text: str) -> Any:
    """Parse JSON text, and report any fault in it as a one-line `YtrainError`."""
    if not text.strip():
        raise YtrainError("it is empty")
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise YtrainError(f"it is not JSON at {where}: {error.msg}") from None
    except (RecursionError, ValueError):
        raise YtrainError("its JSON is nested too deeply, or has a huge number") from None


def board_from_json(data: Any, name: str | None = None) -> Board:
    """Return the board that parsed JSON describes, after checking all of it.

    `name`, if it is given, overrides the name in the JSON. A Hex board keeps its usual name.
    """
    if not isinstance(data, dict):
        raise YtrainError('it must be a JSON object with "neighbours" and "sides"')
    data = {_KEYS.get(key.lower(), key.lower()): value for key, value in data.items()}
    version = data.get("version", VERSION)
    if version != VERSION:
        raise YtrainError(f"it has version {version!r:.20}, and this ytrain reads {VERSION}")
    neighbours = _lists(data, "neighbours")
    count = len(neighbours)
    if not 3 <= count <= MAX_CELLS:
        raise YtrainError(f"a board has from 3 to {MAX_CELLS:,} cells, not {count:,}")
    sides = _lists(data, "sides")
    neighbours, sides = _cells(neighbours, count, "cell"), _cells(sides, count, "side")
    if len(sides) == 4 and (hex_board := _as_hex(neighbours, sides)):
        return hex_board
    if len(sides) != 3:
        raise YtrainError(f"a Y board has 3 sides, not {len(sides)}")
    arcs, padded = checked_arcs(neighbours, sides), pad_neighbours(neighbours)
    if name is None:
        label = data.get("name")
        name = label[:60] if isinstance(label, str) and label and label.isprintable() else "file"
    if data.get("points") is None:
        return numbered_board(name, "file", padded, arcs, planar_layout(padded, arcs))
    points = _points(data["points"], '"points"')
    if len(points) != count or not np.ptp(points, axis=0).all():
        raise YtrainError(
            f'"points" must give {count} points, one for each cell, spread in x and y'
        )
    return numbered_board(name, "file", padded, arcs, points, _outlines(data, count))


def _lists(data: dict[str, Any], key: str) -> list[list[Any]]:
    if key not in data:
        raise YtrainError(f'"{key}" is missing')
    if not isinstance(data[key], list) or not all(isinstance(row, list) for row in data[key]):
        raise YtrainError(f'"{key}" must be a list of lists')
    return data[key]


def _cells(rows: list[list[Any]], count: int, kind: str) -> list[list[int]]:
    """Return the rows as lists of cell indices, after checking their range.

    Whole floats are accepted, because numerical programs write 3 as 3.0.
    """
    for index, row in enumerate(rows):
        for cell in row:
            if type(cell) not in (int, float) or not 0 <= cell < count or cell % 1:
                shown = "a list" if isinstance(cell, list | dict) else f"{cell!r:.20}"
                raise YtrainError(
                    f"{kind} {index} lists {shown}, but cells are numbered from 0 to {count - 1}"
                )
    return [list(map(int, row)) for row in rows]


def _as_hex(neighbours: list[list[int]], sides: list[list[int]]) -> Board | None:
    """Return the Hex board that has exactly these links and edges, or None if there is none."""
    try:
        board = builtin_board(f"hex:{len(sides[0])}x{len(sides[1])}")
    except YtrainError:
        return None
    given, wanted = [*neighbours, *sides], [*board.adjacent, *board.arcs]
    return board if list(map(sorted, given)) == list(map(sorted, wanted)) else None


def _points(value: Any, what: str) -> Points:
    def is_point(point: Any) -> bool:
        pair = isinstance(point, list) and len(point) == 2
        return pair and all(type(n) in (int, float) and abs(n) <= MAX_COORDINATE for n in point)

    if not isinstance(value, list) or len(value) < 3 or not all(map(is_point, value)):
        raise YtrainError(f"{what} must be a list of three or more [x, y] pairs of numbers")
    return np.array(value, float)


def _outlines(data: dict[str, Any], count: int) -> tuple[Points, ...] | None:
    if data.get("outlines") is None:
        return None
    outlines = _lists(data, "outlines")
    if len(outlines) != count:
        raise YtrainError(f'"outlines" must give {count} outlines, one for each cell')
    return tuple(_points(outline, f"outline {cell}") for cell, outline in enumerate(outlines))
