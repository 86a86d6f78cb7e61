"""This module checks a design's Flax module, and wraps it to take a flat dict of weights."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict

from ytrain.batch import pack
from ytrain.boards import make_board
from ytrain.errors import YtrainError
from ytrain.features.compute import compute_features
from ytrain.network.architecture import DESIGNS, Architecture, typed_options
from ytrain.network.cpu.jax_blocks import kernel_blocks
from ytrain.network.cpu.quantised import Levels
from ytrain.network.devices import watch_compiling
from ytrain.network.flops import count_flops
from ytrain.network.ginny import GinnyBlocks, GinnyNetwork
from ytrain.network.ginny_shape import OutputKind, Weights
from ytrain.network.graph import Graph, expand
from ytrain.network.packing import BoardTable, Packed
from ytrain.network.shapes import Shape
from ytrain.plugins import users_code
from ytrain.rules import Position

_SAMPLE = Shape(cells=121, positions=2, slots=6)


class Arithmetic(NamedTuple):
    """These settings say in which number formats, and by which code, a design is computed."""

    dtype: str = "float32"  # the type of the weights and the features
    kernel: bool = False  # whether the CPU kernel computes the design's `GinnyBlocks`
    levels: Levels | None = None  # the kernel's integer format, or None for float32


class JaxNetwork:
    """This class wraps a design's Flax module, which it traces on a sample graph to check it.

    Attributes:
        shapes: Each weight's shape, in the order in which the module creates its weights.
        outputs: The names of all the design's outputs.
        kinds: Whether an output has a row for each "cell" or for each "position". Only the outputs
            whose rows have a fixed shape are listed.
        row_shapes: The shape of one row of each of those outputs.
        has_ginny_blocks: Whether the design uses `GinnyBlocks`, which the CPU kernel can compute.
    """

    def __init__(self, architecture: Architecture, module: nn.Module) -> None:
        self._error_label, self._module = f"the design {architecture.design}", module
        self._features = architecture.features
        self._sample = sample = _sample_graph(self._features)
        self.has_ginny_blocks = False
        self.shapes: dict[str, tuple[int, ...]] = {}

        def note_blocks(weights: Any, state: jax.Array, graph: Graph) -> jax.Array:
            self.has_ginny_blocks = True
            return state

        def initialise(graph: Graph) -> Any:
            outputs, variables = module.init_with_output(jax.random.key(0), graph)
            # The shapes are noted here, as JAX's results lose the order of the weights' creation.
            weights = flatten_dict(variables.get("params", {}), sep="/")
            self.shapes = {name: array.shape for name, array in weights.items()}
            return outputs, variables

        with users_code(self._error_label), _computing_blocks(note_blocks):
            outputs, variables = jax.eval_shape(initialise, sample)
            _check(outputs, variables, sample)
            rows = _fixed_rows(module.apply, variables, outputs, sample)
        self.outputs = set(outputs)
        self.kinds = {name: kind for name, (kind, _) in rows.items()}
        self.row_shapes = {name: shape for name, (_, shape) in rows.items()}
        self.evaluate = jax.jit(self._evaluate, static_argnums=(3, 4, 5))

    def initial_weights(self, seed: int) -> Weights:
        key = jax.random.key(np.random.default_rng(seed).integers(2**31))
        nested = jax.jit(self._module.init)(key, self._sample).get("params", {})
        weights = flatten_dict(nested, sep="/")
        return {name: np.asarray(weights[name], np.float32) for name in self.shapes}

    def __call__(
        self,
        weights: Weights,
        graph: Graph,
        arithmetic: Arithmetic = Arithmetic(),  # noqa: B008
    ) -> dict[str, jax.Array]:
        """Return the design's outputs, in float32."""
        dtype, kernel, levels = arithmetic
        nested = unflatten_dict({k: v.astype(dtype) for k, v in weights.items()}, sep="/")
        in_kernel = _computing_blocks(partial(kernel_blocks, levels=levels))
        with users_code(self._error_label), in_kernel if kernel else nullcontext():
            graph = graph._replace(features=graph.features.astype(dtype))
            outputs = self._module.apply({"params": nested}, graph)
        return jax.tree.map(lambda output: output.astype("float32"), outputs)

    def _evaluate(
        self,
        weights: Weights,
        packed: Packed,
        table: jax.Array,
        slots: int,
        arithmetic: Arithmetic,
        names: tuple[str, ...],
    ) -> jax.Array:
        """Return the named outputs end to end in one array, which takes one transfer to fetch."""
        outputs = self(weights, expand(packed, table[:, :slots], self._features), arithmetic)
        return jax.numpy.concatenate([outputs[name].ravel() for name in names])

    @cached_property
    def flops_per_cell(self) -> float:
        """Return the matrix products' FLOPs for one cell, or NaN if they depend on the data."""
        weights = {k: jax.ShapeDtypeStruct(shape, "float32") for k, shape in self.shapes.items()}
        return count_flops(jax.make_jaxpr(self)(weights, self._sample).jaxpr) / _SAMPLE.cells


