"""Reviews of games on boards so small that the search proves them, whatever its weights."""

import numpy as np
import pytest
from record_cases import READ
from solver import solver
from tiny import tiny_model

from ytrain.boards import make_board
from ytrain.eval.analysis.page import review_html
from ytrain.eval.analysis.review import review_game
from ytrain.records import game_sgf, parse_record
from ytrain.rules import BLACK, SWAP, WHITE, Position

MODEL = tiny_model()


def solved(text, **options):
    return review_game(parse_record(text), MODEL, 20_000, **options)


def best_play_winner(board):
    winning_moves = solver(board)

    def winner(position):
        if position.winner is not None:
            return position.winner
        return position.to_move if winning_moves(position) else 1 - position.to_move

    return winner


@pytest.mark.parametrize("name", ["triangle:4", "hex:3", "bent:3", "mudcrack:10:1"])
def test_win_rates_mistakes_and_better_moves_agree_with_a_solver(name):
    board, rng, blamed = make_board(name), np.random.default_rng(0), 0
    winner = best_play_winner(board)
    for _ in range(6):
        position = Position.start(board)
        while position.winner is None:
            position = position.play(rng.choice(position.legal))
        review = solved(game_sgf(position))
        thrown = []
        for move, played in zip(review.moves, review.record.moves, strict=True):
            could_win = winner(played.before) == move.colour
            throws = could_win and winner(played.after) != move.colour
            thrown += [move.number] * (throws and move.colour != position.winner)

            assert move.after.black_win_rate == (winner(played.after) == BLACK)
            assert move.is_mistake == throws
            if could_win:
                assert winner(played.before.play(move.before.line[0])) == move.colour
        losing = [move.number for move in review.losing_moves]
        blamed += len(losing)

        assert set(losing) <= set(thrown)
        assert losing[-1:] == thrown[-1:]
    assert blamed


# On hex:3, Black wins by opening at b2, and loses by opening at a1.
@pytest.mark.parametrize("swap", ["swap-pieces", "swap-sides"])
def test_taking_a_losing_stone_is_the_move_that_loses(swap):
    review = solved(f"(;SZ[3];B[a1];W[{swap}])")

    assert review.loser == (WHITE if swap == "swap-pieces" else BLACK)
    assert [(move.number, move.cost) for move in review.losing_moves] == [(2, 1)]


@pytest.mark.parametrize("swap", ["swap-pieces", "swap-sides"])
def test_taking_a_winning_stone_is_ginnys_choice(swap):
    move = solved(f"(;SZ[3];B[b2];W[{swap}])").moves[1]

    assert (move.is_best, move.win_rate, move.cost) == (True, 1, 0)


def test_not_swapping_is_a_mistake_only_under_the_pie_rule():
    text = "(;SZ[3];B[b2];W[a1])"
    (move,) = solved(text, swap=True).losing_moves

    assert (move.number, move.before.line[0]) == (2, SWAP)
    assert solved(text).losing_moves == ()
    assert solved(text.replace("]", "]RU[pie]", 1), swap=False).losing_moves == ()


def test_a_first_move_is_not_blamed_for_missing_a_win_that_the_pie_rule_may_have_forbidden():
    text = "(;SZ[3];B[a1];W[b2])"

    costs = [solved(text, swap=swap).moves[0].cost for swap in (False, None)]

    assert costs == [1, 0.5]


def test_no_move_is_blamed_for_a_loss_on_time_in_a_won_position():
    review = solved("(;SZ[3]RE[W+T];B[b2];W[a1];B[b1])")

    assert review.losing_moves == ()
    assert "Black lost while ahead on the board." in str(review)


@pytest.mark.parametrize("simulations", [0, 4])
def test_every_kind_of_record_is_reviewed_with_legal_lines(simulations):
    for text, board, black, white, _ in READ.values():
        record = parse_record(text, board and make_board(board))
        review = review_game(record, MODEL, simulations)
        result = review.as_dict()

        assert [set(result["black"]), set(result["white"])] == [{*black.split()}, {*white.split()}]
        assert len(result["moves"]) == len(record.moves)
        assert record.board.name in str(review) and record.board.name in review_html(review)
        for opinion in [*(move.before for move in review.moves), review.end]:
            position = opinion.position
            for move in opinion.line:
                position = position.play(move)
            assert bool(opinion.line) == (opinion.position.winner is None)
