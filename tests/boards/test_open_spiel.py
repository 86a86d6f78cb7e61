"""The rules against an independent implementation."""

import numpy as np
import pyspiel
import pytest

from ytrain.boards import make_board
from ytrain.boards.grids import grid_place
from ytrain.rules import SWAP, Position


def compare_games(game, board, count, pie=False):
    """Play the same random moves in both, and return how many games had a swap."""
    rng, columns, swaps = np.random.default_rng(board.num_cells), board.shape[0], 0
    actions = np.array([x + y * columns for x, y in map(grid_place, board.cell_names)])
    for _ in range(count):
        state, position = game.new_initial_state(), Position.start(board, pie=pie)
        while position.winner is None:
            legal = position.legal
            swap = [board.num_cells] if position.can_swap else []
            assert state.legal_actions() == [*actions[legal].tolist(), *swap]
            assert state.current_player() == position.to_move
            move = SWAP if swap and rng.integers(2) else legal[rng.integers(len(legal))]
            state.apply_action(swap[0] if move == SWAP else actions[move])
            position = position.play(move)
        assert state.is_terminal()
        assert state.returns()[position.winner] == 1
        swaps += SWAP in position.moves
    return swaps


@pytest.mark.parametrize(
    ("side", "count"),
    [(2, 20), (3, 200), (4, 400), (5, 400), (7, 300), (9, 150), (13, 40), (19, 10)],
)
def test_y_agrees_with_open_spiel(side, count):
    game = pyspiel.load_game("y", {"board_size": side})

    compare_games(game, make_board(f"triangle:{side}"), count)


@pytest.mark.parametrize(
    ("columns", "rows", "count"),
    [(2, 2, 20), (3, 3, 200), (2, 5, 100), (6, 3, 200), (4, 7, 150), (11, 11, 25), (19, 19, 5)],
)
def test_hex_agrees_with_open_spiel(columns, rows, count):
    game = pyspiel.load_game("hex", {"num_cols": columns, "num_rows": rows})

    compare_games(game, make_board(f"hex:{columns}x{rows}"), count)


@pytest.mark.parametrize(("side", "count"), [(3, 200), (4, 300), (5, 200), (8, 50)])
def test_the_hex_swap_agrees_with_open_spiel(side, count):
    game = pyspiel.load_game("hex", {"board_size": side, "swap": True})

    assert compare_games(game, make_board(f"hex:{side}"), count, pie=True) > count / 4
