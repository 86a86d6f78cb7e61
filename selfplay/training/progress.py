"""This module shows a run's progress on standard error."""

import sys
import time
from contextlib import suppress
from typing import Any

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

from ytrain.eval.ratings.elo import describe_elo
from ytrain.metrics import rating_of
from ytrain.selfplay.report.verdict import Verdict
from ytrain.system.process import say

_LIVE_SECONDS, _LINE_SECONDS = 0.5, 15
_STALLED_SECONDS = 10


class Progress:
    """This display is a live bar on a terminal, and occasional plain lines elsewhere."""

    def __init__(self, minutes: float, opponent: str, steps: int | None = None) -> None:
        self._seconds, self._steps, self._opponent = minutes * 60, steps, opponent
        self._latest: dict[str, Any] = {}
        self._reading: dict[str, Any] = {}
        self._announced, self._counts = "", (0, 0)
        self._drawn = self._changed = time.monotonic()
        self._live = Live(console=Console(stderr=True), auto_refresh=False, redirect_stdout=False)

    def __enter__(self) -> "Progress":
        if sys.stderr.isatty() and not self._live.console.is_dumb_terminal:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            self._live.stop()

    def tick(self, seconds: float, step: int, games: int) -> None:
        """Redraw the display if it is due. This is cheap enough for every turn of the loop."""
        if (step, games) != self._counts:
            self._counts, self._changed = (step, games), time.monotonic()
        pause = _LIVE_SECONDS if self._live.is_started else _LINE_SECONDS
        if time.monotonic() - self._drawn >= pause:
            self._latest.update(minutes=seconds / 60, step=step, games=games)
            self._draw()

    def show(self, row: dict[str, Any], verdict: Verdict) -> None:
        """Update the display with a new row of the metrics, and announce any new verdict."""
        first = "loss" not in self._latest
        if "strength_elo" in row:
            self._reading = row
        self._latest.update(row)
        if first or "strength_elo" in row or self._live.is_started:
            self._draw()
        if verdict.word not in ("too early", self._announced):
            self._announced = verdict.word
            say(str(verdict))

    def _draw(self) -> None:
        self._drawn, parts = time.monotonic(), self._describe()
        if not self._live.is_started:
            say(", ".join(parts))
            return
        spent = self._latest["minutes"] * 60
        bar = ProgressBar(spent + self._seconds_left(), spent, width=60)
        with suppress(OSError):
            self._live.update(Group(bar, Text("\n" + "\n".join(parts))), refresh=True)

    def _seconds_left(self) -> float:
        spent, step = self._latest["minutes"] * 60, self._latest["step"]
        total = self._seconds
        if self._steps and step:  # at the pace so far, the limit on steps may come first
            total = min(total, spent * self._steps / step)
        return max(total - spent, 0)

    def _describe(self) -> list[str]:
        now = self._latest
        left = round(self._seconds_left())
        clock = f"{left // 3600}:{left // 60 % 60:02}:{left % 60:02}"
        parts = [f"{clock} left, step {now['step']:,}, {now['games']:,} games"]
        if (stalled := time.monotonic() - self._changed) > _STALLED_SECONDS:
            parts[0] += f" (no new game or step for {stalled:.0f} s)"
        elif "loss" in now:
            parts[0] += f" ({now['games_per_second']:.1f} games/s)"
        if "loss" in now:
            each = f"policy {now['policy_loss']:.3f}, value {now['value_loss']:.3f}"
            parts.append(f"loss {now['loss']:.3f} ({each})")
        if reading := self._reading:
            won = f"won {reading['strength_wins']}/{reading['strength_games']}"
            won += f" against {self._opponent}"
            if "earlier_step" in reading:
                won += f" and {reading['earlier_wins']}/{reading['earlier_games']}"
                won += f" against step {reading['earlier_step']:,}"
            parts += [won, describe_elo(*rating_of(reading))]
        return parts
