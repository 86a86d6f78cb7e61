"""A run's health metrics, readings, verdict, report and TensorBoard events."""

import csv
import io
import json
import math
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
from browsers import browser, open_page  # noqa: F401
from PIL import Image
from pypdf import PdfReader
from scipy.stats import entropy
from tensorboardX.proto.event_pb2 import Event
from tiny import tiny_model
from tiny_runs import tiny_train

import ytrain
from ytrain.features.compute import compute_features
from ytrain.metrics import Estimate
from ytrain.network.backends import make_evaluator
from ytrain.selfplay.data.dataset import Dataset
from ytrain.selfplay.data.predictions import policy_health
from ytrain.selfplay.games.examples import make_examples
from ytrain.selfplay.report.command import report
from ytrain.selfplay.report.page import run_verdict, write_report
from ytrain.selfplay.report.verdict import judge
from ytrain.selfplay.run.directory import RunDirectory
from ytrain.selfplay.training.readings import chained, combined

READINGS = {"strength": {"pairs": 20, "opponent": "random", "board": "triangle:6"}}


class Watcher:
    """This callback keeps the report as it stood while the run was going."""

    def __init__(self, run):
        self.run, self.pages = run, []

    def on_metrics(self, row):
        if "rating" in row:
            self.pages.append((self.run / "report.html").read_text())


@pytest.fixture(scope="module")
def healthy(tmp_path_factory):
    run = tmp_path_factory.mktemp("runs") / "<b>&mine"
    options = {"steps": 450, "learner.batch": 32, "log_steps": 25, **READINGS}
    options["saving"] = {"snapshot_steps": 150, "data": True}
    # With the default rate, so small a network has almost stopped improving by its first snapshot.
    options["learner.warmup_steps"] = 600
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ytrain.selfplay.training.reporter.write_report", write_report)
        tiny_train(run, callbacks=[watcher := Watcher(run)], **options)
    return watcher


def verdict_of(run):
    return run_verdict(RunDirectory(run))


def events(run):
    """Read the events as TensorBoard does: each is a length, a checksum, data and a checksum."""
    (path,) = run.glob("events.out.tfevents.*")
    file, found = io.BytesIO(path.read_bytes()), []
    while header := file.read(12):
        found.append(Event.FromString(file.read(struct.unpack("<QI", header)[0])))
        file.read(4)
    return [(event.step, value) for event in found for value in event.summary.value]


def test_a_healthy_run_is_improving_and_its_readings_outlast_the_fixed_opponent(healthy):
    readings = [row for row in ytrain.read_metrics(healthy.run) if "rating" in row]

    assert verdict_of(healthy.run).word == "improving"
    assert [row.get("earlier_step") for row in readings] == [None, 150, 150]
    assert all(row["rating_low"] < row["rating"] > 0 for row in readings)
    assert readings[-1]["strength_elo_low"] > 0


def test_a_run_whose_rate_is_too_low_is_not_learning(tmp_path, capsys):
    tiny_train(tmp_path, steps=450, log_steps=25, **{"learner.rate": 1e-9})

    assert verdict_of(tmp_path).word == "not learning"
    assert capsys.readouterr().err.count("Verdict: not learning.") == 1


def test_a_run_whose_rate_is_too_high_has_diverged(tmp_path, capsys):
    tiny_train(tmp_path, steps=60, **{"learner.rate": 30, "learner.weight_decay": 0})

    assert verdict_of(tmp_path).word == "diverged"
    assert "lower learner.rate" in capsys.readouterr().err


def test_a_run_that_overflows_has_diverged_until_it_is_resumed(tmp_path):
    with pytest.raises(ytrain.YtrainError, match="not finite"):
        tiny_train(tmp_path, steps=60, **{"learner.rate": 1000})
    assert verdict_of(tmp_path).word == "diverged"

    tiny_train(tmp_path, steps=5, **{"learner.rate": 0.01})
    assert verdict_of(tmp_path).word == "too early"


def simulated_verdicts(gain, readings=10):
    """Return the verdict after each reading of 200 runs that gain this much in each doubling."""
    rng, words = np.random.default_rng(0), []
    losses = {"policy_loss": 1.5, "value_loss": 0.5, "mean_cells": 60, "strength_elo": 0}
    for _ in range(200):
        wins = rng.binomial(20, 1 / (1 + 10 ** (-gain / 400)), readings)
        rows = [losses | {"step": 600, "earlier_wins": w, "earlier_games": 20} for w in wins]
        words.append([judge(rows[:count]).word for count in range(1, readings + 1)])
    return np.array(words)


def test_luck_rarely_raises_an_alarm_and_a_real_plateau_or_collapse_is_found():
    rising, level, falling = map(simulated_verdicts, (150, 0, -350))

    assert np.isin(rising, ["plateau", "diverged"]).any(axis=1).mean() < 0.05
    assert (rising[:, -1] == "improving").mean() > 0.95
    assert (level == "plateau").any(axis=1).mean() > 0.7 and "diverged" not in level
    assert (falling[:, -1] == "diverged").all()


