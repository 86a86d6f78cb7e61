"""Several runs on one ladder, and where games start."""

import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import ttest_ind
from tiny import tiny_model
from tiny_runs import tiny_arguments

from ytrain import Ginny, YtrainError, load_model, play_ladder, read_metrics
from ytrain.eval.ladder import command
from ytrain.eval.ladder.equal_compute import comparable_models
from ytrain.eval.match.openings import Openings
from ytrain.eval.ratings.seeds import common_scale, measured_gap, recipe_gap
from ytrain.selfplay import cli
from ytrain.snapshots import snapshot_path

QUICK = {"board": "triangle:6", "sims": 0, "anchor": "random", "openings": "random"}


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    words = tiny_arguments(folder, steps=240, saving={"snapshot_steps": 144})
    cli.train(["-m", *words, "learner.rate=0.02,0", "seed=1,2,3"])
    return folder


def test_a_sweep_is_grouped_by_its_options_and_a_recipe_that_learns_nothing_loses(sweep, capsys):
    words = [f"{key}={value}" for key, value in QUICK.items()]
    command.run(
        [
            f"run={sweep}",
            *words,
            "pairs=40",
            "axis=flops",
            "baseline=learner.rate=2e-2",
            "json=true",
        ]
    )

    result = json.loads(capsys.readouterr().out.splitlines()[-1])
    good, idle = result["groups"]
    assert (good["options"], idle["options"]) == ({"learner.rate": 0.02}, {"learner.rate": 0})
    assert idle["runs"] == [f"learner.rate=0_seed={seed}" for seed in (1, 2, 3)]
    assert idle["elo_low"] < idle["elo"] < idle["elo_high"] < good["elo"] == 0
    assert result["compared_at"] == min(
        load_model(run).training["flops"] for run in sweep.glob("learner*")
    )
    page = (sweep / "ladder/report.html").read_text()
    assert "FLOPs" in page and "learner.rate=0.0" in page
    assert "inutes" not in page and "triangle:6, at 0 simulations" in page
    assert idle["models"] == [f"{run}/step-240" for run in idle["runs"]]
    with (sweep / "ladder/figures/1-elo-triangle-6.csv").open() as file:
        elos = {row["player"]: row["elo"] for row in csv.DictReader(file)}
    means = [np.mean([float(elos[name]) for name in group["models"]]) for group in (idle, good)]
    assert idle["elo"] == pytest.approx(means[0] - means[1], abs=0.2)
    assert "<td>weaker</td>" in page and "same player" not in page


def test_with_one_seed_there_is_no_interval(sweep):
    ladder = play_ladder(runs=sorted(sweep.glob("*seed=1")), pairs=8, **QUICK)

    assert [(g["elo_low"], g["elo_high"]) for g in ladder.as_dict()["groups"]][1] == (None, None)
    assert "one seed" in str(ladder) and "undecided" in str(ladder)


def test_a_run_records_what_it_spent_and_takes_snapshots_by_steps(sweep):
    run = next(sweep.glob("*0.02_seed=1"))
    last, model = read_metrics(run)[-1], load_model(run)

    assert [int(path.stem[5:]) for path in sorted(run.glob("models/*"))] == [0, 144, 240]
    assert model.training["evaluations"] == last["evaluations"] > last["positions"]
    # Each position has 15 to 28 cells, and each cell passes through these matrices.
    products = 2 * (40 * 16 + 16 * 32 + 16 * 16 + 16 * 16 + 16 * 3)
    assert 15 < last["flops"] / products / (last["evaluations"] + 3 * 240 * 16) < 28
    assert last["cpu_seconds"] > 0


def test_an_older_run_uses_what_it_has_and_a_listed_model_keeps_its_minutes(
    sweep, tmp_path, capsys
):
    old = shutil.copytree(Path(__file__).parents[1] / "releases/1/run", tmp_path / "old")
    options = {
        "runs": [old, next(sweep.glob("*seed=1"))],
        "players": ["ginny-1:0"],
        "pairs": 0,
        **QUICK,
    }

    by_flops, by_positions = (play_ladder(**options, axis=axis) for axis in ("flops", "positions"))

    assert by_flops.as_dict()["axis"] == "minutes" and "did not record" in capsys.readouterr().err
    computes = {rating.compute for rating in by_positions.ratings() if "old/" in rating.player}
    assert read_metrics(old)[-1]["positions"] in computes
    (shipped,) = (rating for rating in by_flops.ratings() if rating.player == "ginny-1:0")
    assert round(shipped.minutes) == 243 and shipped.step


