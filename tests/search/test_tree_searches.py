"""Gumbel search and PUCT against mctx, DeepMind's implementation."""

from dataclasses import replace
from functools import partial

import jax
import jax.numpy as jnp
import mctx
import numpy as np
import pytest
from mctx._src.seq_halving import get_table_of_considered_visits
from solver import solver
from tiny import random_position, tiny_model

from ytrain.batch import pack
from ytrain.boards import make_board
from ytrain.network.cpu.kernel import KernelEvaluator
from ytrain.network.evaluator import evaluate
from ytrain.rules import Position
from ytrain.search.selfplay.gumbel import halving_schedule
from ytrain.search.selfplay.interface import SearchConfig
from ytrain.search.selfplay.puct import PuctOptions
from ytrain.search.selfplay.tree_search import GumbelSearch, PuctSearch


@pytest.fixture(scope="module")
def evaluator():
    model = tiny_model()
    model.weights["cell_out"] *= 5
    model.weights["value_out"] *= 3
    return KernelEvaluator(model.architecture, model.weights)


class FixedNoise:
    def __init__(self, rows, gammas=()):
        self._rows, self._gammas, self.alphas = iter(rows), iter(gammas), []

    def standard_gamma(self, alpha, size):
        self.alphas.append(alpha)
        return next(self._gammas)

    def gumbel(self, size):
        return next(self._rows)


def first_outcomes(search, starts):
    outcomes = {}
    while len(outcomes) < len(starts):
        for outcome in search.begin_step()():
            outcomes.setdefault(outcome.game, outcome)
    return [outcomes[game] for game in range(len(starts))]


def mctx_search(policy, evaluator, starts, config, key, **options):
    """mctx calls back for the same network. Its embedding is an index into `known`."""
    known, games = list(starts), len(starts)

    def network(some):
        logits, values, proofs = evaluate(evaluator, pack(some))
        assert not proofs.any()  # mctx knows nothing of decided positions
        return np.maximum(logits, -1e9).reshape(games, -1), values.astype(np.float32)

    def step(indices, moves):
        known.extend(
            [known[i].play(move) for i, move in zip(indices.tolist(), moves.tolist(), strict=True)]
        )
        return np.arange(len(known) - games, len(known), dtype=np.int32), *network(known[-games:])

    logits, values = network(starts)
    indices = np.arange(games, dtype=np.int32)

    def recurrent(_, key, moves, parents):
        index, prior, value = jax.pure_callback(step, (indices, logits, values), parents, moves)
        return mctx.RecurrentFnOutput(
            reward=jnp.zeros(games), discount=-jnp.ones(games), prior_logits=prior, value=value
        ), index

    return policy(
        (),
        key,
        mctx.RootFnOutput(prior_logits=logits, value=values, embedding=indices),
        recurrent,
        config.simulations,
        invalid_actions=logits <= -1e9,
        **options,
    )


@pytest.mark.parametrize(("candidates", "simulations"), [(2, 2), (8, 16), (5, 33), (16, 200)])
def test_the_halving_schedule_is_mctxs(candidates, simulations):
    wanted = get_table_of_considered_visits(candidates, simulations)

    np.testing.assert_array_equal(halving_schedule(candidates, simulations), wanted)


@pytest.mark.parametrize(("candidates", "simulations"), [(6, 32)])
def test_moves_values_and_policy_targets_agree_with_mctx(evaluator, candidates, simulations):
    rng, board = np.random.default_rng(0), make_board("triangle:12")
    starts = [random_position(board, rng, 0.05) for _ in range(12)]
    config = SearchConfig(simulations, candidates, value_scale=0.1, least_spread=0)

    wanted = mctx_search(
        mctx.gumbel_muzero_policy,
        *(evaluator, starts, config, jax.random.key(0)),
        qtransform=partial(mctx.qtransform_completed_by_mix_value, value_scale=config.value_scale),
        max_num_considered_actions=config.candidates,
    )
    noise = FixedNoise(np.asarray(wanted.search_tree.extra_data.root_gumbel))
    ours = first_outcomes(GumbelSearch(evaluator, config, starts, board.num_cells, noise), starts)

    assert [outcome.move for outcome in ours] == wanted.action.tolist()
    np.testing.assert_allclose([o.policy for o in ours], wanted.action_weights, atol=2e-4)
    drawn = wanted.search_tree.summary().qvalues[np.arange(len(starts)), wanted.action]
    np.testing.assert_allclose([o.move_value for o in ours], drawn, atol=2e-4)
    assert_same_visits(ours, wanted)


def assert_same_visits(ours, wanted):
    summary = wanted.search_tree.summary()
    visits, values = np.array([o.visits for o in ours]), np.array([o.move_values for o in ours])
    np.testing.assert_array_equal(visits, summary.visit_counts)
    np.testing.assert_allclose(values[visits > 0], summary.qvalues[visits > 0], atol=2e-4)


