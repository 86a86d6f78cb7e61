"""This module describes a board as sets of cells, for the solver's compiled code."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Int16

from ytrain.boards import Board
from ytrain.boards.symmetry import symmetries
from ytrain.compiled import compiled_in_place
from ytrain.search.solver.cell_sets import CellSet, SetArray, empty_sets, lowest, nothing, only


class Geometry(NamedTuple):
    """This class holds a board's links, sides and symmetries in the form that the solver reads."""

    near: SetArray  # each cell's neighbours; the extra last entry is the set of all cells
    sides: SetArray  # [colour, side]; in Hex the last two sides are the same edge
    # For each symmetry, direction 0 maps each cell to its image, and direction 1 maps it back.
    images: Int16[np.ndarray, "symmetry direction cell"]
    swaps_colours: Bool[np.ndarray, " symmetry"]


def geometry_of(board: Board) -> Geometry:
    count, found = board.num_cells, symmetries(board)
    near, sides = empty_sets(count, count + 1), empty_sets(count, 2, 3)
    for cell, row in enumerate([*board.adjacent, range(count)]):
        near.put_cells(cell, row)
    for colour, side in np.ndindex(2, 3):
        sides.put_cells((colour, side), np.flatnonzero(board.sides[colour] >> side & 1).tolist())
    images = np.array([(image, np.argsort(image)) for image, _ in found], np.int16)
    return Geometry(near, sides, images, np.array([swaps for _, swaps in found]))


@compiled_in_place
def flood(links: SetArray, within: CellSet) -> tuple[CellSet, CellSet]:
    """Return the connected group of the lowest cell of `within`, and all the cells linked to it.

    The group grows only through the cells of `within`, which must not be empty.
    """
    group = new = only(within, lowest(within))
    around = nothing(within)
    while new:
        for cell in new:
            around |= links[cell]
        new = around & within & ~group
        group |= new
    return group, around


@compiled_in_place
def mapped(cells: CellSet, image: np.ndarray) -> CellSet:
    """Return the set that these cells become under the mapping `image`."""
    result = nothing(cells)
    for cell in cells:
        result |= only(cells, image[cell])
    return result


@compiled_in_place
def canonical(
    geometry: Geometry, black: CellSet, white: CellSet, mover: int
) -> tuple[CellSet, CellSet, int, int]:
    """Return a position's canonical form, which is the least of its images under symmetry.

    The result is Black's stones, White's stones, the player to move, and the symmetry's index.
    """
    best = (black, white, mover, 0)
    for symmetry in range(1, len(geometry.images)):
        swaps, image = geometry.swaps_colours[symmetry], geometry.images[symmetry, 0]
        turn = mover ^ swaps
        if turn > best[2]:
            continue
        one, two = (
            mapped(white if swaps else black, image),
            mapped(black if swaps else white, image),
        )
        if turn < best[2] or one < best[0] or (one == best[0] and two < best[1]):
            best = (one, two, turn, symmetry)
    return best
