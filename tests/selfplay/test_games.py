from dataclasses import replace

import numpy as np
import pytest
from tiny import tiny_model

from ytrain import Position, make_board
from ytrain.boards.board import ALL_SIDES
from ytrain.rules import EMPTY, winning_group
from ytrain.selfplay.games.actor import Actor, Recipe
from ytrain.selfplay.games.board_mix import BoardMix
from ytrain.selfplay.games.examples import make_examples, symmetric_sides
from ytrain.selfplay.games.replay import ReplayBuffer, ReplayConfig
from ytrain.selfplay.games.trajectory import value_targets
from ytrain.selfplay.run.settings import read_settings


@pytest.fixture(scope="module")
def config():
    return read_settings(["run=unused", "selfplay.played_out_share=1"])


@pytest.fixture(scope="module")
def games(config):
    model = tiny_model()
    recipe = Recipe(model.architecture, BoardMix(config.boards), config.search, config.selfplay)
    return Actor(recipe, model.weights, 0, (0,)).play(1500)


def replayed(game, moves):
    position = Position.start(make_board(game.board))
    for move in game.moves[:moves].tolist():
        position = position.play(move)
    return position


def test_games_are_legal_and_name_the_true_winner(games):
    assert {game.board.split(":")[0] for game in games} == {"triangle", "bent", "mudcrack", "hex"}
    for game in games:
        assert replayed(game, len(game.moves)).winner == game.winner


def test_an_example_is_its_position_seen_by_the_mover(games):
    picks = [(game, index) for game in games[:12] for index in range(game.positions)]

    batch = (targets := make_examples(picks, np.random.default_rng(0))).batch

    for row, (game, index) in enumerate(picks):
        played, cells = len(game.moves) - game.positions + index, batch.cells(row)
        position = replayed(game, played)
        np.testing.assert_array_equal(batch.stones[cells], position.stones)
        assert batch.to_move[row] == position.to_move
        assert targets.policy[cells][position.stones == EMPTY].sum() == pytest.approx(1, abs=1e-4)
        assert targets.owner[cells][game.moves[played]] == 1
        assert targets.won[row] == (game.winner == position.to_move)
        assert targets.moves_left[row] == len(game.moves) - played
        if index >= game.positions - 2:
            assert (targets.value[row] > 0.5) == (game.winner == position.to_move)


def test_value_targets_run_from_the_search_to_the_result():
    searched = [0.2, -0.4, 0.1]

    np.testing.assert_allclose(value_targets(searched, -1, horizon=0), searched)
    np.testing.assert_allclose(value_targets(searched, -1, horizon=1e9), [-1, 1, -1])


@pytest.mark.parametrize(("name", "count"), [("triangle:5", 6), ("hex:4", 12)])
def test_symmetries_differ_and_never_change_the_winner(name, count):
    board, rng = make_board(name), np.random.default_rng(0)
    versions = {(s := symmetric_sides(board.sides, k)).tobytes(): s for k in range(24)}

    assert len(versions) == count
    for sides in versions.values():
        assert np.bitwise_or.reduce(sides, axis=1).tolist() == [ALL_SIDES] * 2
        for own in rng.random((20, board.num_cells)) < 0.5:
            for colour in range(2):
                wanted = bool(winning_group(board, own, colour))
                assert bool(winning_group(replace(board, sides=sides), own, colour)) == wanted


def test_boards_grow_with_the_curriculum_and_small_ones_stay(config):
    boards = replace(config.boards, min_cells=15, start_cells=30, max_cells=200)
    mix, rng = BoardMix(boards), np.random.default_rng(0)

    early, late = (
        [mix.draw(step, rng).num_cells for _ in range(200)] for step in (0, boards.growth_steps)
    )

    assert max(early) <= 30
    assert min(late) <= 21
    assert 150 < max(late) <= 200


def test_a_named_mudcrack_board_is_new_each_time_unless_it_has_a_seed(config):
    def drawn(name):
        mix = BoardMix(replace(config.boards, named=(name,), named_share=1))
        rng = np.random.default_rng(0)
        return {mix.draw(0, rng).name for _ in range(3)}

    assert len(drawn("mudcrack:20")) == 3
    assert drawn("mudcrack:20:7") == {"mudcrack:20:7"}


def test_the_window_keeps_the_newest_games_and_reuse_is_capped(games):
    replay, rng = ReplayBuffer(ReplayConfig(2.0, 100, 300, 1.0, 1000)), np.random.default_rng(0)
    sampled = 0
    for game in games:
        replay.add([game], 0)
        while replay.lead(16) >= 0:
            replay.spend(count := len(replay.sample(16, rng)))
            sampled += count

    made = sum(float(game.weights.sum()) for game in games)
    assert 2 * made - 16 < sampled <= 2 * made
    assert replay.games == games[-len(replay.games) :]
    assert 300 <= sum(game.positions for game in replay.games) < 300 + replay.games[0].positions


def test_a_restored_window_gives_the_same_batches(games):
    settings = ReplayConfig(2.0, 100, 500, 1.0, 1000)
    replay, restored = ReplayBuffer(settings), ReplayBuffer(settings)
    replay.add(games, 0)
    restored.restore(*replay.to_arrays())

    def batch(source):
        rng = np.random.default_rng(0)
        inputs, *targets = make_examples(source.sample(64, rng), rng)
        return [*inputs, *targets]

    np.testing.assert_equal(batch(restored), batch(replay))


def test_games_on_a_board_file_that_was_since_edited_are_left_out_of_a_checkpoint(games):
    by_size = sorted(games, key=lambda game: len(game.neighbours))
    old, new = (replace(game, board="mine.json") for game in (by_size[0], by_size[-1]))
    settings = ReplayConfig(2.0, 100, 500, 1.0, 1000)
    replay, restored = ReplayBuffer(settings), ReplayBuffer(settings)
    replay.add([old, new], 0)

    restored.restore(*replay.to_arrays())

    np.testing.assert_equal([vars(game) for game in restored.games], [vars(new)])
