"""This module checks that a graph is a Y board: a triangulated disc with a rim of three arcs.

That shape is what rules out draws. The check adds one outer cell beyond each side, joined to that
side's cells and to the other two outer cells. The board is valid exactly when the result
triangulates a sphere. For that, the graph must be connected and have the right number of links, and
every cell's neighbours must form a ring. The rings must also agree: a cell and two consecutive
cells of its ring make a triangle, and each triangle must be found at all three of its corners.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations

from ytrain.boards.board import Arcs
from ytrain.boards.rings import ring_around
from ytrain.errors import YtrainError


def checked_arcs(neighbours: Sequence[Sequence[int]], sides: Sequence[Sequence[int]]) -> Arcs:
    """Check that the graph is a Y board, and return its three sides with their cells in order.

    Each side starts from the corner that it shares with the side before it.
    """
    count, links = len(neighbours), _checked_links(neighbours)
    _check_corners(sides)
    _check_connected(links)
    rim = len({cell for side in sides for cell in side})
    found, wanted = sum(map(len, links)) // 2, 3 * count - 3 - rim
    if found != wanted:
        raise YtrainError(
            f"it is not a triangulated disc: {count} cells with {rim} on the rim"
            f" need {wanted} links, not {found}"
        )
    beyond = {count, count + 1, count + 2}
    for outer, side in enumerate(sides, count):
        links.append({*side, *beyond} - {outer})
        for cell in side:
            links[cell].add(outer)
    rings = _checked_rings(links, count)
    return tuple(
        _arc(rings[count + side], count + (side + 2) % 3, count + (side + 1) % 3)
        for side in range(3)
    )


def _checked_links(neighbours: Sequence[Sequence[int]]) -> list[set[int]]:
    links = [set(row) for row in neighbours]
    for cell, row in enumerate(neighbours):
        if cell in links[cell]:
            raise YtrainError(f"cell {cell} lists itself as a neighbour")
        if len(links[cell]) < len(row):
            raise YtrainError(f"cell {cell} lists a neighbour twice")
        for other in row:
            if cell not in links[other]:
                raise YtrainError(f"cell {cell} lists {other}, but {other} does not list {cell}")
    return links


def _check_corners(sides: Sequence[Sequence[int]]) -> None:
    for index, side in enumerate(sides):
        if len(set(side)) < len(side):
            raise YtrainError(f"side {index} lists a cell twice")
    for first, second in combinations(range(3), 2):
        if (shared := len({*sides[first]} & {*sides[second]})) != 1:
            raise YtrainError(
                f"sides {first} and {second} must share one corner cell, but share {shared}"
            )
    if on_all := {*sides[0]} & {*sides[1]} & {*sides[2]}:
        raise YtrainError(f"cell {min(on_all)} lies on all three sides")


def _check_connected(links: list[set[int]]) -> None:
    unseen, reached = set(range(1, len(links))), [0]
    for cell in reached:
        reached.extend(links[cell] & unseen)
        unseen -= links[cell]
    if unseen:
        raise YtrainError(f"cell {min(unseen)} is not connected to cell 0")


def _checked_rings(links: list[set[int]], count: int) -> list[list[int]]:
    """Return each cell's ring of neighbours, after checking that the rings agree.

    The cells from `count` upwards are the outer cells.
    """

    def fault(cell: int) -> YtrainError:
        if cell >= count:
            return YtrainError(f"side {cell - count} is not one unbroken arc of the rim")
        return YtrainError(f"it is not a triangulated disc around cell {cell}")

    rings = [ring_around(links, cell) for cell in range(len(links))]
    # The outer cells are checked first, since a fault in a side also spoils its cells' rings.
    for cell in (*range(count, len(links)), *range(count)):
        if not rings[cell]:
            raise fault(cell)
    triangles = Counter(
        frozenset((cell, ring[index - 1], other))
        for cell, ring in enumerate(rings)
        for index, other in enumerate(ring)
    )
    for triangle, seen in triangles.items():
        if seen != 3:
            raise fault(min(triangle))
    return rings


def _arc(ring: list[int], before: int, after: int) -> tuple[int, ...]:
    """Return a side's cells in order, from the ring of the outer cell beyond that side.

    The ring is read from the outer cell `before` to the outer cell `after`.
    """
    start = ring.index(before)
    ring = ring[start + 1 :] + ring[:start]
    return tuple(ring[:-1] if ring[-1] == after else ring[:0:-1])
