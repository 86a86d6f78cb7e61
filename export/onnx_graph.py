"""The network as an ONNX graph, for any number of cells and of positions on one board."""

from typing import Any

import numpy as np
from onnx import GraphProto, NodeProto, TensorProto, helper, numpy_helper

from ytrain.features import num_features
from ytrain.model import Model
from ytrain.network.architecture import MESSAGE_SCALE, NORM_EPSILON, POLICY


class _Builder:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def __call__(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        """Add a node. An input that is not a node's name becomes a constant."""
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

    def relu(self, x: str) -> str:
        """onnxruntime runs Relu in place, which in WebAssembly loses SIMD and is 5 times slower."""
        return self("Max", x, 0.0)

    def normalise(self, x: str, width: int) -> str:
        """Spelled as the pattern that onnxruntime fuses into one operator."""
        mean = self("ReduceMean", self("Pow", x, 2.0), [-1])
        normal = self("Div", x, self("Sqrt", self("Add", mean, NORM_EPSILON)))
        return self("Mul", normal, np.ones(width))

    def pool(self, x: str) -> str:
        mean, most = (self(reduce, x, [0], keepdims=0) for reduce in ("ReduceMean", "ReduceMax"))
        return self("Concat", mean, most, axis=1)


class _Groups:
    """Gives each stone the maximum over its group."""

    def __init__(self, op: _Builder, channels: int) -> None:
        self._op, self._channels = op, channels
        groups = op("Cast", op("Transpose", "groups"), to=TensorProto.INT64)
        positions = op("Gather", op("Shape", groups), 1)
        # Rows are numbered through [cell, position]. A group's lowest cell is its leader.
        self._leaders = op("Add", op("Mul", groups, positions), op("Range", 0, positions, 1))
        leaders = op("Reshape", self._leaders, [-1])
        rows = op("Range", 0, op("Size", leaders), 1)
        self._followers = op("Squeeze", op("NonZero", op("Sub", leaders, rows)), [0])
        followed = op("Unsqueeze", op("Gather", leaders, self._followers), [1])
        self._followed = op("Tile", followed, [1, channels])

    def share(self, sent: str) -> str:
        """Scattering is slow, so it is spent only on the stones that do not lead their group."""
        op = self._op
        rows = op("Reshape", sent, [-1, self._channels])
        followers = op("Gather", rows, self._followers)
        most = op("ScatterElements", rows, self._followed, followers, reduction="max")
        return op("Gather", most, self._leaders)


class _Neighbours:
    """Adds up the messages that each cell gets."""

    def __init__(self, op: _Builder, state: str) -> None:
        self._op, self._shape = op, op("Shape", state)
        self._slots = op("Transpose", "neighbours")
        self._ones = op("Expand", [[1.0]], op("Shape", self._slots, end=1))
        # A spare slot's -1 reads this last row, whose message the ReLU silences.
        self._silence = op("Expand", [[[-1e30]]], op("Shape", state, start=1))

    def exchange(self, received: str, sent: str) -> str:
        op = self._op
        gathered = op("Gather", op("Concat", sent, self._silence, axis=0), self._slots)
        # Flat, since with one position the axis of length 1 would cut the loops short.
        messages = op.relu(op("Add", op("Flatten", gathered), op("Reshape", received, [-1])))
        # As a product, the sum over the slots is several times faster than ReduceSum.
        return op("Reshape", op("MatMul", self._ones, messages), self._shape)


def build_graph(model: Model) -> GraphProto:
    """Inside, arrays are [cell, position, channel]: a gather then moves long contiguous rows."""
    op, w, design = _Builder(), model.weights, model.architecture
    width, shared = design.width, design.group_channels
    state = op.dense(op("Transpose", "features", perm=[1, 0, 2]), w["embed"], w["embed_bias"])
    groups, neighbours = _Groups(op, shared), _Neighbours(op, state)
    for block in range(design.depth):
        normal, message = op.normalise(state, width), w["message"][block]
        context = op("Gemm", op.pool(normal), w["context"][block], w["message_bias"][block])
        received = op.dense(normal, message[:, :width], context)
        sent = groups.share(op("MatMul", normal, message[:, width : width + shared]))
        if shared < width:
            sent = op("Concat", sent, op("MatMul", normal, message[:, width + shared :]), axis=2)
        messages = neighbours.exchange(received, sent)
        state = op.dense(messages, w["update"][block] * MESSAGE_SCALE, state)
    head = op.relu(op.dense(op.normalise(state, width), w["head"], w["head_bias"]))
    logits = op("Squeeze", op("MatMul", head, w["cell_out"][:, [POLICY]]), [2])
    op("Transpose", logits, output="logits")
    hidden = op.relu(op("Gemm", op.pool(head), w["value"], w["value_bias"]))
    half_odds = op("MatMul", hidden, w["value_out"][:, None] / 2)
    op("Tanh", op("Reshape", half_odds, [-1]), output="value")

    tensor, columns = helper.make_tensor_value_info, num_features(design.features)
    inputs = [
        tensor("features", TensorProto.FLOAT, ["positions", "cells", columns]),
        tensor("neighbours", TensorProto.INT32, ["cells", "slots"]),
        tensor("groups", TensorProto.INT32, ["positions", "cells"]),
    ]
    outputs = [
        tensor("logits", TensorProto.FLOAT, ["positions", "cells"]),
        tensor("value", TensorProto.FLOAT, ["positions"]),
    ]
    return helper.make_graph(op.nodes, "ginny", inputs, outputs, op.constants)
