"""Ginny in Flax: the network's definition, which the CPU kernel and ONNX are tested against."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from ytrain.network.ginny_shape import MESSAGE_SCALE, NORM_EPSILON, OWNER, POLICY, REPLY, GinnyShape
from ytrain.network.graph import Graph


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
        state = graph.features @ w["embed"] + w["embed_bias"]
        for block in range(design.depth):
            normal = _normalise(state)
            context = _pool(normal, graph) @ w["context"][block] + w["message_bias"][block]
            received, sent = jnp.split(normal @ w["message"][block], 2, axis=1)
            received += graph.spread(context)
            messages = _pass_messages(received, sent, graph, design.group_channels)
            state += messages @ w["update"][block]
        head = nn.relu(_normalise(state) @ w["head"] + w["head_bias"])
        hidden = nn.relu(_pool(head, graph) @ w["value"] + w["value_bias"])
        cells = head @ w["cell_out"]
        return {
            "policy": cells[:, POLICY],
            "value": hidden @ w["value_out"],
            "reply": cells[:, REPLY],
            "owner": cells[:, OWNER],
        }


def _normalise(state: Float[Array, "cell width"]) -> Float[Array, "cell width"]:
    return state * jax.lax.rsqrt(jnp.mean(state**2, axis=1, keepdims=True) + NORM_EPSILON)


def _pool(state: Float[Array, "cell width"], graph: Graph) -> Float[Array, "position 2*width"]:
    """The mean, and the maximum, which one cell can move however large the board is."""
    return jnp.hstack([graph.pool_mean(state), graph.pool_max(state)])


def _pass_messages(
    received: Float[Array, "cell width"],
    sent: Float[Array, "cell width"],
    graph: Graph,
    shared: int,
) -> Float[Array, "cell width"]:
    """The first `shared` channels come from a neighbour's group, the rest from a triangle."""
    of_group = jax.ops.segment_max(sent[:, :shared], graph.groups, len(sent))[graph.groups]

    def gather(rows: Array, cells: Array) -> Array:
        """A spare slot sends what the ReLU silences."""
        return jnp.where(cells[:, None] >= 0, rows.at[cells].get(mode="promise_in_bounds"), -1e30)

    def add_slot(total: Array, cells: tuple[Array, Array]) -> tuple[Array, None]:
        triangle = gather(sent[:, shared:], cells[0]) + gather(sent[:, shared:], cells[1])
        return total + nn.relu(jnp.hstack([gather(of_group, cells[0]), triangle]) + received), None

    # One slot at a time is faster than one large gather.
    slots = (graph.neighbours.T, graph.following.T)
    return jax.lax.scan(add_slot, jnp.zeros_like(received), slots)[0] * MESSAGE_SCALE
