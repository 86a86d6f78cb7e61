from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from slow_features import slow_features
from tiny import random_position

from ytrain.batch import pack
from ytrain.boards import make_board
from ytrain.features.compute import DEAD, THREAT, WINS, compute_features
from ytrain.features.sets import BUILT_IN_SETS
from ytrain.rules import BLACK, EMPTY, winning_group


@pytest.mark.parametrize("name", ["triangle:4", "triangle:12", "bent:7", "mudcrack:140:2", "hex:8"])
def test_features_match_their_definitions(name):
    rng = np.random.default_rng(0)
    some = [random_position(make_board(name), rng, fill) for fill in (0, 0.1, 0.3, 0.5, 0.7)]
    batch, slow = pack(some), [slow_features(position) for position in some]

    for sets in [tuple(BUILT_IN_SETS), (), *((one,) for one in BUILT_IN_SETS)]:
        columns = compute_features(batch, sets).columns
        wanted = np.vstack([np.hstack([each[key] for key in ("base", *sets)]) for each in slow])
        np.testing.assert_allclose(columns, wanted, atol=1e-6, err_msg=str(sets))


@pytest.mark.parametrize("name", ["triangle:6", "bent:5", "mudcrack:70:3", "hex:5"])
def test_wins_and_threats_are_the_moves_that_end_the_game(name):
    rng, found = np.random.default_rng(1), 0
    for _ in range(20):
        position = random_position(make_board(name), rng, 0.7)
        tactics = compute_features(pack([position]), ()).tactics
        for bit, colour in ((WINS, position.to_move), (THREAT, 1 - position.to_move)):
            turned = replace(position, to_move=colour)
            wanted = [cell for cell in turned.legal if turned.play(cell).winner is not None]
            assert np.flatnonzero(tactics & bit).tolist() == wanted
            found += len(wanted)
    assert found


@pytest.mark.parametrize("name", ["triangle:5", "bent:4", "mudcrack:16:1", "hex:4"])
def test_a_dead_cell_never_changes_the_winner(name):
    rng, board, found = np.random.default_rng(2), make_board(name), 0
    for _ in range(15):
        position = random_position(board, rng, 0.6)
        dead = np.flatnonzero(compute_features(pack([position]), ()).tactics & DEAD)
        found += len(dead)
        empty = position.stones == EMPTY
        for filling in product((False, True), repeat=empty.sum()) if len(dead) else ():
            black = position.stones == BLACK
            black[empty] = filling
            won = bool(winning_group(board, black, BLACK))
            for cell in dead:
                black[cell] ^= True
                assert bool(winning_group(board, black, BLACK)) == won
    assert found
