"""Teach one graph neural network to play Y and Hex on any board.

The names in `__all__` are the public API. They load on first use, so the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # for editors and type checkers
    from ytrain.boards import Board as Board
    from ytrain.boards import make_board as make_board
    from ytrain.boards.plugin_family import register_family as register_family
    from ytrain.drawing.picture import position_svg as position_svg
    from ytrain.errors import YtrainError as YtrainError
    from ytrain.eval.analysis.review import review_game as review_game
    from ytrain.eval.ladder.ladder import play_ladder as play_ladder
    from ytrain.eval.match.match import play_match as play_match
    from ytrain.export.onnx_file import onnx_inputs as onnx_inputs
    from ytrain.features.sets import register_features as register_features
    from ytrain.metrics import read_metrics as read_metrics
    from ytrain.model import Model as Model
    from ytrain.model import load_model as load_model
    from ytrain.network.architecture import register_network as register_network
    from ytrain.network.ginny import GinnyBlocks as GinnyBlocks
    from ytrain.network.ginny import GinnyEmbedding as GinnyEmbedding
    from ytrain.network.ginny import GinnyHeads as GinnyHeads
    from ytrain.network.graph import Graph as Graph
    from ytrain.network.losses import register_loss as register_loss
    from ytrain.players import Ginny as Ginny
    from ytrain.plugins import load_plugins as load_plugins
    from ytrain.records import Record as Record
    from ytrain.records import game_sgf as game_sgf
    from ytrain.records import parse_record as parse_record
    from ytrain.records import read_record as read_record
    from ytrain.rules import BLACK as BLACK
    from ytrain.rules import SWAP as SWAP
    from ytrain.rules import WHITE as WHITE
    from ytrain.rules import Position as Position
    from ytrain.search.selfplay.function_search import SearchResult as SearchResult
    from ytrain.search.selfplay.methods import register_search as register_search
    from ytrain.selfplay.data.dataset import read_dataset as read_dataset
    from ytrain.selfplay.training.launch import train as train
    from ytrain.solver import solve as solve

_HOMES = {
    "BLACK": "ytrain.rules",
    "SWAP": "ytrain.rules",
    "WHITE": "ytrain.rules",
    "Board": "ytrain.boards",
    "Ginny": "ytrain.players",
    "GinnyBlocks": "ytrain.network.ginny",
    "GinnyEmbedding": "ytrain.network.ginny",
    "GinnyHeads": "ytrain.network.ginny",
    "Graph": "ytrain.network.graph",
    "Model": "ytrain.model",
    "Position": "ytrain.rules",
    "Record": "ytrain.records",
    "SearchResult": "ytrain.search.selfplay.function_search",
    "YtrainError": "ytrain.errors",
    "game_sgf": "ytrain.records",
    "load_model": "ytrain.model",
    "load_plugins": "ytrain.plugins",
    "make_board": "ytrain.boards",
    "onnx_inputs": "ytrain.export.onnx_file",
    "parse_record": "ytrain.records",
    "play_ladder": "ytrain.eval.ladder.ladder",
    "play_match": "ytrain.eval.match.match",
    "position_svg": "ytrain.drawing.picture",
    "read_dataset": "ytrain.selfplay.data.dataset",
    "read_metrics": "ytrain.metrics",
    "read_record": "ytrain.records",
    "register_family": "ytrain.boards.plugin_family",
    "register_features": "ytrain.features.sets",
    "register_loss": "ytrain.network.losses",
    "register_network": "ytrain.network.architecture",
    "register_search": "ytrain.search.selfplay.methods",
    "review_game": "ytrain.eval.analysis.review",
    "solve": "ytrain.solver",
    "train": "ytrain.selfplay.training.launch",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("ytrain.version").version()
    if name not in _HOMES:
        raise AttributeError(f"module 'ytrain' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
