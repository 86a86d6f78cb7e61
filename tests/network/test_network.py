from dataclasses import replace
from pathlib import Path

import jax
import numpy as np
import pytest
from tiny import random_examples, random_position, tiny_model

import ytrain
from ytrain import load_model
from ytrain.batch import pack
from ytrain.boards import make_board
from ytrain.boards.board import pad_neighbours
from ytrain.features.compute import compute_features
from ytrain.network.backends import INTEGER_LEVELS, make_evaluator
from ytrain.network.cpu.gradient import KernelGradient
from ytrain.network.cpu.kernel import KernelEvaluator
from ytrain.network.cpu.quantised import INT8, QuantisedEvaluator
from ytrain.network.jax_evaluator import JaxEvaluator
from ytrain.network.jax_gradient import JaxGradient

BOARDS = ("triangle:3", "triangle:12", "bent:6", "mudcrack:150:1", "hex:7", "hex:4x6")
SCALES = {"policy": 1.0, "value": 1.5, "reply": 0.3, "owner": 0.7}


def positions(seed=0):
    rng = np.random.default_rng(seed)
    return [random_position(make_board(name), rng, rng.uniform(0, 0.5)) for name in BOARDS]


def outputs(evaluator, some):
    batch = pack(some)
    logits, values = evaluator(batch, compute_features(batch, evaluator.architecture.features))
    return [(logits[batch.cells(row)], value) for row, value in enumerate(values)]


def renumbered(position, order):
    """The same position, in which cell `k` is the old cell `order[k]`."""
    board, new = position.board, np.argsort(order)
    neighbours = pad_neighbours([new[board.adjacent[old]].tolist() for old in order])
    arcs = tuple(tuple(new[list(arc)].tolist()) for arc in board.arcs)
    changed = replace(board, neighbours=neighbours, sides=board.sides[:, order], arcs=arcs)
    return replace(position, board=changed, stones=position.stones[order])


@pytest.fixture(scope="module", params=[KernelEvaluator, JaxEvaluator])
def evaluator(request):
    model = tiny_model(width=32, depth=2)
    return request.param(model.architecture, model.weights)


def test_renumbering_the_cells_changes_nothing(evaluator):
    rng, before = np.random.default_rng(1), positions()
    orders = [rng.permutation(position.board.num_cells) for position in before]
    after = [renumbered(position, order) for position, order in zip(before, orders, strict=True)]

    for old, new, order in zip(
        outputs(evaluator, before), outputs(evaluator, after), orders, strict=True
    ):
        assert np.ptp(old[0]) > 0.01
        np.testing.assert_allclose(new[0], old[0][order], atol=1e-5)
        assert new[1] == pytest.approx(old[1], abs=1e-5)


def test_other_games_in_the_batch_change_nothing(evaluator):
    mine = positions()[2]

    (alone,) = outputs(evaluator, [mine])
    among = outputs(evaluator, [*positions(1)[:2], mine, *positions(2)[3:]])[2]

    np.testing.assert_allclose(among[0], alone[0], atol=1e-5)
    assert among[1] == pytest.approx(alone[1], abs=1e-5)


@pytest.mark.parametrize("width", [16, 48])
def test_the_kernel_agrees_with_flax(width):
    model = tiny_model(width=width, depth=2)
    kernel, flax = (
        outputs(kind(model.architecture, model.weights), positions())
        for kind in (KernelEvaluator, JaxEvaluator)
    )

    for ours, reference in zip(kernel, flax, strict=True):
        np.testing.assert_allclose(ours[0], reference[0], atol=1e-5)
        assert ours[1] == pytest.approx(reference[1], abs=1e-5)


def gradient_of(backend, model, examples):
    return backend(model.weights, backend.prepare([examples]))


@pytest.mark.parametrize("added", [False, True], ids=["compiled losses", "losses in JAX"])
def test_the_hand_written_gradient_agrees_with_autodiff(added):
    """With added outputs the batch is large enough to reach JAX in two chunks."""
    ytrain.load_plugins(Path(__file__).parents[2] / "examples/length.py")
    outputs, scales = ({"q": "cell", "length": "position"}, {"q": 1.2, "length": 0.4})
    model = tiny_model(width=48, depth=2, outputs=outputs if added else {})
    scales = SCALES | scales if added else SCALES
    some = [position for seed in range(8 if added else 1) for position in positions(seed)]
    examples = random_examples(some, np.random.default_rng(2))

    ours, losses = gradient_of(KernelGradient(model.architecture, scales, 1), model, examples)
    autodiff = JaxGradient(model.architecture, scales, jax.devices("cpu")[:1])
    reference, reference_losses = gradient_of(autodiff, model, examples)

    assert losses == pytest.approx(reference_losses, rel=1e-5)
    assert ours.keys() == reference.keys() == model.weights.keys()
    for name, wanted in reference.items():
        size = np.abs(wanted).max()
        assert size > 1e-4, name
        np.testing.assert_allclose(ours[name], wanted, atol=1e-4 * size, err_msg=name)


@pytest.mark.parametrize("width", [16, 48, 64])
def test_the_gradient_in_int16_is_close_to_float32(width):
    model, examples = (
        tiny_model(width=width, depth=3),
        random_examples(positions(), np.random.default_rng(2)),
    )

    (exact, exact_losses), (fast, losses) = (
        gradient_of(KernelGradient(model.architecture, SCALES, 1, int16), model, examples)
        for int16 in (False, True)
    )

    assert losses == pytest.approx(exact_losses, rel=1e-3)
    for name, wanted in exact.items():
        # Rounding can tip a ReLU or a maximum, so the error is more than its own.
        assert 0 < np.linalg.norm(fast[name] - wanted) < 0.05 * np.linalg.norm(wanted), name


def model_with_the_largest_sums():
    """Each product's inputs are all alike, and so are the weights in each of its columns."""
    model = tiny_model(width=64, depth=1)
    model.weights["embed"] *= 0.1
    model.weights["embed_bias"][:] = 1
    model.weights["message"][:] = np.repeat([-0.03, 0.02], 64)
    model.weights["update"][:] = np.linspace(-0.02, 0.02, 64)
    return model


@pytest.mark.parametrize("levels", INTEGER_LEVELS, ids=lambda levels: levels.weight.dtype.name)
@pytest.mark.parametrize(
    "model",
    [load_model(), model_with_the_largest_sums(), *(tiny_model(width=n) for n in (16, 32, 48, 96))],
    ids=repr,
)
def test_integers_are_close_to_float32(model, levels):
    exact = outputs(KernelEvaluator(model.architecture, model.weights), positions())
    fast = outputs(QuantisedEvaluator(model.architecture, model.weights, levels), positions())

    tolerance = 0.08 if levels is INT8 else 0.01
    for ours, reference in zip(fast, exact, strict=True):
        np.testing.assert_allclose(ours[0], reference[0], atol=tolerance * np.ptp(reference[0]))
        assert ours[1] == pytest.approx(reference[1], abs=tolerance)


@pytest.mark.skipif(not INTEGER_LEVELS, reason="this CPU multiplies integers no faster")
def test_the_shipped_model_passes_the_check_of_the_fastest_integers():
    model = load_model()

    evaluator = make_evaluator(model.architecture, model.weights, precision="auto")

    assert evaluator.levels is INTEGER_LEVELS[0]


def test_weights_that_integers_cannot_hold_fall_back_to_float32():
    model = tiny_model()
    model.weights["message_bias"][0, ::2] += 300
    model.weights["cell_out"] *= 10

    assert isinstance(
        make_evaluator(model.architecture, model.weights, precision="auto"), KernelEvaluator
    )
