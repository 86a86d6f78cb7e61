"""This plug-in adds a loss for a new output, so that Ginny learns how many moves are left.

ytrain train plugins=[examples/length.py] network.outputs.length=position learner.losses.length=0.1
"""

import jax
import numpy as np

import ytrain


@ytrain.register_loss("length", target=lambda examples: np.log1p(examples.moves_left))
def length(output: jax.Array, target: jax.Array, graph: ytrain.Graph) -> jax.Array:
    return (output - target) ** 2
