"""Self-play on host threads, against the plain actor."""

import signal
import threading

import numpy as np
import pytest
from tiny import tiny_model
from tiny_runs import steps_logged, tiny_arguments, tiny_train

from ytrain import YtrainError, read_metrics
from ytrain.selfplay.games.actor import Actor
from ytrain.selfplay.games.threads import LANES, ThreadedActor
from ytrain.selfplay.run.settings import read_settings
from ytrain.selfplay.training.placement import make_recipe

JAX = {"selfplay.engine": "flax", "selfplay.threads": 2, "actors.moves": 16}


def workers():
    return [thread for thread in threading.enumerate() if "_run" in thread.name]


def test_threads_play_exactly_the_games_that_plain_actors_do():
    recipe = make_recipe(
        read_settings(tiny_arguments("unused", **JAX, **{"selfplay.fair_share": 0.5}))
    )
    weights = tiny_model(depth=1, features=recipe.architecture.features).weights
    threaded = ThreadedActor(recipe, weights, 0, (7,), threads=2)
    games = threaded.play(400)
    threaded.close()

    plain = [g for n in range(2 * LANES) for g in Actor(recipe, weights, 0, (7, n)).play(500)]

    def whole(game):
        return game.board, game.moves.tobytes(), game.policies.tobytes(), game.values.tobytes()

    assert len(set(map(whole, games))) == len(games) > 10
    assert set(map(whole, games)) <= set(map(whole, plain))


def test_a_run_in_jax_compiles_nothing_as_its_boards_grow_and_says_where_time_goes(tmp_path):
    boards = {"start_cells": 15, "max_cells": 140, "growth_steps": 20}
    options = {**JAX, "learner.engine": "flax", "boards.max_cells": 140}

    tiny_train(tmp_path, steps=240, boards=boards, **options)

    rows = read_metrics(tmp_path)
    assert sum(row["compilations"] for row in rows) == 0
    assert max(row.get("mean_cells", 0) for row in rows) > 2 * rows[0]["mean_cells"]
    for share in ("batch_fill", "device_busy", "host_waits", "learner_waits", "selfplay_waits"):
        assert 0 < np.max([row.get(share, 0) for row in rows]) <= 1, share


def test_a_signal_stops_the_threads_and_the_run_resumes(tmp_path):
    def interrupt(_):
        signal.raise_signal(signal.SIGINT)

    stopped = tiny_train(tmp_path, callbacks=[interrupt], **JAX)

    assert not stopped.finished and not workers()
    assert tiny_train(tmp_path, steps=15, **JAX).finished
    assert steps_logged(tmp_path) == [5, stopped.step, 10, 15]


def test_a_failure_in_one_thread_ends_the_run_with_its_cause(tmp_path, monkeypatch):
    set_weights = Actor.set_weights

    def failing(actor, weights, step):
        if step and threading.current_thread() is workers()[0]:
            raise YtrainError("out of cheese")
        set_weights(actor, weights, step)

    monkeypatch.setattr(Actor, "set_weights", failing)

    with pytest.raises(YtrainError, match=r"out of cheese .*step 0 is intact"):
        tiny_train(tmp_path, **JAX)

    assert not workers()
