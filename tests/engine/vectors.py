"""Positions as the page's TypeScript takes them."""

from sample_boards import stacked, wheel
from typescript import run_typescript

from ytrain.boards import board_from_json, make_board

# Sizes on both sides of a 32- and a 64-cell word, and files with cells of high degree.
_NAMES = (
    *("triangle:2", "triangle:7", "triangle:11", "bent:3", "bent:9", "bent:24"),
    *("hex:2", "hex:8", "hex:5x13", "mudcrack:32:1", "mudcrack:33:2", "mudcrack:200:3"),
)

_PRELUDE = """
import { readFileSync } from "node:fs";
import { openNetwork } from "@/engine/network";
import { replay, startPosition } from "@/rules";

/** Every position of a game. */
function positionsOf({ board, pie, moves }) {
  const sides = board.sides.map((bits) => Uint8Array.from(bits));
  return replay(startPosition({ ...board, sides }, pie), moves);
}

function openModel(path) {
  const runtime = "node_modules/onnxruntime-web/dist/ort-wasm-simd-threaded.wasm";
  return openNetwork(readFileSync(path), readFileSync(runtime));
}
"""


def every_family():
    return [*map(make_board, _NAMES), *map(board_from_json, (stacked(40, 0), wheel(70)))]


def game_json(position):
    board = position.board
    return {
        "board": {
            "family": board.family,
            "shape": board.shape,
            "neighbours": [row[row >= 0].tolist() for row in board.neighbours],
            "sides": board.sides.tolist(),
            "points": [[0, 0]] * board.num_cells,
        },
        "pie": position.pie,
        "moves": list(map(int, position.moves)),
    }


def run_engine(source, data):
    """As `run_typescript`, with `positionsOf` and `openModel` defined."""
    return run_typescript(_PRELUDE + source, data)
