"""This module makes ONNX files, and checks each against JAX before it is written or served."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx

from ytrain.batch import pack
from ytrain.boards import make_board
from ytrain.errors import YtrainError, first_line
from ytrain.export.onnx_graph import added_outputs, build_graph
from ytrain.features.compute import compute_features
from ytrain.features.sets import FEATURE_VERSION, in_column_order
from ytrain.model import Model
from ytrain.rules import Position
from ytrain.system.files import make_folder, require_replaceable, write_atomic
from ytrain.version import version

TOLERANCE = 1e-4
# These bytes encode the producer's name, and lie near the start of every export. ytrain overwrites
# only an ONNX file that has them.
ONNX_MARK = b"\x12\x06ytrain"
_ONLY_FATAL = 4  # onnxruntime's log level for fatal errors
_CHECKED_BOARDS = ("bent:3", "triangle:9", "hex:5x7", "mudcrack:70:1")


def onnx_inputs(
    positions: Sequence[Position], feature_sets: str | Sequence[str]
) -> dict[str, np.ndarray]:
    """Return the input arrays of an exported ONNX model, for positions on one board.

    Args:
        positions: One or more positions, all on the same board.
        feature_sets: The ONNX file's metadata entry `feature_sets`, which has the sets' names with
            spaces between them, or a list of those names.

    Returns:
        A dict of the arrays `features`, `neighbours`, `following` and `groups`, to pass to
        onnxruntime's `InferenceSession.run`. docs/export.md describes each.

    Raises:
        YtrainError: If there are no positions, their boards differ, or a feature set is unknown.

    Example:
        >>> position = ytrain.Position.start(ytrain.make_board("triangle:4"))
        >>> inputs = ytrain.onnx_inputs([position], "groups distance")
        >>> sorted(inputs)
        ['features', 'following', 'groups', 'neighbours']
        >>> inputs["features"].shape
        (1, 10, 29)
    """
    if not positions or any(p.board.digest != positions[0].board.digest for p in positions):
        raise YtrainError("an ONNX batch needs one or more positions, all on the same board")
    sets = in_column_order(feature_sets.split() if isinstance(feature_sets, str) else feature_sets)
    features, board = compute_features(pack(positions), sets), positions[0].board
    return {
        "features": features.columns.reshape(len(positions), board.num_cells, -1),
        "neighbours": board.rings.astype(np.int32),
        "following": pack(positions[:1]).following().astype(np.int32),
        "groups": features.groups.reshape(len(positions), -1).astype(np.int32),
    }


def onnx_bytes(model: Model) -> bytes:
    """Return a model as ONNX, or raise `YtrainError` if its outputs differ from JAX's."""
    if model.architecture.is_ginny:
        graph, opset = build_graph(model), 18
    else:
        from ytrain.export.onnx_plugin import OPSET, build_plugin_graph

        graph, opset = build_plugin_graph(model), OPSET
    proto = onnx.helper.make_model(
        graph,
        opset_imports=[onnx.helper.make_opsetid("", opset)],
        ir_version=8 if opset == 18 else 10,
        producer_name="ytrain",
        producer_version=version(),
    )
    metadata = {
        "feature_version": str(FEATURE_VERSION),
        "feature_sets": " ".join(model.architecture.features),
        "digest": model.digest,
    }
    onnx.helper.set_model_props(proto, metadata)
    content: bytes = proto.SerializeToString()
    difference = largest_difference(content, model, _CHECKED_BOARDS)
    if not difference <= TOLERANCE:
        raise YtrainError(f"the ONNX export differs from JAX by {difference:.1e}")
    return content


def export_onnx(model: Model, folder: str | Path) -> Path:
    """Write the model as model.onnx in `folder`, and return that file's path."""
    path = make_folder(folder) / "model.onnx"
    require_replaceable(path, ONNX_MARK)
    write_atomic(path, onnx_bytes(model))
    return path


def largest_difference(content: bytes, model: Model, boards: Sequence[str]) -> float:
    """Return the largest difference between onnxruntime's and JAX's outputs on random positions."""
    import jax
    import onnxruntime

    from ytrain.network.jax_evaluator import JaxEvaluator

    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(_ONLY_FATAL)
    rng, sets = np.random.default_rng(0), model.architecture.features
    batches = []
    for board in map(make_board, boards):
        cells = rng.permutation(board.num_cells)
        some = [
            Position.setup(board, cells[:n:2], cells[1:n:2], n % 2) for n in (1, len(cells) // 3)
        ]
        batches.append(some)
    inputs = [onnx_inputs(some, sets) for some in batches]
    try:
        session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
        answers = [session.run(None, arrays) for arrays in inputs]
    except Exception as error:  # onnxruntime's errors share no other base class
        raise YtrainError(f"onnxruntime cannot run the export: {first_line(error):.200}") from None
    batch = pack([position for some in batches for position in some])
    with jax.default_matmul_precision("highest"):  # an accelerator's default rounds too much
        evaluator = JaxEvaluator(model.architecture, model.weights, all_outputs=True)
        outputs = evaluator.outputs(batch, compute_features(batch, sets, compact=True))
    expected = [outputs["policy"], np.tanh(outputs["value"] / 2)]
    expected += [outputs[name] for name in added_outputs(model.architecture)]
    found = [np.concatenate(parts, axis=None) for parts in zip(*answers, strict=True)]
    # An added output may be on any scale, so its difference is relative to its largest value.
    scales = [1, 1, *(max(1, np.abs(array).max()) for array in expected[2:])]
    triples = zip(found, expected, scales, strict=True)
    return float(np.max([np.abs(own - wanted.ravel()).max() / s for own, wanted, s in triples]))
