import os
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pytest
import yaml
from tiny import tiny_model
from tiny_runs import tiny_train

from ytrain.config.options import load_options
from ytrain.errors import YtrainError
from ytrain.selfplay.config import TrainConfig
from ytrain.selfplay.training.placement import (
    actor_environment,
    embedded_cpus,
    learner_threads,
    make_recipe,
    place_learner,
)
from ytrain.system.process import usable_cores

TESTS = Path(__file__).parents[1]


def options(*arguments):
    return load_options("train", TrainConfig, arguments)


def test_a_sharded_step_equals_the_single_device_step(tmp_path):
    flags = "--xla_force_host_platform_device_count=4 --xla_backend_optimization_level=0"
    variables = {"XLA_FLAGS": flags, "PYTHONPATH": str(TESTS)}
    script = TESTS / "cluster" / "sharded_step.py"

    subprocess.run(
        [sys.executable, script, tmp_path / "out"], env=os.environ | variables, check=True
    )

    saved = dict(np.load(tmp_path / "out.npz"))
    assert (saved.pop("single/shards"), saved.pop("sharded/shards")) == (1, 4)
    for name in [name for name in saved if name.startswith("single/")]:
        sharded = saved[name.replace("single/", "sharded/")]
        # Rounding errors follow an array's largest entries, even where its terms nearly cancel.
        rounding = 2e-5 * max(1, np.abs(saved[name]).max())
        np.testing.assert_allclose(sharded, saved[name], rtol=1e-4, atol=rounding, err_msg=name)
    moved = saved["sharded/weights/update"] - tiny_model(depth=1).weights["update"]
    assert np.abs(moved).max() > 1e-3


@pytest.mark.skipif(jax.default_backend() != "cpu", reason="this machine has a GPU")
def test_asking_for_a_gpu_that_is_not_there_is_named(tmp_path):
    with pytest.raises(YtrainError, match="JAX finds no GPU"):
        tiny_train(tmp_path, learner={"device": "gpu"})


@pytest.mark.parametrize(
    ("arguments", "resources", "actors"),
    [
        ([], {"CPU": 8, "GPU": 1}, 8),
        ([], {"memory": 1e9}, 0),
        (["actors.cpus=0.1"], {"CPU": 3}, 30),
        (["actors.cpus=2"], {"CPU": 5}, 2),
        (["actors.gpus=0.25"], {"CPU": 64, "GPU": 2}, 8),
        (["actors.gpus=0.25"], {"CPU": 3, "GPU": 2}, 3),
        (["actors.gpus=0.4"], {"CPU": 64, "GPU": 2}, 4),
        (["actors.gpus=0.25"], {"CPU": 64}, 0),
    ],
)
def test_a_node_holds_the_actors_that_its_resources_allow(arguments, resources, actors):
    assert options(*arguments).actors.fit(resources) == actors


def test_actors_on_a_gpu_divide_the_memory_that_the_learner_leaves():
    def share(*arguments):
        variables = actor_environment(options("actors.gpus=0.25", *arguments))
        return float(variables["XLA_CLIENT_MEM_FRACTION"])

    assert 4 * share() == pytest.approx(0.9)
    assert 4 * share("learner.device=gpu", "learner.gpu_memory=0.5") + 0.5 == pytest.approx(0.9)
    assert share("actors.gpu_memory=0.05") == 0.05
    assert make_recipe(options("actors.gpus=0.25")).device == "gpu"
    assert actor_environment(options("actors.gpus=1"))["XLA_PYTHON_CLIENT_MEM_FRACTION"] is None


@pytest.mark.parametrize(
    ("arguments", "share"),
    [
        (["preset=gpu"], 0.4),
        (["preset=gpu", "learner.gpu_memory=0.1"], 0.1),
        (["preset=gpu", "learner.gpu_memory=0.1", "actors.gpu_memory=0.2"], 0.3),
        (["preset=gpu", "learner.gpu_memory=0.1", "actors.gpu_memory=0.2", "cluster=local"], 0.1),
        (["preset=gpu", "learner.device=cpu", "actors.gpu_memory=0.2"], 0.2),
    ],
)
def test_a_process_takes_the_gpu_memory_that_its_options_ask_for(monkeypatch, arguments, share):
    cpus = jax.local_devices(backend="cpu")
    monkeypatch.setattr(jax, "local_devices", lambda backend=None: cpus)

    with place_learner(options(*arguments)):
        assert float(os.environ["XLA_CLIENT_MEM_FRACTION"]) == share


def test_actors_on_cpus_leave_gpus_alone():
    assert actor_environment(options("selfplay.engine=flax"))["JAX_PLATFORMS"] == "cpu"


@pytest.mark.parametrize(("cores", "threads", "actors"), [(1, 1, 1), (2, 1, 2), (16, 7, 10)])
def test_a_local_run_has_work_for_every_core(cores, threads, actors):
    config = options("learner.batch=128")

    assert (learner_threads(config, cores), embedded_cpus(config, cores)) == (threads, actors)


def test_a_containers_cpu_limit_is_respected(tmp_path):
    unlimited = usable_cores(tmp_path)
    (tmp_path / "cpu.max").write_text("max 100000\n")
    assert usable_cores(tmp_path) == unlimited

    (tmp_path / "cpu.max").write_text("50000 100000\n")
    assert usable_cores(tmp_path) == 1


def test_the_example_cluster_config_fits_rays_schema():
    from ray.autoscaler._private.util import prepare_config, validate_config

    config = prepare_config(
        yaml.safe_load((TESTS.parent / "docs" / "ray-cluster.yaml").read_text())
    )

    validate_config(config)
    assert config["max_workers"] == len(config["provider"]["worker_ips"])
