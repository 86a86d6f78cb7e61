"""The default optimiser, against SciPy's matrix functions and problems with known answers."""

import jax
import numpy as np
import pytest
import scipy.linalg
from scipy.stats import ortho_group

from ytrain.network.shampoo import inverse_root, shampoo


def with_eigenvalues(values, seed):
    rotation = ortho_group.rvs(len(values), random_state=seed)
    return (rotation * values @ rotation.T).astype(np.float32)


def updates(gradients, **options):
    """Returns the update that follows each of a sequence of gradients of one weight."""
    optimiser = shampoo(1.0, lambda weights: {"w": True}, **options)
    weights = {"w": np.zeros_like(gradients[0])}

    def step(state, gradient):
        update, state = optimiser.update({"w": gradient}, state, weights)
        return state, update["w"]

    return np.asarray(jax.lax.scan(step, optimiser.init(weights), gradients)[1])


@pytest.mark.parametrize("size", [5, 256])
def test_the_inverse_root_is_scipys_up_to_a_factor(size):
    spectra = np.ones(size), np.logspace(-9, 0, size), np.eye(size)[0] * 1e6
    covariances = np.stack([with_eigenvalues(values, 0) for values in spectra])

    roots = jax.jit(inverse_root)(covariances, 1e-3)

    for root, covariance in zip(np.asarray(roots), covariances.astype(float), strict=True):
        damped = covariance + 1e-3 * np.trace(covariance) / size * np.eye(size)
        ratios = scipy.linalg.svdvals(root @ scipy.linalg.sqrtm(damped))
        assert ratios.max() / ratios.min() < 1.1


def test_each_matrix_of_a_stack_is_whitened_on_both_sides():
    """The noise's variance differs 100-fold between directions, on each side."""
    noise = np.random.default_rng(0).normal(size=(1500, 2, 6, 8)).astype(np.float32)
    left, right = (
        np.stack([with_eigenvalues(np.logspace(0, 1, size), seed) for seed in (1, 2)])
        for size in (6, 8)
    )

    found = updates(left @ noise @ right, b1=0)[100:]

    for covariances in ((found @ found.mT).mean(0), (found.mT @ found).mean(0)):
        assert np.linalg.cond(covariances).max() < 1.5


def test_a_matrix_stays_still_until_it_has_a_gradient_and_then_descends():
    """A block that was added to a trained network starts in this way."""
    gradients = np.zeros((40, 6, 8), np.float32)
    gradients[20:] = np.random.default_rng(0).normal(size=(6, 8))

    found = updates(gradients)

    assert not found[:20].any()
    assert ((found * gradients)[20:].sum(axis=(1, 2)) < 0).all()
