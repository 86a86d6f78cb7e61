"""`RUN@best`, `RUN@STEP` and `ytrain info`."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from commands import ytrain as command
from tiny import tiny_model
from tiny_runs import tiny_train

import ytrain
from ytrain import YtrainError, load_model
from ytrain.eval.cli import info
from ytrain.selfplay.generate import generate
from ytrain.snapshots import snapshot_path


@pytest.fixture(autouse=True)
def run(tmp_path, monkeypatch):
    """The readings favour step 200, but the shipped weights at step 100 are far stronger."""
    monkeypatch.chdir(tmp_path)
    ytrain.snapshots._say_once.cache_clear()
    for step, model in ((100, load_model("ginny-1")), (200, tiny_model()), (300, tiny_model(1))):
        replace(model, training={"step": step}).save(snapshot_path(Path("run"), step))
    rows = ({"step": step, "strength_elo": elo} for step, elo in ((100, 5), (200, 90), (300, 40)))
    Path("run/metrics.jsonl").write_text("\n".join(map(json.dumps, rows)))


def step_of(name):
    return load_model(name).training["step"]


def test_best_comes_from_the_readings_until_a_ladder_has_rated_the_same_weights(capsys):
    assert step_of("run@best") == 200
    assert "step 200, according to the run's strength readings" in capsys.readouterr().err

    ytrain.play_ladder("run", board="hex:5", anchor="random", sims=0, pairs=8, out="run/ladder")
    assert step_of("run@BEST") == 100
    assert "step 100, according to the ladder in run/ladder" in capsys.readouterr().err

    replace(tiny_model(2), training={"step": 100}).save(snapshot_path(Path("run"), 100))
    assert step_of("run@best") != 100


def test_a_later_snapshot_is_best_if_only_luck_puts_an_earlier_one_ahead():
    rows = (
        {
            "step": step,
            "strength_elo": elo,
            "strength_elo_low": elo - 100,
            "strength_elo_high": elo + 100,
        }
        for step, elo in ((100, 140), (200, 120), (300, 40))
    )
    Path("run/metrics.jsonl").write_text("\n".join(map(json.dumps, rows)))

    assert step_of("run@best") == 200


def test_a_step_names_a_snapshot_for_a_player_and_a_real_file_of_that_name_wins():
    assert ytrain.play_match("run@300:0", "run@best:0", "hex:3", pairs=1).a == "run@300:0"

    replace(tiny_model(), training={"step": 7}).save("run@100")
    assert (step_of("run@300"), step_of("run@100")) == (300, 7)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("run@250", "no snapshot at step 250; the nearest are at 100, 200, 300"),
        ("nowhere@best", "nowhere is not a run"),
        ("exported.bin", "is an ONNX file"),
    ],
)
def test_a_name_that_is_no_model_says_why(name, cause):
    Path("exported.bin").write_bytes(b"\x08\x08\x12\x06ytrain" + bytes(99))

    with pytest.raises(YtrainError, match=cause):
        load_model(name)


def test_a_model_records_its_chain_of_parents_and_no_paths(tmp_path, capsys):
    small = ["boards.max_cells=28", "search.simulations=4", "selfplay.games=4", "cluster=inline"]
    first = tiny_train(
        "first", steps=2, boards={"named": ["triangle:4", "triangle:6"], "named_share": 1}
    )
    generate(["model=first", "out=games", "games=8", *small])
    tiny_train("second", steps=2, init="first", data=["games"], held_out=0)
    tiny_train("third", steps=2, init="second@2")
    ytrain.train("third", steps=3)
    capsys.readouterr()

    for words in (["model=first", "json=true"], ["model=third", "json=true"], ["model=third"]):
        info(words)

    *lines, text = capsys.readouterr().out.split("\n", 2)
    oldest, newest = map(json.loads, lines)
    chain = [(p["generation"], p["role"], p["name"]) for p in newest["parents"]]
    assert chain == [(1, "init", "second@2"), (2, "init", "first"), (2, "data", "games")]
    digest = load_model(first.model).digest
    assert newest["parents"][1]["digest"] == digest == newest["parents"][2]["made_by"][0]
    assert (oldest["design"], oldest["boards"]) == ("ginny", {"triangle": [10, 21]})
    assert oldest["outputs"] == ["policy", "reply", "owner", "value"]
    assert (newest["training"]["total_steps"], newest["version"]) == (7, ytrain.__version__)
    assert "learnt from the games in games" in text and "3 steps" in text
    assert str(tmp_path).encode() not in Path("third/model.safetensors").read_bytes()


def test_debug_adds_the_traceback_with_its_hidden_cause():
    Path("junk.safetensors").write_text("junk")

    result = command("info", "model=junk.safetensors", "debug=true")

    assert result.returncode == 1 and result.stderr.splitlines()[-1].startswith("ytrain: the model")
    assert "Traceback" in result.stderr and "SafetensorError" in result.stderr
