"""This plug-in adds hexagon-shaped boards, on which each of Y's three sides covers two edges.

ytrain train plugins=[examples/honeycomb.py] boards.honeycomb=0.5
"""

import ytrain

STEPS = [(1, 0), (0, 1), (-1, 1), (-1, 0), (0, -1), (1, -1)]  # the neighbours, in axial coordinates


@ytrain.register_family("honeycomb", sizes=range(2, 19))
def honeycomb(size: int) -> dict[str, object]:
    span = range(1 - size, size)
    cells = [(x, y) for y in span for x in span if abs(x + y) < size]
    index, radius = {cell: number for number, cell in enumerate(cells)}, size - 1
    rim = [
        index[radius * x + k * dx, radius * y + k * dy]
        for (x, y), (dx, dy) in zip(STEPS, STEPS[2:] + STEPS[:2], strict=True)
        for k in range(radius)
    ]
    around = [[(x + dx, y + dy) for dx, dy in STEPS] for x, y in cells]
    return {
        "neighbours": [[index[cell] for cell in ring if cell in index] for ring in around],
        "sides": [
            (rim + rim)[2 * radius * side : 2 * radius * (side + 1) + 1] for side in range(3)
        ],
        "points": [[x + y / 2, y * 3**0.5 / 2] for x, y in cells],
    }
