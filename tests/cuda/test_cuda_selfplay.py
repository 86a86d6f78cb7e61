"""Self-play on the GPU, against the CPU's features, network, search and rules."""

from dataclasses import replace
from functools import reduce

import numpy as np
import pytest
from tiny import random_position, tiny_model

from ytrain import YtrainError, load_model, make_board
from ytrain.batch import pack, pack_arrays
from ytrain.features.compute import compute_features
from ytrain.network.backends import make_evaluator
from ytrain.network.evaluator import evaluate
from ytrain.rules import Position
from ytrain.search.selfplay.tree_search import GumbelSearch
from ytrain.selfplay.games.cuda.actor import CudaActor, plays_in_cuda
from ytrain.selfplay.games.cuda.kernels import Kernels, write_board
from ytrain.selfplay.games.cuda.layout import FINISHED, FRESH
from ytrain.selfplay.games.trajectory import PROBABILITIES, compress_visits
from ytrain.selfplay.run.settings import read_settings
from ytrain.selfplay.training.placement import make_recipe

SMALL = tiny_model(width=64, features=("groups", "bridges"))


def recipe_for(model, games, *options):
    config = read_settings(
        ["run=unused", f"selfplay.games={games}", "boards.max_cells=64", *options]
    )
    return replace(make_recipe(config), architecture=model.architecture)


def set_up(kernels, boards, stones=1, tries=1):
    for number, (record, board) in enumerate(zip(kernels.records, boards, strict=True)):
        write_board(record, board)
        record["played"], record["tries"] = stones, tries
        record["seed"], record["status"] = number << 40, FRESH


def run(kernels, *names):
    kernels.start(np.arange(len(kernels.records)), ("begin", *names))
    kernels.wait()


def judged(gpu, model, positions, *names):
    """The games, once these kernels have run on the positions as their leaves."""
    most = max(position.board.num_cells for position in positions)
    recipe = recipe_for(model, len(positions), f"boards.max_cells={most}")
    kernels = Kernels(gpu, recipe, model.weights)
    set_up(kernels, [position.board for position in positions])
    run(kernels)
    for game, position in zip(kernels.games, positions, strict=True):
        game["stones"][: len(position.stones)] = position.stones
        game["mover"], game["wanted"] = position.to_move, True
    run(kernels, *names)
    return kernels.games


def positions_on(names, each, most_fill):
    rng = np.random.default_rng(0)
    boards = [make_board(name, rng) for name in names for _ in range(each)]
    return [random_position(board, rng, most_fill * rng.random()) for board in boards]


ALL_SIZES = ["triangle:4", "hex:8", "bent:9", "hex:11", "mudcrack:150", "triangle:19", "hex:15"]
ALL_SIZES += ["hex:19"]


def test_features_and_tactics_are_the_cpus(gpu):
    model, positions = load_model(), positions_on(ALL_SIZES, 12, 1)

    games = judged(gpu, model, positions, "features")

    batch = pack(positions)
    features = compute_features(batch, model.architecture.features)
    logits, _, proofs = evaluate(make_evaluator(model.architecture, model.weights), batch)
    assert set(proofs) == {-1, 0, 1}
    np.testing.assert_array_equal(games["proof"], proofs)
    for number, game in enumerate(games):
        rows, cells = batch.cells(number), game["cells"]
        np.testing.assert_allclose(game["features"].T[:cells], features.columns[rows], 1e-6)
        np.testing.assert_array_equal(game["groups"][:cells], features.groups[rows])
        np.testing.assert_array_equal(game["logits"][:cells] == 0, np.isfinite(logits[rows]))


@pytest.mark.parametrize("shipped", [True, False])
def test_the_network_answers_as_in_float32(gpu, shipped):
    model = load_model() if shipped else SMALL
    positions = positions_on(ALL_SIZES if shipped else ["mudcrack:50", "hex:5x7"], 2, 0.5)

    games = judged(gpu, model, positions, "features", "network")

    batch = pack(positions)
    logits, values, proofs = evaluate(make_evaluator(model.architecture, model.weights), batch)
    np.testing.assert_array_equal(games["evaluations"], proofs == 0)
    np.testing.assert_allclose(games["value"], values, atol=0.01)
    found = np.concatenate([game["logits"][: game["cells"]] for game in games])
    np.testing.assert_allclose(found, logits, atol=0.08)


def answer_on_the_cpu(kernels, boards, evaluator):
    """In place of the features' and the network's kernels, so that no rounding differs."""
    games = kernels.games
    stones = [game["stones"][: game["cells"]].astype(np.int8) for game in games]
    rings, sides = zip(*((board.rings, board.sides) for board in boards), strict=True)
    batch = pack_arrays(rings, sides, stones, games["mover"])._replace(
        wanted=games["wanted"].copy()
    )
    logits, games["value"], games["proof"] = evaluate(evaluator, batch)
    games["logits"] = -np.inf
    for number in np.flatnonzero(batch.wanted):
        games["logits"][number, : len(stones[number])] = logits[batch.cells(number)]


class HashedNoise:
    """The kernel's Gumbel noise for one game, in the place of a generator's."""

    def __init__(self, seed, played):
        self._next = int(seed) + (played << 16)

    def gumbel(self, size):
        x = np.arange(size, dtype=np.uint64) + np.uint64(self._next)
        self._next += 1 << 16
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            x = (x ^ x >> np.uint64(shift)) * np.uint64(factor)
        return -np.log(-np.log(((x >> np.uint64(41)) + 0.5) / 2**23))


