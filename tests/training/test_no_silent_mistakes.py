"""A run must not pass for another, and must not run code that the user has not given."""

import json
from pathlib import Path

import cloudpickle
import pytest
import yaml
from commands import ytrain as command
from tiny import tiny_model
from tiny_runs import tiny_arguments, tiny_train

import ytrain
from ytrain import YtrainError
from ytrain.plugins import pack_plugins
from ytrain.selfplay import cli
from ytrain.selfplay.run.settings import read_settings

FEATURES = """
import numpy as np
import ytrain
from helper import SCALE

print("loading")

@ytrain.register_features("scaled", columns=1)
def scaled(neighbours, sides, stones, to_move):
    print("computing")
    return np.full((len(stones), 1), SCALE, np.float32)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("ytrain.plugins._ADDED", {})


def write_plugin(folder, helper):
    Path(folder).mkdir()
    Path(folder, "helper.py").write_text(helper)
    Path(folder, "mine.py").write_text(FEATURES)
    return f"{folder}/mine.py"


def reload(folder, helper):
    ytrain.plugins._ADDED.clear()
    ytrain.load_plugins(plugin := write_plugin(folder, helper))
    return plugin


def test_a_finished_run_refuses_other_options_but_accepts_the_same_command():
    first = tiny_train("run", steps=2)

    for options in ({"learner.rate": 0.1}, {"learner.losses.reply": 0}, {"steps": 1}):
        with pytest.raises(YtrainError, match=f"not applied: {next(iter(options))}=.*another run="):
            tiny_train("run", **{"steps": 2} | options)

    assert tiny_train("run", steps=2) == first == ytrain.train("run")


def test_a_sweep_gives_each_job_its_own_folder_and_goes_on_after_one_fails(capsys):
    names = ["d/a", "d_a", "x" * 300]
    words = ["-m", *tiny_arguments("sweep", steps=2, json=True), f"wandb.name={','.join(names)}"]

    with pytest.raises(YtrainError, match="3 of 6 jobs failed"):
        cli.train([*words, "learner.rate=1e12,0.01", "learner.warmup_steps=1"])

    runs = json.loads(capsys.readouterr().out)["runs"]
    assert len({run["run"] for run in runs}) == 6
    assert [run["finished"] for run in runs] == [False, True] * 3


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"plugins": ["theirs.py"]}, "if you trust them, give .*theirs.py"),
        ({"hydra": {"callbacks": {"x": {"_target_": "theirs.x"}}}}, "has the key hydra"),
        (
            {"engines": {"x": {"command": "python theirs.py"}}, "strength": {"opponent": "x:5"}},
            "if you trust it, give 'engines.x.command=python theirs.py'",
        ),
    ],
)
def test_a_runs_config_runs_no_code_of_its_own(edit, cause):
    Path("theirs.py").write_text("open('ran', 'w').close()")
    Path("run").mkdir()
    saved = {"run_format": 3, **edit, "wandb": {"entity": None}}
    Path("run/config.yaml").write_text(yaml.safe_dump(saved, sort_keys=False))

    with pytest.raises(YtrainError, match=cause):
        cli.train(["run=run", "--cfg", "job"])

    assert not Path("ran").exists()


def test_an_edit_to_a_plugin_is_refused_only_if_it_changes_the_answers():
    plugin = reload("first", "SCALE = 1.0")
    tiny_train("run", steps=1, plugins=[plugin], **{"network.features": ["scaled"]})
    assert read_settings(["run=run"]).plugins  # The user has loaded them, so they need no naming.

    reload("harmless", "SCALE = 2 / 2  # with a comment")
    assert ytrain.load_model("run").training["step"] == 1

    changed = reload("changed", "SCALE = -1.0")
    for use in (
        lambda: ytrain.Ginny("run"),
        lambda: ytrain.train("run", steps=2, plugins=[changed]),
    ):
        with pytest.raises(YtrainError, match="no longer computes"):
            use()


def test_a_plugins_neighbouring_file_travels_with_it():
    reload("far", "SCALE = 7.0")
    Path("far/other.py").write_text(
        "import helper, ytrain\nytrain.register_features('whole', 1)(lambda *_: helper.SCALE)"
    )
    ytrain.load_plugins("far/other.py")

    packed = pack_plugins()
    Path("far").rename("gone")

    assert cloudpickle.loads(packed)["feature set", "whole"][0].compute() == 7


def test_what_a_plugin_prints_stays_out_of_gtp_and_json():
    plugin = reload("talking", "SCALE = 1.0")
    tiny_model(features=("scaled",)).save("m.safetensors")
    plugins = f"plugins=[{plugin}]"

    gtp = command("gtp", plugins, "model=m.safetensors", "sims=0", input="protocol_version\n")
    match = command("match", plugins, "a=m.safetensors:0", "b=random", "pairs=1", "json=true")

    assert (gtp.stdout, json.loads(match.stdout)["games"]) == ("= 2\n\n", 2)
    assert "loading" in gtp.stderr and "computing" in match.stderr


@pytest.mark.parametrize("order", [["mine.py", "user.py"], ["user.py", "mine.py"]])
def test_a_plugin_that_another_imports_runs_once(order, capsys):
    write_plugin("both", "SCALE = 1.0")
    Path("both/user.py").write_text("import mine")

    ytrain.load_plugins([f"both/{name}" for name in order])

    assert capsys.readouterr().out == "loading\n"
