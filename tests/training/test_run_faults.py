"""Signals, kills, damage, a full disk and a diverging loss."""

import errno
import json
import os
import shlex
import shutil
import signal

import numpy as np
import pytest
from commands import refusal
from tiny_runs import steps_logged, tiny_train, training

from ytrain.errors import YtrainError
from ytrain.model import load_model
from ytrain.network.learner import Learner
from ytrain.selfplay.run.checkpoints import Checkpoint, load_newest_checkpoint, save_checkpoint
from ytrain.selfplay.run.directory import RunDirectory
from ytrain.selfplay.run.settings import read_settings
from ytrain.selfplay.training.launch import train


def checkpoints(run):
    return sorted((run / "checkpoints").glob("*.safetensors"))


def at_step(monkeypatch, step, action):
    """Do something to the learner just before it takes this step."""
    take_step = Learner.train

    def watched(learner, shards):
        if learner.step + 1 == step:
            action(learner)
        return take_step(learner, shards)

    monkeypatch.setattr(Learner, "train", watched)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR2])
def test_a_signal_saves_and_stops(tmp_path, monkeypatch, number):
    handler = signal.getsignal(number)
    at_step(monkeypatch, 7, lambda _: [signal.raise_signal(number) for _ in range(2)])

    result = tiny_train(tmp_path)

    assert (result.step, result.finished) == (7, False)
    assert load_newest_checkpoint(tmp_path / "checkpoints")[0].step == 7
    assert load_model(tmp_path).training["step"] == 7
    assert signal.getsignal(number) == handler


def test_slurms_warning_reaches_the_launchers_handler_once_the_run_is_saved(tmp_path, monkeypatch):
    saved = []
    at_step(monkeypatch, 7, lambda _: signal.raise_signal(signal.SIGUSR2))
    before = signal.signal(signal.SIGUSR2, lambda *_: saved.append(load_model(tmp_path).training))
    try:
        tiny_train(tmp_path)
    finally:
        signal.signal(signal.SIGUSR2, before)

    assert [training["step"] for training in saved] == [7]


def test_a_signal_before_training_begins_stops_at_once_and_starts_no_run(tmp_path, monkeypatch):
    at_step(monkeypatch, 1, lambda _: signal.raise_signal(signal.SIGTERM))  # the warm-up's step

    with pytest.raises(KeyboardInterrupt):
        tiny_train(tmp_path)

    assert not (tmp_path / "config.yaml").exists()


def test_after_kill_9_the_run_goes_on_with_no_repeated_step(tmp_path):
    with training(tmp_path, saving={"minutes": 0.02}) as process:
        process.row_where(lambda _: len(checkpoints(tmp_path)) > 1)
        process.row_where(lambda _: True)
        process.kill()
    saved = load_newest_checkpoint(tmp_path / "checkpoints")[0].step
    with (tmp_path / "metrics.jsonl").open("a") as file:
        file.write('{"step": 99999, "lo')
    (tmp_path / "checkpoints" / ".step-000099999.safetensors.77.tmp").write_bytes(b"half")

    result = train(tmp_path, steps=saved + 20)

    lines = (tmp_path / "metrics.jsonl").read_text().splitlines()
    assert [json.loads(line)["step"] for line in lines] == [*range(5, saved + 20, 5), saved + 20]
    assert result.finished and not list(tmp_path.rglob("*.tmp"))


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:],
    ],
    ids=["empty", "cut", "one bit"],
)
def test_a_damaged_newest_checkpoint_gives_way_to_the_one_before(tmp_path, capsys, damage):
    tiny_train(tmp_path, steps=10)
    tiny_train(tmp_path, steps=22)
    newest = checkpoints(tmp_path)[-1]
    newest.write_bytes(damage(newest.read_bytes()))

    tiny_train(tmp_path, steps=25)

    errors = capsys.readouterr().err
    assert "damaged checkpoint" in errors and "at step 10," in errors
    assert steps_logged(tmp_path) == [5, 10, 15, 20, 25]


def test_with_every_checkpoint_damaged_nothing_is_overwritten(tmp_path):
    digest = load_model(tiny_train(tmp_path, steps=5).model).digest
    for path in checkpoints(tmp_path):
        path.write_bytes(b"junk")

    with pytest.raises(YtrainError, match=r"every checkpoint .* is damaged"):
        tiny_train(tmp_path, steps=10)

    assert load_model(tmp_path).digest == digest