@pytest.mark.parametrize(
    ("runs", "picks"),
    [
        ([[0, 5, 10], [0, 5.2, 10.9]], [2, 2]),
        ([[0, 5, 10], [0, 4.6, 7]], [1, 1]),
        ([[0, 10], [0, 4]], None),  # Only the untrained models have had equal compute.
        ([[0, 10], [0]], None),
    ],
)
def test_runs_are_compared_by_their_latest_trained_models_of_about_equal_compute(runs, picks):
    assert comparable_models(runs) == picks


def test_runs_with_no_comparable_models_get_no_verdict_even_from_one_long_trained_parent(tmp_path):
    for name, minutes in (("short", 1), ("long", 3)):
        for step in (0, minutes):
            training = {"step": step, "minutes": step, "total_minutes": 1000 + step}
            replace(tiny_model(step), training=training).save(snapshot_path(tmp_path / name, step))

    ladder = play_ladder(tmp_path, pairs=2, **QUICK)

    assert ladder.as_dict()["compared_at"] is ladder.as_dict()["groups"][1]["elo"] is None
    assert "There is no verdict" in str(ladder)


def test_a_gap_that_rests_on_clean_sweeps_is_a_bound_and_unequal_compute_widens_it():
    tallies, runs = np.zeros((4, 4, 3), int), np.eye(4)
    tallies[[0, 1, 2, 3], [1, 0, 3, 2]] = [25, 50, 25]
    tallies[1, 2], tallies[2, 1] = [0, 0, 40], [40, 0, 0]

    gap, with_less = (measured_gap(tallies, runs[2:], runs[:2], lead) for lead in (0, -30))

    assert gap.low == -np.inf < gap.elo < gap.high < 0
    assert with_less.high == pytest.approx(gap.high + 30)


def test_without_the_games_luck_the_interval_is_welchs():
    elo, runs = np.array([10.0, 55, -20, 130, 90, 210, 150]), np.eye(7)

    gap = recipe_gap(elo, np.zeros((7, 7)), runs[3:], runs[:3])

    wanted = ttest_ind(elo[3:], elo[:3], equal_var=False).confidence_interval()
    assert (gap.low, gap.high) == pytest.approx(wanted)


def test_luck_that_the_seeds_share_widens_the_interval():
    """Each recipe's runs are level and well measured, but ten pairs alone join the recipes."""
    tallies = np.zeros((4, 4, 3), int)
    tallies[[0, 1, 2, 3], [1, 0, 3, 2]] = [2500, 5000, 2500]
    tallies[[1, 2], [2, 1]] = [3, 4, 3]

    gap = recipe_gap(*common_scale(tallies, 0), np.eye(4)[2:], np.eye(4)[:2])

    assert 120 < gap.high < 200  # twenty even games give about 150 Elo


def test_a_model_balances_openings_better_for_itself_than_rollouts_do():
    judge = Ginny("ginny-1", 32)

    def lean(kind):
        starts = [Openings.on("hex:7", kind).start(pair) for pair in range(20)]
        return np.mean([abs(found.win_rate - 0.5) for found in judge.analyse_many(starts)])

    assert lean("balanced:ginny-1") < lean("balanced") / 2


@pytest.mark.parametrize(
    "text",
    [
        "a1 b2\n\n# a remark\nc3, d4\na1b2\n",
        "\ufeffBoard\tMoves\trate\r\nhex:5\ta1 b2\t0.5\r\nhex:7\tg7\t0.5\r\nhex:5\tC3 D4\t0.4\r\n",
        'moves;note\n"a1, b2";x\nc3 d4;y\n;\n',
        'sep=,\nMy book,,\n,,\nnote,board,moves\n"two\nlines",hex:5x5,a1 b2\n,,c3 d4\n',
        "```\n# the moves\na1 b2\nc3 d4\n```\n",
        "(;SZ[5];B[a1];W[b2])(;SZ[5];B[c3];W[d4])",
    ],
)
def test_openings_come_from_a_file(tmp_path, text):
    (tmp_path / "openings").write_text(text)

    starts = Openings.on("hex:5", tmp_path / "openings")

    assert sorted(starts.start(pair).moves for pair in range(4)) == [(0, 6)] * 2 + [(12, 18)] * 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a1\nz9", "line 2: move 1"),
        ("(;SZ[5]AB[a1];W[b1])", "from the empty board"),
        ("Title\nboard,moves\nhex:5,a1\nhx:5,b2", "line 4: .*hx:5"),
        ("", "no opening"),
    ],
)
def test_a_bad_opening_is_named(tmp_path, text, cause):
    (tmp_path / "openings").write_text(text)

    with pytest.raises(YtrainError, match=cause):
        Openings.on("hex:5", tmp_path / "openings")
