"""This module finds a board's rotations and reflections from its graph, without coordinates."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from ytrain.boards.board import Board


class Symmetry(NamedTuple):
    image: Int[np.ndarray, " cell"]  # the cell that each cell is mapped to
    swaps_colours: bool  # whether Black and White are exchanged too


def symmetries(board: Board) -> list[Symmetry]:
    """Return every symmetry that maps the game onto itself, with the identity first.

    Each cell gets one coordinate for each side: its steady temperature if that side is heated, the
    other sides are kept cold, and heat diffuses along the links. These coordinates do not depend on
    how the cells are numbered, and a symmetry permutes them as it permutes the sides. For each
    rotation and reflection of the sides, every cell is therefore mapped to the cell whose permuted
    coordinates are nearest to its own. The mapping is kept only if it exactly preserves the links
    and sides.
    """
    count, sides = board.num_cells, len(board.arcs)
    links, sources = np.zeros((count, count)), np.zeros((count, sides))
    for cell, row in enumerate(board.adjacent):
        links[cell, row] = 1
    for side, arc in enumerate(board.arcs):
        sources[list(arc), side] = 1
    heat = np.linalg.solve(np.diag(links.sum(axis=1) + sources.sum(axis=1)) - links, sources)
    found = []
    for direction in (1, -1):
        for turn in range(sides):
            order = (turn + direction * np.arange(sides)) % sides
            image = np.abs(heat[:, None] - heat[None, :, order]).sum(axis=2).argmin(axis=1)
            if (
                len(set(image.tolist())) == count
                and (links[np.ix_(image, image)] == links).all()
                and (sources[np.ix_(image, order)] == sources).all()
            ):
                # In Y both colours have the same sides, so they may be exchanged or not. Hex's
                # edges alternate between the colours. An odd `turn` maps each edge to an edge of
                # the other colour, so the colours must then be exchanged.
                swaps = (False, True) if sides == 3 else (turn % 2 == 1,)
                found += [Symmetry(image, swap) for swap in swaps]
    return found or [Symmetry(np.arange(count), False)]
