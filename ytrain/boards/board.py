"""This module defines `Board`, the geometry that every family of boards shares."""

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
ALL_SIDES = 0b111  # the side bits of a winning group


def drawn_by(function: str) -> Callable[[object], str]:
    """Return a `_repr_svg_` method, by which a notebook shows an object as a picture.

    The method calls `function` of ytrain.drawing.picture. That module depends on this one, so it is
    imported only when a picture is asked for, which avoids a circular import.
    """
    return lambda shown: pkgutil.resolve_name(f"ytrain.drawing.picture:{function}")(shown)


@dataclass(frozen=True, eq=False, repr=False)
class Board:
    """A board is the fixed geometry of a game: a graph of cells, some of which lie on sides.

    `make_board` makes one from a name or a file.

    Attributes:
        name: What `make_board` takes to make the board again, as in "mudcrack:120:7".
        family: The board's family, as in "mudcrack", or "file" for a Y board from a board file.
        neighbours: An array `[cell, slot]` of the cells that each cell touches. Spare slots come
            last in a row, and hold -1.
        sides: An array `[colour, cell]`, with a bit for each of the three sides that the cell lies
            on. A corner of a Y board has two bits set. In Hex one of a player's edges has one bit,
            and the opposite edge has the other two. In both games, a group therefore wins when its
            cells together have all three bits.
        points: The x and y of each cell, which serve only for drawing. y grows downwards.
        cell_names: Each cell's name, by its index.
        shape: The numbers of columns and rows if the cells have names such as "b2", or else None.
        arcs: Each side's cells in order, clockwise from the top left. Each arc ends at the cell
            where the next begins. Hex has four arcs, of which Black's are the first and third.
        outlines: Each cell's polygon, clockwise, or None if the stones sit on intersections.

    Example:
        >>> board = ytrain.make_board("triangle:4")
        >>> board.num_cells, board.cell_names[:3]
        (10, ('a1', 'b1', 'c1'))
        >>> board.neighbours[0].tolist()
        [1, 4, -1, -1, -1, -1]
    """

    name: str
    family: str
    neighbours: Int16[np.ndarray, "cell slot"]
    sides: UInt8[np.ndarray, "colour cell"]
    points: Float[np.ndarray, "cell 2"]
    cell_names: tuple[str, ...]
    shape: tuple[int, int] | None = None
    arcs: Arcs = ()
    outlines: tuple[Points, ...] | None = None

    @property
    def num_cells(self) -> int:
        """Return the number of cells."""
        return len(self.neighbours)

    @cached_property
    def adjacent(self) -> list[list[int]]:
        """Return a list of each cell's neighbours, without the spare slots."""
        return [[cell for cell in row if cell >= 0] for row in self.neighbours.tolist()]

    @cached_property
    def rings(self) -> Int16[np.ndarray, "cell slot"]:
        """Return `neighbours` with each row in order around its cell.

        An inner cell's neighbours form a closed ring. A rim cell's neighbours form an open arc, and
        are listed from one end of it to the other.
        """
        rim = np.flatnonzero(self.sides.any(axis=0)).tolist()
        return _pad(ordered_neighbours(self.adjacent, rim))

    @cached_property
    def digest(self) -> str:
        """Return a hash of the links and sides, which identifies the game played on this board.

        It does not depend on the board's name or drawing.
        """
        return hashlib.sha256(repr((self.adjacent, self.sides.tolist())).encode()).hexdigest()[:16]

    def cell(self, name: str) -> int:
        """Return the index of the cell that has this name.

        Args:
            name: A cell's name, in upper or lower case.

        Raises:
            YtrainError: If the board has no such cell.

        Example:
            >>> ytrain.make_board("triangle:4").cell("B2")
            5
        """
        try:
            return self._cells[name.strip().lower()]
        except KeyError:
            raise YtrainError(f"{self.name} has no cell {name[:40]!r}") from None

    def swapped(self, cell: int) -> int | None:
        """Return where Black's first stone, on `cell`, stands after a swap.

        In a swap, White takes over that stone instead of making a first move. In Y the stone stays
        where it is, and in Hex its row and column are exchanged. The result is None on a Hex board
        that is not square, which allows no swap.
        """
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
    """Return each cell's neighbours, sorted, as the rows of an array that is padded with -1."""
    return _pad([sorted(row) for row in rows])


def _pad(lists: list[list[int]]) -> Int16[np.ndarray, "cell slot"]:
    slots = max(map(len, lists))
    return np.array([row + [-1] * (slots - len(row)) for row in lists], np.int16)


def y_sides(num_cells: int, arcs: Arcs) -> UInt8[np.ndarray, "colour cell"]:
    """Return the side bits for Y, in which both colours have the same three sides."""
    sides = np.zeros((2, num_cells), np.uint8)
    for side, arc in enumerate(arcs):
        sides[:, list(arc)] |= 1 << side
    return sides


def split_rim(rim: Sequence[int], lengths: Sequence[int]) -> Arcs:
    """Cut a cycle of cells into arcs that share their ends. `lengths` counts each arc's links."""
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
    """Return a Y board whose cells are named by their indices."""
    sides, names = y_sides(len(points), arcs), tuple(map(str, range(len(points))))
    return Board(name, family, neighbours, sides, points, names, None, arcs, outlines)
