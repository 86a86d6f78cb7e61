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

    Each side in turn is treated as a source of heat that diffuses along the links. A cell's steady
    temperatures, one for each side, are coordinates that do not depend on how the cells are
    numbered, and a symmetry permutes those coordinates as it permutes the sides. So for each
    rotation and reflection of the sides, every cell is matched to the cell with the nearest
    coordinates, and that mapping is then checked exactly against the links and sides.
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
                # edges alternate between the colours, so an odd turn exchanges them.
                swaps = (False, True) if sides == 3 else (turn % 2 == 1,)
                found += [Symmetry(image, swap) for swap in swaps]
    return found or [Symmetry(np.arange(count), False)]
