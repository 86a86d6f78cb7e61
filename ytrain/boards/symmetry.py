"""A board's rotations and reflections, found from its links alone."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from ytrain.boards.board import Board


class Symmetry(NamedTuple):
    image: Int[np.ndarray, " cell"]  # where each cell goes
    swaps_colours: bool


def symmetries(board: Board) -> list[Symmetry]:
    """All that map the game onto itself, the identity first.

    Each side is a source of heat, which gives every cell coordinates that ignore its number. A
    symmetry permutes those as it does the sides. What they suggest is then checked exactly.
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
                swaps = (False, True) if sides == 3 else (turn % 2 == 1,)  # Hex's edges alternate
                found += [Symmetry(image, swap) for swap in swaps]
    return found or [Symmetry(np.arange(count), False)]
