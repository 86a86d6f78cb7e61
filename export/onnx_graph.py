"""This module builds Ginny as an ONNX graph, for a batch of positions on a board of any size."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from onnx import GraphProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from ytrain.model import Model
from ytrain.network.architecture import Architecture
from ytrain.network.ginny_shape import (
    CELL_OUTPUTS,
    MESSAGE_SCALE,
    NORM_EPSILON,
    ONNX_NAMES,
    POSITION_OUTPUTS,
    OutputKind,
    output_weight,
)


class _Builder:
    """A builder collects a graph's nodes and constants. Tensors are referred to by name."""

    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def __call__(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        """Add a node and return its output's name. Any input but a name becomes a constant."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = output or f"{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def dense(self, x: str, matrix: np.ndarray, bias: np.ndarray | str) -> str:
        return self("Add", self("MatMul", x, matrix), bias)

    def leading_sizes(self, x: str, axes: int) -> str:
        """Add the sizes of a tensor's first axes.

        Shape's own attribute `end` would do this, but onnxruntime's quantisation tools ignore it.
        """
        return self("Slice", self("Shape", x), [0], [axes])

    def relu(self, x: str) -> str:
        """Add a ReLU, written as Max.

        onnxruntime runs Relu in place, which in WebAssembly loses SIMD and is 5 times slower.
        """
        return self("Max", x, 0.0)

    def normalise(self, x: str, width: int) -> str:
        """Add an RMS normalisation, in the pattern that onnxruntime fuses into one operator."""
        mean = self("ReduceMean", self("Pow", x, 2.0), [-1])
        normal = self("Div", x, self("Sqrt", self("Add", mean, NORM_EPSILON)))
        return self("Mul", normal, np.ones(width))

    def pool(self, x: str) -> str:
        """Add the mean and the maximum over each position's cells, side by side."""
        mean, most = (self(reduce, x, [0], keepdims=0) for reduce in ("ReduceMean", "ReduceMax"))
        # These two Reshapes change nothing. onnxruntime's quantisation tools cannot infer the shape
        # of ReduceMax's result, and fail on a Reshape from an unknown shape to a known one. Abs
        # hides the sizes from them, so that they learn the rank first, and then the sizes.
        shape = self("Shape", mean)
        most = self("Reshape", self("Reshape", most, self("Abs", shape)), shape)
        return self("Concat", mean, most, axis=1)


class _Groups:
    """This class builds the nodes that give each stone the maximum over its group.

    A group's lowest cell is its leader, and its other stones are followers. The followers' rows are
    scattered onto their leader's with a maximum, and then every cell reads its leader's row.
    """

    def __init__(self, op: _Builder, channels: int) -> None:
        self._op, self._channels = op, channels
        groups = op("Cast", op("Transpose", "groups"), to=TensorProto.INT64)
        positions = op("Gather", op("Shape", groups), 1)
        # Rows are numbered as in a flattened [cell, position] array.
        self._leaders = op("Add", op("Mul", groups, positions), op("Range", 0, positions, 1))
        leaders = op("Reshape", self._leaders, [-1])
        rows = op("Range", 0, op("Size", leaders), 1)
        self._followers = op("Squeeze", op("NonZero", op("Sub", leaders, rows)), [0])
        followed = op("Unsqueeze", op("Gather", leaders, self._followers), [1])
        self._followed = op("Tile", followed, [1, channels])

    def share(self, sent: str) -> str:
        """Return, for each cell, the maximum of `sent` over its group.

        Scattering is slow, so only the followers' rows are scattered.
        """
        op = self._op
        rows = op("Reshape", sent, [-1, self._channels])
        followers = op("Gather", rows, self._followers)
        most = op("ScatterElements", rows, self._followed, followers, reduction="max")
        return op("Gather", most, self._leaders)


class _Messages:
    """This class builds the nodes that sum one kind of message, over some of the channels.

    `senders` names the graph's inputs that list the sending cells. These have a row for each cell,
    with a slot for each of its neighbours. A message along a link comes from the cell in
    `neighbours`. A message from a triangle also comes from the cell in `following`, which is the
    next neighbour around the receiving cell.
    """

    def __init__(self, op: _Builder, state: str, channels: int, senders: Sequence[str]) -> None:
        self._op, self._senders = op, [op("Transpose", name) for name in senders]
        self._shape = op("Concat", op.leading_sizes(state, 2), [channels], axis=0)
        self._ones = op("Expand", [[1.0]], op.leading_sizes(self._senders[0], 1))
        # An unused slot holds the index -1, and so reads this extra last row. The row is so
        # negative that the ReLU turns the slot's message into zeros.
        self._silence = op("Expand", [[[-1e30]]], op("Slice", self._shape, [1], [3]))

    def exchange(self, received: str, sent: str) -> str:
        """Return the sum of the messages in each cell's slots.

        A message is the ReLU of the cell's row of `received` plus its senders' rows of `sent`.
        """
        op, total = self._op, self._op("Reshape", received, [-1])
        rows = op("Concat", sent, self._silence, axis=0)
        for cells in self._senders:
            # The arrays are flattened for speed. Otherwise, a batch of one position would have an
            # axis of length 1, which makes onnxruntime add in many short loops.
            total = op("Add", op("Reshape", op("Gather", rows, cells), [0, -1]), total)
        # A product with ones sums over the slots several times faster than ReduceSum does.
        return op("Reshape", op("MatMul", self._ones, op.relu(total)), self._shape)


def build_graph(model: Model) -> GraphProto:
    """Return the ONNX graph of a Ginny model.

    Inside the graph, arrays are [cell, position, channel], so a gather moves long contiguous rows.
    """
    op, w, design = _Builder(), model.weights, model.architecture.ginny_shape()
    width, shared = design.width, design.group_channels
    # If the features were transposed first, onnxruntime would crash on a float16 copy of the graph.
    state = op("Transpose", op.dense("features", w["embed"], w["embed_bias"]), perm=[1, 0, 2])
    groups = _Groups(op, shared)
    kinds = [(slice(shared), _Messages(op, state, shared, ["neighbours"]))]
    if shared < width:
        triangles = _Messages(op, state, width - shared, ["neighbours", "following"])
        kinds.append((slice(shared, width), triangles))
    for block in range(design.depth):
        normal = op.normalise(state, width)
        pooled, (receiving, sending) = op.pool(normal), np.split(w["message"][block], 2, axis=1)
        for part, kind in kinds:
            bias = w["message_bias"][block, part]
            context = op("Gemm", pooled, w["context"][block, :, part], bias)
            received = op.dense(normal, receiving[:, part], context)
            sent = op("MatMul", normal, sending[:, part])
            messages = kind.exchange(received, sent if part.start else groups.share(sent))
            state = op.dense(messages, w["update"][block, part] * MESSAGE_SCALE, state)
    head = op.relu(op.dense(op.normalise(state, width), w["head"], w["head_bias"]))
    logits = op("Squeeze", op("MatMul", head, w["cell_out"][:, :1]), [2])
    op("Transpose", logits, output="logits")
    hidden = op.relu(op("Gemm", op.pool(head), w["value"], w["value_bias"]))
    half_log_odds = op("MatMul", hidden, w["value_out"][:, None] / 2)
    op("Tanh", op("Reshape", half_log_odds, [-1]), output="value")
    for name in design.added_outputs("cell"):
        op("Transpose", op("MatMul", head, w[output_weight(name)]), output=name)
    for name in design.added_outputs("position"):
        op("MatMul", hidden, w[output_weight(name)], output=name)

    signature = contract(design.inputs, added_outputs(model.architecture))
    return helper.make_graph(op.nodes, "ginny", *signature, op.constants)


def added_outputs(architecture: Architecture) -> dict[str, tuple[OutputKind, tuple[int, ...]]]:
    """Return the outputs that follow `logits` and `value`, with the kind and shape of their rows.

    The kind says whether an output has a row for each cell or for each position. The network's
    outputs `reply` and `owner` only help training, so no export has them.
    """
    if architecture.is_ginny:
        return {name: (kind, ()) for name, kind in architecture.ginny_shape().outputs.items()}
    from ytrain.network.jax_network import jax_network

    network = jax_network(architecture)
    names = sorted(network.kinds.keys() - {*CELL_OUTPUTS, *POSITION_OUTPUTS, *ONNX_NAMES})
    return {name: (network.kinds[name], network.row_shapes[name]) for name in names}


def contract(
    columns: int, added: Mapping[str, tuple[OutputKind, tuple[int, ...]]]
) -> tuple[list[ValueInfoProto], list[ValueInfoProto]]:
    """Return the names, types and shapes of an exported model's inputs and of its outputs."""
    tensor = helper.make_tensor_value_info
    inputs = [
        tensor("features", TensorProto.FLOAT, ["positions", "cells", columns]),
        tensor("neighbours", TensorProto.INT32, ["cells", "slots"]),
        tensor("following", TensorProto.INT32, ["cells", "slots"]),
        tensor("groups", TensorProto.INT32, ["positions", "cells"]),
    ]
    outputs = [
        tensor("logits", TensorProto.FLOAT, ["positions", "cells"]),
        tensor("value", TensorProto.FLOAT, ["positions"]),
    ]
    for name, (kind, row) in added.items():
        axes = ["positions", "cells"] if kind == "cell" else ["positions"]
        outputs.append(tensor(name, TensorProto.FLOAT, [*axes, *row]))
    return inputs, outputs
