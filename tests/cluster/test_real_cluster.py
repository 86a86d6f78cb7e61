"""`ytrain train` on a cluster of several nodes, which fail in every way."""

import pytest
from ray_nodes import free_port, kill_node, ray_cluster
from tiny_runs import actors_under, is_alive, steps_logged, tiny_train, training
from waiting import wait_for

from ytrain.errors import YtrainError
from ytrain.metrics import read_metrics
from ytrain.selfplay.run.checkpoints import load_newest_checkpoint
from ytrain.system.process import environment

# The window keeps every game, and on boards of this size no two are alike by chance.
KEEP_ALL = {
    "replay": {"share": 1, "max_positions": 10**7, "max_age": 10**7},
    "boards": {"min_cells": 45, "max_cells": 60},
    "actors": {"moves": 64},
    "log_steps": 20,
}


def stored_games(run):
    checkpoint = load_newest_checkpoint(run / "checkpoints")[0]
    moves, games = checkpoint.arrays["replay/moves"].tolist(), []
    for board, length, *_ in checkpoint.facts["replay"]["games"]:
        games.append((board, *moves[:length]))
        del moves[:length]
    return games


def test_training_outlives_lost_actors_and_nodes_and_resumes_after_the_head(
    tmp_path, tmp_path_factory
):
    idle = tmp_path_factory.mktemp("idle")
    with ray_cluster() as cluster:
        head, first, second = cluster.start_head(), cluster.add_node(), cluster.add_node()
        options = {"cluster": cluster.address, **KEEP_ALL}
        with training(tmp_path, {"env": cluster.environment}, **options) as run:
            run.row_where(lambda row: row["nodes"] == 2)

            [killed] = actors_under(first)
            killed.kill()
            row = run.row_where(lambda row: row["actors_replaced"] and row["actors"] == 2)

            kill_node(second)
            run.row_where(lambda new: new["actors_replaced"] > row["actors_replaced"])
            alone = run.row_where(lambda row: row["nodes"] == 1)
            run.row_where(lambda row: row["games"] > alone["games"] + 20)

            cluster.add_node(cpus=2)
            grown = run.row_where(lambda row: (row["nodes"], row["actors"]) == (2, 3))
            run.row_where(lambda row: row["games"] > grown["games"] + 20)

            family = run.children(recursive=True)
            kill_node(head)
            code, _, errors = run.finish()

    assert code == 1 and "lost the Ray cluster" in errors.splitlines()[-1]
    assert errors.count(" joined, with ") == 3 and "127.0.0.1 was lost" in errors
    assert "Traceback" not in errors and not any(map(is_alive, family))
    last, games = read_metrics(tmp_path)[-1], stored_games(tmp_path)
    assert last["games_received"] == last["games"] == len(games) == len(set(games))

    with ray_cluster() as cluster, environment(**cluster.environment):
        head = cluster.start_head(cpus=1)
        options["cluster"] = cluster.address
        result = tiny_train(tmp_path, minutes=60, steps=last["step"] + 100, **options)
        wait_for(lambda: not actors_under(head))

        with pytest.raises(
            YtrainError, match=r"no room for an actor, which needs 1 CPU and 0\.5 GPU"
        ):
            tiny_train(idle, cluster="auto", actors={"gpus": 0.5, "wait_minutes": 0.02})

    assert load_newest_checkpoint(idle / "checkpoints")[0].facts["seconds"] == 0
    steps, games = steps_logged(tmp_path), stored_games(tmp_path)
    assert steps == sorted(set(steps)) and last["step"] in steps
    assert last["games"] < result.games == len(games) == len(set(games))


@pytest.fixture(scope="module")
def broken_cluster(tmp_path_factory):
    """Its one worker node has a Numba that cannot be imported."""
    folder = tmp_path_factory.mktemp("broken")
    (folder / "numba.py").write_text("raise ImportError('this Numba is broken')")
    with ray_cluster() as cluster:
        cluster.start_head()
        cluster.add_node(PYTHONPATH=str(folder))
        yield cluster


def test_a_run_whose_only_node_fails_its_check_ends_with_the_cause(broken_cluster, tmp_path):
    with (
        environment(**broken_cluster.environment),
        pytest.raises(
            YtrainError, match=r"no usable node is left; on 127.0.0.1, this Numba is broken"
        ),
    ):
        tiny_train(tmp_path, cluster=broken_cluster.address)


def test_a_wrong_token_is_named(broken_cluster, tmp_path):
    with (
        environment(**broken_cluster.environment, RAY_AUTH_TOKEN="another"),
        pytest.raises(YtrainError, match="token is missing or wrong"),
    ):
        tiny_train(tmp_path, cluster=broken_cluster.address)


def test_an_address_where_nothing_listens_is_refused_and_starts_no_run(tmp_path):
    with pytest.raises(YtrainError, match=r"cannot use the Ray cluster .* refused"):
        tiny_train(tmp_path, cluster=f"127.0.0.1:{free_port()}")

    assert not (tmp_path / "config.yaml").exists()
