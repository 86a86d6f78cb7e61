"""Show a run's progress on standard error: a live bar on a terminal, plain lines elsewhere."""

import sys
from types import TracebackType
from typing import Any

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

_LINE_SECONDS = 15


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


class Progress:
    def __init__(self, minutes: float, opponent: str) -> None:
        self._minutes, self._opponent = minutes, opponent
        self._latest: dict[str, Any] = {}
        self._next_line = 0.0
        self._live = Live(console=Console(stderr=True), auto_refresh=False, redirect_stdout=False)

    def __enter__(self) -> "Progress":
        if sys.stderr.isatty():
            self._live.start()
        return self

    def __exit__(self, kind: Any, error: Any, trace: TracebackType | None) -> None:
        self._live.stop()

    def show(self, row: dict[str, Any]) -> None:
        now = self._latest = {**self._latest, **row}
        left = round(max(self._minutes - now["minutes"], 0) * 60)
        parts = [
            f"{left // 3600}:{left // 60 % 60:02}:{left % 60:02} left, step {now['step']:,},"
            f" {now['games']:,} games ({now['games_per_second']:.1f}/s)",
            f"loss {now['loss']:.3f} (policy {now['policy_loss']:.3f}, value {now['value_loss']:.3f})",
        ]
        if "strength_elo" in now:
            parts.append(
                f"won {now['strength_wins']}/{now['strength_games']} against {self._opponent}"
                f" ({now['strength_elo']:+.0f} Elo)"
            )
        if self._live.is_started:
            bar = ProgressBar(self._minutes, now["minutes"], width=60)
            self._live.update(Group(bar, Text("\n" + "\n".join(parts))), refresh=True)
        elif now["minutes"] * 60 >= self._next_line or "strength_elo" in row:
            self._next_line = now["minutes"] * 60 + _LINE_SECONDS
            say(", ".join(parts))
