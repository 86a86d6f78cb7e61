"""This module computes the shapes that every picture of a board is made from."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from jaxtyping import Float

from ytrain.boards.board import Board, Points
from ytrain.boards.layout import link_vectors

_RIM = 0.72  # the margin around the outer intersections of a board that has no cell outlines


class Drawing:
    """A drawing holds a board's shapes, scaled so that neighbours are typically 1 unit apart."""

    def __init__(self, board: Board) -> None:
        lengths = np.linalg.norm(link_vectors(board.points, board.neighbours), axis=2)
        nearest = np.where(board.neighbours >= 0, lengths, np.inf).min(axis=1)
        unit = max(float(np.median(nearest)), 1e-9)
        self.board = board
        self.points: Points = board.points / unit
        self.outlines = [outline / unit for outline in board.outlines or ()]
        # Stones have the same radius where there is room, and shrink elsewhere so as never to
        # overlap.
        self.radii: Float[np.ndarray, " cell"] = np.minimum(0.47 * nearest / unit, 0.47)
        if self.outlines:
            self.radii = np.minimum(self.radii, 0.9 * self._room_in_cells())

    @cached_property
    def lines(self) -> list[Points]:
        """Return the cells' borders, or the links between points if there are no outlines."""
        if self.outlines:
            return [np.concatenate([outline, outline[:1]]) for outline in self.outlines]
        rows = enumerate(self.board.adjacent)
        return [self.points[[cell, other]] for cell, row in rows for other in row if cell < other]

    @cached_property
    def sides(self) -> list[Points]:
        """Return the edge of the board, as one polyline for each side."""
        arcs = self.board.arcs
        if not self.outlines:
            return self._sides_round_points()
        sides = []
        for index, arc in enumerate(arcs):
            before, after = arcs[index - 1][-2], arcs[(index + 1) % len(arcs)][1]
            path = [before, *arc, after]
            runs = [self._outer_border(*path[step : step + 3]) for step in range(len(arc))]
            # A corner cell gives half of its border to each of its sides.
            runs[0], runs[-1] = runs[0][len(runs[0]) // 2 :], runs[-1][: len(runs[-1]) // 2 + 1]
            sides.append(np.concatenate(runs))
        return sides

    def bounds(self, margin: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the top left corner and the size of a box around the lines, with a margin."""
        everything = np.concatenate(self.lines)
        return everything.min(axis=0) - margin, np.ptp(everything, axis=0) + 2 * margin

    def _room_in_cells(self) -> Float[np.ndarray, " cell"]:
        """Return the distance from each cell's point to the nearest midpoint of its edges."""
        middles = [_midpoints(outline) for outline in self.outlines]
        pairs = zip(middles, self.points, strict=True)
        return np.array([np.linalg.norm(m - point, axis=1).min() for m, point in pairs])

    def _outer_border(self, before: int, cell: int, after: int) -> Points:
        """Return the part of a cell's outline that lies on the edge of the board.

        The result alternates between the outline's vertices and the midpoints between them.
        `before` and `after` are the cell's neighbours along the rim, and the points run from the
        first towards the second.
        """
        outline = self.outlines[cell]
        middles = _midpoints(outline)
        others = np.concatenate([_midpoints(self.outlines[c]) for c in self.board.adjacent[cell]])
        outer = np.linalg.norm(middles[:, None] - others, axis=2).min(axis=1) > 0.01
        first = int(np.argmax(outer & ~np.roll(outer, 1)))
        both = np.roll(np.stack([outline, middles], axis=1).reshape(-1, 2), -2 * first, axis=0)
        border = both[: 2 * outer.sum() + 1]
        course = self.points[after] - self.points[before]
        return border if (border[-1] - border[0]) @ course >= 0 else border[::-1]

    def _sides_round_points(self) -> list[Points]:
        """Return the sides of a board without outlines, by offsetting its rim outwards."""
        rim = self.points[[cell for arc in self.board.arcs for cell in arc[:-1]]]
        steps = np.roll(rim, -1, axis=0) - rim
        normals = np.stack([steps[:, 1], -steps[:, 0]], axis=1)
        normals *= np.sign((rim * normals).sum())  # outwards, whichever way round the rim is listed
        normals = _unit(normals)
        outward = _unit(normals + np.roll(normals, 1, axis=0))
        sides, start = [], 0
        for arc in self.board.arcs:
            at = np.arange(start, start + len(arc)) % len(rim)
            start += len(arc) - 1
            # Each side has three pieces: half of a rounded corner, the stretch along the rim, and
            # half of the next corner.
            turn = np.linspace(0, 1, 5)[:, None]
            leaving = _unit(outward[at[0]] * (1 - turn) + normals[at[0]] * turn)
            arriving = _unit(normals[at[-2]] * (1 - turn) + outward[at[-1]] * turn)
            offsets = np.concatenate([leaving, outward[at[1:-1]], arriving])
            sides.append(rim[np.pad(at, len(turn) - 1, "edge")] + _RIM * offsets)
        return sides


def _midpoints(outline: Points) -> Points:
    return (outline + np.roll(outline, -1, axis=0)) / 2


def _unit(vectors: Points) -> Points:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)


def svg_path(lines: Iterable[Points]) -> str:
    """Return the `d` attribute of an SVG path that draws these polylines."""
    return "".join("M" + "L".join(f"{x:.2f} {y:.2f}" for x, y in line) for line in lines)
