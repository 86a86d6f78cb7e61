"""This plug-in adds a graph attention network, in which each cell attends to its neighbours.

ytrain train plugins=[examples/attention.py] network.design=attention network.options.depth=3
"""

import flax.linen as nn
import jax
import jax.numpy as jnp

import ytrain


@ytrain.register_network("attention")
class Attention(nn.Module):
    width: int = 32
    depth: int = 4
    heads: int = 4

    @nn.compact
    def __call__(self, graph: ytrain.Graph) -> dict[str, jax.Array]:
        state = nn.Dense(self.width)(graph.features)
        for _ in range(self.depth):
            normal = nn.RMSNorm()(state)
            scores = graph.gather(nn.Dense(self.heads)(normal))  # [cell, slot, head]
            scores = nn.leaky_relu(scores + nn.Dense(self.heads)(normal)[:, None])
            shares = nn.softmax(jnp.where(graph.linked[..., None], scores, -1e9), axis=1)
            # Each head has its own channels, and a stone sends the mean over its whole group.
            values = graph.gather(graph.group_mean(nn.Dense(self.width)(normal)))
            shares = jnp.concatenate([shares] * (self.width // self.heads), axis=2)
            context = graph.spread(nn.Dense(self.width)(graph.pool_max(normal)))
            messages = (shares * values).sum(axis=1) + context + nn.Dense(self.width)(normal)
            state += nn.Dense(self.width)(nn.relu(messages))
        head = nn.relu(nn.Dense(self.width)(nn.RMSNorm()(state)))
        pooled = jnp.concatenate([graph.pool_mean(head), graph.pool_max(head)], axis=1)
        hidden = nn.relu(nn.Dense(self.width)(pooled))
        return {
            "policy": nn.Dense(1)(head)[:, 0],
            "value": nn.Dense(1)(hidden)[:, 0],
            "owner": nn.Dense(1)(head)[:, 0],  # This output is optional. A built-in loss trains it.
        }
