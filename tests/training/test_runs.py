"""Whole runs in this process: what they leave, and how they resume."""

import json
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from tiny import random_position, tiny_model
from tiny_runs import steps_logged, tiny_arguments, tiny_train

from ytrain import Ginny, make_board
from ytrain.config.options import load_options
from ytrain.errors import YtrainError
from ytrain.eval.ladder.command import LadderOptions
from ytrain.metrics import read_metrics
from ytrain.model import load_model
from ytrain.play.cli import PlayOptions
from ytrain.selfplay import cli
from ytrain.selfplay.run.checkpoints import load_newest_checkpoint
from ytrain.selfplay.run.directory import RunDirectory
from ytrain.selfplay.run.settings import read_settings
from ytrain.selfplay.training.launch import train


def test_an_inline_run_is_reproducible_from_its_seed(tmp_path):
    def outcome(name, seed, **options):
        result = tiny_train(tmp_path / name, steps=20, seed=seed, **options)
        return load_model(result.model).digest, [row["loss"] for row in read_metrics(result.run)]

    first = outcome("a", 1)

    assert outcome("b", 1, strength={"pairs": 1, "opponent": "random"}) == first
    assert outcome("c", 2) != first


def test_the_folder_alone_resumes_a_run_with_its_options_and_replay(tmp_path):
    first = tiny_train(tmp_path, steps=12)

    second = train(tmp_path, steps=22)

    assert (first.step, second.step, second.finished) == (12, 22, True)
    assert steps_logged(tmp_path) == [5, 10, 12, 15, 20, 22]
    assert load_model(tmp_path).architecture.options["depth"] == 1
    stored = load_newest_checkpoint(tmp_path / "checkpoints")[0].facts["replay"]
    assert stored["tally"]["sampled"] == 22 * 16
    assert second.minutes >= first.minutes


def test_a_group_named_on_resuming_lies_over_the_runs_own_preset(tmp_path):
    first = read_settings([f"run={tmp_path}", "preset=long"])
    RunDirectory(tmp_path).save_config(first)

    boards = read_settings([f"run={tmp_path}", "boards=hex"]).boards

    assert (boards.triangle, boards.max_cells) == (0, first.boards.max_cells)


def test_a_run_finds_its_board_files_from_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    RunDirectory("run").save_config(read_settings(["run=run", "boards.named=[mine.json,bent:5]"]))
    monkeypatch.chdir("run")

    assert read_settings(["run=."]).boards.named == (str(tmp_path / "mine.json"), "bent:5")


def test_the_metrics_of_a_mistyped_run_are_refused(tmp_path):
    with pytest.raises(YtrainError, match="there is no run directory"):
        read_metrics(tmp_path / "mistyped")


def test_a_runs_config_file_sets_up_another_run(tmp_path):
    first = read_settings([f"run={tmp_path / 'a'}", "preset=smoke", "seed=3"])
    RunDirectory(first.run).save_config(first)

    second = read_settings([f"--config={first.run}/config.yaml", f"run={tmp_path / 'b'}"])

    assert replace(second, run=first.run) == first


def test_a_finished_run_trains_no_further_and_gets_its_model_back(tmp_path):
    first = tiny_train(tmp_path, minutes=0.005)
    digest, rows = load_model(tmp_path).digest, read_metrics(tmp_path)
    first.model.write_bytes(b"damaged")

    assert tiny_train(tmp_path, minutes=0.005) == first
    assert (load_model(tmp_path).digest, read_metrics(tmp_path)) == (digest, rows)


@pytest.mark.parametrize("option", ["network.width", "network.depth", "seed"])
def test_resuming_with_an_incompatible_setting_names_it(tmp_path, option):
    tiny_train(tmp_path, steps=1)

    with pytest.raises(YtrainError, match=f"{option}=32 does not fit the run"):
        tiny_train(tmp_path, steps=2, **{option: 32})


def test_a_config_edited_to_another_network_is_refused(tmp_path):
    tiny_train(tmp_path, steps=1)
    config = tmp_path / "config.yaml"
    config.write_text(config.read_text().replace("depth: 1", "depth: 2"))

    with pytest.raises(YtrainError, match="do not fit the network"):
        train(tmp_path, steps=2)


def test_init_starts_from_a_models_weights(tmp_path):
    model = tiny_model(depth=1)
    model.save(tmp_path / "start.safetensors")

    tiny_train(tmp_path / "run", steps=1, init=tmp_path / "start.safetensors")

    assert load_model(min((tmp_path / "run" / "models").iterdir())).digest == model.digest


def test_two_runs_cannot_share_a_directory(tmp_path):
    with RunDirectory(tmp_path).locked(), pytest.raises(YtrainError, match="another run is using"):
        tiny_train(tmp_path, steps=1)


