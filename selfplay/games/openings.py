"""Where self-play games start."""

from collections.abc import Sequence

import numpy as np

from ytrain.batch import pack
from ytrain.boards import Board
from ytrain.network.evaluator import Evaluator, evaluate
from ytrain.rules import Position

_SCATTERED_FILL = 0.3  # the most of a board that a scattered start covers
_FAIR_CANDIDATES = 10
_MOST_RESTARTS = 256
_LEAST_ERROR = 0.4  # in value, that makes a position worth playing again


def random_opening(board: Board, stones: int, rng: np.random.Generator) -> Position:
    position = Position.start(board)
    for cell in rng.permutation(board.num_cells)[:stones]:
        if (after := position.play(cell)).winner is None:
            position = after
    return position


def scattered_stones(board: Board, rng: np.random.Generator) -> int:
    return round((2 + _SCATTERED_FILL * board.num_cells) ** rng.random()) + 1


def fair_opening(
    board: Board, stones: int, evaluator: Evaluator, rng: np.random.Generator
) -> Position:
    """Of a few random openings, the one that the network finds nearest to even."""
    candidates = [random_opening(board, stones, rng) for _ in range(_FAIR_CANDIDATES)]
    _, values, _ = evaluate(evaluator, pack(candidates))
    return candidates[np.abs(values).argmin()]


class Restarts:
    """Recent positions whose value the network misjudged, each to be played once more."""

    def __init__(self) -> None:
        self._starts: list[tuple[float, Board, Sequence[int]]] = []

    def __len__(self) -> int:
        return len(self._starts)

    def offer(self, board: Board, moves: Sequence[int], errors: np.ndarray) -> None:
        """`errors` are those of the positions before the game's last moves."""
        worst = int(errors.argmax())
        if errors[worst] > _LEAST_ERROR:
            # The error began with the move before, which the opponent may now choose anew.
            played = max(len(moves) - len(errors) + worst - 1, 1)
            self._starts.append((float(errors[worst]), board, moves[:played]))
            del self._starts[:-_MOST_RESTARTS]

    def take(self, rng: np.random.Generator) -> Position:
        odds = np.array([error for error, _, _ in self._starts]) ** 2
        _, board, moves = self._starts.pop(rng.choice(len(odds), p=odds / odds.sum()))
        position = Position.start(board)
        for move in moves:
            position = position.play(move)
        return position
