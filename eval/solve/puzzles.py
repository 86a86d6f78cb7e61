"""This module finds puzzles, which are positions from Ginny's games where exactly one move wins.

`python -m ytrain.eval.solve.puzzles FILE.json` writes the set that the play page offers.
"""

import json
import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace

import numpy as np

from ytrain.batch import pack
from ytrain.boards import make_board
from ytrain.model import Model, load_model
from ytrain.network.backends import make_evaluator
from ytrain.network.evaluator import Evaluator, evaluate
from ytrain.rules import BLACK, COLOUR_NAMES, WHITE, Position
from ytrain.solver import Solver
from ytrain.system.files import write_atomic

FORMAT = 1
BOARDS = (
    *("triangle:6", "triangle:7", "triangle:9", "bent:5", "bent:6", "bent:7"),
    *("hex:5", "hex:6", "hex:7", "mudcrack:30:1", "mudcrack:40:2", "mudcrack:50:3"),
)
# A puzzle's level is 1, plus 1 for each of these thresholds that is reached by the number of nodes
# searched to prove its solution.
_LEVEL_NODES = (2, 8, 30, 150)
_PROOF_SECONDS, _RANDOM_MOVES, _TEMPERATURE = 2.0, 3, 1.5
# On each board, the aim is `_PER_LEVEL` puzzles of each level, from at most `_GAMES` games.
_PER_LEVEL, _GAMES = 2, 200
_LOST = -0.8  # If a position's value is below this, no move is likely to win.
_TRIES = 6  # the most positions of one game that are considered


@dataclass(frozen=True)
class Puzzle:
    board: str
    black: list[str]
    white: list[str]
    to_move: str
    solution: str
    level: int  # the difficulty, from 1 to 5


def find_puzzles(name: str, model: Model, games: int, seed: int = 0) -> Iterator[Puzzle]:
    """Play games on the board `name`, and yield at most one proven puzzle from each."""
    board, rng = make_board(name), np.random.default_rng(seed)
    evaluator = make_evaluator(model.architecture, model.weights)
    solver = Solver(board, model, threads=1)
    for _ in range(games):
        game = list(_game(Position.start(board), evaluator, rng))
        tried = (game[index] for index in rng.permutation(len(game))[:_TRIES])
        if not (position := next((p for p in tried if _looks_like_puzzle(p, evaluator)), None)):
            continue
        found = solver.solve(position, "all", _PROOF_SECONDS)
        if len(found.winning_moves) == 1 and not found.unproven_moves:
            yield _puzzle(name, position, found.winning_moves[0], model)


def _game(position: Position, evaluator: Evaluator, rng: np.random.Generator) -> Iterator[Position]:
    """Yield the positions of a game whose moves are sampled from the policy at a high temperature.

    The mistakes of such loose play leave positions in which only one move wins. The first few moves
    are uniformly random, and the positions before them are not yielded.
    """
    while position.winner is None:
        legal, logits = position.legal, evaluate(evaluator, pack([position]))[0]
        if len(position.moves) < _RANDOM_MOVES:
            logits = np.zeros_like(logits)
        else:
            yield position
        noisy = logits[legal] + _TEMPERATURE * rng.gumbel(size=len(legal))
        position = position.play(legal[noisy.argmax()])


def _looks_like_puzzle(position: Position, evaluator: Evaluator) -> bool:
    """Return whether the network sees exactly one winning move, and neither player wins at once."""
    passed = replace(position, to_move=1 - position.to_move)
    _, values, at_once = evaluate(evaluator, pack([position, passed]))
    if at_once.any() or values[0] < _LOST:
        return False
    after = pack([position.play(move) for move in position.legal])
    return int((evaluate(evaluator, after)[1] < 0).sum()) == 1


def _puzzle(name: str, position: Position, solution: int, model: Model) -> Puzzle:
    """Describe a position as a puzzle, with a level set by the work of proving its solution."""
    # A fresh prover has proven nothing yet, so its node count measures this proof alone.
    prover = Solver(position.board, model, threads=1).prover
    prover.prove(position.play(solution), _LEVEL_NODES[-1], lambda: True)
    black, white = (
        [position.move_name(cell) for cell in np.flatnonzero(position.stones == colour).tolist()]
        for colour in (BLACK, WHITE)
    )
    level = 1 + sum(prover.nodes >= nodes for nodes in _LEVEL_NODES)
    mover = COLOUR_NAMES[position.to_move]
    return Puzzle(name, black, white, mover, position.move_name(solution), level)


def main(out: str) -> None:
    model, chosen = load_model("ginny"), list[Puzzle]()
    for name in BOARDS:
        counts = [0] * (len(_LEVEL_NODES) + 1)
        for puzzle in find_puzzles(name, model, _GAMES):
            if counts[puzzle.level - 1] < _PER_LEVEL and puzzle not in chosen:
                counts[puzzle.level - 1] += 1
                chosen.append(puzzle)
            if min(counts) == _PER_LEVEL:
                break
    rows = (json.dumps(asdict(p)) for p in sorted(chosen, key=lambda puzzle: puzzle.level))
    write_atomic(out, f'{{"version": {FORMAT}, "puzzles": [\n' + ",\n".join(rows) + "\n]}\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