def parents_value_if_unvisited(tree, node):
    values = jnp.where(tree.children_visits[node] > 0, tree.qvalues(node), tree.node_values[node])
    return (1 + values) / 2


@pytest.mark.parametrize("noise_share", [0.0, 0.25])
def test_pucts_visits_values_and_policy_targets_agree_with_mctx(evaluator, noise_share):
    rng, board = np.random.default_rng(0), make_board("triangle:12")
    starts = [random_position(board, rng, 0.05) for _ in range(8)]
    config, key = SearchConfig(48, 8, 0.1, 0), jax.random.key(0)
    options = PuctOptions(
        exploration=0.4, noise_share=noise_share, temperature=0, final_temperature=0
    )
    # mctx spreads its noise over every cell. Ours is spread over the open moves, so it is given
    # the same noise with the share that falls on those.
    shape = len(starts), board.num_cells
    noise = jax.random.dirichlet(jax.random.split(key, 3)[1], jnp.full(shape[1], 0.3), shape[:1])
    is_open = np.isfinite(evaluate(evaluator, pack(starts))[0]).reshape(shape)
    on_open = noise_share * (noise * is_open).sum(axis=1)

    wanted = mctx_search(
        mctx.muzero_policy,
        *(evaluator, starts, config, key),
        qtransform=parents_value_if_unvisited,
        dirichlet_fraction=noise_share,
        dirichlet_alpha=0.3,
        pb_c_init=options.exploration,
    )

    ours = []
    for start, gammas, own in zip(starts, np.asarray(noise), on_open.tolist(), strict=True):
        settings = replace(options, noise_share=own / (own + 1 - noise_share))
        rng = FixedNoise(np.ones((1, shape[1])), [gammas])
        ours += first_outcomes(PuctSearch(evaluator, config, [start], shape[1], rng, settings), [0])
        assert rng.alphas == [pytest.approx(10 / len(start.legal))]
    assert_same_visits(ours, wanted)
    assert 2 < np.mean([np.count_nonzero(o.visits) for o in ours]) < 30
    np.testing.assert_allclose([o.policy for o in ours], wanted.action_weights, atol=1e-6)
    assert all(o.visits[o.move] == o.visits.max() for o in ours)


@pytest.mark.parametrize(
    ("stones", "temperature"), [(3, 0.5 + 1.5 / 2**0.5), (6, 1.25), (12, 0.875)]
)
def test_puct_draws_its_move_from_the_visits_at_a_falling_temperature(
    evaluator, stones, temperature
):
    """On 36 cells, the gap to the final temperature halves every six moves."""
    start = random_position(make_board("hex:6"), np.random.default_rng(3), (stones + 0.5) / 36)
    options = PuctOptions(exploration=0.1, noise_share=0, temperature=2, final_temperature=0.5)
    starts, rng = [start] * 1200, np.random.default_rng(0)
    search = PuctSearch(evaluator, SearchConfig(20, 8, 0.1, 0), starts, 36, rng, options)

    outcomes = first_outcomes(search, starts)

    odds = outcomes[0].visits ** (1 / temperature)
    drawn = np.bincount([outcome.move for outcome in outcomes], minlength=36)
    assert len({*odds}) > 2
    np.testing.assert_allclose(drawn / len(starts), odds / odds.sum(), atol=0.035)


@pytest.mark.parametrize("method", [GumbelSearch, PuctSearch])
def test_a_deep_search_finds_the_solvers_moves(evaluator, method):
    rng, board = np.random.default_rng(1), make_board("triangle:4")
    winning_moves = solver(board)
    some = [random_position(board, rng, 0.45) for _ in range(40)]
    starts = [position for position in some if winning_moves(position)]
    config, options = (
        SearchConfig(400, 8, 0.1, 0.2),
        PuctOptions(temperature=0, final_temperature=0),
    )
    search = method(evaluator, config, starts, board.num_cells, rng, options)

    for start, outcome in zip(starts, first_outcomes(search, starts), strict=True):
        assert outcome.move in winning_moves(start)
        assert outcome.wins == (start.play(outcome.move).winner is not None)


def test_remembered_evaluations_do_not_change_a_search(evaluator):
    board, config = make_board("bent:5"), SearchConfig(32, 4, 0.1, 0.2)
    noise, start = np.random.default_rng(2).gumbel(size=(2, 27)), Position.start(board)
    search = GumbelSearch(evaluator, config, [start], 27, FixedNoise(noise))
    (first,) = first_outcomes(search, [start])
    search.play(0, first.move)
    after = [start.play(first.move)]

    (second,) = first_outcomes(search, after)
    (fresh,) = first_outcomes(
        GumbelSearch(evaluator, config, after, 27, FixedNoise(noise[1:])), after
    )

    assert second.move == fresh.move
    np.testing.assert_array_equal(second.policy, fresh.policy)
