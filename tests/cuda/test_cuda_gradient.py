"""The gradient on the GPU, against the CPU's in float32."""

import jax
import numpy as np
import pytest
from tiny import random_examples, random_position, tiny_model

from ytrain import load_model, make_board
from ytrain.batch import pack
from ytrain.network.cpu.gradient import KernelGradient
from ytrain.network.cuda.gradient import CudaGradient
from ytrain.network.shapes import Load

SCALES = {"policy": 1.0, "value": 3.0, "reply": 0.2, "owner": 0.7}


def examples_on(names):
    rng = np.random.default_rng(0)
    positions = [random_position(make_board(name, rng), rng, 0.6 * rng.random()) for name in names]
    batch = pack(positions)
    policy, reply = np.zeros((2, len(batch.stones)), np.float32)
    for start, position in zip(batch.starts, positions, strict=False):
        moves = start + np.array(position.legal)
        policy[moves], reply[moves] = rng.dirichlet(np.full(len(moves), 0.1), 2)
    reply[batch.cells(0)] = 0  # as after a game's last move
    owner = rng.integers(-1, 2, len(policy)).astype(np.float32)
    value = rng.random(len(names), np.float32)
    value[1:2] = np.nan  # as in a game that was lost on time
    return random_examples(positions, rng, policy=policy, value=value, reply=reply, owner=owner)


def on_the_cpu(model, weights, examples):
    kernel = KernelGradient(model.architecture, SCALES, 1)
    return kernel(weights, kernel.prepare([examples]))


def on_the_gpu(gpu, model, examples, load):
    cuda = CudaGradient(model.architecture, SCALES, jax.local_devices()[0], load, gpu)
    weights = cuda.place(model.weights)
    cuda(weights, cuda.prepare([examples_on(["hex:5"])]))  # what it leaves behind must not matter
    return cuda(weights, cuda.prepare([examples]))


@pytest.mark.parametrize(
    "names",
    [["triangle:3", "hex:8", "mudcrack:50", "bent:6", "hex:4x6"] * 4, ["hex:9", "hex:5"]],
    ids=["foreseen", "too large"],
)
def test_each_weights_gradient_is_the_cpus(gpu, names):
    model, examples = tiny_model(width=64, features=("distance", "templates")), examples_on(names)

    found, losses = on_the_gpu(gpu, model, examples, Load(1000, 64, 12))

    wanted, wanted_losses = on_the_cpu(model, model.weights, examples)
    assert losses == pytest.approx(wanted_losses, rel=2e-3)
    for name, array in wanted.items():
        assert np.linalg.norm(found[name] - array) < 0.03 * np.linalg.norm(array), name


def test_a_deep_networks_gradient_is_as_near_as_rounding_allows(gpu):
    """Any rounding tips some ReLUs and maxima. That of the weights alone sets the scale."""
    names = ["hex:7", "bent:9", "hex:11", "mudcrack:150", "triangle:19", "hex:15", "hex:19"]
    model, examples = load_model(), examples_on(names)
    rounded = {k: x.astype(np.float16).astype(np.float32) for k, x in model.weights.items()}

    found, losses = on_the_gpu(gpu, model, examples, Load(1000, 361, 24))

    wanted, wanted_losses = on_the_cpu(model, model.weights, examples)

    def error(gradient):
        return np.linalg.norm([np.linalg.norm(gradient[k] - x) for k, x in wanted.items()])

    assert losses == pytest.approx(wanted_losses, rel=2e-3)
    assert error(found) < 3 * error(on_the_cpu(model, rounded, examples)[0])
