"""This module builds bent boards, which are a triangular core inside rings of points.

Each point is a cell. A ring has three more points than the ring just inside it, or than the core's
rim if it is the first. The core is numbered as a triangle board is, and then each ring is numbered
clockwise from the top left corner.
"""

import numpy as np
from jaxtyping import Int16

from ytrain.boards.board import Board, Points, numbered_board, pad_neighbours, split_rim
from ytrain.boards.grids import triangle
from ytrain.boards.layout import CENTRE, bowed_rim, link_vectors

_BOW = 0.95  # the angle through which each curved side turns, in radians
_ROUNDS = 200  # the number of steps in which `_relax` settles the layout


def bent(side: int) -> Board:
    core, num_rings = triangle(side // 2 + 1), (side - 1) // 2
    rows = [set(row) for row in core.adjacent]
    rim = [cell for arc in core.arcs for cell in arc[:-1]]
    for _ in range(num_rings):
        rim = _add_ring(rows, rim)
    neighbours = pad_neighbours(rows)
    points = _relax(_first_guess(core, num_rings), neighbours, len(rim))
    return numbered_board(
        f"bent:{side}", "bent", neighbours, split_rim(rim, [side - 1] * 3), points
    )


def _add_ring(rows: list[set[int]], rim: list[int]) -> list[int]:
    """Add a ring of points around `rim` to the neighbour sets `rows`, and return the ring."""
    steps = len(rim) // 3
    ring = list(range(len(rows), len(rows) + len(rim) + 3))
    rows.extend(set() for _ in ring)
    for index, cell in enumerate(ring):
        side, step = divmod(index, steps + 1)
        inside = side * steps + step
        # A corner touches only the corner inside it, and any other point touches two inner points.
        for other in (ring[index - 1], rim[inside % len(rim)], rim[inside - (step > 0)]):
            rows[cell].add(other)
            rows[other].add(cell)
    return ring


def _first_guess(core: Board, num_rings: int) -> Points:
    """Return the layout that `_relax` starts from.

    The core is a regular triangular grid. The rings are triangles with equally curved sides, and
    each ring's corners lie one unit further out than the corners inside them.
    """
    steps = len(core.arcs[0]) - 1
    parts = [core.points - CENTRE * steps]
    for ring in range(1, num_rings + 1):
        parts.append((bowed_rim([steps + ring] * 3, _BOW) - CENTRE) * (steps + ring * np.sqrt(3)))
    return np.concatenate(parts)


def _relax(points: Points, neighbours: Int16[np.ndarray, "cell slot"], rim: int) -> Points:
    """Return the points after letting the links settle as springs of length 1.

    The last `rim` points stay fixed. The result is scaled so that its shortest link has length 1.
    """
    real = neighbours >= 0
    for _ in range(_ROUNDS):
        links = link_vectors(points, neighbours)
        lengths = np.where(real, np.sqrt(links[..., 0] ** 2 + links[..., 1] ** 2), np.inf)
        stretch = 1 - 1 / lengths
        points[:-rim] += 0.2 * np.einsum("cs,csd->cd", stretch, links)[:-rim]
    shortest = np.linalg.norm(link_vectors(points, neighbours), axis=2)[real].min()
    return (points - points.min(axis=0)) / shortest
