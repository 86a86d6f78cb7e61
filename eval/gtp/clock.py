"""This module keeps a player's clock under GTP's time controls, and budgets the time for a move.

Main time comes first. It may be followed by Canadian overtime, in which each period must cover a
fixed number of stones, or by byo-yomi, in which each period is for one stone.
"""

from dataclasses import dataclass, replace

from ytrain.errors import YtrainError
from ytrain.eval.gtp.protocol import parse_number

_RESERVE = 0.15  # the seconds kept back for delays in the program that sends the commands
_SAFETY = 0.9
_FEWEST_MOVES_LEFT = 8
_EMPTY_CELLS_PER_MOVE = 4  # Games end with about half the board empty, and turns alternate.


@dataclass
class Clock:
    """A clock holds one colour's remaining time, and the settings of its overtime."""

    left: float  # the seconds left of main time, or of the current overtime period
    period: float = 0.0
    period_stones: int = 0
    stones_left: int = 0  # the stones still to play in the current period, or 0 in main time
    # This says whether overtime is byo-yomi. Each move is then budgeted to fit in one period, so
    # the number of periods is not kept.
    byoyomi: bool = False

    def told(self, left: float, stones: int) -> "Clock":
        """Return the clock as the `time_left` command reports it.

        Under byo-yomi, that command's `stones` is the number of periods left. Each period is for
        one stone, so any positive number means that one stone is left to play in this period.
        """
        return replace(self, left=left, stones_left=min(stones, 1) if self.byoyomi else stones)

    def budget(self, empty_cells: int) -> float:
        """Return the number of seconds to spend on this move."""
        usable = _SAFETY * max(0.0, self.left - _RESERVE)
        if self.stones_left:
            return usable / self.stones_left
        share = usable / max(_FEWEST_MOVES_LEFT, empty_cells / _EMPTY_CELLS_PER_MOVE)
        if self.period_stones:
            share += _SAFETY * max(0.0, self.period - _RESERVE) / self.period_stones
        return share

    def charge(self, seconds: float) -> None:
        """Take a move's time off the clock, since a controller need not send `time_left`."""
        self.left -= seconds
        if not self.stones_left and self.left <= 0 and self.period_stones:
            self.left, self.stones_left = self.left + self.period, self.period_stones
        if self.stones_left:
            self.stones_left -= 1
            if not self.stones_left and self.period_stones:
                self.left, self.stones_left = self.period, self.period_stones


def canadian(main: str, period: str, stones: str) -> Clock | None:
    """Return the clock that the arguments of `time_settings` describe, or None for no limit."""
    clock = Clock(parse_number(main), parse_number(period), int(parse_number(stones, int)))
    unlimited = (clock.period > 0 and clock.period_stones == 0) or clock.left == clock.period == 0
    return None if unlimited else clock


def kgs_clock(words: tuple[str, ...]) -> Clock | None:
    """Return the clock that the arguments of `kgs-time_settings` describe, or None for no limit."""
    match words:
        case ("none",):
            return None
        case ("absolute", main):
            return canadian(main, "0", "0")
        case ("canadian", main, period, stones):
            return canadian(main, period, stones)
        case ("byoyomi", main, period, periods):
            clock = Clock(parse_number(main), parse_number(period), 1, byoyomi=True)
            return (
                clock if parse_number(periods, int) and clock.period else canadian(main, "0", "0")
            )
    raise YtrainError(
        "syntax error: write none, absolute MAIN, byoyomi MAIN PERIOD PERIODS"
        " or canadian MAIN PERIOD STONES"
    )
