"""The geometry that every family of board shares."""

import hashlib
import pkgutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from jaxtyping import Float, Int16, UInt8

from ytrain.boards.rings import ordered_neighbours
from ytrain.errors import YtrainError

Arcs = tuple[tuple[int, ...], ...]
Points = Float[np.ndarray, "point 2"]

MAX_CELLS = 1024
ALL_SIDES = 0b111


def drawn_by(function: str) -> Callable[[object], str]:
    """A notebook's hook for pictures. Drawing lies above boards, so it is found only when asked."""
    return lambda shown: pkgutil.resolve_name(f"ytrain.drawing.picture:{function}")(shown)


@dataclass(frozen=True, eq=False, repr=False)
class Board:
    """Fixed geometry. Spare neighbour slots come last in a row and hold -1."""

    name: str  # what `make_board` takes to make it again, as in "mudcrack:120:7"
    family: str  # or "file"
    neighbours: Int16[np.ndarray, "cell slot"]
    sides: UInt8[np.ndarray, "colour cell"]  # three bits; a corner has two set
    points: Float[np.ndarray, "cell 2"]  # for drawing only; y grows downwards
    cell_names: tuple[str, ...]
    shape: tuple[int, int] | None = None  # columns and rows, where cells have grid names
    # Each side's cells, clockwise from the top left; an arc ends where the next begins.
    # Hex has four: Black's are the first and third.
    arcs: Arcs = ()
    outlines: tuple[Points, ...] | None = None  # clockwise; None where stones sit on intersections

    @property
    def num_cells(self) -> int:
        return len(self.neighbours)

    @cached_property
    def adjacent(self) -> list[list[int]]:
        """Each cell's neighbours, without the spare slots."""
        return [[cell for cell in row if cell >= 0] for row in self.neighbours.tolist()]

    @cached_property
    def rings(self) -> Int16[np.ndarray, "cell slot"]:
        """`neighbours`, in order around each cell. A rim cell's ring is open; the others close."""
        rim = np.flatnonzero(self.sides.any(axis=0)).tolist()
        return _pad(ordered_neighbours(self.adjacent, rim))

    @cached_property
    def digest(self) -> str:
        """Identifies the game played on this board, whatever its name or drawing."""
        return hashlib.sha256(repr((self.adjacent, self.sides.tolist())).encode()).hexdigest()[:16]

    def cell(self, name: str) -> int:
        """The index of the cell with this name, in either case."""
        try:
            return self._cells[name.strip().lower()]
        except KeyError:
            raise YtrainError(f"{self.name} has no cell {name[:40]!r}") from None

    def swapped(self, cell: int) -> int | None:
        """Where Black's first stone stands once White has taken it; None on oblong Hex."""
        if self.family != "hex" or self.shape is None:
            return cell
        columns, rows = self.shape
        return cell % columns * columns + cell // columns if columns == rows else None

    @cached_property
    def _cells(self) -> dict[str, int]:
        return {name: cell for cell, name in enumerate(self.cell_names)}

    _repr_svg_ = drawn_by("board_svg")

    def __repr__(self) -> str:
        return f"<Board {self.name}, {self.num_cells} cells>"


def pad_neighbours(rows: Sequence[Iterable[int]]) -> Int16[np.ndarray, "cell slot"]:
    return _pad([sorted(row) for row in rows])


def _pad(lists: list[list[int]]) -> Int16[np.ndarray, "cell slot"]:
    slots = max(map(len, lists))
    return np.array([row + [-1] * (slots - len(row)) for row in lists], np.int16)


def y_sides(num_cells: int, arcs: Arcs) -> UInt8[np.ndarray, "colour cell"]:
    """Side bits for Y, where both colours have the same three sides."""
    sides = np.zeros((2, num_cells), np.uint8)
    for side, arc in enumerate(arcs):
        sides[:, list(arc)] |= 1 << side
    return sides


def split_rim(rim: Sequence[int], lengths: Sequence[int]) -> Arcs:
    """A cycle of cells, cut into arcs that are so many steps long."""
    closed, ends = [*rim, rim[0]], np.cumsum(lengths)
    return tuple(tuple(closed[end - n : end + 1]) for n, end in zip(lengths, ends, strict=True))


def numbered_board(
    name: str,
    family: str,
    neighbours: Int16[np.ndarray, "cell slot"],
    arcs: Arcs,
    points: Points,
    outlines: tuple[Points, ...] | None = None,
) -> Board:
    """A Y board whose cells are named by their index."""
    sides, names = y_sides(len(points), arcs), tuple(map(str, range(len(points))))
    return Board(name, family, neighbours, sides, points, names, None, arcs, outlines)
