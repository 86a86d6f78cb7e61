from dataclasses import replace

import jax
import numpy as np
import pytest
from tiny import random_position, tiny_model

from ytrain.batch import pack
from ytrain.boards import make_board
from ytrain.boards.board import pad_neighbours
from ytrain.features import compute_features
from ytrain.network.flax_evaluator import FlaxEvaluator
from ytrain.network.flax_gradient import FlaxGradient
from ytrain.network.kernel import KernelEvaluator
from ytrain.network.kernel_gradient import kernel_gradient
from ytrain.network.targets import LossWeights, Targets
from ytrain.rules import EMPTY

BOARDS = ("triangle:3", "triangle:12", "bent:6", "mudcrack:150:1", "hex:7", "hex:4x6")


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


@pytest.fixture(scope="module", params=[KernelEvaluator, FlaxEvaluator])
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
        for kind in (KernelEvaluator, FlaxEvaluator)
    )

    for ours, reference in zip(kernel, flax, strict=True):
        np.testing.assert_allclose(ours[0], reference[0], atol=1e-5)
        assert ours[1] == pytest.approx(reference[1], abs=1e-5)


def test_the_hand_written_gradient_agrees_with_autodiff():
    model, rng, batch = tiny_model(width=48, depth=2), np.random.default_rng(2), pack(positions())
    features = compute_features(batch, model.architecture.features)

    def distribution():
        shares = rng.random(len(batch.stones), np.float32) * (batch.stones == EMPTY)
        return shares / np.repeat(np.add.reduceat(shares, batch.starts[:-1]), np.diff(batch.starts))

    owner = rng.integers(-1, 2, len(batch.stones)).astype(np.float32)
    targets = Targets(distribution(), rng.random(len(BOARDS), np.float32), distribution(), owner)
    scale = LossWeights(1.0, 1.5, 0.3, 0.7)

    ours, losses = kernel_gradient(
        model.architecture, model.weights, batch, features, targets, scale
    )
    autodiff = FlaxGradient(model.architecture, scale, jax.devices("cpu")[:1])
    reference, reference_losses = autodiff(model.weights, [(batch, features, targets)])

    np.testing.assert_allclose(losses, reference_losses, rtol=1e-5)
    for name, wanted in reference.items():
        size = np.abs(wanted).max()
        assert size > 1e-4, name
        np.testing.assert_allclose(ours[name], wanted, atol=1e-4 * size, err_msg=name)
