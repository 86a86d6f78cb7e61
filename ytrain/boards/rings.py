"""This module works out the order of a cell's neighbours around it, from the links alone."""

from collections.abc import Iterable, Sequence


def ring_around(links: list[set[int]], cell: int) -> list[int]:
    """Return the cell's neighbours in order around it, or [] if they form no ring.

    Consecutive neighbours touch each other, but neighbours may also touch across the ring. Such
    chords never cross, and a ring with no crossing chords always has a member without any chord.
    That member, an "ear", touches just two others and must lie between them. Each ear in turn is
    removed, and the two cells that it touched are joined, until a triangle is left. Putting the
    ears back in reverse order gives the ring.
    """
    touching = {other: links[other] & links[cell] for other in links[cell]}
    ears = [other for other, row in touching.items() if len(row) == 2]
    removed = []
    while len(touching) > 3 and ears:
        ear = ears.pop()
        if len(touching.get(ear, ())) != 2:
            continue
        left, right = touching.pop(ear)
        removed.append((ear, left, right))
        for end, far in ((left, right), (right, left)):
            touching[end] = touching[end] - {ear} | {far}
            ears.append(end)
    ring = list(touching)
    if len(ring) != 3:
        return []
    for ear, left, right in reversed(removed):
        low, high = sorted((ring.index(left), ring.index(right)))
        ring.insert(high if high - low == 1 else 0, ear)
    return ring if all(ring[i - 1] in links[other] for i, other in enumerate(ring)) else []


def ordered_neighbours(adjacent: Sequence[Iterable[int]], rim: Iterable[int]) -> list[list[int]]:
    """Return each cell's neighbours in order around it, either clockwise or anticlockwise.

    A rim cell's neighbours run from one end of their open arc to the other.
    """
    outside, links = len(adjacent), [*map(set, adjacent), set(rim)]
    for cell in links[outside]:  # an extra cell outside the board closes each rim cell's ring
        links[cell].add(outside)
    rings = [ring_around(links, cell) for cell in range(outside)]
    for cell in links[outside]:
        gap = rings[cell].index(outside)
        rings[cell] = rings[cell][gap + 1 :] + rings[cell][:gap]
    return rings
