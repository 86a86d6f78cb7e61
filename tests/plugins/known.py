"""A design whose policy is known in advance, whatever its weights: it likes the rim best."""

import flax.linen as nn
import jax.numpy as jnp

import ytrain


@ytrain.register_network("known")
class Known(nn.Module):
    sharpness: float = 20.0

    @nn.compact
    def __call__(self, graph):
        # The fewer neighbours the better, and a rim cell has fewer than any inside.
        policy = -self.sharpness * graph.linked.astype(jnp.float32).sum(axis=1)
        pooled = graph.pool_mean(nn.Dense(8)(graph.features))
        return {"policy": policy, "value": 0.01 * jnp.tanh(nn.Dense(1)(pooled))[:, 0]}