def test_a_folder_with_someone_elses_files_is_left_alone(tmp_path):
    (tmp_path / "config.yaml").write_text("theirs: true\n")

    with pytest.raises(YtrainError, match="choose another run="):
        tiny_train(tmp_path, steps=1)

    assert (tmp_path / "config.yaml").read_text() == "theirs: true\n"


def test_a_start_that_fails_leaves_the_folder_free_for_any_settings(tmp_path):
    with pytest.raises(YtrainError, match="octagon"):
        tiny_train(tmp_path, strength={"pairs": 1, "board": "octagon:3"})

    assert tiny_train(tmp_path, steps=1, seed=9).step == 1


def test_the_age_of_weights_is_capped_without_stalling_the_run(tmp_path):
    tiny_train(tmp_path, steps=60, replay={"max_age": 3})

    rows = read_metrics(tmp_path)
    assert max(row.get("max_age", 0) for row in rows) == 3
    assert rows[-1]["games_stale"] > 0
    assert rows[-1]["games_received"] == rows[-1]["games"] + rows[-1]["games_stale"]


def test_multirun_trains_each_job_in_its_own_folder(tmp_path, capsys):
    cli.train(["--multirun", *tiny_arguments(tmp_path, steps=2, json=True), "seed=1,2"])

    runs = json.loads(capsys.readouterr().out)["runs"]
    assert [run["run"] for run in runs] == [str(tmp_path / f"seed={seed}") for seed in (1, 2)]
    assert len({load_model(run["model"]).digest for run in runs}) == 2


def test_the_last_lines_give_the_model_and_a_command_that_trains_on(tmp_path, capsys):
    cli.train(tiny_arguments(tmp_path, steps=2))
    out = capsys.readouterr().out

    cli.train(out.split("ytrain train ")[1].splitlines()[0].split())

    assert str(tmp_path / "model.safetensors") in out
    assert steps_logged(tmp_path) == [2, 4]


def test_callbacks_see_every_row_and_snapshot_and_can_stop_the_run(tmp_path):
    class Watcher:
        def __init__(self):
            self.rows, self.models = [], []

        def on_metrics(self, row):
            self.rows.append(row)

        def on_snapshot(self, model):
            self.models.append(model.digest)

    watcher = Watcher()

    result = tiny_train(tmp_path, steps=100, callbacks=[watcher, lambda row: row["step"] == 10])

    assert (result.step, result.finished) == (10, False)
    assert watcher.rows == read_metrics(tmp_path)
    assert watcher.models == [load_model(path).digest for path in sorted(tmp_path.glob("models/*"))]
    assert train(tmp_path, steps=12).step == 12


def test_init_grows_a_model_into_a_larger_network_that_plays_alike(tmp_path):
    model = tiny_model(width=32, depth=2, features=("groups", "bridges"))
    model.save(start := tmp_path / "start.safetensors")
    larger = {
        "network.width": 64,
        "network.depth": 3,
        "network.features": ["groups", "distance", "bridges"],
    }
    positions = [random_position(make_board("bent:6"), np.random.default_rng(0))]

    tiny_train(tmp_path / "run", steps=1, init=start, **larger)

    grown = load_model(min((tmp_path / "run" / "models").iterdir()))
    assert grown.architecture.options == {"width": 64, "depth": 3, "outputs": {}}
    for new, old in zip(
        *(Ginny(one).evaluate(positions)[0] for one in (grown, model)), strict=True
    ):
        np.testing.assert_allclose(new, old, atol=1e-5)
    with pytest.raises(YtrainError, match="width=16 does not fit the model"):
        tiny_train(tmp_path / "smaller", steps=1, init=start)


@pytest.mark.parametrize("name", ["./ginny", "it's a, [run]"])
def test_every_printed_command_names_this_run_when_pasted(tmp_path, monkeypatch, capsys, name):
    monkeypatch.chdir(tmp_path)
    cli.train(tiny_arguments(name, steps=1))

    lines = capsys.readouterr().out.splitlines()
    more, rate, play = (shlex.split(line.split("ytrain ")[1])[1:] for line in lines[-3:])

    own = load_model(tmp_path / name).digest
    assert load_model(load_options("play", PlayOptions, play).model).digest == own
    assert Path(load_options("ladder", LadderOptions, rate).run) == Path(name)
    assert Path(read_settings(more).run) == Path(name)


def test_two_spellings_of_init_are_one_model_and_a_sweep_takes_any_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tiny_model(depth=1).save("a,b.safetensors")

    for steps, init in enumerate(["a,b.safetensors", "./a,b.safetensors"], 1):
        cli.train(["-m", *tiny_arguments("my, it's [1]", steps=steps, init=init), "seed=1,2"])

    assert steps_logged("my, it's [1]/seed=2") == [1, 2]
