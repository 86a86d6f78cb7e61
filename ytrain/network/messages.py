"""This module sums the messages of the graph network Ginny in JAX, with custom gradients.

A cell receives a message along each link, which joins it to a neighbour, and across each triangle,
which it forms with two neighbours that touch each other. A cell's neighbours are listed in a fixed
number of slots. Messages are gathered one slot at a time, and XLA fuses those gathers into a single
pass.

Every cell that sends a message also receives one from the same link or triangle. A cell can
therefore gather its gradient from its own neighbours, whereas autodiff would use a scatter. Sums
are kept in float32, whatever the type of their terms.
"""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from ytrain.network.indexing import take

Rows = Float[Array, "cell width"]
Slots = Int[Array, "slot cell"]  # cells' indices, with -1 in spare slots


def _at(rows: Rows, cells: Array) -> Rows:
    return take(rows, jnp.maximum(cells, 0))


def _passed(cells: Array, message: Rows, value: Rows) -> Rows:
    """Return `value` in the slots that are in use and the channels that the ReLU lets through."""
    return jnp.where((cells >= 0)[:, None] & (message > 0), value, 0).astype(jnp.float32)


@jax.custom_vjp
def along_links(received: Rows, sent: Rows, neighbours: Slots) -> Rows:
    """For each cell, add up `relu(received[cell] + sent[a])` over its neighbours `a`."""
    total = jnp.zeros_like(received, jnp.float32)
    for cells in neighbours:
        message = received + _at(sent, cells)
        total += _passed(cells, message, message)
    return total.astype(received.dtype)


def _links_backward(saved: tuple[Rows, Rows, Slots], gradient: Rows) -> tuple[Rows, Rows, None]:
    received, sent, neighbours = saved
    d_received = d_sent = jnp.zeros_like(gradient, jnp.float32)
    for cells in neighbours:
        d_received += _passed(cells, received + _at(sent, cells), gradient)
        d_sent += _passed(cells, _at(received, cells) + sent, _at(gradient, cells))
    return d_received.astype(received.dtype), d_sent.astype(sent.dtype), None


@jax.custom_vjp
def across_triangles(received: Rows, sent: Rows, ring: Slots) -> Rows:
    """For each cell, add up `relu(received[cell] + sent[a] + sent[b])` over its triangles.

    Each two successive slots of `ring` hold the `a` and `b` of one triangle.
    """
    total, around = jnp.zeros_like(received, jnp.float32), [_at(sent, cells) for cells in ring]
    for k in range(1, len(ring)):
        message = around[k - 1] + around[k] + received
        total += _passed(ring[k], message, message)
    return total.astype(received.dtype)


def _triangles_backward(saved: tuple[Rows, Rows, Slots], gradient: Rows) -> tuple[Rows, Rows, None]:
    received, sent, ring = saved
    d_received = d_sent = jnp.zeros_like(gradient, jnp.float32)
    sends, receives, gradients = (
        [_at(rows, cells) for cells in ring] for rows in (sent, received, gradient)
    )
    for k in range(1, len(ring)):
        d_received += _passed(ring[k], sends[k - 1] + sends[k] + received, gradient)
        for receiver, other in ((k - 1, k), (k, k - 1)):
            message = sent + sends[other] + receives[receiver]
            d_sent += _passed(ring[k], message, gradients[receiver])
    return d_received.astype(received.dtype), d_sent.astype(sent.dtype), None


along_links.defvjp(lambda *inputs: (along_links(*inputs), inputs), _links_backward)
across_triangles.defvjp(lambda *inputs: (across_triangles(*inputs), inputs), _triangles_backward)
