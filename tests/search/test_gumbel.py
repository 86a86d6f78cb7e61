"""Gumbel search against mctx, DeepMind's implementation."""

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
from ytrain.search.gumbel.rules import halving_schedule
from ytrain.search.gumbel.search import GumbelSearch, SearchConfig


@pytest.fixture(scope="module")
def evaluator():
    model = tiny_model()
    model.weights["cell_out"] *= 5
    model.weights["value_out"] *= 3
    return KernelEvaluator(model.architecture, model.weights)


class FixedNoise:
    def __init__(self, rows):
        self._rows = iter(rows)

    def gumbel(self, size):
        return [next(self._rows) for _ in range(size[0])]


def first_outcomes(search, starts):
    outcomes = {}
    while len(outcomes) < len(starts):
        for outcome in search.step():
            outcomes.setdefault(outcome.game, outcome)
    return [outcomes[game] for game in range(len(starts))]


def mctx_search(evaluator, starts, config, key):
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

    return mctx.gumbel_muzero_policy(
        (),
        key,
        mctx.RootFnOutput(prior_logits=logits, value=values, embedding=indices),
        recurrent,
        config.simulations,
        invalid_actions=logits <= -1e9,
        qtransform=partial(mctx.qtransform_completed_by_mix_value, value_scale=config.value_scale),
        max_num_considered_actions=config.candidates,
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

    wanted = mctx_search(evaluator, starts, config, jax.random.key(0))
    noise = FixedNoise(np.asarray(wanted.search_tree.extra_data.root_gumbel))
    ours = first_outcomes(GumbelSearch(evaluator, config, starts, board.num_cells, noise), starts)

    assert [outcome.move for outcome in ours] == wanted.action.tolist()
    np.testing.assert_allclose([o.policy for o in ours], wanted.action_weights, atol=2e-4)
    drawn = wanted.search_tree.summary().qvalues[np.arange(len(starts)), wanted.action]
    np.testing.assert_allclose([o.move_value for o in ours], drawn, atol=2e-4)


def test_a_deep_search_finds_the_solvers_moves(evaluator):
    rng, board = np.random.default_rng(1), make_board("triangle:4")
    winning_moves = solver(board)
    some = [random_position(board, rng, 0.45) for _ in range(40)]
    starts = [position for position in some if winning_moves(position)]
    search = GumbelSearch(evaluator, SearchConfig(400, 8, 0.1, 0.2), starts, board.num_cells, rng)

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
