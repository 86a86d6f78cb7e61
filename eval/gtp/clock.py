"""One colour's time under GTP's rules: main time, then Canadian overtime or byo-yomi."""

from dataclasses import dataclass, replace

from ytrain.errors import YtrainError
from ytrain.eval.gtp.protocol import parse_number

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
    byoyomi: bool = False  # a period is for one stone, and the spare ones are never spent

    def told(self, left: float, stones: int) -> "Clock":
        """After `time_left`, whose count under byo-yomi is of periods."""
        return replace(self, left=left, stones_left=min(stones, 1) if self.byoyomi else stones)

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


def canadian(main: str, period: str, stones: str) -> Clock | None:
    """From the arguments of `time_settings`. None is no limit."""
    clock = Clock(parse_number(main), parse_number(period), int(parse_number(stones, int)))
    unlimited = (clock.period > 0 and clock.period_stones == 0) or clock.left == clock.period == 0
    return None if unlimited else clock


def kgs_clock(words: tuple[str, ...]) -> Clock | None:
    """From the arguments of `kgs-time_settings`."""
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
