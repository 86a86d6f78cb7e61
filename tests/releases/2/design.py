"""The plug-in design of the model in plugin-model.safetensors."""

import flax.linen as nn

import ytrain


@ytrain.register_network("stored")
class Stored(nn.Module):
    width: int = 8

    @nn.compact
    def __call__(self, graph):
        state = nn.relu(nn.Dense(self.width)(graph.features))
        state += nn.Dense(self.width)(graph.gather(state).sum(axis=1))
        value = nn.Dense(1)(graph.pool_mean(state))
        return {"policy": nn.Dense(1)(state)[:, 0], "value": value[:, 0]}