def _fixed_rows(
    apply: Callable[..., Any], variables: Any, outputs: dict[str, Any], sample: Graph
) -> dict[str, tuple[OutputKind, tuple[int, ...]]]:
    """Describe the outputs that have a row of a fixed shape for each cell or for each position.

    The design is traced again with more cells, and with more slots for neighbours. An output is
    left out if the shape of its rows changes, as it does if it has a number for each slot. Only
    losses can use such an output.
    """
    kinds: dict[Any, OutputKind] = {(_SAMPLE.cells,): "cell", (_SAMPLE.positions,): "position"}
    shapes = {name: getattr(output, "shape", ()) for name, output in outputs.items()}
    rows = {name: (kinds[s[:1]], s[1:]) for name, s in shapes.items() if s[:1] in kinds}
    if not any(shape for _, shape in rows.values()):
        return rows
    larger = jax.tree.map(lambda x: np.concatenate([x, x]), sample)
    links: Any = {name: np.tile(getattr(sample, name), 2) for name in ("neighbours", "following")}
    for graph in (larger, sample._replace(**links)):
        # If a design fails on a graph of another size, its outputs cannot vary with that size.
        with suppress(Exception):
            others = jax.eval_shape(apply, variables, graph)
            rows = {name: row for name, row in rows.items() if others[name].shape[1:] == row[1]}
    return rows


def _computing_blocks(compute: Callable[..., jax.Array]) -> AbstractContextManager[None]:
    """Return a context in which `compute(weights, state, graph)` replaces `GinnyBlocks.compute`."""

    def intercept(method: Callable[..., Any], args: Any, kwargs: Any, context: Any) -> Any:
        is_ours = getattr(type(context.module), "compute", None) is GinnyBlocks.compute
        return (compute if is_ours and context.method_name == "compute" else method)(
            *args, **kwargs
        )

    return nn.intercept_methods(intercept)


def jax_network(architecture: Architecture) -> JaxNetwork:
    """Return an architecture's network, which is cached so that its users share compiled code."""
    return _jax_network(architecture, DESIGNS[architecture.design] or GinnyNetwork)


@cache
def _jax_network(architecture: Architecture, design: type) -> JaxNetwork:
    watch_compiling()
    options = architecture.options
    if not architecture.is_ginny:
        options = typed_options(architecture.design, design, options)
    return JaxNetwork(architecture, design(**options))


def _sample_graph(sets: Sequence[str]) -> Graph:
    batch, table = pack([Position.start(make_board("triangle:15"))]), BoardTable(*_SAMPLE[::2])
    packed, _ = table.pack(batch, compute_features(batch, sets), np.arange(1), _SAMPLE)
    return jax.jit(expand, static_argnums=2)(packed, table.rows, sets)


def _check(outputs: object, variables: dict[str, object], graph: Graph) -> None:
    """Raise an error unless a design has only parameters, and returns a policy and a value."""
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
