"""What the second release stored still opens, whole. The files in 2/ were written by it.

answers.json holds what that release computed with each of the two models.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from commands import ytrain as command
from tiny_runs import tiny_train

import ytrain
from ytrain.selfplay.games.replay import ReplayBuffer
from ytrain.selfplay.generate import generate
from ytrain.selfplay.run.checkpoints import load_newest_checkpoint
from ytrain.selfplay.run.settings import read_settings

STORED = Path(__file__).with_name("2")


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "2"))


@pytest.mark.parametrize("path", ["run/model.safetensors", "plugin-model.safetensors"])
def test_a_model_keeps_its_digest_and_its_answers(path):
    ytrain.load_plugins(STORED / "design.py")
    wanted = json.loads(Path("answers.json").read_text())[path]
    position = ytrain.Position.start(ytrain.make_board("triangle:4")).play("b2")

    ytrain.load_model(path).save("again.safetensors")

    ((policy, win_rate),) = ytrain.Ginny("again.safetensors", 0).evaluate([position])
    assert ytrain.load_model("again.safetensors").digest == wanted["digest"]
    np.testing.assert_allclose(
        [*policy, win_rate], [*wanted["policy"], wanted["win_rate"]], atol=1e-5
    )


def window():
    checkpoint = load_newest_checkpoint(Path("run/checkpoints"))[0]
    replay = ReplayBuffer(read_settings(["run=run"]).replay)
    replay.restore(checkpoint.part("replay"), checkpoint.facts["replay"])
    return checkpoint, replay


def test_a_run_resumes_and_its_window_then_holds_games_with_and_without_visits():
    (before, old), rows = window(), ytrain.read_metrics("run")
    assert old.size == rows[-1]["window"] and all(game.visits is None for game in old.games)

    assert ytrain.train("run", steps=22).step == 22

    after, new = window()
    assert after.part("learner").keys() == before.part("learner").keys()
    assert {int(v) for k, v in after.part("learner").items() if k.endswith("count")} == {22}
    assert ytrain.read_metrics("run")[: len(rows)] == rows
    kept = [game for game in new.games if game.visits is None]
    assert 0 < len(kept) < len(new.games)
    for game, original in zip(kept, old.games[-len(kept) :], strict=True):
        np.testing.assert_array_equal(game.policies, original.policies)
    assert {sample.visits is None for sample in ytrain.read_dataset("run")} == {True, False}


def test_an_old_run_cannot_gain_an_output_but_is_told_which():
    with pytest.raises(ytrain.YtrainError, match=r"network\.outputs\.q=cell does not fit the run"):
        ytrain.train("run", steps=14, learner={"losses": {"q": 1}})


def test_a_data_set_gives_every_position_and_generating_goes_on_from_it(capsys):
    rows, samples = pq.read_table("data").to_pylist(), list(ytrain.read_dataset("data"))
    values = [value for row in rows for value in row["values"]]
    np.testing.assert_allclose([2 * sample.win_rate - 1 for sample in samples], values, atol=1e-6)
    assert len(samples) == 94 and all(sample.visits is None for sample in samples)
    words = "model=run cluster=inline boards.max_cells=21 search.simulations=4 selfplay.games=4"

    generate([*words.split(), "games=15", "json=true"])

    assert json.loads(capsys.readouterr().out)["new_games"] == 3


def test_a_loss_that_needs_visits_skips_the_old_games_and_says_so_once(capsys):
    tiny_train("student", data=["data"], held_out=0, steps=10, learner={"losses": {"q": 1}})

    rows = ytrain.read_metrics("student")
    assert [row["q_loss"] for row in rows] == [0, 0] and rows[-1]["policy_loss"] > 0
    assert capsys.readouterr().err.count("The loss q skips the positions") == 1


def test_a_solve_goes_on_from_its_checkpoint():
    with np.load("proofs.npz") as file:
        count = len(file["nodes"])

    result = command("solve", "board=bent:6", "checkpoint=proofs.npz", "seconds=0", "memory=16")

    assert result.returncode == 0 and f"Resuming with {count} positions" in result.stderr
    with np.load("proofs.npz") as file, np.load(STORED / "proofs.npz") as before:
        assert {row.tobytes() for row in before["sets"]} <= {row.tobytes() for row in file["sets"]}
