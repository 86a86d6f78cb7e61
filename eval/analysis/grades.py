"""Grades for moves, and accuracy for players. The formulas are in docs/analysis.md."""

from collections.abc import Iterable
from statistics import fmean
from typing import Literal

Grade = Literal["best", "good", "inaccuracy", "mistake", "blunder"]
Phase = Literal["opening", "middlegame", "endgame"]

# In win rate:
DOUBT = 0.05  # a smaller fall is taken for noise
MISTAKE = 0.15
BLUNDER = 0.30


def grade(cost: float, is_best: bool) -> Grade:
    """`cost` is the win rate that the move gave up, and `is_best` whether Ginny chose it too."""
    if cost >= BLUNDER:
        return "blunder"
    if cost >= MISTAKE:
        return "mistake"
    if cost >= DOUBT:
        return "inaccuracy"
    return "best" if is_best else "good"


def score(win_rate_before: float, cost: float) -> float | None:
    """From 1 for a move that cost nothing to 0 for a blunder.

    A player with nothing left to lose gets none, or playing on would raise their accuracy.
    """
    if win_rate_before < DOUBT:
        return None
    return max(0.0, 1 - cost / BLUNDER)


def accuracy(scores: Iterable[float | None]) -> float | None:
    counted = [each for each in scores if each is not None]
    return fmean(counted) if counted else None


def phase(stones: int, cells: int) -> Phase:
    """By how full the board is, so that an early resignation makes no endgame."""
    if 10 * stones < cells:
        return "opening"
    return "middlegame" if 10 * stones < 3 * cells else "endgame"
