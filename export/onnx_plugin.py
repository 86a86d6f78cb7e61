"""This module builds the ONNX graph of a plug-in's network design.

jax2onnx converts the network for a single position, and an ONNX Scan runs that on each position of
a batch.
"""

import logging
import warnings
from importlib import import_module

import jax
import jax.numpy as jnp
import onnx
from jaxtyping import Array, Float
from onnx import helper

from ytrain.errors import YtrainError, first_line
from ytrain.export.onnx_graph import added_outputs, contract
from ytrain.features.sets import num_features
from ytrain.model import Model
from ytrain.network.graph import Graph
from ytrain.network.jax_network import jax_network
from ytrain.network.messages import Rows

OPSET = 21


class _OnePosition(Graph):
    """This `Graph` holds a single position, and has methods that jax2onnx can convert.

    The methods use no scatter and no loop over a cell's neighbours, since jax2onnx can convert
    neither of those.
    """

    def group_mean(self, x: Rows) -> Rows:
        together = (self.groups[:, None] == self.groups[None, :]).astype(x.dtype)
        return together @ x / together.sum(axis=1, keepdims=True)

    def pool_mean(self, x: Rows) -> Float[Array, "1 width"]:
        return x.sum(axis=0, keepdims=True) / self.sizes[:, None]

    def pool_max(self, x: Rows) -> Float[Array, "1 width"]:
        return x.max(axis=0, keepdims=True)

    def spread(self, x: Float[Array, "1 width"]) -> Rows:
        return x[self.position]

    def gather(self, x: Rows) -> Float[Array, "cell slot width"]:
        return x[jnp.maximum(self.neighbours, 0)] * self.linked[..., None].astype(x.dtype)

    def group_max(self, x: Rows) -> Rows:
        together = self.groups[:, None] == self.groups[None, :]
        return jnp.where(together[..., None], x[None], -1e30).max(axis=1)

    def link_messages(self, received: Rows, sent: Rows) -> Rows:
        return _sum_messages(received[:, None] + self.gather(sent), self.neighbours)

    def triangle_messages(self, received: Rows, sent: Rows) -> Rows:
        pairs = self.gather(sent) + sent[jnp.maximum(self.following, 0)]
        return _sum_messages(received[:, None] + pairs, self.following)


def _sum_messages(messages: Float[Array, "cell slot width"], senders: Array) -> Rows:
    return (jnp.maximum(messages, 0) * (senders >= 0)[..., None].astype(messages.dtype)).sum(axis=1)


def build_plugin_graph(model: Model) -> onnx.GraphProto:
    """Return the ONNX graph of a plug-in's model, with the same inputs and outputs as Ginny's."""
    columns = num_features(model.architecture.features)
    body = onnx.compose.add_prefix_graph(_convert(model, columns), "one/")
    # The board is the same for every position, so it is not an input of the Scan's body. The body
    # reads it from the enclosing graph.
    board = [
        helper.make_node("Identity", [name], [body.input.pop(1).name])
        for name in ("neighbours", "following")
    ]
    inputs, outputs = contract(columns, added_outputs(model.architecture))
    names = [output.name for output in outputs]
    scan = helper.make_node("Scan", ["features", "groups"], names, body=body, num_scan_inputs=2)
    return helper.make_graph([*board, scan], model.architecture.design, inputs, outputs)


def _convert(model: Model, columns: int) -> onnx.GraphProto:
    """Return the network's ONNX graph for a single position."""
    name, network = model.architecture.design, jax_network(model.architecture)

    def one(
        features: Array, neighbours: Array, following: Array, groups: Array
    ) -> tuple[Array, ...]:
        position = groups * 0
        sizes = (position + 1).astype(jnp.float32).sum(keepdims=True)
        outputs = network(
            weights, _OnePosition(features, neighbours, following, groups, position, sizes)
        )
        added = (
            outputs[name] if kind == "cell" else outputs[name].sum(axis=0)
            for name, (kind, _) in added_outputs(model.architecture).items()
        )
        return outputs["policy"], jnp.tanh(outputs["value"] / 2).sum(), *added

    weights = jax.device_put(model.weights)
    shapes = [("cells", columns), ("cells", "slots"), ("cells", "slots"), ("cells",)]
    kinds = [jnp.float32, jnp.int32, jnp.int32, jnp.int32]
    logging.getLogger("jax2onnx").setLevel(logging.CRITICAL)
    with warnings.catch_warnings(action="ignore"):
        try:
            from jax2onnx import to_onnx

            import_module("flax.nnx")  # jax2onnx imports this only in the middle of a conversion.
        except ImportError as error:
            raise YtrainError(
                f"exporting the design {name} needs a working jax2onnx ({first_line(error):.200});"
                " install ytrain with its export extra"
            ) from error
        try:
            return to_onnx(one, list(map(jax.ShapeDtypeStruct, shapes, kinds)), opset=OPSET).graph
        except Exception as error:  # jax2onnx raises many kinds of error
            raise YtrainError(
                f"the design {name} does not convert to ONNX ({first_line(error):.200});"
                " combine cells only through the methods of ytrain.Graph"
            ) from error
