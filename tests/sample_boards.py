"""Boards and games for property tests."""

import numpy as np
from hypothesis import strategies as st

from ytrain.boards import board_from_json, make_board
from ytrain.rules import SWAP, Position

seeds = st.integers(0, 2**32 - 1)


def stacked(num_cells, seed):
    """A board file made by putting each new cell inside a triangle, which gives any degree."""
    rng = np.random.default_rng(seed)
    rows, faces = [[1, 2], [0, 2], [0, 1]], [(0, 1, 2)]
    for cell in range(3, num_cells):
        a, b, c = faces.pop(rng.integers(len(faces)))
        rows.append([a, b, c])
        for other in (a, b, c):
            rows[other].append(cell)
        faces += [(a, b, cell), (b, c, cell), (a, c, cell)]
    return {"neighbours": rows, "sides": [[0, 1], [1, 2], [2, 0]]}


def wheel(spokes):
    """A board file in which one hub touches the whole rim."""
    rows = [[(cell - 1) % spokes, (cell + 1) % spokes, spokes] for cell in range(spokes)]
    a, b = spokes // 3, 2 * spokes // 3
    sides = [list(range(a + 1)), list(range(a, b + 1)), [*range(b, spokes), 0]]
    return {"neighbours": [*rows, list(range(spokes))], "sides": sides}


def y_boards():
    names = st.one_of(
        st.builds("triangle:{}".format, st.integers(2, 14)),
        st.builds("bent:{}".format, st.integers(3, 10)),
        st.builds("mudcrack:{}:{}".format, st.integers(9, 130), seeds),
    )
    files = st.builds(stacked, st.integers(3, 30), seeds) | st.builds(wheel, st.integers(3, 30))
    return names.map(make_board) | files.map(board_from_json)


def boards():
    sizes = st.integers(2, 11)
    hexes = st.builds("hex:{}x{}".format, sizes, sizes) | st.builds("hex:{}".format, sizes)
    return y_boards() | hexes.map(make_board)


def random_game(board, seed, start=None):
    """A game that may have a swap, and may stop before its end."""
    rng = np.random.default_rng(seed)
    position = start or Position.start(board, pie=bool(rng.integers(3)))
    for _ in range(rng.integers(2 * board.num_cells)):
        if position.winner is None:
            swap = position.can_swap and rng.integers(2)
            position = position.play(SWAP if swap else rng.choice(position.legal))
    return position
