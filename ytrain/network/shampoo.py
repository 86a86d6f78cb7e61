"""This module defines KL-Shampoo, the default optimiser, as an Optax transformation.

Shampoo (Gupta et al., 2018) whitens a matrix's gradient. It keeps one covariance of the gradient's
rows and one of its columns, and multiplies the momentum on each side by that side's inverse square
root. Directions in which the gradient is usually small then learn as fast as the others.
KL-Shampoo (Lin et al., 2025) measures each side's covariance after whitening the other side, so
that the two sides never correct for the same thing. Muon also whitens, but from the momentum alone,
which is a noisy estimate with small batches. docs/measurements.md compares the two.

A weight with more than two axes is a stack of matrices, each of which has its own covariances.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Float

from ytrain.errors import YtrainError

Matrices = Float[Array, "*stack row column"]

# At a learning rate of 1, a matrix's update has this root mean square, and the updates from Adam
# are multiplied by this scale. With these, the optimiser suits the same learning rates as Muon.
_UPDATE_SIZE, _ADAM_SCALE = 0.15, 0.25
_DAMPING = 1e-3  # This share of a covariance's mean eigenvalue is added to every eigenvalue.
_EARLY_STEPS = 10  # The covariances change so fast at first that these steps all refresh the roots.
_TINY = 1e-30


class _Sides(NamedTuple):
    """This holds a square matrix for each side of a weight, that is, its rows and its columns."""

    rows: Array
    columns: Array


class _Whitening(NamedTuple):
    steps: Array
    covariances: Any  # a `_Sides` for each weight
    roots: Any  # the inverse square roots of the covariances, as of the last refresh


def shampoo(
    learning_rate: float,
    is_matrix: Callable[[Any], Any],
    weight_decay: float = 0.0,
    b1: float = 0.9,
    b2: float = 0.95,
    refresh_steps: int = 8,
) -> optax.GradientTransformation:
    """Return an optimiser that updates matrices by KL-Shampoo, and other weights by Adam.

    Args:
        learning_rate: The factor by which every update is multiplied.
        is_matrix: A function that maps the weights to a flag for each, which is True for a matrix.
        weight_decay: The decoupled weight decay of the matrices.
        b1: The decay of the Nesterov momentum.
        b2: The decay of the covariances.
        refresh_steps: The steps between computations of the inverse square roots, which are slow.
    """
    if not (0 <= b1 < 1 and 0 <= b2 < 1 and refresh_steps >= 1):
        raise YtrainError("b1 and b2 must be at least 0 and below 1, and refresh_steps at least 1")
    matrices = optax.chain(
        _whitened_momentum(b1, b2, refresh_steps), optax.add_decayed_weights(weight_decay)
    )
    others = optax.chain(optax.scale_by_adam(b1, 0.99, nesterov=True), optax.scale(_ADAM_SCALE))

    def labels(weights: Any) -> Any:
        return jax.tree.map(lambda flag: "shampoo" if flag else "adam", is_matrix(weights))

    return optax.chain(
        optax.partition({"shampoo": matrices, "adam": others}, labels),
        optax.scale_by_learning_rate(learning_rate),
    )


def _whitened_momentum(b1: float, b2: float, refresh_steps: int) -> optax.GradientTransformation:
    momentum = optax.trace(b1, nesterov=True)

    def init(weights: Any) -> Any:
        roots = jax.tree.map(_identities, weights)
        steps = jnp.zeros((), jnp.int32)
        return momentum.init(weights), _Whitening(steps, optax.tree.zeros_like(roots), roots)

    def update(gradient: Any, state: Any, _: Any = None) -> tuple[Any, Any]:
        moving, trace = momentum.update(gradient, state[0])
        steps, covariances, roots = state[1]
        steps = optax.safe_increment(steps)
        newest = jax.tree.map(_covariances, gradient, roots)
        covariances = optax.tree.add_scale(newest, b2, covariances)
        # A few gradients do not span every direction, so the damping starts high.
        damping = jnp.maximum(_DAMPING, steps.astype(jnp.float32) ** -2)
        roots = jax.lax.cond(
            (steps < _EARLY_STEPS) | (steps % refresh_steps == 0),
            lambda: _inverse_roots(covariances, damping),
            lambda: roots,
        )
        return jax.tree.map(_whiten, moving, roots), (trace, _Whitening(steps, covariances, roots))

    return optax.GradientTransformation(init, update)


def _identities(weight: Matrices) -> _Sides:
    stack, sides = weight.shape[:-2], weight.shape[-2:]
    return _Sides(*(jnp.broadcast_to(jnp.eye(size), (*stack, size, size)) for size in sides))


def _covariances(gradient: Matrices, roots: _Sides) -> _Sides:
    """Return what one gradient adds to each side's covariance, with the other side whitened."""
    rows, columns = _normalised(gradient @ roots.columns), _normalised(roots.rows @ gradient)
    # The barrier keeps XLA from folding the transposes into the products, which is slow on a CPU.
    rows_t, columns_t = jax.lax.optimization_barrier((rows.mT, columns.mT))
    return _Sides(rows @ rows_t, columns_t @ columns)


