"""Perfect play on tiny boards, by trying everything."""

from functools import cache

import numpy as np


def solver(board):
    """A function from a position on `board` to the set of its winning moves."""
    near = [sum(1 << other for other in row) for row in board.adjacent]
    sides = [
        [sum(1 << int(cell) for cell in np.flatnonzero(bits >> side & 1)) for side in range(3)]
        for bits in board.sides
    ]
    cells = range(board.num_cells)

    def connects(own, cell, colour):
        group, before = 1 << cell, 0
        while group != before:
            before = group
            for stone in cells:
                if group >> stone & 1:
                    group |= near[stone] & own
        return all(group & side for side in sides[colour])

    def winning(own, other, colour):
        for cell in cells:
            after = own | 1 << cell
            if not (own | other) >> cell & 1 and (
                connects(after, cell, colour) or not wins(other, after, 1 - colour)
            ):
                yield cell

    @cache
    def wins(own, other, colour):
        return next(winning(own, other, colour), None) is not None

    def winning_moves(position):
        own, other = (
            sum(1 << int(cell) for cell in np.flatnonzero(position.stones == colour))
            for colour in (position.to_move, 1 - position.to_move)
        )
        return set(winning(own, other, position.to_move))

    return winning_moves
