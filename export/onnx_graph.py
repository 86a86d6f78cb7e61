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

    def normalise(self, x: str) -> str:
        mean = self("ReduceMean", self("Mul", x, x), [2])
        return self("Div", x, self("Sqrt", self("Add", mean, NORM_EPSILON)))

    def pool(self, x: str) -> str:
        return self("Concat", self("ReduceMean", x, [0]), self("ReduceMax", x, [0]), axis=2)


def build_graph(model: Model) -> GraphProto:
    """Inside, arrays are [cell, position, channel]: a gather then moves long contiguous rows."""
    op, w, design = _Builder(), model.weights, model.architecture
    width, shared = design.width, design.group_channels
    state = op.dense(op("Transpose", "features", perm=[1, 0, 2]), w["embed"], w["embed_bias"])
    slots = op("Transpose", "neighbours", perm=[1, 0])
    groups = op("Expand", op("Unsqueeze", op("Transpose", "groups"), [2]), [1, 1, shared])
    # A spare slot's -1 reads this last row, whose message the ReLU silences.
    silence = op("Expand", -1e30, op("Shape", op("Slice", state, [0], [1], [0])))
    for block in range(design.depth):
        normal, message = op.normalise(state), w["message"][block]
        context = op.dense(op.pool(normal), w["context"][block], w["message_bias"][block])
        received = op.dense(normal, message[:, :width], context)
        own = op("MatMul", normal, message[:, width : width + shared])
        most = op("ScatterElements", own, groups, own, axis=0, reduction="max")
        sent = op("GatherElements", most, groups, axis=0)
        if shared < width:
            sent = op("Concat", sent, op("MatMul", normal, message[:, width + shared :]), axis=2)
        gathered = op("Gather", op("Concat", sent, silence, axis=0), slots, axis=0)
        messages = op("ReduceSum", op("Relu", op("Add", gathered, received)), [0], keepdims=0)
        state = op.dense(messages, w["update"][block] * MESSAGE_SCALE, state)
    head = op("Relu", op.dense(op.normalise(state), w["head"], w["head_bias"]))
    logits = op("Squeeze", op("MatMul", head, w["cell_out"][:, [POLICY]]), [2])
    op("Transpose", logits, output="logits")
    hidden = op("Relu", op.dense(op.pool(head), w["value"], w["value_bias"]))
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
