"""A run uses the CUDA kernels only after they have agreed with JAX on its machine."""

import sys
from types import SimpleNamespace

import pytest

from ytrain import YtrainError
from ytrain.network.backends import make_gradient
from ytrain.network.cuda import gradient, weights
from ytrain.network.cuda.gpu import machine_obstacle
from ytrain.selfplay.games.cuda import actor
from ytrain.selfplay.run.settings import read_settings
from ytrain.selfplay.training.placement import make_recipe


def chosen(job, engine):
    """Say whether a run would use the kernels for this job."""
    options = ["preset=h100", "network.depth=1", "boards.max_cells=16"]
    config = read_settings(
        ["run=unused", *options, f"selfplay.engine={engine}", f"learner.engine={engine}"]
    )
    recipe = make_recipe(config)
    if job == "self-play":
        return actor.plays_in_cuda(recipe)
    backend = make_gradient(recipe.architecture, config.learner, recipe.load(4))
    return isinstance(backend, gradient.CudaGradient)


jobs = pytest.mark.parametrize("job", ["self-play", "the gradient"])


@jobs
def test_kernels_that_agree_are_chosen(machine_with_a_gpu, capsys, job):
    assert chosen(job, "auto")
    assert "JAX computes" not in capsys.readouterr().err


@jobs
def test_kernels_that_compute_something_else_give_way_to_jax(
    machine_with_a_gpu, monkeypatch, capsys, job
):
    monkeypatch.setattr(weights, "MESSAGE_SCALE", 0.5)

    assert not chosen(job, "auto")

    said = capsys.readouterr().err
    assert f"JAX computes {job} in place of the CUDA kernels" in said and "differed from" in said
    with pytest.raises(YtrainError, match="differed from JAX's"):
        chosen(job, "kernel")


@jobs
def test_kernels_that_fail_give_way_to_jax_with_the_cause(
    machine_with_a_gpu, monkeypatch, capsys, job
):
    def refuse(_):
        raise RuntimeError("NVRTC_ERROR_COMPILATION\nand many more lines")

    for module in (gradient, actor):
        monkeypatch.setattr(module, "Gpu", lambda: SimpleNamespace(compile=refuse))

    assert not chosen(job, "auto")
    assert "RuntimeError: NVRTC_ERROR_COMPILATION.\n" in capsys.readouterr().err


def test_an_error_of_cuda_is_not_called_a_missing_cupy(monkeypatch):
    def device():
        raise RuntimeError("cudaErrorInsufficientDriver")

    monkeypatch.setitem(sys.modules, "cupy", SimpleNamespace(cuda=SimpleNamespace(Device=device)))
    assert machine_obstacle() == "CuPy failed with RuntimeError: cudaErrorInsufficientDriver"

    monkeypatch.setitem(sys.modules, "cupy", None)
    assert "CuPy is not installed" in machine_obstacle()
