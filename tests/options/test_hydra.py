"""`ytrain train` as a Hydra application."""

import json

import pytest
import yaml
from commands import ytrain
from tiny_runs import TINY, tiny_arguments

from ytrain import YtrainError, read_metrics
from ytrain.selfplay import cli
from ytrain.selfplay.run.directory import RunDirectory
from ytrain.selfplay.run.settings import read_settings

EXPERIMENT = """\
# @package _global_
defaults:
  - override /preset: smoke
  - override /network: large
run: runs/wide-${seed}
learner:
  halving_steps: ${boards.growth_steps}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "mine/experiment").mkdir(parents=True)
    (tmp_path / "mine/experiment/wide.yaml").write_text(EXPERIMENT)
    monkeypatch.chdir(tmp_path)


def test_an_experiment_chooses_groups_and_interpolates():
    config = read_settings(
        ["--config-dir", "mine", "+experiment=wide", "seed=7", "boards.growth_steps=9"]
    )

    assert (config.preset, config.run, config.network.width) == ("smoke", "runs/wide-7", 96)
    assert config.learner.halving_steps == 9


def test_a_config_file_has_a_defaults_list(tmp_path):
    (tmp_path / "mine/base.yaml").write_text("seed: 4\nlog_steps: 3\n")
    (tmp_path / "mine/top.yaml").write_text(
        "defaults: [base, _self_, {override boards: hex}]\nlog_steps: ${seed}\n"
    )

    config = read_settings(["--config", "mine/top.yaml", "run=r${seed}"])

    assert (config.log_steps, config.boards.triangle, config.run) == (4, 0, "r4")


def test_cfg_job_shows_what_a_run_would_resume_with_and_writes_nothing(tmp_path, capsys):
    RunDirectory("old").save_config(read_settings(["run=old", "learner.batch=7"]))

    cli.train(["--cfg", "job", "--resolve", "run=old", "minutes=3"])

    shown = yaml.safe_load(capsys.readouterr().out)
    assert (shown["learner"]["batch"], shown["minutes"]) == (7, 3)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mine", "old"]


def test_info_shows_the_defaults_tree():
    result = ytrain("train", "--info", "defaults-tree", "--config-dir=mine", "+experiment=wide")

    assert "network: large" in result.stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--config-dir", "mine", "+experiment=narrow"], "experiment must be one of wide"),
        (["--config-dir", "absent"], "there is no folder"),
        (["--cfg", "job", "+minuets=3"], "did you mean minutes"),
        (["--cfg", "everything"], "invalid choice"),
        (["minutes=${hours}"], "hours"),
        (["-m", "hydra/launcher=absent"], "absent"),
        (["-m", "seed=1,2", "learner.batch=8,0"], "learner.batch must be from 1"),
        (["-m", "hydra/sweeper=optuna", "strength.pairs=0"], "needs a strength reading"),
    ],
)
def test_a_mistake_gets_one_line_before_any_job_starts(tmp_path, words, cause):
    with pytest.raises(YtrainError, match=cause) as caught:
        cli.train(words)

    assert "\n" not in str(caught.value)
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]


def test_joblib_launches_a_sweep(tmp_path):
    launcher = ("hydra/launcher=joblib", "hydra.launcher.n_jobs=2")

    result = ytrain(
        "train", "-m", *launcher, *tiny_arguments("sweep", steps=2, json=True), "seed=1,2"
    )

    assert [run["run"] for run in json.loads(result.stdout)["runs"]] == [
        "sweep/seed=1",
        "sweep/seed=2",
    ]
    assert [read_metrics(f"sweep/seed={seed}")[-1]["step"] for seed in (1, 2)] == [2, 2]


def test_submitit_launches_a_sweep_and_a_failed_job_gets_one_line(tmp_path):
    words = ["hydra/launcher=submitit_local", *tiny_arguments("sweep", steps=2)]

    result = ytrain("train", "-m", *words, "learner.rate=0.01,1e12", "learner.warmup_steps=1")

    assert "sweep/learner.rate=0.01 finished at step 2." in result.stdout
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert "1 of 2 jobs failed" in result.stderr and "not finite" in result.stderr


def test_optuna_maximises_the_last_strength_reading(tmp_path):
    strength = {"strength.pairs": 8, "strength.board": "triangle:6"}
    sweeper = ("hydra/sweeper=optuna", "hydra.sweeper.n_trials=3", "hydra.sweeper.sampler.seed=0")
    words = tiny_arguments("sweep", **TINY | strength, steps=5)
    # Opponents this far apart give different readings, whatever five steps have taught.
    swept = ("learner.rate=interval(0.001,0.1)", "strength.opponent=choice(random,rollout:300)")

    result = ytrain("train", "-m", *sweeper, *words, *swept)

    assert result.returncode == 0, result.stderr
    readings = [
        read_metrics(run)[-1]["strength_elo"] for run in tmp_path.glob("sweep/learner.rate=*")
    ]
    best = yaml.safe_load((tmp_path / "sweep/optimization_results.yaml").read_text())
    assert len(readings) == 3 and min(readings) < best["best_value"] == max(readings)
