"""This module grades moves and computes players' accuracy. docs/analysis.md gives the formulas."""

from collections.abc import Iterable
from statistics import fmean
from typing import Literal

Grade = Literal["best", "good", "inaccuracy", "mistake", "blunder"]
Phase = Literal["opening", "middlegame", "endgame"]

# These thresholds apply to a move's cost, which is the win rate that it gave up.
DOUBT = 0.05  # A smaller fall in the win rate is treated as noise.
MISTAKE = 0.15
BLUNDER = 0.30


def grade(cost: float, is_best: bool) -> Grade:
    """Grade a move by the win rate that it gave up, and by whether Ginny chose it too."""
    if cost >= BLUNDER:
        return "blunder"
    if cost >= MISTAKE:
        return "mistake"
    if cost >= DOUBT:
        return "inaccuracy"
    return "best" if is_best else "good"


def score(win_rate_before: float, cost: float) -> float | None:
    """Return a move's score, which falls from 1 if it cost nothing to 0 for a blunder.

    The score is None if the player's win rate was already below `DOUBT`. No move can cost much
    then, so playing on in a lost game would otherwise raise the player's accuracy.
    """
    if win_rate_before < DOUBT:
        return None
    return max(0.0, 1 - cost / BLUNDER)


def accuracy(scores: Iterable[float | None]) -> float | None:
    counted = [each for each in scores if each is not None]
    return fmean(counted) if counted else None


def phase(stones: int, cells: int) -> Phase:
    """Return the phase of the game, judged by how full the board is.

    The length of the game plays no part, so a game that was resigned early has no endgame.
    """
    if 10 * stones < cells:
        return "opening"
    return "middlegame" if 10 * stones < 3 * cells else "endgame"
