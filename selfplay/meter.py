"""Gather what happens between two rows of the metrics."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from ytrain.selfplay.game import Game
from ytrain.selfplay.run_state import RunState


class Meter:
    def __init__(self, state: RunState) -> None:
        self._state, self._since = state, state.seconds
        self.losses: list[dict[str, float]] = []
        self._games: list[tuple[int, int, int]] = []  # positions, cells, age of the weights

    def count(self, games: Sequence[Game]) -> None:
        step = self._state.total_steps
        self._games += [(game.positions, len(game.neighbours), step - game.step) for game in games]

    def row(self) -> dict[str, Any]:
        """The figures since the last row, in which time at least one step must have been taken."""
        state, tally = self._state, self._state.replay.tally
        seconds = max(state.seconds - self._since, 1e-9)
        row: dict[str, Any] = {
            "step": state.learner.step,
            **{name: fmean(step[name] for step in self.losses) for name in self.losses[0]},
            "minutes": state.seconds / 60,
            "learning_rate": state.learner.rate,
            "games": tally.games,
            "games_received": tally.received,
            "games_stale": tally.stale,
            "positions": tally.positions,
            "window": state.replay.size,
            "reuse": tally.sampled / tally.positions,
            "games_per_second": len(self._games) / seconds,
            "positions_per_second": sum(game[0] for game in self._games) / seconds,
        }
        if self._games:
            positions, cells, ages = zip(*self._games, strict=True)
            row["game_length"], row["mean_cells"] = fmean(positions), fmean(cells, positions)
            row["mean_age"], row["max_age"] = fmean(ages), max(ages)
        self._since, self.losses, self._games = state.seconds, [], []
        return {key: float(f"{v:.6g}") if isinstance(v, float) else v for key, v in row.items()}