def played(board, moves):
    return reduce(Position.play, moves.tolist(), Position.start(board))


def test_the_search_plays_the_cpus_games(gpu):
    model = load_model()
    boards = [make_board(name) for name in ("hex:6", "triangle:9", "bent:5", "mudcrack:40:1") * 2]
    recipe = recipe_for(model, len(boards), "selfplay.leaning=0.6", "selfplay.decided=1")
    kernels = Kernels(gpu, recipe, model.weights)
    evaluator = make_evaluator(model.architecture, model.weights)
    set_up(kernels, boards, stones=2)
    kernels.records["played_out"] = True

    while (kernels.records["status"] != FINISHED).any():
        run(kernels, "advance")
        answer_on_the_cpu(kernels, boards, evaluator)

    assert 0 < kernels.records["cheap"].sum() < kernels.records["positions"].sum()
    for board, record in zip(boards, kernels.records, strict=True):
        moves, noise = record["moves"][: record["played"]], HashedNoise(record["seed"], 2)
        search = GumbelSearch(evaluator, recipe.search, [played(board, moves[:2])], 64, noise)
        policies = PROBABILITIES[record["policies"]]
        for index, move in enumerate(moves[2:]):
            while not (results := search.begin_step()()):
                pass
            _, own, policy, value, move_value, wins, *tried = results[0]
            rows = record["visits"][: record["visited_moves"]]
            rows, wanted = rows[rows[:, 0] == index], compress_visits(*([x] for x in tried))
            np.testing.assert_array_equal(rows[:, 1:3], wanted[:, 1:3])
            np.testing.assert_allclose(rows[:, 3], wanted[:, 3], atol=4)
            assert (own, wins) == (move, index == record["positions"] - 1)
            found = record["values"][index], record["move_values"][index]
            assert found == pytest.approx((value, move_value), abs=1e-4)
            stored = policies[index * len(policy) :][: len(policy)]
            np.testing.assert_allclose(stored, policy, rtol=0.035, atol=1e-6)
            last = record["values"][max(index - 1, 0)]
            cheap = value * last < 0 and min(abs(value), abs(last)) > 0.6
            if not wins:
                search.play(0, move, bool(cheap))


def test_a_fair_opening_is_the_most_even_of_those_tried(gpu):
    model, boards = load_model(), [make_board("hex:6")] * 3
    kernels = Kernels(gpu, recipe_for(model, len(boards)), model.weights)
    evaluator, leans = make_evaluator(model.architecture, model.weights), []
    set_up(kernels, boards, stones=3, tries=10)

    for _ in range(11):  # the last evaluates the root
        run(kernels, "advance")
        answer_on_the_cpu(kernels, boards, evaluator)
        leans.append(np.abs(kernels.games["value"]))

    assert len(set(np.concatenate(leans))) == 30
    np.testing.assert_array_equal(leans[10], np.min(leans[:10], axis=0))


def test_the_actor_plays_legal_games_to_their_end(gpu):
    options = ["boards.max_cells=16", "boards.min_cells=9", "search.simulations=4"]
    options += ["selfplay.scattered_share=0.7", "selfplay.played_out_share=1"]
    actor = CudaActor(recipe_for(SMALL, 4, *options), SMALL.weights, 0, (0,), gpu)

    games = actor.play(20)
    actor.set_weights(tiny_model(1, 64, features=SMALL.architecture.features).weights, 7)
    games += actor.play(100)
    actor.close()

    assert {game.step for game in games} == {0, 7}
    assert actor.take_usage()["moves"] >= sum(game.positions for game in games) > 60
    for game in games:
        assert played(make_board(game.board), game.moves).winner == game.winner
        np.testing.assert_allclose(PROBABILITIES[game.policies].sum(axis=1), 1, atol=0.035)
        assert game.values[-1] == pytest.approx(1)
        assert (game.visits[:, 0] < game.positions).all() and (game.visits[:, 2] <= 4).all()
    assert sum(len(game.visits) for game in games) > 60


def test_an_opening_never_has_a_winner(gpu):
    boards = [make_board("triangle:3")] * 8
    kernels = Kernels(gpu, recipe_for(SMALL, len(boards)), SMALL.weights)
    set_up(kernels, boards, stones=6)  # a full board always has one

    run(kernels, *24 * ("advance", "features", "network"))

    for board, record in zip(boards, kernels.records, strict=True):
        assert record["status"] == FINISHED and record["positions"] > 0
        assert played(board, record["moves"][: record["played"] - 1]).winner is None


def test_weights_that_overflow_are_named(gpu):
    weights = SMALL.weights | {"cell_out": SMALL.weights["cell_out"] * np.nan}
    actor = CudaActor(recipe_for(SMALL, 1), weights, 0, (0,), gpu)

    with pytest.raises(YtrainError, match="not finite"):
        actor.play(10)


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("network.width=128", "width other than 64"),
        ("boards.max_cells=400", "more than 384 cells"),
        ("selfplay.precision=float32", "in float32"),
        ("search.method=puct", "the search puct"),
    ],
)
def test_what_the_kernels_cannot_play_is_left_to_jax_or_refused(option, cause):
    def recipe(engine):
        options = ["actors.gpus=1", "network.width=64", option, f"selfplay.engine={engine}"]
        return make_recipe(read_settings(["run=unused", *options]))

    assert not plays_in_cuda(recipe("auto"))
    with pytest.raises(YtrainError, match=cause):
        plays_in_cuda(recipe("kernel"))
