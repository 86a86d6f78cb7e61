"""Ginny in Flax: the network's definition, which the CPU kernel and ONNX are tested against."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from ytrain.network.ginny_shape import MESSAGE_SCALE, NORM_EPSILON, OWNER, POLICY, REPLY, GinnyShape
from ytrain.network.graph import Graph, segment_max, take

Rows = Float[Array, "cell width"]
Slots = Int[Array, "slot cell"]  # -1 where spare


class GinnyNetwork(nn.Module):
    """Residual message passing over links, triangles, groups and the whole board."""

    width: int
    depth: int

    @nn.compact
    def __call__(self, graph: Graph) -> dict[str, Array]:
        design = GinnyShape(self.width, self.depth, graph.features.shape[1])
        w = {
            name: self.param(name, nn.initializers.normal(design.initial_scale(name)), shape)
            for name, shape in design.shapes.items()
        }
        shared, width, kind = design.group_channels, self.width, graph.features.dtype
        neighbours = graph.neighbours.T
        ring = jnp.vstack([neighbours[:1], graph.following.T])  # each two in a row are a triangle

        def block(state: Rows, weights: list[Array]) -> tuple[Rows, None]:
            message, bias, context, update = weights
            normal = _normalise(state).astype(kind)
            context = _pool(normal, graph) @ context + bias
            # Each kind of message has its own products. XLA would fuse a slice or a join of their
            # channels into the gathers, and lose its vector instructions there.
            for part in (
                (slice(shared), slice(shared, width)) if shared < width else (slice(width),)
            ):
                received = _dense(normal, message[:, :width][:, part]) + take(
                    context[:, part], graph.position
                )
                sent = _dense(normal, message[:, width:][:, part])
                if part.start:
                    heard = _across_triangles(received, sent, ring)
                else:
                    of_group = take(segment_max(sent, graph.groups, len(sent)), graph.groups)
                    heard = _along_links(received, of_group, neighbours)
                state += _dense(heard, update[part] * MESSAGE_SCALE)
            return state, None

        # The state, which every block adds to, and the heads stay in float32 whatever the rest is.
        state = (graph.features @ w["embed"] + w["embed_bias"]).astype(jnp.float32)
        stacked = [w[name] for name in ("message", "message_bias", "context", "update")]
        state, _ = jax.lax.scan(block, state, stacked)  # which compiles one block, not each
        head = nn.relu(_normalise(state) @ w["head"] + w["head_bias"])
        hidden = nn.relu(_pool(head, graph) @ w["value"] + w["value_bias"])
        cells = head @ w["cell_out"]
        return {
            "policy": cells[:, POLICY],
            "value": hidden @ w["value_out"],
            "reply": cells[:, REPLY],
            "owner": cells[:, OWNER],
        }


def _normalise(state: Rows) -> Rows:
    return state * jax.lax.rsqrt(jnp.mean(state**2, axis=1, keepdims=True) + NORM_EPSILON)


def _pool(state: Rows, graph: Graph) -> Float[Array, "position 2*width"]:
    """The mean, and the maximum, which one cell can move however large the board is."""
    return jnp.hstack([graph.pool_mean(state), graph.pool_max(state)])


# Messages are gathered one slot at a time, which XLA fuses into a single pass. Links and triangles
# are symmetric, so their gradients are gathers too, where autodiff would scatter.


def _at(rows: Rows, cells: Array) -> Rows:
    return take(rows, jnp.maximum(cells, 0))


def _passed(cells: Array, message: Rows, value: Rows) -> Rows:
    """`value`, in the slots that are in use and the channels that the ReLU lets through."""
    return jnp.where((cells >= 0)[:, None] & (message > 0), value, 0)


@jax.custom_vjp
def _along_links(received: Rows, sent: Rows, neighbours: Slots) -> Rows:
    total = jnp.zeros_like(received)
    for a in neighbours:
        message = received + _at(sent, a)
        total += _passed(a, message, message)
    return total


def _links_backward(saved: tuple[Rows, Rows, Slots], slope: Rows) -> tuple[Rows, Rows, None]:
    received, sent, neighbours = saved
    d_received = d_sent = jnp.zeros_like(slope)
    for a in neighbours:
        d_received += _passed(a, received + _at(sent, a), slope)
        d_sent += _passed(a, _at(received, a) + sent, _at(slope, a))
    return d_received, d_sent, None


@jax.custom_vjp
def _across_triangles(received: Rows, sent: Rows, ring: Slots) -> Rows:
    total, around = jnp.zeros_like(received), [_at(sent, cells) for cells in ring]
    for k in range(1, len(ring)):
        message = around[k - 1] + around[k] + received
        total += _passed(ring[k], message, message)
    return total


def _triangles_backward(saved: tuple[Rows, Rows, Slots], slope: Rows) -> tuple[Rows, Rows, None]:
    received, sent, ring = saved
    d_received = d_sent = jnp.zeros_like(slope)
    sends, receives, slopes = ([_at(x, cells) for cells in ring] for x in (sent, received, slope))
    for k in range(1, len(ring)):
        d_received += _passed(ring[k], sends[k - 1] + sends[k] + received, slope)
        for receiver, other in ((k - 1, k), (k, k - 1)):
            d_sent += _passed(ring[k], sent + sends[other] + receives[receiver], slopes[receiver])
    return d_received, d_sent, None


@jax.custom_vjp
def _dense(x: Rows, matrix: Array) -> Rows:
    return x @ matrix


def _dense_backward(saved: tuple[Rows, Array], slope: Rows) -> tuple[Rows, Array]:
    """XLA's fast products on a CPU take no transposed operand, so those are made real first."""
    x, matrix = jax.lax.optimization_barrier((saved[0].T, saved[1].T))
    return slope @ matrix, x @ slope


_dense.defvjp(lambda *inputs: (_dense(*inputs), inputs), _dense_backward)
_along_links.defvjp(lambda *inputs: (_along_links(*inputs), inputs), _links_backward)
_across_triangles.defvjp(lambda *inputs: (_across_triangles(*inputs), inputs), _triangles_backward)
