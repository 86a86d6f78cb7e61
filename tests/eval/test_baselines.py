"""The rollout yardstick, and the openings that it picks."""

import numpy as np
import pytest
from hypothesis import given
from sample_boards import boards, seeds

from ytrain.boards import make_board
from ytrain.eval.match.match import play_match
from ytrain.eval.match.openings import Openings
from ytrain.eval.players.baselines import RandomPlayer, RolloutPlayer
from ytrain.eval.players.rave import RaveSearch
from ytrain.rules import SWAP, Position


@given(boards(), seeds)
def test_the_rollout_player_plays_by_the_rules_and_takes_a_win_on_any_board(board, seed):
    position, players = Position.start(board, pie=True), (RolloutPlayer(9, seed=0), RandomPlayer(0))
    for cell in np.random.default_rng(seed).permutation(board.num_cells):
        if (after := position.play(cell)).winner is not None:
            break
        position = after

    assert position.play(players[0].choose(position)).winner == position.to_move

    position = Position.start(board, pie=True)
    while position.winner is None:
        position = position.play(players[position.to_move].choose(position))


def test_the_rollout_player_opens_hex_4_on_the_winning_diagonal():
    board = make_board("hex:4")

    move = RolloutPlayer(20_000, seed=0).choose(Position.start(board))

    assert board.cell_names[move] in ("d1", "c2", "b3", "a4")


@pytest.mark.parametrize(("first", "swaps"), [("c3", True), ("a1", False)])
def test_the_rollout_player_takes_a_winning_first_stone_only(first, swaps):
    position = Position.start(make_board("hex:5"), pie=True).play(first)

    assert (RolloutPlayer(5000, seed=0).choose(position) == SWAP) == swaps


@pytest.mark.parametrize("board", ["triangle:9", "bent:6", "mudcrack:50", "hex:6"])
def test_more_simulations_are_stronger(board):
    assert play_match("rollout:500", "rollout:10", board, pairs=10).elo_low > 0


def test_the_yardstick_and_the_openings_are_those_of_stored_ladders():
    """If this fails, raise VERSION in rave.py or openings.py."""
    starts = [Openings.on("triangle:9").start(pair) for pair in range(2)]
    search = RaveSearch(starts[0], seed=1, simulations=200)
    search.run(200)

    assert ([start.moves for start in starts], search.move) == ([(21, 18, 6), (21, 31, 39)], 26)


def test_balanced_openings_vary_and_are_nearer_to_even_than_random_ones():
    def lean(position):
        search = RaveSearch(position, seed=7, simulations=3000)
        search.run(3000)
        return abs(search.win_rate - 0.5)

    balanced, unchecked = (
        [Openings.on("triangle:9", kind).start(pair) for pair in range(20)]
        for kind in ("balanced", "random")
    )

    assert len({start.moves for start in balanced}) == 20
    assert np.mean([*map(lean, balanced)]) < 0.7 * np.mean([*map(lean, unchecked)])
