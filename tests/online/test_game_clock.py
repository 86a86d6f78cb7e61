import pytest

from ytrain import BLACK, SWAP, WHITE, Position, make_board
from ytrain.play.game import OnlineGame, Seat
from ytrain.play.messages import Control


def game_after(*timed_moves, board="triangle:4"):
    """A game at 1 | 2, after moves given as (time, move)."""
    start = Position.start(make_board(board), pie=True)
    seats = (Seat("Ann", "a"), Seat("Bob", "b"))
    game = OnlineGame(board, start, Control(minutes=1, increment=2), seats, False, "")
    for ply, (now, move) in enumerate(timed_moves):
        game = game.at(now).after_move(ply % 2, ply, move, now)
    return game


def test_no_clock_runs_before_the_first_stone():
    assert game_after().at(1e6).view(1e6)["clock"] == {"left": [60, 60], "running": None}


@pytest.mark.parametrize("decision", [SWAP, 5])
def test_the_pie_rule_decision_is_not_charged(decision):
    game = game_after((100, 0), (900, decision))

    assert game.view(910)["clock"] == {"left": [50, 60], "running": BLACK}


def test_whites_first_move_is_charged_where_there_is_no_swap():
    game = game_after((100, 0), board="hex:3x4")

    assert game.view(110)["clock"] == {"left": [60, 50], "running": WHITE}


def test_a_move_costs_its_time_and_earns_the_increment():
    game = game_after((0, 0), (0, 5), (10, 1), (17, 6))

    assert game.view(20)["clock"] == {"left": [49, 55], "running": BLACK}


def test_running_out_loses_and_the_increment_comes_too_late():
    game = game_after((0, 0), (0, 5), (10, 1))

    assert game.at(69.9).outcome is None
    assert game.at(70).outcome == (BLACK, "time")
    assert game.at(500).view(600)["clock"] == {"left": [52, 0], "running": None}


def test_the_clocks_stop_at_a_resignation():
    game = game_after((0, 0), (0, 5)).after_resignation(WHITE, 15)

    assert game.at(1e6).outcome == (BLACK, "resignation")
    assert game.view(1e6)["clock"] == {"left": [45, 60], "running": None}
