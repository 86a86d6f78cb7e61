"""Intervals, the SPRT and the ladder's fit, on simulated players of known strength."""

import math
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ytrain.eval.ladder.pairings import Hints, next_pairings
from ytrain.eval.ratings.bradley_terry import fit
from ytrain.eval.ratings.elo import PairCounts, Sprt

simulation = SimpleNamespace(
    **runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "intervals.py"))
)


def tallies_of(players, results):
    """From {(player, opponent): (pairs lost, split, won)}."""
    tallies = np.zeros((players, players, 3), int)
    for (a, b), result in results.items():
        tallies[a, b], tallies[b, a] = result, result[::-1]
    return tallies


def test_three_wins_in_four_are_191_elo():
    assert PairCounts(0, 10, 10).elo == pytest.approx(190.85, abs=0.01)


@pytest.mark.parametrize("lopsided", [0.0, 0.7])
@pytest.mark.parametrize("gap", [0, 100, 300])
def test_a_match_interval_covers_the_truth_95_times_in_100(gap, lopsided):
    assert 0.93 <= simulation.match_coverage(gap, lopsided, pairs=50) <= 0.97


@given(st.tuples(*[st.integers(0, 300)] * 3).filter(sum))
def test_an_interval_holds_its_estimate_and_is_mirrored_for_the_opponent(counts):
    low, high = PairCounts(*counts).interval()

    assert low < PairCounts(*counts).elo < high
    assert PairCounts(*counts[::-1]).interval() == (-high, -low)
    assert math.isinf(high) == (counts[0] == counts[1] == 0)


def test_split_pairs_say_more_than_the_same_score_in_won_and_lost_pairs():
    assert 0 < PairCounts(0, 40, 0).interval()[1] < PairCounts(20, 0, 20).interval()[1] / 2


@pytest.mark.parametrize(("truth", "wrong", "rate"), [(0, "elo1", 0.05), (80, "elo0", 0.1)])
def test_the_sprt_keeps_its_error_rates(truth, wrong, rate):
    sprt, rng = Sprt(0, 80, alpha=0.05, beta=0.1), np.random.default_rng(0)

    runs = [simulation.sprt_run(sprt, truth, 0.4, 1, rng) for _ in range(1000)]

    errors = np.mean([sprt.accepted(run) == wrong for run in runs])
    assert rate / 2 < errors < rate + 2 * math.sqrt(rate / len(runs))


def test_ladder_intervals_cover_the_truth_95_times_in_100():
    truth, rng = np.array([0.0, -120, 80, 200]), np.random.default_rng(0)

    hits = [simulation.ladder_hits(truth, 0, 0.4, 24, rng)[0] for _ in range(400)]

    assert 0.93 <= np.mean(hits) <= 0.97


def test_gaps_add_up_along_a_chain():
    fitted = fit(tallies_of(3, {(1, 0): (0, 10, 10), (2, 1): (0, 10, 10)}), anchor=0)

    assert fitted.elo == pytest.approx([0, 190.85, 381.7], abs=0.01)
    assert fitted.high[2] - fitted.low[2] > fitted.high[1] - fitted.low[1] > 0


def test_a_sweep_is_bounded_where_it_would_happen_one_time_in_40():
    fitted = fit(tallies_of(2, {(1, 0): (0, 0, 10)}), anchor=0)

    assert math.isnan(fitted.elo[1]) and fitted.high[1] == math.inf
    assert (1 + 10 ** (-fitted.low[1] / 400)) ** -20 == pytest.approx(0.025, rel=0.01)


def test_players_beyond_a_sweep_are_still_compared_with_each_other():
    fitted = fit(tallies_of(3, {(1, 0): (0, 0, 10), (2, 1): (2, 8, 30)}), anchor=0)

    assert fitted.confidence(2, 1) > 0.99
    assert fitted.confidence(1, 0) is None


def test_players_that_never_met_the_anchors_side_have_no_rating():
    fitted = fit(tallies_of(4, {(1, 0): (3, 4, 5), (3, 2): (3, 4, 5)}), anchor=0)

    assert np.isfinite(fitted.elo).tolist() == [True, True, False, False]
    assert (fitted.low[2:] == -math.inf).all() and (fitted.high[2:] == math.inf).all()


def test_games_go_to_close_opponents():
    truth, rng = 300.0 * np.array([0, 3, 1, 4, 2]), np.random.default_rng(0)
    tallies = np.zeros((5, 5, 3), int)

    while pairings := next_pairings(tallies, anchor=0, pairs=60):
        ((a, b, count),) = pairings
        result = rng.multinomial(count, simulation.pair_chances(truth[a] - truth[b], 0))
        tallies[a, b] += result
        tallies[b, a] += result[::-1]

    gaps = abs(truth[:, None] - truth)
    assert tallies.sum() // 2 == 4 * 60
    assert tallies[gaps == 300].sum() > 0.6 * tallies.sum()  # a round robin would give 0.4
    assert tallies[gaps >= 900].sum() < 0.15 * tallies.sum()  # and 0.3


def test_a_player_that_never_wins_gets_no_more_than_its_share():
    tallies = np.zeros((5, 5, 3), int)

    while pairings := next_pairings(tallies, anchor=0, pairs=60):
        ((a, b, count),) = pairings
        wins = 1 + (b == 4) - (a == 4)  # the others split every pair
        tallies[a, b, wins] += count
        tallies[b, a, 2 - wins] += count

    assert 30 <= tallies[4].sum() <= 60


def test_a_small_ladder_connects_a_runs_snapshots_before_it_refines_their_ratings():
    truth, rated = np.array([-1100, 150, 300, 380, 420, 450, 470, 0]), []
    hints, rng = Hints([(step, step + 1) for step in range(6)]), np.random.default_rng(0)
    for _ in range(20):
        tallies = np.zeros((8, 8, 3), int)
        while pairings := next_pairings(tallies, anchor=7, pairs=4, hints=hints):
            ((a, b, count),) = pairings
            for wins in rng.binomial(2, 1 / (1 + 10 ** ((truth[b] - truth[a]) / 400)), count):
                tallies[a, b, wins] += 1
                tallies[b, a, 2 - wins] += 1
        rated.append(np.isfinite(fit(tallies, 7).elo[1:7]))

    assert np.mean(rated) > 0.85
