"""ONNX files, checked against JAX before anyone gets them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx

from ytrain import __version__
from ytrain.batch import pack
from ytrain.boards import make_board
from ytrain.errors import YtrainError
from ytrain.export.onnx_graph import build_graph
from ytrain.features import FEATURE_SETS, FEATURE_VERSION, compute_features
from ytrain.files import make_folder, write_atomic
from ytrain.model import Model
from ytrain.rules import Position

TOLERANCE = 1e-4
_CHECKED_BOARDS = ("bent:3", "triangle:9", "hex:5x7", "mudcrack:70:1")


def onnx_inputs(
    positions: Sequence[Position], feature_sets: str | Sequence[str]
) -> dict[str, np.ndarray]:
    """An exported model's inputs for positions on one board.

    `feature_sets` is the file's metadata entry of that name, or a list of the sets.
    """
    if not positions or any(p.board.digest != positions[0].board.digest for p in positions):
        raise YtrainError("an ONNX batch needs one or more positions, all on the same board")
    sets = feature_sets.split() if isinstance(feature_sets, str) else feature_sets
    if unknown := [name for name in sets if name not in FEATURE_SETS]:
        known = ", ".join(FEATURE_SETS)
        raise YtrainError(f"there is no feature set {unknown[0]!r}; the sets are {known}")
    features, board = compute_features(pack(positions), sets), positions[0].board
    return {
        "features": features.columns.reshape(len(positions), board.num_cells, -1),
        "neighbours": board.rings.astype(np.int32),
        "following": pack(positions[:1]).following().astype(np.int32),
        "groups": features.groups.reshape(len(positions), -1).astype(np.int32),
    }


def onnx_bytes(model: Model, *, check: bool = True) -> bytes:
    """`check=False` spares the seconds and memory of running JAX, for bytes that nobody keeps."""
    proto = onnx.helper.make_model(
        build_graph(model),
        opset_imports=[onnx.helper.make_opsetid("", 18)],
        ir_version=8,
        producer_name="ytrain",
        producer_version=__version__,
    )
    metadata = {
        "feature_version": str(FEATURE_VERSION),
        "feature_sets": " ".join(model.architecture.features),
        "digest": model.digest,
    }
    onnx.helper.set_model_props(proto, metadata)
    content: bytes = proto.SerializeToString()
    difference = largest_difference(content, model, _CHECKED_BOARDS) if check else 0
    if not difference <= TOLERANCE:
        raise YtrainError(f"the ONNX export differs from JAX by {difference:.1e}; nothing written")
    return content


def export_onnx(model: Model, folder: str | Path) -> Path:
    path = make_folder(folder) / "model.onnx"
    write_atomic(path, onnx_bytes(model))
    return path


def largest_difference(content: bytes, model: Model, boards: Sequence[str]) -> float:
    """Between onnxruntime and JAX, over the logits and values of random positions."""
    import jax
    import onnxruntime

    from ytrain.network.flax_evaluator import FlaxEvaluator

    onnxruntime.disable_telemetry_events()
    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    rng, sets = np.random.default_rng(0), model.architecture.features
    positions, answers = [], []
    for board in map(make_board, boards):
        cells = rng.permutation(board.num_cells)
        some = [
            Position.setup(board, cells[:n:2], cells[1:n:2], n % 2) for n in (1, len(cells) // 3)
        ]
        answers.append(session.run(["logits", "value"], onnx_inputs(some, sets)))
        positions += some
    batch = pack(positions)
    with jax.default_matmul_precision("highest"):  # an accelerator's default rounds too much
        expected = FlaxEvaluator(model.architecture, model.weights)(
            batch, compute_features(batch, sets)
        )
    found = [np.concatenate(parts, axis=None) for parts in zip(*answers, strict=True)]
    return float(np.abs(np.concatenate(found) - np.concatenate(expected)).max())
