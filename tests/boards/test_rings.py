from collections import Counter

import numpy as np
import pytest
from sample_boards import stacked, wheel

from ytrain.batch import pack
from ytrain.boards import board_from_json, make_board
from ytrain.rules import Position

NAMES = ("triangle:2", "triangle:9", "bent:3", "bent:10", "hex:2", "hex:2x7", "mudcrack:200:1")
BOARDS = [*map(make_board, NAMES), *map(board_from_json, (stacked(40, 0), wheel(70)))]


@pytest.mark.parametrize("board", BOARDS, ids=repr)
def test_neighbours_that_follow_each_other_give_the_triangles_that_euler_counts(board):
    batch = pack([Position.start(board)])
    following = batch.following()

    triangles = Counter(
        frozenset((cell, batch.neighbours[cell, slot], following[cell, slot]))
        for cell, slot in np.argwhere(following >= 0)
    )

    assert len(triangles) == 2 * board.num_cells - 2 - board.sides.any(axis=0).sum()
    assert set(triangles.values()) == {3}
