"""This module arranges Ginny's weights, as NumPy or JAX arrays, for the CUDA kernels to read."""

from typing import Any

import numpy as np

from ytrain.features.sets import BUILT_IN_SETS, feature_columns
from ytrain.network.architecture import Architecture
from ytrain.network.cuda.source import WIDTH, Fields
from ytrain.network.ginny_shape import CELL_OUTPUTS, MESSAGE_SCALE, Weights

_SQUARE = WIDTH * WIDTH


def weight_fields(depth: int) -> list[Fields]:
    """Return the fields of the `Weights` structure, which the forward pass reads."""
    return [
        ("embed_bias head_bias value_bias value_out", "f4", WIDTH),
        ("message_bias", "f4", depth, WIDTH),
        ("embed", "f2", 2, _SQUARE),
        *_matrix_fields(depth, ""),
    ]


def learning_weight_fields(depth: int) -> list[Fields]:
    """Return the fields of `Weights`, followed by transposed matrices for the backward pass."""
    return [*weight_fields(depth), *_matrix_fields(depth, "_back")]


def _matrix_fields(depth: int, suffix: str) -> list[Fields]:
    return [
        (f"message{suffix}", "f2", depth, 2, _SQUARE),  # for the received and the sent terms
        (f"context{suffix}", "f2", depth, 2 * _SQUARE),
        (f"update{suffix}", "f2", depth, _SQUARE),
        (f"head{suffix} cell_out{suffix}", "f2", _SQUARE),
        (f"value{suffix}", "f2", 2 * _SQUARE),
    ]


def feature_places(architecture: Architecture) -> np.ndarray:
    """Return the index of each of the model's feature columns among those the kernels compute.

    The kernels always compute all the built-in feature sets.
    """
    columns = feature_columns(tuple(BUILT_IN_SETS))
    return np.array([columns.index(column) for column in feature_columns(architecture.features)])


def arrange(architecture: Architecture, weights: Weights, back: bool = False) -> Weights:
    """Return the weights in the kernels' layout, by the names of their fields.

    With `back`, the transposed matrices are included. The weights of any outputs that
    `network.outputs` adds are left out, because the kernels do not compute those outputs.
    """
    embed = _placed(weights["embed"], feature_places(architecture), 2 * WIDTH)
    matrices = {
        "message": weights["message"].reshape(-1, WIDTH, 2, WIDTH).swapaxes(1, 2),
        "update": weights["update"] * MESSAGE_SCALE,
        "cell_out": _placed(weights["cell_out"].T, np.arange(len(CELL_OUTPUTS)), WIDTH).T,
    } | {name: weights[name] for name in ("context", "head", "value")}
    if back:
        matrices |= {f"{name}_back": matrix.swapaxes(-1, -2) for name, matrix in matrices.items()}
    matrices["embed"] = embed.reshape(2, WIDTH, WIDTH)
    biases = ("embed_bias", "message_bias", "head_bias", "value_bias", "value_out")
    return {name: weights[name] for name in biases} | {
        name: _fragments(matrix) for name, matrix in matrices.items()
    }


def _placed(rows: Any, places: np.ndarray, count: int) -> Any:
    """Return a matrix of `count` rows, with `rows` at the indices `places` and zeros elsewhere."""
    origins = np.full(count, -1)
    origins[places] = np.arange(len(places))
    return rows[origins] * (origins >= 0)[:, None]


def _fragments(matrix: Any) -> Any:
    """Reorder a matrix into the fragments that the lanes of a warp give to the tensor cores.

    Each lane's operands for two `mma` instructions lie side by side, so one load fetches them.
    """
    *layers, inputs, outputs = matrix.shape
    # The inputs split into [chunk, register, lane % 4, half], the outputs into [part, lane // 4].
    split = matrix.reshape(-1, inputs // 32, 4, 4, 2, outputs // 8, 8)
    return split.transpose(0, 5, 1, 6, 3, 2, 4).reshape(*layers, -1)
