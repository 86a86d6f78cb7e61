"""Where self-play games start."""

from collections.abc import Sequence

import numpy as np

from ytrain.batch import pack_arrays
from ytrain.boards import Board
from ytrain.network.evaluator import Evaluator, evaluate
from ytrain.rules import BLACK, EMPTY, WHITE, Position

_SCATTERED_FILL = 0.3  # the most of a board that a scattered start covers
_FAIR_CANDIDATES = 10
_MOST_RESTARTS = 256
_LEAST_ERROR = 0.4  # in value, that makes a position worth playing again


def draw_openings(
    boards: Sequence[Board],
    scattered_share: float,
    fair_share: float,
    evaluator: Evaluator,
    rng: np.random.Generator,
) -> list[Position]:
    """A random first move, which teaches the swap, or sometimes a scatter of stones.

    A fair one is the nearest to even of a few. The network judges those of all the boards at once.
    """
    tries = []
    for board in boards:
        stones = 1
        if rng.random() < scattered_share:
            stones += round((2 + _SCATTERED_FILL * board.num_cells) ** rng.random())
        count = _FAIR_CANDIDATES if rng.random() < fair_share else 1
        tries.append([rng.permutation(board.num_cells)[:stones] for _ in range(count)])
    judged = [
        (board, cells)
        for board, some in zip(boards, tries, strict=True)
        if some[1:]
        for cells in some
    ]
    leans = iter(_leans(judged, evaluator).reshape(-1, _FAIR_CANDIDATES) if judged else ())
    return [
        _played(board, some[next(leans).argmin() if some[1:] else 0])
        for board, some in zip(boards, tries, strict=True)
    ]


def _leans(openings: list[tuple[Board, np.ndarray]], evaluator: Evaluator) -> np.ndarray:
    stones = [np.full(board.num_cells, EMPTY, np.int8) for board, _ in openings]
    for row, (_, cells) in zip(stones, openings, strict=True):
        row[cells[::2]], row[cells[1::2]] = BLACK, WHITE
    rings, sides = zip(*((board.rings, board.sides) for board, _ in openings), strict=True)
    batch = pack_arrays(rings, sides, stones, [len(cells) % 2 for _, cells in openings])
    return np.abs(evaluate(evaluator, batch)[1])


def _played(board: Board, cells: Sequence[int] | np.ndarray) -> Position:
    """Without any move that would end the game."""
    position = Position.start(board)
    for cell in cells:
        if (after := position.play(cell)).winner is None:
            position = after
    return position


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
        return _played(board, moves)