def _inverse_roots(covariances: Any, damping: Array) -> Any:
    """Apply `inverse_root` to a tree. Matrices of one size share a call, which compiles faster."""
    leaves, structure = jax.tree.flatten(covariances)
    for size in sorted({leaf.shape[-1] for leaf in leaves}):
        places = [place for place, leaf in enumerate(leaves) if leaf.shape[-1] == size]
        stacks = [leaves[place].reshape(-1, size, size) for place in places]
        roots = inverse_root(jnp.concatenate(stacks), damping)
        for place, own in zip(places, jax.lax.split(roots, [*map(len, stacks)]), strict=True):
            leaves[place] = own.reshape(leaves[place].shape)
    return jax.tree.unflatten(structure, leaves)


def inverse_root(covariance: Array, damping: Array) -> Array:
    """Return a multiple of a covariance's inverse square root, after damping it.

    `damping` times the mean eigenvalue is added to every eigenvalue. It must be at least
    `_DAMPING`.

    This is the coupled Newton-Schulz iteration, which needs only matrix products. JAX's `eigh`
    would be simpler, but several calls of it at once can deadlock XLA's threads on a CPU.
    """
    size = covariance.shape[-1]
    identity, trace = jnp.eye(size), jnp.trace(covariance, axis1=-2, axis2=-1)[..., None, None]
    # Every eigenvalue of this matrix lies between `_DAMPING / size` and 1, or very nearly so.
    damped = (covariance / (trace + _TINY) + identity * damping / size) / (1.01 + damping / size)

    def step(pair: tuple[Array, Array], scale: Array) -> tuple[tuple[Array, Array], None]:
        root, inverse = pair
        factor = 1.5 * scale * identity - 0.5 * scale**3 * (inverse @ root)
        return (root @ factor, factor @ inverse), None

    start, scales = (damped, jnp.broadcast_to(identity, damped.shape)), _scales(_DAMPING / size)
    with jax.default_matmul_precision("highest"):  # A GPU's faster products are too coarse here.
        return jax.lax.scan(step, start, jnp.array(scales))[0][1]


def _scales(least_eigenvalue: float) -> list[float]:
    """Return a scale for each Newton-Schulz step, which halves the number of steps needed.

    The iteration drives the square roots of the eigenvalues towards 1. Each scale makes the lowest
    of them rise as far as possible (Chen and Chow, 2014).
    """
    scales, lowest = [], least_eigenvalue**0.5
    while lowest < 0.95:
        scales.append((3 / (1 + lowest + lowest**2)) ** 0.5)
        lowest = 1.5 * scales[-1] * lowest - 0.5 * (scales[-1] * lowest) ** 3
    return scales


def _whiten(momentum: Matrices, roots: _Sides) -> Matrices:
    return _UPDATE_SIZE * _normalised(roots.rows @ momentum @ roots.columns)


def _normalised(matrices: Matrices) -> Matrices:
    """Scale each matrix to a root mean square of 1, unless it is all zeros."""
    return matrices * jax.lax.rsqrt(jnp.mean(matrices**2, (-2, -1), keepdims=True) + _TINY)
