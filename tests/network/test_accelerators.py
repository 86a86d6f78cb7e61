"""The JAX path's own machinery, and a GPU's settings tried on the CPU."""

import json
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from commands import refusal
from jax.extend.core import jaxprs_in_params
from sample_boards import wheel
from tiny import random_position, tiny_model
from tiny_runs import tiny_arguments

from ytrain import (
    Ginny,
    Position,
    YtrainError,
    load_model,
    make_board,
    parse_record,
    play_match,
    review_game,
)
from ytrain.batch import pack
from ytrain.boards import board_from_json
from ytrain.features.compute import compute_features
from ytrain.features.sets import BUILT_IN_SETS
from ytrain.network.backends import make_evaluator
from ytrain.network.devices import playing_on
from ytrain.network.evaluator import evaluate
from ytrain.network.graph import expand
from ytrain.network.jax_network import Arithmetic, jax_network
from ytrain.network.packing import BoardTable
from ytrain.network.shapes import Load, Shape, Shapes

no_gpu = pytest.mark.skipif(jax.default_backend() != "cpu", reason="this machine has a GPU")


def some_positions(count, seed=0):
    rng, names = np.random.default_rng(seed), ["hex:6", "triangle:3", "bent:7", "mudcrack:60"]
    return [random_position(make_board(names[k % 4], rng), rng, rng.random()) for k in range(count)]


def test_bytes_expand_to_the_features_and_the_graph_of_the_batch():
    batch = pack(
        [*some_positions(8), random_position(board_from_json(wheel(12)), np.random.default_rng(0))]
    )
    sets, cells, table = tuple(BUILT_IN_SETS), len(batch.stones), BoardTable(1024, 12)
    features = compute_features(batch, sets, compact=True)

    packed, _ = table.pack(batch, features, np.arange(9), Shape(512, 16, 12))
    graph = expand(packed, jax.numpy.asarray(table.rows), sets)

    first = np.repeat(batch.starts[:-1], np.diff(batch.starts))[:, None]
    assert packed.columns.dtype == np.uint8
    np.testing.assert_allclose(graph.features[:cells], compute_features(batch, sets).columns, 1e-6)
    for found, rows in ((graph.neighbours, batch.neighbours), (graph.following, batch.following())):
        np.testing.assert_array_equal(found[:cells], np.where(rows < 0, -1, rows + first))
    assert not graph.features[cells:].any() and (graph.position[cells:] == 15).all()
    assert table.used == 36 + 6 + 55 + 2 * 60 + 13  # each board once


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_a_batch_is_split_into_shapes_that_hold_each_wanted_position_once(device):
    batch = pack(some_positions(200))
    batch.wanted[::3] = False
    shapes = Shapes.for_load(Load(5000, 60, 12), device)

    runs = list(shapes.split(batch))

    assert sorted(np.concatenate([run for run, _ in runs])) == list(np.flatnonzero(batch.wanted))
    for run, shape in runs:
        assert shape in shapes and len(run) < shape.positions
        assert np.diff(batch.starts)[run].sum() < shape.cells
        assert all((batch.neighbours[batch.cells(p), shape.slots :] < 0).all() for p in run)


def test_answers_stay_right_while_boards_come_and_go_on_the_device():
    model = tiny_model()
    kernel = make_evaluator(model.architecture, model.weights)
    device = make_evaluator(model.architecture, model.weights, "flax", load=Load(100, 60, 12))

    for seed in range(12):  # many times more boards than its table holds
        batch = pack(some_positions(40, seed))
        for found, wanted in zip(evaluate(device, batch), evaluate(kernel, batch), strict=True):
            np.testing.assert_allclose(found, wanted, atol=1e-5)


def test_bfloat16_is_close_to_float32():
    model, batch = load_model(), pack(some_positions(12))

    (_, rough, _), (_, exact, _) = (
        evaluate(make_evaluator(model.architecture, model.weights, precision=kind), batch)
        for kind in ("bfloat16", "float32")
    )

    assert 0 < np.abs(rough - exact).max() < 0.1


