import pickle
import tracemalloc
from collections import Counter
from dataclasses import astuple, replace

import numpy as np
import pytest
from tiny import tiny_model

from ytrain import Position, make_board
from ytrain.boards.board import ALL_SIDES
from ytrain.model import load_model
from ytrain.network.backends import make_evaluator
from ytrain.rules import EMPTY, winning_group
from ytrain.selfplay.games.actor import Actor, Recipe
from ytrain.selfplay.games.board_mix import BoardMix
from ytrain.selfplay.games.examples import make_examples, write_symmetric_sides
from ytrain.selfplay.games.openings import draw_openings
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
        assert targets.move[cells].nonzero()[0].tolist() == [game.moves[played]]
        assert targets.won[row] == (game.winner == position.to_move)
        assert targets.moves_left[row] == len(game.moves) - played
        if index >= game.positions - 2:
            assert (targets.value[row] > 0.5) == (game.winner == position.to_move)


def test_a_game_keeps_each_searchs_visits_and_values(config, games):
    """Gumbel search plays one of the moves that it visited most, out of a few candidates."""
    picks = [(game, index) for game in games[:12] for index in range(game.positions)]
    budgets = {0, 1, config.search.cheap_simulations, config.search.simulations}

    examples = make_examples(picks, np.random.default_rng(0))

    assert examples.has_move_values.all() and examples.visits.max() > 4
    assert not examples.visits[examples.batch.stones != EMPTY].any()
    assert 0 < np.abs(examples.move_values).max() <= 1
    assert not examples.move_values[examples.visits == 0].any()
    for cells in map(examples.batch.cells, range(len(picks))):
        visits = examples.visits[cells]
        assert visits.sum() in budgets and np.count_nonzero(visits) <= config.search.candidates
        assert visits @ examples.move[cells] == visits.max()


def test_the_visits_add_less_than_half_to_a_windows_memory(config):
    model = tiny_model(depth=1)
    recipe = Recipe(model.architecture, BoardMix(config.boards), config.search, config.selfplay)
    games = Actor(recipe, model.weights, config.boards.growth_steps, (0,)).play(3000)

    def memory(some):
        packed = pickle.dumps(some)
        tracemalloc.start()
        replay = ReplayBuffer(replace(config.replay, share=1))
        replay.add(pickle.loads(packed), 0)
        size, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return size

    memory(games)  # loads the compiled code
    assert 1 < memory(games) / memory([replace(game, visits=None) for game in games]) < 1.5


def test_value_targets_run_from_the_search_to_the_result():
    searched = [0.2, -0.4, 0.1]

    np.testing.assert_allclose(value_targets(searched, searched, -1, horizon=0), searched)
    np.testing.assert_allclose(value_targets(searched, searched, -1, horizon=1e9), [-1, 1, -1])


@pytest.mark.parametrize("drawn", [0.8, -0.4])
def test_the_luck_of_a_drawn_move_does_not_reach_earlier_targets(drawn):
    """The second mover tosses a coin between two moves, whose values prove right."""
    searched, played = [-0.2, 0.2, -drawn], [-0.2, drawn, -drawn]

    targets = value_targets(searched, played, -drawn, horizon=10)

    np.testing.assert_allclose(targets, searched, atol=1e-6)


@pytest.mark.parametrize(("name", "count"), [("triangle:5", 6), ("hex:4", 12)])
def test_symmetries_differ_and_never_change_the_winner(name, count):
    board, rng = make_board(name), np.random.default_rng(0)
    versions = {}
    for symmetry in range(24):
        write_symmetric_sides(board.sides, symmetry, renamed := np.empty_like(board.sides))
        versions[renamed.tobytes()] = renamed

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


def test_focused_sizes_get_their_share_and_the_others_stay(config):
    boards = replace(config.boards, max_cells=361, focus_min=60, focus_max=100, focus_share=0.8)
    mix, rng = BoardMix(boards), np.random.default_rng(0)

    cells = np.array([mix.draw(boards.growth_steps, rng).num_cells for _ in range(300)])

    assert 0.75 < np.mean((cells >= 55) & (cells <= 105)) < 0.92
    assert cells.min() < 40
    assert cells.max() > 150


def test_fair_openings_avoid_the_corners_and_the_centre():
    """On a triangle, a corner is a dead cell and the centre the strongest one."""
    model, board = load_model("ginny-1"), make_board("triangle:10")
    evaluator = make_evaluator(model.architecture, model.weights)
    lopsided = {board.cell(name) for name in ("a1", "j1", "a10", "d4")}

    def first_moves(fair_share):
        starts = draw_openings([board] * 60, 0, fair_share, evaluator, np.random.default_rng(0))
        return {start.moves[0] for start in starts}

    assert first_moves(0) & lopsided
    assert not first_moves(1) & lopsided


