"""A whole run, with both self-play and the learner in the kernels."""

from tiny_runs import tiny_train

from ytrain.metrics import read_metrics


def test_a_run_learns_and_resumes(machine_with_a_gpu, tmp_path):
    options = {"preset": "h100", "network.width": 64, "boards.max_cells": 16, "actors.moves": 4}
    options |= {"learner.warmup_steps": 1, "learner.rate": 0.01, "replay.reuse": 4}

    tiny_train(tmp_path, steps=10, **options)
    result = tiny_train(tmp_path, steps=20, **options)

    first, *_, last = read_metrics(tmp_path)
    assert result.step == 20 and last["evaluations"] > last["positions"] > 50
    assert last["loss"] < first["loss"]
