"""This module works out how good each first move is, and so whether White should swap.

To swap is to take over Black's first stone in place of moving, as the pie rule allows.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float, Int

from ytrain.boards import Board
from ytrain.boards.symmetry import symmetries
from ytrain.model import Model
from ytrain.players import Ginny
from ytrain.rules import Position

_TOGETHER = 8  # the number of first moves that are searched in one batch


@dataclass(frozen=True)
class SwapMap:
    """A swap map gives the proven or estimated value of each of Black's first moves on a board."""

    board: Board
    win_rates: Float[np.ndarray, " cell"]  # Black's win rate if White does not swap
    proven: Bool[np.ndarray, " cell"]
    alike: Int[np.ndarray, " cell"]  # the lowest cell that is the same by symmetry

    @property
    def swaps(self) -> Bool[np.ndarray, " cell"]:
        """Return whether White should swap after each first move."""
        return (self.win_rates > 0.5) & (self.board.swapped(0) is not None)

    def percent(self, cell: int) -> int:
        """Return Black's win rate as a whole percentage. Only a proven one can be 0 or 100."""
        rounded = round(100 * float(self.win_rates[cell]))
        return rounded if self.proven[cell] else min(max(rounded, 1), 99)


def swap_map(
    board: Board,
    model: Model,
    simulations: int,
    seconds: float,
    on_progress: Callable[[int, int, str], None],
) -> SwapMap:
    """Prove as many first moves as `seconds` allows, and estimate the rest with Ginny's search.

    Cells that are the same by symmetry are searched once. `on_progress` is called with the number
    of moves done, their total, and the name of the stage.
    """
    start, count = Position.start(board), board.num_cells
    alike = np.min([image for image, swaps in symmetries(board) if not swaps], axis=0)
    rates, proven = np.zeros(count), np.zeros(count, bool)
    if seconds:
        from ytrain.solver import (
            Solver,  # It is slow to import, and a run's report does not use it.
        )

        def watch(decided: int) -> bool:
            on_progress(decided, count, "proving")
            return True

        solver = Solver(board, model)
        solver.watch = watch
        for cell, wins in solver.decide_moves(start, seconds).items():
            rates[alike[cell]], proven[alike[cell]] = wins, True
    ginny, cells = Ginny(model, simulations), np.unique(alike[~proven[alike]]).tolist()
    for first in range(0, len(cells), _TOGETHER):
        on_progress(first, len(cells), "estimating")
        some = cells[first : first + _TOGETHER]
        for cell, found in zip(some, ginny.analyse_many(list(map(start.play, some))), strict=True):
            rates[cell], proven[cell] = 1 - found.win_rate, found.proven
    return SwapMap(board, rates[alike], proven[alike], alike)
