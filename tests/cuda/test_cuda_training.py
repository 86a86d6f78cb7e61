"""Whole runs in the kernels: the games that they store, and what they learn from games."""

import numpy as np
from tiny_runs import tiny_train

from ytrain import load_model, read_dataset, read_metrics

OPTIONS = {"preset": "h100", "network.width": 64, "boards.max_cells": 16, "actors.moves": 4}
OPTIONS |= {"learner.warmup_steps": 1, "learner.rate": 0.01, "replay.reuse": 4}


def test_a_run_resumes_and_its_games_teach_the_kernels_what_they_teach_the_cpu(
    machine_with_a_gpu, tmp_path
):
    tiny_train(played := tmp_path / "played", steps=3, saving={"data": True}, **OPTIONS)
    assert tiny_train(played, steps=6, **OPTIONS).step == 6
    samples = list(read_dataset(played))  # reading replays every game by the rules
    assert len(samples) == read_metrics(played)[-1]["positions"] >= 50
    assert all(sample.policy[sample.position.legal].sum() > 0.99 for sample in samples)

    def change_in_weights(name, **learner):
        learner["optimiser"] = "sgd"  # whose step is in proportion to the gradient
        options = {"data": [played], "held_out": 0, "steps": 4, "learner": learner}
        run = tiny_train(tmp_path / name, **options, **OPTIONS).run
        first, last = (load_model(path).weights for path in sorted(run.glob("models/*")))
        return np.concatenate([last[key] - first[key] for key in first], axis=None)

    found = change_in_weights("gpu")

    wanted = change_in_weights("cpu", device="cpu", precision="float32")
    assert np.linalg.norm(found - wanted) < 0.05 * np.linalg.norm(wanted)
