"""This plug-in adds a variant of Ginny, with whole-board attention after every fourth block.

ytrain train plugins=[examples/ginny_attention.py] network.design=ginny_attention init=ginny
"""

import flax.linen as nn
import jax

import ytrain


@ytrain.register_network("ginny_attention")
class GinnyAttention(nn.Module):
    width: int = 64  # with five stages, this is the size of the shipped Ginny
    stages: int = 5
    keys: int = 8

    @nn.compact
    def __call__(self, graph: ytrain.Graph) -> dict[str, jax.Array]:
        state = ytrain.GinnyEmbedding(self.width)(graph)
        for _ in range(self.stages):
            state = ytrain.GinnyBlocks(depth=4)(state, graph)
            # This is linear attention, which needs only a pooling over the board and no scores for
            # pairs of cells.
            normal = nn.RMSNorm()(state)
            queries, keys = (nn.elu(nn.Dense(self.keys)(normal)) + 1 for _ in range(2))
            pairs = keys[:, :, None] * nn.Dense(self.keys)(normal)[:, None, :]
            pooled = graph.spread(graph.pool_mean(pairs.reshape(-1, self.keys**2)))
            mixed = (queries[:, :, None] * pooled.reshape(-1, self.keys, self.keys)).sum(axis=1)
            total = (queries * graph.spread(graph.pool_mean(keys))).sum(axis=1, keepdims=True)
            # This layer starts at zero, so with init=ginny the variant begins by playing as Ginny.
            state += nn.Dense(self.width, kernel_init=nn.initializers.zeros)(mixed / (total + 1e-6))
        return ytrain.GinnyHeads()(state, graph)