def test_ratings_add_in_quadrature_and_a_clean_sweep_does_not_drag_them_down():
    through_rival = chained(Estimate(500, 470, 530), Estimate(300, 260, 340))
    sweep = Estimate(636, 280, math.inf)

    assert through_rival == (800, 750, 850)
    assert combined(sweep, through_rival) == through_rival
    assert combined(Estimate(0, -30, 30), Estimate(100, 60, 140)) == pytest.approx((36, 12, 60))
    assert combined(sweep, chained(sweep, Estimate(40, -110, 190))).elo == 676


def test_the_health_metrics_follow_their_definitions(healthy):
    games, model = list(Dataset([healthy.run]).games()), tiny_model()
    rows = ytrain.read_metrics(healthy.run)
    examples = make_examples([(games[-1], 0)], np.random.default_rng(0))
    evaluator = make_evaluator(model.architecture, model.weights)
    features = compute_features(examples.batch, model.architecture.features)
    empty = examples.batch.stones == 2
    prior = np.exp(evaluator(examples.batch, features)[0][empty])

    found = policy_health(evaluator, examples)

    assert found["policy_entropy"] == pytest.approx(entropy(prior), abs=1e-4)
    assert found["search_kl"] == pytest.approx(entropy(examples.policy[empty], prior), abs=0.05)
    first = games[: rows[0]["games"]]
    assert rows[0]["black_share"] == pytest.approx(np.mean([g.winner == 0 for g in first]), 1e-5)
    assert all(row["gradient_norm"] > 0 and row["search_kl"] > 0 for row in rows)


def test_tensorboard_has_one_clean_curve_and_pictures_after_a_rewind(healthy, tmp_path):
    run = shutil.copytree(healthy.run, tmp_path / "run")
    ytrain.train(run, steps=500, strength={"pairs": 0})
    max(run.glob("checkpoints/*")).unlink()

    ytrain.train(run, steps=475)

    curve = [(step, v.simple_value) for step, v in events(run) if v.tag == "losses/loss"]
    wanted = [(row["step"], row["loss"]) for row in ytrain.read_metrics(run)]
    np.testing.assert_allclose(curve, wanted, rtol=1e-6)
    assert [step for step, _ in curve] == list(range(25, 476, 25))
    pictures = {step: v.image for step, v in events(run) if v.tag == "games/1"}
    assert list(pictures) == [150, 300, 450, 475]
    assert len(Image.open(io.BytesIO(pictures[475].encoded_image_string)).getcolors(10**6)) > 50


def test_the_report_stands_alone_and_reloads_only_while_the_run_is_going(healthy, open_page):  # noqa: F811
    page = open_page((healthy.run / "report.html").as_uri())

    assert page.locator("h1").inner_text() == "<b>&mine"
    assert page.get_by_role("status").inner_text().startswith("Improving")
    headings = ["Strength", "Losses", "Health", "Throughput", "First moves", "Recent games"]
    assert page.locator("h2").all_inner_texts() == headings
    assert "Strength on triangle:6, at 0 simulations" in page.locator("svg").first.text_content()
    assert page.evaluate("performance.getEntriesByType('resource').length") == 0
    assert page.locator("meta[http-equiv=refresh]").count() == 0
    assert 'http-equiv="refresh"' in healthy.pages[0] and "step 150" in healthy.pages[0]


def test_a_finished_run_has_each_figure_as_pdf_png_and_csv(healthy):
    folder = healthy.run / "figures"

    with (folder / "losses.csv").open() as file:
        losses = [float(row["value_loss"]) for row in csv.DictReader(file)]

    assert losses == [row["value_loss"] for row in ytrain.read_metrics(healthy.run)]
    assert "triangle:6" in PdfReader(folder / "strength.pdf").pages[0].extract_text()
    assert Image.open(folder / "health.png").width == 1200
    assert len(list(folder.glob("[!.]*"))) == 5 * 3


def test_the_command_reports_on_a_run_of_the_first_release(tmp_path, capsys):
    old = Path(__file__).parents[1] / "releases/1/run"
    before = sorted(old.rglob("*"))

    report([f"run={old}", f"out={tmp_path}", "axis=flops", "scale=log", "json=true"])

    out, errors = capsys.readouterr()
    assert json.loads(out)["verdict"] == "too early" and "the axis is minutes" in errors
    assert "policy_loss" in (tmp_path / "report.html").read_text()
    assert sorted(old.rglob("*")) == before


def test_a_report_never_replaces_the_users_own_file(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("ytrain.selfplay.training.reporter.write_report", write_report)
    (tmp_path / "report.html").write_text("mine")

    assert tiny_train(tmp_path, steps=5).finished

    assert capsys.readouterr().err.count("report was not written") == 1
    for run, cause in ((tmp_path, "did not write"), (tmp_path / "none", "not a run")):
        with pytest.raises(ytrain.YtrainError, match=cause):
            report([f"run={run}"])
    assert (tmp_path / "report.html").read_text() == "mine"