def one_large_board():
    batch, table = pack([Position.start(make_board("triangle:30"))]), BoardTable(512, 6)
    packed, _ = table.pack(batch, compute_features(batch, ()), np.arange(1), Shape(512, 2, 6))
    return expand(packed, jnp.asarray(table.rows), ())


def test_a_gradient_in_bfloat16_is_summed_in_float32():
    """A sum of ones that is kept in bfloat16 stops at 256. The board has 465 cells."""
    graph = one_large_board()
    graph = graph._replace(groups=graph.position, neighbours=jnp.zeros_like(graph.neighbours))

    def gradient(method, rows):
        def total(x):
            return method(x).astype(jnp.float32).sum()

        return jax.grad(total)(jnp.ones((rows, 1), jnp.bfloat16)).astype(jnp.float32)[0, 0]

    assert gradient(graph.spread, 2) == pytest.approx(465, rel=0.01)
    assert gradient(graph.gather, 512) == pytest.approx(6 * 512, rel=0.01)
    assert gradient(graph.pool_max, 512) == pytest.approx(1 / 465, rel=0.01)
    assert gradient(graph.group_max, 512) == pytest.approx(1, rel=0.02)


def test_no_sum_in_ginnys_gradient_is_kept_in_bfloat16():
    """A CPU widens some sums by itself and a GPU does not, so the traced program is read."""
    model, graph = tiny_model(width=32, features=()), one_large_board()

    def loss(weights):
        outputs = jax_network(model.architecture)(weights, graph, Arithmetic("bfloat16"))
        return sum(output.sum() for output in outputs.values())

    def results(jaxpr):
        for equation in jaxpr.eqns:
            yield from ((equation.primitive.name, x.aval.dtype.name) for x in equation.outvars)
            for inner in jaxprs_in_params(equation.params):
                yield from results(inner)

    found = set(results(jax.make_jaxpr(jax.grad(loss))(model.weights).jaxpr))

    assert {("dot_general", "bfloat16"), ("scatter-add", "float32")} <= found
    assert not {("scatter-add", "bfloat16"), ("reduce_sum", "bfloat16")} & found


@pytest.fixture
def pretend_gpu(monkeypatch):
    cpus = jax.local_devices(backend="cpu")
    monkeypatch.setattr(jax, "local_devices", lambda backend=None: cpus)


def test_on_a_gpu_a_match_and_a_review_batch_across_games(pretend_gpu, monkeypatch):
    model, batches, search = tiny_model(depth=1), [], Ginny._search
    monkeypatch.setattr(
        Ginny, "_search", lambda g, some, *a: batches.append(len(some)) or search(g, some, *a)
    )

    with playing_on("gpu"):
        assert (
            play_match(Ginny(model, 0), "random", "triangle:4", 20, openings="random").games == 40
        )
        assert max(batches) >= 20
        batches.clear()
        assert len(review_game(parse_record("#5,a1b2c3d4"), model, 2, swap=False).moves) == 4
        assert max(batches) == 5
        with pytest.raises(YtrainError, match="needs cluster=inline"):
            play_match("random", "random", cluster="local")


WITHOUT = """
import sys, jax
sys.modules.update(ray=None, wandb=None)
cpus = jax.local_devices()
jax.local_devices = lambda backend=None: cpus
from ytrain.cli import main
main()
"""


@no_gpu
def test_the_gpu_preset_runs_without_ray_or_wandb(tmp_path):
    options = {
        "preset": "gpu",
        "steps": 3,
        "json": True,
        "wandb.mode": "offline",
        "actors.moves": 32,
    }
    words = ["train", *tiny_arguments(tmp_path, **options)]

    result = subprocess.run([sys.executable, "-c", WITHOUT, *words], capture_output=True, text=True)

    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["finished"] and "wandb is off" in result.stderr
    assert all(array.dtype == np.float32 for array in load_model(tmp_path).weights.values())


@no_gpu
@pytest.mark.parametrize(
    "command",
    ["train preset=gpu", "train actors.gpus=0.5", "match device=gpu", "analyse file=#3 device=gpu"],
)
def test_a_missing_gpu_gets_one_line(command, tmp_path):
    assert "JAX finds no GPU" in refusal(*command.split(), cwd=tmp_path)