def test_moves_of_a_leaning_game_cost_less_and_weigh_less(config):
    model = load_model("ginny-1")

    def played(leaning):
        selfplay = replace(config.selfplay, games=4, leaning=leaning)
        recipe = Recipe(model.architecture, BoardMix(config.boards), config.search, selfplay)
        actor = Actor(recipe, model.weights, 0, (0,))
        weights = np.concatenate([game.weights for game in actor.play(300)])
        return actor.take_usage()["evaluations"], set(weights.tolist())

    (full_cost, full_weights), (cost, weights) = played(1), played(0.5)

    assert cost < 0.8 * full_cost
    assert (full_weights, weights) == ({1}, {0.25, 1})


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


def uses_in_a_growing_window(games, evenness):
    """Of each position in the older half, as the newer ones have not had their turn."""
    replay = ReplayBuffer(ReplayConfig(2.0, 1, 10**6, 1.0, 1000, evenness))
    rng, uses = np.random.default_rng(0), Counter()
    for game in games:
        replay.add([game], 0)
        while replay.lead(4) >= 0:
            uses.update(replay.sample(4, rng))
            replay.spend(4)
    older = games[: len(games) // 2]
    return np.array([uses[game, index] for game in older for index in range(game.positions)])


def test_evenness_gives_each_position_about_its_share_of_uses(games):
    uniform, even = (uses_in_a_growing_window(games, evenness) for evenness in (0, 6))

    # Uniform draws give a position that came at time t a mean of 2 ln(1 / t) uses.
    assert uniform.mean() == pytest.approx(2 * (1 + np.log(2)), rel=0.15)
    assert uniform.std() > 1.5
    assert even.mean() == pytest.approx(2, rel=0.15)
    assert even.std() < 0.7


@pytest.mark.parametrize("weight", [0, 0.25, 2])
@pytest.mark.parametrize(
    ("reuse", "evenness", "passes"), [(1, 3, 0.5), (1, 3, 1.6), (3, 3, 3), (3, 0, 3)]
)
def test_positions_are_used_in_proportion_to_their_weights(games, weight, reuse, evenness, passes):
    game = max(games, key=lambda game: game.positions)
    weights = np.resize(np.float32([1, weight]), game.positions)
    replay = ReplayBuffer(ReplayConfig(reuse, 1, 10**6, 1.0, 1000, evenness))
    replay.add([replace(game, weights=weights)] * (30_000 // game.positions), 0)
    rng, uses = np.random.default_rng(0), Counter()

    while uses.total() < passes * len(replay.games) * weights.sum():
        uses.update(index % 2 for _, index in replay.sample(128, rng))

    assert uses[1] / uses[0] == pytest.approx(weights[1::2].sum() / weights[::2].sum(), rel=0.2)


def test_a_restored_window_gives_the_same_batches(games):
    settings = ReplayConfig(2.0, 100, 500, 1.0, 1000, evenness=3)
    replay, restored = ReplayBuffer(settings), ReplayBuffer(settings)
    weights = np.float32([1, 0.25, 0.3])
    replay.add([replace(game, weights=np.resize(weights, game.positions)) for game in games], 0)
    replay.sample(200, np.random.default_rng(1))
    restored.restore(*replay.to_arrays())

    def batch(source):
        rng = np.random.default_rng(0)
        inputs, *targets = make_examples(source.sample(64, rng), rng)
        return [*inputs, *targets]

    np.testing.assert_equal(batch(restored), batch(replay))


def test_a_window_restored_without_evenness_draws_as_if_it_were_new(games):
    settings = ReplayConfig(2.0, 100, 500, 1.0, 1000)
    used = ReplayBuffer(replace(settings, evenness=3))
    new, restored = ReplayBuffer(settings), ReplayBuffer(settings)
    used.add(games, 0)
    new.add(games, 0)
    used.sample(200, np.random.default_rng(1))

    restored.restore(*used.to_arrays())

    def draws(source):
        drawn = source.sample(200, np.random.default_rng(0))
        return [(game.moves.tolist(), index) for game, index in drawn]

    assert draws(restored) == draws(new)


def test_games_on_a_board_file_that_was_since_edited_are_left_out_of_a_checkpoint(games):
    by_size = sorted(games, key=lambda game: len(game.neighbours))
    old, new = (replace(game, board="mine.json") for game in (by_size[0], by_size[-1]))
    settings = ReplayConfig(2.0, 100, 500, 1.0, 1000)
    replay, restored = ReplayBuffer(settings), ReplayBuffer(settings)
    replay.add([old, new], 0)

    restored.restore(*replay.to_arrays())

    np.testing.assert_equal([astuple(game) for game in restored.games], [astuple(new)])
