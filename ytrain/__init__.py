"""Teach one graph neural network to play Y and Hex on any board.

The names in `__all__` are the public API. They load on first use, so the command starts quickly.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "BLACK": "ytrain.rules",
    "SWAP": "ytrain.rules",
    "WHITE": "ytrain.rules",
    "Board": "ytrain.boards",
    "Ginny": "ytrain.players",
    "Model": "ytrain.model",
    "Position": "ytrain.rules",
    "Record": "ytrain.records",
    "YtrainError": "ytrain.errors",
    "game_sgf": "ytrain.records",
    "load_model": "ytrain.model",
    "make_board": "ytrain.boards",
    "onnx_inputs": "ytrain.export.onnx_file",
    "parse_record": "ytrain.records",
    "play_ladder": "ytrain.eval.ladder",
    "play_match": "ytrain.eval.match",
    "position_svg": "ytrain.boards.picture",
    "read_metrics": "ytrain.selfplay.run_directory",
    "read_record": "ytrain.records",
    "review_game": "ytrain.eval.analysis",
    "train": "ytrain.selfplay.training",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ytrain' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
