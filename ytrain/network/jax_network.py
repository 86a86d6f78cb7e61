"""Any design as a function of its weights, checked against what ytrain needs of it."""

from collections.abc import Sequence
from functools import cache, cached_property

import flax.linen as nn
import jax
import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict

from ytrain.batch import pack
from ytrain.boards import make_board
from ytrain.errors import YtrainError
from ytrain.features.compute import compute_features
from ytrain.network.architecture import DESIGNS, Architecture, typed_options
from ytrain.network.devices import watch_compiling
from ytrain.network.ginny import GinnyNetwork
from ytrain.network.ginny_shape import Weights
from ytrain.network.graph import Graph, expand
from ytrain.network.packing import BoardTable, Packed
from ytrain.network.shapes import Shape
from ytrain.plugins import users_code
from ytrain.rules import Position

_SAMPLE = Shape(cells=121, positions=2, slots=6)


class JaxNetwork:
    def __init__(self, architecture: Architecture, module: nn.Module) -> None:
        self._blame, self._module = f"the design {architecture.design}", module
        self._features = architecture.features
        self._sample = sample = _sample_graph(self._features)
        with users_code(self._blame):
            outputs, variables = jax.eval_shape(module.init_with_output, jax.random.key(0), sample)
            _check(outputs, variables, sample)
        self.outputs = set(outputs)
        self.shapes = {
            k: v.shape for k, v in flatten_dict(variables.get("params", {}), sep="/").items()
        }
        self.evaluate = jax.jit(self._evaluate, static_argnums=(3, 4))

    def initial_weights(self, seed: int) -> Weights:
        key = jax.random.key(np.random.default_rng(seed).integers(2**31))
        nested = jax.jit(self._module.init)(key, self._sample).get("params", {})
        return {k: np.asarray(v, np.float32) for k, v in flatten_dict(nested, sep="/").items()}

    def __call__(
        self, weights: Weights, graph: Graph, kind: str = "float32"
    ) -> dict[str, jax.Array]:
        """The design gets its weights and features as `kind`, and its outputs become float32."""
        nested = unflatten_dict({k: v.astype(kind) for k, v in weights.items()}, sep="/")
        with users_code(self._blame):
            graph = graph._replace(features=graph.features.astype(kind))
            outputs = self._module.apply({"params": nested}, graph)
        return jax.tree.map(lambda output: output.astype("float32"), outputs)

    def _evaluate(
        self, weights: Weights, packed: Packed, table: jax.Array, slots: int, kind: str
    ) -> jax.Array:
        """The logits and then the values, from -1 to 1, in one array: one transfer back."""
        outputs = self(weights, expand(packed, table[:, :slots], self._features), kind)
        return jax.numpy.concatenate([outputs["policy"], jax.numpy.tanh(outputs["value"] / 2)])

    @cached_property
    def flops_per_cell(self) -> float:
        """By XLA's own count, which takes the body of a loop only once."""
        weights = {k: jax.ShapeDtypeStruct(shape, "float32") for k, shape in self.shapes.items()}
        cost = jax.jit(self.__call__).lower(weights, self._sample).cost_analysis()
        return float((cost or {}).get("flops", 0)) / _SAMPLE.cells


def jax_network(architecture: Architecture) -> JaxNetwork:
    """One for each architecture, so that all its players share what is compiled."""
    return _jax_network(architecture, DESIGNS[architecture.design] or GinnyNetwork)


@cache
def _jax_network(architecture: Architecture, design: type) -> JaxNetwork:
    watch_compiling()
    options = typed_options(architecture.design, design, architecture.options)
    return JaxNetwork(architecture, design(**options))


def _sample_graph(sets: Sequence[str]) -> Graph:
    batch, table = pack([Position.start(make_board("triangle:15"))]), BoardTable(*_SAMPLE[::2])
    packed, _ = table.pack(batch, compute_features(batch, sets), np.arange(1), _SAMPLE)
    return jax.jit(expand, static_argnums=2)(packed, table.rows, sets)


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
