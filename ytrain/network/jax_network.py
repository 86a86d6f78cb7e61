"""Any design as a function of its weights, checked against what ytrain needs of it."""

from functools import cache

import flax.linen as nn
import jax
import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict

from ytrain.batch import pack
from ytrain.boards import make_board
from ytrain.errors import YtrainError
from ytrain.features.compute import compute_features
from ytrain.network.architecture import DESIGNS, Architecture, typed_options
from ytrain.network.ginny import GinnyNetwork
from ytrain.network.ginny_shape import Weights
from ytrain.network.graph import Graph, to_graph
from ytrain.plugins import users_code
from ytrain.rules import Position


class JaxNetwork:
    def __init__(self, name: str, module: nn.Module, sample: Graph) -> None:
        self._blame, self._module, self._sample = f"the design {name}", module, sample
        with users_code(self._blame):
            outputs, variables = jax.eval_shape(module.init_with_output, jax.random.key(0), sample)
            _check(outputs, variables, sample)
        self.outputs = set(outputs)
        self.shapes = {
            k: v.shape for k, v in flatten_dict(variables.get("params", {}), sep="/").items()
        }
        self.evaluate = jax.jit(self._evaluate)

    def initial_weights(self, seed: int) -> Weights:
        key = jax.random.key(np.random.default_rng(seed).integers(2**31))
        nested = jax.jit(self._module.init)(key, self._sample).get("params", {})
        return {k: np.asarray(v, np.float32) for k, v in flatten_dict(nested, sep="/").items()}

    def __call__(self, weights: Weights, graph: Graph) -> dict[str, jax.Array]:
        with users_code(self._blame):
            return self._module.apply({"params": unflatten_dict(weights, sep="/")}, graph)

    def _evaluate(self, weights: Weights, graph: Graph) -> tuple[jax.Array, jax.Array]:
        """The logits, and values from -1 to 1."""
        outputs = self(weights, graph)
        return outputs["policy"].astype("float32"), jax.numpy.tanh(outputs["value"] / 2)


def jax_network(architecture: Architecture) -> JaxNetwork:
    """One for each architecture, so that all its players share what is compiled."""
    return _jax_network(architecture, DESIGNS[architecture.design] or GinnyNetwork)


@cache
def _jax_network(architecture: Architecture, design: type) -> JaxNetwork:
    name, batch = architecture.design, pack([Position.start(make_board("triangle:4"))])
    sample = to_graph(batch, compute_features(batch, architecture.features), 11, 2, 6)
    return JaxNetwork(name, design(**typed_options(name, design, architecture.options)), sample)


def _check(outputs: object, variables: dict[str, object], graph: Graph) -> None:
    if others := sorted(set(variables) - {"params"}):
        raise YtrainError(f"it keeps {others[0]}, but a model holds only parameters")
    for name, axis, rows in (("policy", "cell", graph.groups), ("value", "position", graph.sizes)):
        if not isinstance(outputs, dict) or name not in outputs:
            raise YtrainError("it must return a dict with 'policy' and 'value'")
        if outputs[name].shape != rows.shape:
            raise YtrainError(
                f"its {name} must be one number for each {axis}, of shape {rows.shape},"
                f" not {outputs[name].shape}"
            )
