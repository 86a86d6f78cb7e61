"""This module draws the random positions that self-play games start from."""

from collections.abc import Sequence

import numpy as np

from ytrain.batch import pack_arrays
from ytrain.boards import Board
from ytrain.network.evaluator import Evaluator, evaluate
from ytrain.rules import BLACK, EMPTY, WHITE, Position

_SCATTERED_FILL = 0.3  # roughly the largest share of a board that a scattered opening covers
_FAIR_CANDIDATES = 10  # the number of random openings from which the fairest is chosen


def draw_openings(
    boards: Sequence[Board],
    scattered_share: float,
    fair_share: float,
    evaluator: Evaluator,
    rng: np.random.Generator,
) -> list[Position]:
    """Return a start position for each board.

    With probability `scattered_share`, an opening has several random stones. Otherwise it has just
    one, and such openings teach the network when to swap. In either case, with probability
    `fair_share`, several candidates are drawn and the most evenly balanced is kept. The network
    judges all the candidates in one batch.
    """
    tries = []
    for board in boards:
        stones, count = draw_opening_size(board, scattered_share, fair_share, rng)
        tries.append([rng.permutation(board.num_cells)[:stones] for _ in range(count)])
    judged = [
        (board, cells)
        for board, some in zip(boards, tries, strict=True)
        if some[1:]
        for cells in some
    ]
    imbalances = iter(
        _imbalances(judged, evaluator).reshape(-1, _FAIR_CANDIDATES) if judged else ()
    )
    return [
        _played(board, some[next(imbalances).argmin() if some[1:] else 0])
        for board, some in zip(boards, tries, strict=True)
    ]


def draw_opening_size(
    board: Board, scattered_share: float, fair_share: float, rng: np.random.Generator
) -> tuple[int, int]:
    """Draw the number of stones in an opening, and the number of candidates to choose among."""
    stones = 1
    if rng.random() < scattered_share:
        stones += round((2 + _SCATTERED_FILL * board.num_cells) ** rng.random())
    return stones, _FAIR_CANDIDATES if rng.random() < fair_share else 1


def _imbalances(openings: list[tuple[Board, np.ndarray]], evaluator: Evaluator) -> np.ndarray:
    """Return how far from even the network judges each opening to be, from 0 to 1."""
    stones = [np.full(board.num_cells, EMPTY, np.int8) for board, _ in openings]
    for row, (_, cells) in zip(stones, openings, strict=True):
        row[cells[::2]], row[cells[1::2]] = BLACK, WHITE
    rings, sides = zip(*((board.rings, board.sides) for board, _ in openings), strict=True)
    batch = pack_arrays(rings, sides, stones, [len(cells) % 2 for _, cells in openings])
    return np.abs(evaluate(evaluator, batch)[1])


def _played(board: Board, cells: np.ndarray) -> Position:
    """Return the position after playing these cells, skipping any that would end the game."""
    position = Position.start(board)
    for cell in cells:
        if (after := position.play(cell)).winner is None:
            position = after
    return position
