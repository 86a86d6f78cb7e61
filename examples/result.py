"""This plug-in adds a loss that also trains the value on who really won the game.

ytrain train plugins=[examples/result.py] learner.losses.result=0.5
"""

import jax
import optax

import ytrain


@ytrain.register_loss("result", output="value", target=lambda examples: examples.won)
def result(log_odds: jax.Array, won: jax.Array, graph: ytrain.Graph) -> jax.Array:
    return optax.sigmoid_binary_cross_entropy(log_odds, won)
