"""These gathers and segment maxima have cheap gradients, which are always summed in float32."""

from functools import partial

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int


def take(rows: Array, indices: Array) -> Array:
    """Return `rows[indices]`, for indices that are known to be in range.

    The gradient of a gather adds many terms into each row. A sum in bfloat16 would lose the small
    ones, so the rows pass through float32, which costs nothing once XLA has fused the conversions.
    """
    rows = jnp.asarray(rows)
    wide = rows.astype(jnp.float32) if rows.dtype == jnp.bfloat16 else rows
    taken = wide.at[indices].get(mode="promise_in_bounds", wrap_negative_indices=False)
    return taken.astype(rows.dtype)


@partial(jax.custom_vjp, nondiff_argnums=(2,))
def segment_max(x: Float[Array, "cell width"], ids: Int[Array, " cell"], count: int) -> Array:
    """Return the maximum over the rows that share each id, or 0 for an id that no row has."""
    most = jax.ops.segment_max(x, ids, count)
    return jnp.where(jnp.isneginf(most), 0, most)


def _max_forward(x: Array, ids: Array, count: int) -> tuple[Array, tuple[Array, Array]]:
    most = segment_max(x, ids, count)
    return most, (x == take(most, ids), ids)


def _max_backward(count: int, saved: tuple[Array, Array], gradient: Array) -> tuple[Array, None]:
    """Share each maximum's gradient equally among the rows that tie for it."""
    is_most, ids = saved
    ties = jax.ops.segment_sum(is_most.astype(jnp.float32), ids, count)
    shares = (gradient / jnp.maximum(ties, 1)).astype(gradient.dtype)
    return jnp.where(is_most, take(shares, ids), 0), None


segment_max.defvjp(_max_forward, _max_backward)
