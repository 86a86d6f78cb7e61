"""Even with random weights, the search alone must play these positions right."""

import math

import numpy as np
import pytest
from solver import solver
from tiny import random_position, tiny_model

from ytrain import BLACK, SWAP, Ginny, Position, YtrainError, make_board
from ytrain.network.evaluator import Evaluator
from ytrain.rules import EMPTY
from ytrain.search.puct.choice import move_scores
from ytrain.search.puct.tree import Tree, evaluate_roots, grow

MODEL = tiny_model()


@pytest.mark.parametrize("simulations", [0, 1, 50])
@pytest.mark.parametrize("name", ["triangle:7", "bent:5", "mudcrack:80:1", "hex:6"])
def test_an_immediate_win_is_always_taken(name, simulations):
    rng, found = np.random.default_rng(0), 0
    player = Ginny(MODEL, simulations, temperature=5, seed=0)
    for _ in range(20):
        position = random_position(make_board(name), rng, 0.75)
        if any(position.play(cell).winner is not None for cell in position.legal):
            assert position.play(player.choose(position)).winner == position.to_move
            found += 1
    assert found


@pytest.mark.parametrize("name", ["triangle:5", "bent:4", "mudcrack:14:2", "hex:4"])
def test_proofs_agree_with_a_solver(name):
    rng, board, player = np.random.default_rng(1), make_board(name), Ginny(MODEL, 20_000)
    winning_moves, results = solver(board), set()
    for _ in range(15):
        position = random_position(board, rng, 0.5)

        analysis, winning = player.analyse(position), winning_moves(position)

        assert analysis.proven
        assert analysis.win_rate == bool(winning)
        assert analysis.move in (winning or position.legal)
        results.add(analysis.win_rate)
    assert results == {0, 1}


def test_a_winning_move_that_the_policy_overlooks_is_found():
    start, key = Position.start(make_board("hex:9")), 40

    class Blind(Evaluator):
        """Black wins by the key cell alone, to which it gives one chance in 3,000."""

        def outputs(self, batch, features):
            stones = batch.stones.reshape(-1, start.board.num_cells)
            logits = np.where(np.cumsum(stones == EMPTY, axis=1) <= 3, 0.0, -20.0)
            logits[:, key] = -math.log(1000)
            values = np.where((stones[:, key] == BLACK) == (batch.to_move == BLACK), 0.9, -0.9)
            odds = 2 * np.arctanh(values, dtype=np.float32)
            return {"policy": logits.ravel().astype(np.float32), "value": odds}

    evaluator, tree = Blind(MODEL.architecture), Tree(start)
    evaluate_roots(evaluator, [tree])
    grow(evaluator, [tree], 1024, math.inf)

    assert move_scores(tree).argmax() == key


def test_a_won_game_is_finished_without_wandering():
    board = make_board("triangle:9")
    # Black's row lacks two cells, each of which can also be bypassed through the next row.
    black = ["a1", "b1", "d1", "e1", "g1", "h1", "i1", "b2", "e2"]
    position = Position.setup(board, black, ["a9", "a8", "b8"], to_move=BLACK)
    player, opponent = Ginny(MODEL, 2000), Ginny(MODEL, 200)

    while position.winner is None:
        position = position.play((opponent, player)[position.to_move == BLACK].choose(position))

    assert position.winner == BLACK
    assert len(position.moves) == 3


@pytest.mark.parametrize("name", ["triangle:4", "hex:3"])
def test_white_swaps_exactly_the_winning_openings(name):
    board, player = make_board(name), Ginny(MODEL, 50_000)
    winning = solver(board)(Position.start(board))
    start = Position.start(board, pie=True)

    swapped = {cell for cell in start.legal.tolist() if player.choose(start.play(cell)) == SWAP}

    assert swapped == winning
    assert 0 < len(winning) < board.num_cells


def test_the_tree_is_kept_between_moves():
    player, start = Ginny(MODEL, 2000), Position.start(make_board("triangle:6"))
    line = player.analyse(start).line
    player.simulations = 0

    later = player.analyse(start.play(line[0]))

    assert later.simulations == 0
    assert later.visits.sum() > 0


def test_a_time_limit_cuts_the_search_short():
    start = Position.start(make_board("bent:9"))

    analysis = Ginny(MODEL, 10_000_000, seconds=0.05).analyse(start)

    assert analysis.simulations < 10_000_000
    assert analysis.move in start.legal


def test_games_searched_together_get_the_moves_that_they_get_alone():
    rng = np.random.default_rng(2)
    some = [random_position(make_board(name), rng) for name in ("triangle:8", "hex:5", "bent:6")]

    together = Ginny(MODEL, 100).choose_many(some)

    assert together == [Ginny(MODEL, 100).choose(position) for position in some]


def test_each_skill_step_doubles_the_search():
    budgets = [Ginny.skill(level, MODEL).simulations for level in range(1, 11)]

    assert budgets == [0, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096]


def test_with_no_search_a_temperature_of_1_draws_from_the_networks_policy():
    position = Position.start(make_board("triangle:4")).play("a1")
    player = Ginny("ginny-1", 0, temperature=1, seed=0)
    [(policy, _)] = player.evaluate([position])

    counts = np.bincount(player.choose_many([position] * 1000), minlength=len(policy))

    np.testing.assert_allclose(counts / 1000, policy, atol=0.04)


def test_a_finished_game_has_no_move():
    position = Position.setup(make_board("triangle:2"), ["a1", "b1"])

    with pytest.raises(YtrainError, match="the game is over"):
        Ginny(MODEL).choose(position)


def test_the_opening_under_the_pie_rule_has_visits_and_win_rates():
    found = Ginny("ginny", 64, seed=0).analyse(Position.start(make_board("triangle:7"), pie=True))

    tried = found.visits > 0
    assert tried.sum() == 28 and found.visits.sum() == found.simulations
    assert found.win_rates[found.move] == found.win_rate
    assert (found.win_rates[tried] <= 0.5).all()  # White takes whichever side is better


def test_weights_that_overflow_are_refused(tmp_path):
    model = tiny_model()
    model.weights["head"] *= 1e30
    model.weights["cell_out"] *= 1e30
    model.save(tmp_path / "model.safetensors")

    for source in (model, tmp_path):
        with pytest.raises(YtrainError, match="overflow"):
            Ginny(source)


def test_the_cache_of_evaluations_spares_the_network_and_changes_no_result(monkeypatch):
    # An open position, where the same few good moves are tried in several orders.
    position = Position.start(make_board("bent:9")).play(2)

    def search():
        ginny = Ginny("ginny-1", 300)
        return ginny.analyse(position), ginny._evaluator.usage["evaluations"]

    cached, few = search()
    monkeypatch.setattr("ytrain.search.puct.tree.MAX_CACHE_BYTES", 0)
    plain, many = search()

    assert (cached.visits.tolist(), cached.win_rate) == (plain.visits.tolist(), plain.win_rate)
    assert few < 0.95 * many