def test_a_newer_versions_checkpoint_is_not_taken_for_damage(tmp_path):
    save_checkpoint(tmp_path / "checkpoints", Checkpoint({}, {"step": 1}), keep=2)
    [path] = checkpoints(tmp_path)
    path.write_bytes(path.read_bytes().replace(b'"format":"3"', b'"format":"9"'))

    with pytest.raises(YtrainError, match="newer ytrain"):
        load_newest_checkpoint(path.parent)


def test_only_the_newest_checkpoints_are_kept(tmp_path):
    for step in (8, 9, 10, 11):
        save_checkpoint(tmp_path / "checkpoints", Checkpoint({}, {"step": step}), keep=2)

    assert [int(path.stem[5:]) for path in checkpoints(tmp_path)] == [10, 11]


def test_a_full_disk_stops_the_run_with_its_last_checkpoint_intact(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    tiny_train(tmp_path, steps=5)
    with monkeypatch.context() as patch:
        at_step(patch, 8, lambda _: patch.setattr(os, "fsync", full))
        with pytest.raises(YtrainError, match=r"No space left on device.*step 5 is intact"):
            tiny_train(tmp_path, steps=15)

    assert not list(tmp_path.rglob("*.tmp"))
    assert tiny_train(tmp_path, steps=15).finished
    assert steps_logged(tmp_path) == [5, 10, 15]


def test_a_loss_that_is_not_finite_stops_the_run_and_is_never_saved(tmp_path, monkeypatch):
    def poison(learner):
        arrays = learner.to_arrays()
        arrays["weights/value_out"] = np.full_like(arrays["weights/value_out"], np.nan)
        learner.restore(arrays, learner.step, 0)

    digest = load_model(tiny_train(tmp_path, steps=5).model).digest
    at_step(monkeypatch, 8, poison)

    with pytest.raises(YtrainError, match=r"not finite at step 8.*step 5 is intact"):
        tiny_train(tmp_path, steps=15)

    assert load_newest_checkpoint(tmp_path / "checkpoints")[0].step == 5
    assert load_model(tmp_path).digest == digest


def test_a_folder_that_cannot_be_made_gets_one_line(tmp_path):
    (tmp_path / "file").touch()

    assert "cannot create the folder" in refusal("train", f"run={tmp_path}/file/run")


def test_a_run_without_checkpoints_is_refused_with_a_way_on_that_works(tmp_path, monkeypatch):
    run = tiny_train(tmp_path / "it's, [mine]", steps=5).run
    shutil.rmtree(run / "checkpoints")
    (run / "model.safetensors").unlink()
    before = {path: path.read_bytes() for path in run.rglob("*.*")}

    with pytest.raises(YtrainError, match="no checkpoint left") as caught:
        train(run, steps=10)

    assert {path: path.read_bytes() for path in run.rglob("*.*")} == before
    config = read_settings(shlex.split(str(caught.value).split("ytrain train ")[1]))
    assert load_model(config.init).training["step"] == 5


def test_resuming_deletes_nothing_that_cannot_be_made_again(tmp_path):
    tiny_train(tmp_path, steps=5)
    later = load_model(tiny_train(tmp_path, steps=10).model).digest
    checkpoints(tmp_path)[-1].unlink()
    (tmp_path / ".notes.123.tmp").write_text("mine")

    tiny_train(tmp_path, steps=7)

    assert (tmp_path / ".notes.123.tmp").read_text() == "mine"
    assert load_model(tmp_path / "rewound/1/models/step-000000010.safetensors").digest == later
    assert steps_logged(tmp_path / "rewound/1") == [10]


def test_a_config_cut_short_anywhere_is_refused(tmp_path):
    run = RunDirectory(tmp_path)
    run.save_config(read_settings([f"run={tmp_path}", "wandb.entity=team"]))
    whole = (tmp_path / "config.yaml").read_text()

    for length in [*range(0, len(whole), 37), *range(whole.index("entity:"), len(whole))]:
        (tmp_path / "config.yaml").write_text(whole[:length])
        with pytest.raises(YtrainError, match=r"config\.yaml"):
            run.saved_config()


@pytest.mark.parametrize("null", ["null", "~"])
def test_a_config_that_ends_in_null_needs_no_last_newline(tmp_path, null):
    run, file = RunDirectory(tmp_path), tmp_path / "config.yaml"
    run.save_config(read_settings([f"run={tmp_path}"]))
    whole = run.saved_config()

    file.write_text(file.read_text().replace("entity: null\n", f"entity: {null}"))

    assert file.read_text().endswith(null)
    assert run.saved_config() == whole
