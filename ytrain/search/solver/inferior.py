"""This module finds dead, vulnerable and captured cells, on any board.

A cell is dead if its colour cannot change who wins. A move is vulnerable if the opponent has a
reply, its killer, that makes the stone dead, and such a move need not be searched. Two empty cells
are captured by the opponent if, whichever of them a player takes, the opponent can kill that stone
by taking the other. Dead and captured cells can be filled in without changing a position's value.

All three kinds of cell are found from one player's graph of the empty cells, in which two cells are
linked if they touch, or if they touch the same group of that player's stones. In each function,
`own` is the stones of the player `colour`, and `scratch` has one row for the links and one for the
killers.
"""

from ytrain.compiled import compiled_in_place
from ytrain.search.solver.cell_sets import CellSet, SetArray, nothing, only
from ytrain.search.solver.geometry import Geometry, flood

LINKS, KILLERS = 0, 1


@compiled_in_place
def _link(
    geometry: Geometry, own: CellSet, empty: CellSet, colour: int, links: SetArray
) -> tuple[bool, CellSet, CellSet, CellSet]:
    """Fill `links` with the player's graph, in which each cell is also linked to itself.

    Return whether the player has won and, if not, the empty cells that reach each of the sides. A
    cell reaches a side if it lies on that side, or touches one of the player's groups that does.
    """
    near, sides = geometry.near, geometry.sides[colour]
    first, second, third = sides[0] & empty, sides[1] & empty, sides[2] & empty
    for cell in empty:
        links[cell] = near[cell] & empty | only(own, cell)
    while own:
        group, around = flood(near, own)
        if group & sides[0] and group & sides[1] and group & sides[2]:
            return True, first, second, third
        own, liberties = own ^ group, around & empty
        for cell in liberties:
            links[cell] |= liberties
        first |= liberties if group & sides[0] else first
        second |= liberties if group & sides[1] else second
        third |= liberties if group & sides[2] else third
    # Two cells also count as linked if they reach the same two sides, or in Hex the same edge. This
    # changes no result, because a winning group through both has a part that wins through only one.
    in_hex = first if sides[1] == sides[2] else nothing(own)
    for joined in (first & second, first & third, second & third, in_hex):
        for cell in joined:
            links[cell] |= joined
    return False, first, second, third


@compiled_in_place
def find_killers(
    geometry: Geometry, own: CellSet, empty: CellSet, colour: int, scratch: SetArray
) -> tuple[bool, CellSet]:
    """Return whether the player has won, and the dead cells.

    For each other empty cell, `scratch[KILLERS]` gets the opponent's moves that would make it dead.
    """
    links, killers = scratch[LINKS], scratch[KILLERS]
    won, first, second, third = _link(geometry, own, empty, colour, links)
    if won:
        return True, empty
    dead, left = nothing(own), empty
    while left:
        region, _ = flood(links, left)
        left ^= region
        if not (region & first and region & second and region & third):
            dead |= region
    for cell in empty & ~dead:
        itself = only(own, cell)
        others, as_good = links[cell] ^ itself, empty
        for reaching in (first, second, third):
            as_good &= reaching if cell in reaching else empty
        # A cell is dead if its linked cells are all linked to each other, and each of them reaches
        # every side that the cell reaches. A move kills the cell if this becomes true once the cell
        # of that move is left out.
        found = nothing(own) if itself & first & second & third else links[cell]
        for other in others:
            unlinked = others & ~links[other]
            if other not in as_good or len(unlinked) > 1:
                found &= only(own, other)
            elif unlinked:
                found &= only(own, other) | unlinked
            if not found:
                break
        killers[cell] = found
        dead |= found & itself
    return False, dead


@compiled_in_place
def given_up(
    geometry: Geometry, own: CellSet, empty: CellSet, colour: int, scratch: SetArray
) -> tuple[CellSet, CellSet]:
    """Return the dead cells and the captured cells, all of which may as well be the opponent's."""
    _, dead = find_killers(geometry, own, empty, colour, scratch)
    killers, left = scratch[KILLERS], empty & ~dead
    for cell in left:
        for partner in killers[cell] & left:
            if cell in killers[partner] and cell in left:
                left ^= only(own, cell) | only(own, partner)
    return dead, empty & ~dead & ~left


@compiled_in_place
def fill_in(
    geometry: Geometry, black: CellSet, white: CellSet, scratch: SetArray
) -> tuple[CellSet, CellSet, CellSet]:
    """Fill in the dead and captured cells, until neither player has any more to give up.

    Return Black's and White's stones in that fuller position, which has the same value, and the
    cells that were captured.
    """
    all_captured, colour, idle = nothing(black), 0, 0
    while idle < 2:
        empty = geometry.near[-1] & ~black & ~white
        dead, captured = given_up(geometry, white if colour else black, empty, colour, scratch)
        all_captured |= captured
        if colour:
            black |= dead | captured
        else:
            white |= dead | captured
        colour, idle = 1 - colour, 0 if dead | captured else idle + 1
    return black, white, all_captured


@compiled_in_place
def shrunk(
    geometry: Geometry, own: CellSet, carrier: CellSet, colour: int, scratch: SetArray
) -> CellSet:
    """Shrink a win's carrier, which is the set of empty cells that the win relies on.

    The loser is assumed to hold every empty cell outside the carrier. Any cells that are then dead,
    or captured by the loser, are removed from it.
    """
    while True:
        dead, captured = given_up(geometry, own, carrier, colour, scratch)
        if not dead | captured:
            return carrier
        carrier ^= dead | captured
