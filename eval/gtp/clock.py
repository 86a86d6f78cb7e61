"""One colour's time under GTP's rules: main time, then Canadian overtime."""

from dataclasses import dataclass

_RESERVE = 0.15  # seconds kept back for the controller's delays
_SAFETY = 0.9
_FEWEST_MOVES_LEFT = 8
_EMPTY_CELLS_PER_MOVE = 4  # games end with about half the board empty


@dataclass
class Clock:
    left: float  # of main time, or of the current overtime period
    period: float = 0.0
    period_stones: int = 0
    stones_left: int = 0  # to play in the current period; 0 in main time

    def budget(self, empty_cells: int) -> float:
        """The seconds to spend on this move."""
        usable = _SAFETY * max(0.0, self.left - _RESERVE)
        if self.stones_left:
            return usable / self.stones_left
        share = usable / max(_FEWEST_MOVES_LEFT, empty_cells / _EMPTY_CELLS_PER_MOVE)
        if self.period_stones:
            share += _SAFETY * max(0.0, self.period - _RESERVE) / self.period_stones
        return share

    def charge(self, seconds: float) -> None:
        """Keep count, since a controller need not send `time_left`."""
        self.left -= seconds
        if not self.stones_left and self.left <= 0 and self.period_stones:
            self.left, self.stones_left = self.left + self.period, self.period_stones
        if self.stones_left:
            self.stones_left -= 1
            if not self.stones_left and self.period_stones:
                self.left, self.stones_left = self.period, self.period_stones
